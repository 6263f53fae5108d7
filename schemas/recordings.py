"""Define the records that tell where recordings are and what became of them."""

from typing import Literal

import msgspec

from .actions import DEGREES_PER_PIXEL, ActionSource
from .settings import Settings
from .stored import Document
from .trunks import FRAME_SIZE, Tally

# Below this share of turns, the decoded camera is in doubt. It takes so many turns to tell.
CAMERA_AGREEMENT, _ENOUGH_TURNS = 0.9, 20
# The file without which a recording is taken, if there is one.
Lacks = Literal["", "video", "log"]


class Selection(msgspec.Struct, frozen=True):
    """A selection holds sources that were named together, with the filters and the limit given with them."""

    sources: tuple[str, ...]
    versions: tuple[str, ...] = ()
    players: tuple[str, ...] = ()
    limit: int | None = None
    # Whether the limit draws from all players, and not from the start of the list.
    sampled: bool = False


class Remembered(Document):
    """A workspace keeps this of the commands that built it, so that a bare `run` goes on alike."""

    settings: Settings = Settings()
    selections: list[Selection] = []


class Listing(msgspec.Struct, frozen=True, omit_defaults=True):
    """A listing is a recording as its source lists it. `video` and `log` are paths or URLs."""

    id: str
    video: str
    log: str
    # Changes when a file does: sizes and modification times, or the URL.
    stamp: str
    size: int | None = None
    version: str | None = None
    task: str | None = None
    # The one of its files that the source is known to lack.
    missing: str | None = None
    # Its `-options.json`, unless the source is known to have none.
    options: str | None = None
    # Whether other play has since been saved under these paths.
    overwritten: bool = False
    # The file that is not to be read: it is not there, or it is a video that waits until it is asked for.
    lacks: Lacks = ""
    # Why its log cannot be told from others of that name.
    ambiguity: str | None = None
    # The size of the log alone, and the recording's length in lines, if the source tells them.
    log_size: int | None = None
    length: int | None = None

    @property
    def location(self) -> str:
        return self.log if self.missing == self.video or self.lacks == "video" else self.video

    @property
    def complete(self) -> bool:
        """Tell whether the files are there that are to be read."""
        return self.missing is None

    @property
    def has_both(self) -> bool:
        return self.complete and not self.lacks


class CameraCheck(msgspec.Struct, frozen=True):
    """This compares the decoded camera with the yaw that the game logged."""

    ticks: int
    # Share of those ticks on which both agree.
    agreement: float
    # Logged turn over decoded turn: 1 unless the player changed the mouse sensitivity.
    scale: float
    # How many lines late the turn shows in the yaw: 0 unless the log is shifted.
    shift: int


class Summary(msgspec.Struct, frozen=True):
    """A summary accounts for one ingested recording: `lines` is `ticks` plus all that was `dropped`."""

    lines: int
    ticks: int
    trunks: int
    trunk_length: int
    dropped: dict[str, int]
    repairs: dict[str, int]
    camera: CameraCheck | None
    source_bytes: int
    stored_bytes: int
    # The program that played, or None for a person.
    agent: str | None = None
    # The version of ingest that cut it.
    version: int = 1
    # Fingerprint of what its log says was done. It is the same for a copy whose video was encoded again.
    play: str | None = None
    warnings: list[str] = []
    frame_size: int = FRAME_SIZE
    lacks: Lacks = ""
    # The inverse dynamics model that labelled its actions.
    inferred_by: str | None = None
    degrees_per_pixel: float = DEGREES_PER_PIXEL

    @property
    def action_source(self) -> ActionSource:
        return "none" if self.lacks == "log" else "inferred" if self.inferred_by else "logged"


class Ingested(Document):
    """This marker is written after a recording's trunks."""

    summary: Summary
    # The counters on the log's first line: what was achieved before the recording began.
    history: list[Tally]


class Entry(Document):
    """An entry tells what became of one recording."""

    listing: Listing
    state: Literal["ingested", "quarantined", "duplicate"]
    reason: str | None = None
    fault: str | None = None
    passing: bool = False
    # Fingerprint of the files' stamp and the settings under which this was decided.
    attempt: str = ""
    # Fingerprint of the files' content, once they have been ingested. It finds the outputs without the files.
    digest: str | None = None
    # Names the recording's outputs in the workspace. In quarantine, those that it last had.
    key: str = ""
    summary: Summary | None = None
    # The version of ingest that last tried its files.
    version: int = 1
    # Why its files no longer give what was ingested from them.
    damage: str | None = None
    # For a duplicate, the id of the recording that counts.
    original: str | None = None
    # In the journal, it marks one that has no id of its own yet: its name may be taken, or its play known.
    new: bool = False

    @property
    def id(self) -> str:
        return self.listing.id

    @property
    def texts_key(self) -> str:
        return self.key

    @property
    def task(self) -> str | None:
        return self.listing.task

    @property
    def trunks(self) -> int:
        return self.summary.trunks if self.summary else 0

    @property
    def trunk_length(self) -> int:
        return self.summary.trunk_length if self.summary else 0

    @property
    def frame_size(self) -> int:
        return self.summary.frame_size if self.summary else 0

    @property
    def ticks(self) -> int:
        return self.summary.ticks if self.summary else 0

    @property
    def agent(self) -> str | None:
        return self.summary.agent if self.summary else None

    @property
    def lacks(self) -> Lacks:
        return self.summary.lacks if self.summary else self.listing.lacks

    @property
    def waiting(self) -> bool:
        """Tell whether it was ingested without its video."""
        return self.summary is not None and self.summary.lacks == "video"

    @property
    def action_source(self) -> ActionSource:
        return self.summary.action_source if self.summary else "logged"

    @property
    def inferred_by(self) -> str | None:
        return self.summary.inferred_by if self.summary else None

    @property
    def play(self) -> str | None:
        return self.summary.play if self.summary else None

    @property
    def camera_agreement(self) -> float | None:
        camera = self.summary.camera if self.summary else None
        return camera.agreement if camera and camera.ticks >= _ENOUGH_TURNS else None

    @property
    def warning(self) -> str | None:
        """Return what is doubtful about a recording that was kept."""
        if self.state != "ingested" or self.summary is None:
            return None
        damage = self.damage and f"{self.damage}; the trunks from before are kept"
        overwritten = f"{self.listing.video} now holds other play; this is kept too" if self.listing.overwritten else ""
        return "; ".join(filter(None, [damage, overwritten, self._camera_warning, *self.summary.warnings])) or None

    @property
    def _camera_warning(self) -> str | None:
        if self.summary is None or (camera := self.summary.camera) is None:
            return None
        if self.camera_agreement is None or camera.agreement >= CAMERA_AGREEMENT:
            return None
        cause = ""
        if camera.shift:
            cause = f": the yaw follows the mouse {camera.shift:+d} lines late"
        elif abs(camera.scale - 1) > 0.01:
            implied = f"ingest.degrees_per_pixel={camera.scale * self.summary.degrees_per_pixel:.3g}"
            cause = f": the game turned {camera.scale:g} times as far, as with another mouse sensitivity ({implied})"
        return f"the decoded camera matches the logged yaw on {camera.agreement:.0%} of turns{cause}"


class Catalog(Document):
    entries: dict[str, Entry] = {}
    duplicates: list[Entry] = []
    # Ingested once, but outside today's filters or limit. Selecting them again costs no download.
    set_aside: dict[str, Entry] = {}
    # How many recordings the sources hold, before filters and limits.
    listed: int = 0
