"""Define what each command but `eval` returns. docs/results.md is written from these classes and their docstrings."""

from typing import Any

from .result import Result


class StageResult(Result):
    """`done` counts the pieces of work that this command did, and `reused` those that were stored already."""

    done: int
    reused: int


class Spending(Result):
    """`unmetered` counts the requests that came without token counts. `cost_usd` is null if the price is unknown."""

    llm_requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    unmetered: int | None = None
    cost_usd: float | None = None


class RecordingCounts(Result):
    """`faults` counts the quarantined recordings by their fault. `ingested` includes those `waiting` for a video."""

    listed: int
    ingested: int
    waiting: int = 0
    videos_alone: int = 0
    quarantined: int
    duplicates: int
    faults: dict[str, int]
    trunks: int
    hours: float


class IngestResult(RecordingCounts, StageResult):
    """A piece of work is a recording."""


class LinkResult(StageResult):
    """A piece of work is a recording. `joins` counts them by how they follow another, and `capped` quests left out."""

    sessions: int
    joins: dict[str, int]
    quests: int
    capped: int


class PreviewResult(StageResult):
    """A piece of work is a table. The counts are of play that waits for videos, and `path` is the page about it."""

    recordings: int
    samples: int
    quests: int
    hours: float
    path: str | None


class TrainingResult(StageResult):
    """`trained_on` and `scored_on` name splits. A model that was trained elsewhere has no `metrics` and no `plot`."""

    tokenizer: str
    preset: str
    checkpoint: str
    steps: int
    trained_on: str
    scored_on: str
    loss_first: float
    loss_last: float
    metrics: str | None
    plot: str | None


class TrainTokenizerResult(TrainingResult):
    """Losses are in nats a tick. `gain` is null if too little play was held out to measure it."""

    training_trunks: int
    loss_shuffled_codes: float
    codebook_usage: float | None
    gain: float | None
    held_out_trunks: int | None
    codes_used: int | None


class TrainPolicyResult(TrainingResult):
    """Losses are in nats a token. `codes_right` counts those of the scored `codes` that were predicted exactly."""

    policy: str
    release: str
    parameters: int
    training_samples: int
    loss_behavior: float | None
    loss_thought: float | None
    loss_answer: float | None
    codes: int
    codes_right: int
    loss_done: float | None = None


class TokenizeResult(StageResult):
    """A piece of work is a recording."""

    tokenizer: str


class AnnotateResult(Spending, StageResult):
    """A piece of work is a recording. With a model, `texts`, `faults` and `unanswered` cover the whole corpus."""

    writer: str
    texts: dict[str, int] | None = None
    faults: dict[str, int] | None = None
    unanswered: int | None = None


class QaResult(Spending, StageResult):
    """A piece of work is a block of pairs. `skipped_pages` gives the reason for the first 200 of the `skipped`."""

    pairs: int
    wanted: int
    categories: dict[str, int]
    writers: dict[str, int]
    rejected: dict[str, int]
    pages: int
    skipped: int
    skipped_pages: dict[str, str]
    unanswered: int


class WhereCount(Result):
    """So many `samples` of the `candidates` meet `corpus.where`. They hold so many `hours` of play."""

    samples: int
    candidates: int
    hours: float


class PackResult(StageResult):
    """A piece of work is a shard. `samples` and `validation_samples` count interaction samples."""

    pack: str
    samples: int
    validation_samples: int
    qa_samples: int
    bytes: int
    play_trunks: int | None = None
    where: WhereCount | None = None


class FailedCheck(Result):
    """`count` tells how many samples, shards or recordings are at fault. `keys` names the first ten."""

    id: str
    expectation: str
    severity: str
    state: str
    detail: str
    count: int
    keys_: list[str]
    recordings: list[str]
    message: str


class ValidateResult(StageResult):
    """A piece of work is a shard."""

    pack: str
    expectations: int
    passed: bool
    failures: list[FailedCheck]
    warnings: list[FailedCheck]


class PublishResult(StageResult):
    release: str


class ReportResult(StageResult):
    path: str


class ExportResult(StageResult):
    """A piece of work is a shard. `samples` counts the conversations about play, or for `lerobot` the episodes."""

    path: str
    release: str
    samples: int
    qa_samples: int


class RunResult(Result):
    """`stages` has each stage's result by its name. `release` is null if the gate failed or all play waits.

    `demo` adds a `sample`.
    """

    stages: dict[str, StageResult]
    release: str | None
    sample: dict[str, Any] | None = None


class LlmEstimate(Result):
    """`cost_usd_max` supposes that every reply runs to its limit and needs a repair."""

    llm_requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    cost_usd_max: float | None
    token_counts: str | None = None
    budget_usd: float | None = None


