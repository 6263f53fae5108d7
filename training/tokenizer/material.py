"""Describe the play that a tokenizer learns from, be it in a workspace or in a release. This imports no torch."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ...schemas.corpus import SPLITS
from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.settings import Filter, TokenizerSettings
from ...schemas.stored import fingerprint
from ...schemas.tables import schema_of
from ...schemas.tokenizer import Architecture
from ...transforms.recordings.names import session_of
from ...workspace import layout, links
from ...workspace.curation.files import load_exclusions
from ...workspace.job import Job
from ...workspace.releases import Release, require_play
from ...workspace.selection import Selected, select
from ...workspace.shard_reading import ShardIndex
from ...workspace.stores import Store
from ...workspace.trunks import read_rows

if TYPE_CHECKING:
    from .batches import Trunks


class Material(NamedTuple):
    """This is the play of one split."""

    trunks: int
    trunk_length: int
    frame_size: int
    # These change whenever the play does.
    keys: list[str]
    sessions: Callable[[], set[str]]
    load: Callable[[Architecture], "Trunks"]


class _Trunk(msgspec.Struct):
    recording: str


def session_hash(recording: str) -> str:
    return fingerprint(session_of(recording))[:10]


def selected_play(job: Job) -> dict[str, list[Selected]]:
    """Return the workspace's play that passes the tokenizer's filters, by split."""
    play: dict[str, list[Selected]] = {split: [] for split in SPLITS}
    split_of = links.splits(job.workspace, job.settings.corpus)
    exclusions = load_exclusions(job.workspace)
    selected = select(job, "tokenizer")
    if all(match.entry.action_source == "none" for match in selected):
        raise OmnijarvisError(
            "videos alone have no actions for a tokenizer to learn from: add recordings with logs, or give --tokenizer"
        )
    for match in selected:
        if match.entry.action_source != "none" and not exclusions.cover(match.entry.id):
            play[split_of(match.entry.id)].append(match)
    if not any(play.values()):
        raise OmnijarvisError(f"{job.workspace.locate(layout.EXCLUSIONS)} excludes all play that a tokenizer would get")
    return play


def in_workspace(workspace: Store, play: Sequence[Selected]) -> Material:
    def load(shape: Architecture) -> "Trunks":
        from .examples import trunks_of

        return trunks_of(workspace, [(match.entry.key, match.trunks) for match in play], shape)

    first, trunks = play[0].entry, sum(len(match.trunks) for match in play)
    keys, sessions = [match.entry.key for match in play], {session_hash(match.entry.id) for match in play}
    return Material(trunks, first.trunk_length, first.frame_size, keys, lambda: sessions, load)


def in_release(release: Release, split: str) -> Material:
    manifest, shards = release.manifest, release.manifest.of_subset("play", split)

    def sessions() -> set[str]:
        schema = schema_of("trunks", manifest.settings)
        tables = (read_rows(release.folder, shard.table_path("trunks"), schema, _Trunk) for shard in shards)
        return {session_hash(recording) for rows in tables for recording in {row.recording for row in rows}}

    def load(shape: Architecture) -> "Trunks":
        from .examples import released_trunks

        return released_trunks(ShardIndex(release, shards), shape)

    trunks, keys = sum(shard.samples for shard in shards), [shard.sha256 for shard in shards]
    return Material(trunks, manifest.tokenizer.trunk_length, manifest.provenance.frame_size, keys, sessions, load)


def check_release(release: Release, settings: TokenizerSettings) -> None:
    require_play(release)
    for name, default in msgspec.structs.asdict(Filter()).items():
        if getattr(settings, name) != default:
            raise UsageError(
                f"tokenizer.{name} selects from a workspace, and a release is learnt whole: "
                f"lift it with --set 'tokenizer.{name}={default or []}'"
            )
