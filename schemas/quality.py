"""Define what the gate reads, measures and decides."""

from typing import Literal, NamedTuple

import msgspec

from .stored import Document

Severity = Literal["error", "warning"]
Counts = dict[str, int]


class RecordingAccount(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each of its `lines` is a tick of some sample, or was `dropped` at ingest, or `left_out` of the pack."""

    id: str
    # Why it is quarantined, if it is.
    fault: str | None = None
    # Names its trunks in the workspace.
    key: str = ""
    version: str | None = None
    agent: str | None = None
    lines: int = 0
    dropped: Counts = {}
    left_out: Counts = {}
    repairs: Counts = {}
    # The share of turns on which the decoded camera matches the logged yaw, if there are enough to tell.
    camera_agreement: float | None = None
    # With corpus.sharding = "append", the recordings that a pack adds get the next number, and shards of their own.
    generation: int = 0
    # With corpus.cut = "goals": the first recording of its session, and how it follows the one before it there.
    session: str = ""
    join: str = ""
    # So many of its samples were kept out by exclusions or by corpus.where.
    curated: int = 0
    action_source: str = "logged"

    @property
    def packed_lines(self) -> int:
        return self.lines - sum(self.dropped.values()) - sum(self.left_out.values())


class Accounts(Document):
    """This tells what became of every recording that a pack was made from. The manifest holds its checksum."""

    CHECKSUMMED = False

    recordings: list[RecordingAccount]


class TableReading(NamedTuple):
    # Both are None if the file is lost.
    sha256: str | None
    # So many of its columns are not what the shard's samples give.
    differences: int | None


class ShardReading(Document):
    """This holds what was found in a shard beyond the row for each sample. It is written after those rows."""

    sha256: str | None
    bytes: int
    # How many zero bytes follow the last member that can be read, or 0 if anything else does.
    end_mark: int = 0
    events: Counts = {}
    # Samples that have each step of the tech tree among their events.
    milestones: Counts = {}
    # For each kind of text: how many have each length in words, and how many each writer wrote.
    lengths: dict[str, dict[int, int]] = {}
    writers: dict[str, Counts] = {}
    # For each kind of text, its commonest first three words.
    openings: dict[str, Counts] = {}
    # How many steps mine, make or kill something, and how many of their thoughts name that.
    agreement: Counts = {}
    tables: list[TableReading] = []


class TextFigures(msgspec.Struct, frozen=True):
    count: int
    distinct: int
    # How often the commonest text occurs.
    commonest: int
    lengths: dict[int, int]
    writers: Counts
    # These are as `distinct` and `commonest`, but with the things and numbers masked.
    templates: int = 0
    commonest_template: int = 0
    # The commonest first three words.
    openings: Counts = {}


class CodeFigures(msgspec.Struct, frozen=True):
    tokenizer: str
    possible: int
    used: int
    perplexity: float
    # Both over what so many steps would show if all codes were equally likely.
    usage: float
    evenness: float


class PairFigures(msgspec.Struct, frozen=True):
    splits: Counts
    categories: Counts
    writers: Counts


class GoalFigures(msgspec.Struct, frozen=True):
    quests: int
    # Both are sums over those quests.
    steps: int
    ticks: int


class QuestFigures(msgspec.Struct, frozen=True):
    # They are keyed by `kind:name`, with the commonest first.
    goals: dict[str, GoalFigures]
    # How many quests have each step of the tech tree as their goal.
    milestones: Counts
    # How many recordings begin a session, and how many follow another in each way.
    joins: Counts
    samples_without_goal: int
    ticks_without_goal: int


class Profile(msgspec.Struct, frozen=True, omit_defaults=True):
    """A profile describes a corpus in figures, which are counted from its shards."""

    samples: Counts
    steps: int
    # A tick that is in several quests counts once.
    ticks: int
    recordings: int
    # An estimate: see the `gate.image_tokens` setting.
    tokens: int
    ticks_by_version: Counts
    ticks_by_player: Counts
    actions: Counts
    events: Counts
    milestones: Counts
    texts: dict[str, TextFigures]
    codes: CodeFigures
    # The questions and answers. Of the figures above, only `tokens` includes them.
    pairs: PairFigures
    quests: QuestFigures | None = None
    # Of the steps that mine, make or kill something, the share whose thought names that.
    thought_agreement: float | None = None


class CheckResult(msgspec.Struct, frozen=True):
    id: str
    expectation: str
    severity: Severity
    state: Literal["passed", "failed", "skipped"]
    # What was measured against which limit, or why it was skipped.
    detail: str = ""
    # How many samples, shards or recordings are at fault, and the first few of them.
    count: int = 0
    keys: list[str] = []
    recordings: list[str] = []
    # For a failure: what is wrong and what to do about it, in whole sentences.
    message: str = ""


class Verdict(Document):
    # Fingerprint of the pack, the settings and the checks.
    checks: str
    pack: str
    outcomes: list[CheckResult]
    profile: Profile
    # The release before it, and that one's figures.
    previous: str | None = None
    previous_profile: Profile | None = None

    def failed(self, severity: Severity) -> list[CheckResult]:
        return [outcome for outcome in self.outcomes if outcome.state == "failed" and outcome.severity == severity]

    @property
    def passed(self) -> bool:
        return not self.failed("error")
