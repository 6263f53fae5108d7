"""Define what each `eval` returns. docs/results.md is written from these classes and their docstrings."""

from .result import Result
from .results import Spending

# `eval` takes these names beside those of the suites that are played.
STUDIES = ("context", "scaling", "vision")
COMPARISONS = ("cuts", "controller", "self-play")
OTHER_EVALUATIONS = ("tokenizer", *STUDIES, *COMPARISONS, "qa", "fsd")


class TaskResult(Result):
    """`interval` is the 95 % interval of the share of successes, without the episodes that crashed."""

    name: str
    episodes: int
    successes: int
    crashes: int
    interval: list[float]


class PlayedTask(TaskResult):
    """The suite's `measure` decides whether it has the keys of a reward or of FSD. `paper` is the paper's figure."""

    success_rate: float | None = None
    paper: float | None = None
    reward: float | None = None
    reward_interval: list[float] | None = None
    fsd: float | None = None
    fsd_interval: list[float] | None = None
    clips: int | None = None
    reference_clips: int | None = None


class Scoreboard(Result):
    tasks: list[PlayedTask]
    groups: list[PlayedTask]
    overall: PlayedTask | None


class SuiteResult(Spending, Scoreboard):
    """`eval fsd --videos` plays nothing, so it has `fsd` in place of the keys from `done` to `page`."""

    suite: str
    measure: str
    baselines: dict[str, Scoreboard]
    steps_per_second: float
    done: int | None = None
    reused: int | None = None
    world: str | None = None
    policy: str | None = None
    tokenizer: str | None = None
    path: str | None = None
    page: str | None = None
    fsd: float | None = None
    encoder: str | None = None
    reference: str | None = None
    scored_on: str | None = None


class TokenizerScores(Result):
    loss: float
    loss_shuffled_codes: float
    codebook_usage: float | None
    perplexity: float | None


class TokenizerTask(TokenizerScores, TaskResult):
    """`episodes` counts trunks. `successes` counts those whose own code predicts the actions better than another's."""

    preset: str
    quantizer: str
    levels: list[int] | None
    ticks: int
    codes_used: int | None
    gain: float
    # These are shares of the variance that are explained. They are null without held-out play, or without variance.
    actions_from_code: float | None
    events_from_code: float | None
    actions_from_k_means: float | None
    events_from_k_means: float | None


class EvalTokenizerResult(TokenizerScores):
    """Each task is a tokenizer, and the scores here are the first one's. `held_out` is null if that is not known."""

    suite: str
    tokenizer: str
    scored_on: str
    held_out: bool | None
    tasks: list[TokenizerTask]
    steps_per_second: float


class PolicyTask(TaskResult):
    """`episodes` counts behaviour codes. `successes` counts those that the policy predicted exactly."""

    policy: str
    loss: float
    loss_behavior: float | None
    parameters: int
    samples: int
    steps: int
    paper: float | None = None


class StudyResult(Result):
    """Each task is a policy. Only `eval scaling` has a `plot`."""

    suite: str
    release: str
    scored_on: str
    tasks: list[PolicyTask]
    steps_per_second: float
    plot: str | None = None


class Contender(Scoreboard):
    """`steps` and `samples` are those that the policy was trained with, and `loss_behavior` is on its own release."""

    name: str
    policy: str
    release: str
    steps: int
    samples: int
    loss_behavior: float | None
    controller: str | None = None


class ComparisonResult(Result):
    """Each contender has played the same worlds of the suite `played`."""

    suite: str
    played: str
    measure: str
    contenders: list[Contender]


class QaTask(TaskResult):
    """`episodes` counts questions, and `crashes` empty replies. `judge_mark` is the mean mark of those `judged`."""

    judged: int
    judge_mark: float | None


class EvalQaResult(Spending):
    """Each task is a category of questions, and a step is one question. `path` is the file with the answers."""

    suite: str
    model: str
    tasks: list[QaTask]
    overall: QaTask
    steps_per_second: float
    path: str