class PlanResult(LlmEstimate):
    """`incomplete` counts the recordings that lack a file or cannot be paired. Of the `new_recordings`, so many are
    `logs_alone` and `videos_alone`. `estimated_from` is `workspace` or `nominal`."""

    up_to_date: bool
    listed: int
    selected: int
    duplicates: int
    new_recordings: int
    logs_alone: int = 0
    videos_alone: int = 0
    waiting: int = 0
    incomplete: int
    warnings: list[str]
    hours: float
    download_bytes: int
    disk_bytes: int
    estimated_from: str
    where: WhereCount | None = None


class FetchResult(LlmEstimate):
    """The selected `samples` wait for the videos of these `recordings`. No source has those in `unavailable`.

    The costs are those of the next run, if the others are fetched. With `--yes`, so many were `fetched`.
    """

    samples: int
    quests: int
    recordings: list[str]
    unavailable: list[str]
    hours: float
    download_bytes: int
    disk_bytes: int
    fetched: int | None


class DryRunResult(Result):
    """Each job has its `stage`, `name`, `labels`, `project`, `region`, `image`, `packages` and other Beam options."""

    jobs: list[dict[str, Any]]


class RecordingStatus(Result):
    """`state` is `ingested`, `quarantined` or `duplicate`. The next run tries again if a fault is `passing`.

    `lacks` is `video`, `log` or null. `action_source` is `logged`, `inferred` or `none`.
    """

    id: str
    state: str
    reason: str | None
    fault: str | None
    passing: bool
    warning: str | None
    source: str
    agent: str | None
    split: str
    lacks: str | None = None
    action_source: str = "logged"


class StatusResult(RecordingCounts):
    release: str | None
    tokenizer: str | None
    policy: str | None
    sources: list[str]
    recordings: list[RecordingStatus]


class ShowResult(RecordingStatus):
    """`dropped` counts the log's other `lines` by the reason why they were not `kept`."""

    version: str | None
    task: str | None
    lines: int
    kept: int
    dropped: dict[str, int]
    repairs: dict[str, int]
    camera: dict[str, float] | None
    trunks: list[dict[str, Any]]


class StaleFiles(Result):
    what: str
    path: str
    files: int
    bytes: int


class PruneResult(Result):
    """`in_use` names the releases that are kept for a reader. `spared` has the bytes that each `--also` would free."""

    deleted: bool
    kept_releases: list[str]
    in_use: list[str]
    stale: list[StaleFiles]
    bytes: int
    spared: dict[str, int]


class RejectedAnnotation(Result):
    recording: str
    first_tick: int
    text: str
    reason: str


class ImportResult(Result):
    """`used` counts the `annotations` that some sample will have. `examples` has the first 20 of the `rejected`."""

    source: str
    annotations: int
    used: int
    rejected: dict[str, int]
    examples: list[RejectedAnnotation]
    removed: int


class QueryResult(Result):
    """Each of the `rows` has a key for each of the `columns`. A number that is not finite is null.

    `release` is null if there is only play that waits for its videos.
    """

    release: str | None
    columns: list[str]
    rows: list[dict[str, Any]]


class CurationResult(Result):
    """So many lines were `added` to the file at `path`, or `removed`. The new ones affect so many `samples`."""

    path: str
    added: int
    removed: int
    samples: int


class GoalChange(Result):
    """These are the numbers of a goal's quests, and its shares of all quests."""

    goal: str
    before: int
    after: int
    share_before: float
    share_after: float


class SampleChange(Result):
    """`change` is `added`, `removed` or `changed`. `instruction_before` is there only if it was another."""

    change: str
    reasons: list[str]
    key: str
    recording: str
    first_tick: int
    last_tick: int
    instruction: str
    instruction_before: str | None = None


class DiffResult(Result):
    """The counts are of interaction samples. `settings` has the two values of each that differs."""

    before: str
    after: str
    added: int
    removed: int
    changed: int
    unchanged: int
    reasons: dict[str, dict[str, int]]
    examples: list[SampleChange]
    settings: dict[str, list[Any]]
    goals: list[GoalChange]
    questions_added: int
    questions_removed: int


class BrowseResult(Result):
    """This is printed as soon as the server listens."""

    url: str
    release: str


class PromptsResult(Result):
    path: str
    copied: list[str]
    kept: list[str]


class PlayResult(Spending):
    """Each of the `plans` has its `step`, `thought`, `behavior` and `memory`, and after quests also `done`."""

    episode: str
    path: str
    video: str | None
    recording: str | None
    world: str
    seed: int
    policy: str | None
    tokenizer: str
    outcome: str
    steps: int
    plans: list[dict[str, Any]]
    inventory: dict[str, int]
    counters: dict[str, int]
    steps_per_second: float


class AskResult(Result):
    answer: str
    policy: str
