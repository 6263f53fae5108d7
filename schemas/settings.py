"""Define every setting, with its default. docs/settings.md describes them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from .actions import DEGREES_PER_PIXEL, KEY_OF, TICKS_PER_SECOND
from .errors import UsageError, did_you_mean
from .texts import RULES, CoreText
from .tokenizer import Quantizer
from .trunks import FRAME_SIZE

Positive = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0, lt=2**31)]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Rate = Annotated[float, Meta(ge=0, le=1e30)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Names = tuple[Annotated[str, Meta(min_length=1)], ...]
FieldNames = tuple[Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}\Z")], ...]
Share = Annotated[float, Meta(ge=0, le=1)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]

# A trunk's frames are one JPEG, which can have no more rows than this.
_JPEG_ROWS = 65_500
TRUNK_LENGTHS = range(2, 501)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class IngestSettings(Section, frozen=True):
    trunk_length: Annotated[int, Meta(ge=TRUNK_LENGTHS[0], le=TRUNK_LENGTHS[-1])] = 128
    keep_idle: bool = False
    mirror: str = ""
    timeout_s: Seconds = 30.0
    attempts: Positive = 3
    hang_s: Seconds = 60.0
    # JPEG's blocks have 16 rows, and none may span two frames.
    frame_size: Annotated[int, Meta(ge=32, le=1024, multiple_of=16)] = FRAME_SIZE
    logs_alone: bool = False
    videos_alone: bool = False
    # These three describe a home-made recorder. `keys` gives the action of each key that it names.
    keys: dict[str, str] = {}
    degrees_per_pixel: Annotated[float, Meta(ge=1e-4, le=10)] = DEGREES_PER_PIXEL
    tick_rate: Annotated[float, Meta(ge=5, le=240)] = TICKS_PER_SECOND

    def __post_init__(self) -> None:
        for key, action in self.keys.items():
            if action not in (*KEY_OF, ""):
                raise ValueError(f"ingest.keys gives {key!r} the action {action!r}, but there are {', '.join(KEY_OF)}")
        if self.frame_size * self.trunk_length > _JPEG_ROWS:
            raise ValueError(
                f"a trunk is one JPEG of up to {_JPEG_ROWS:,} rows, so with a trunk_length of {self.trunk_length} "
                f"the frame_size can be at most {_JPEG_ROWS // self.trunk_length // 16 * 16}"
            )


class Filter(Section, frozen=True):
    """Play must match each field that is set, and of a list any one member."""

    versions: Names = ()
    players: Names = ()
    events: Names = ()
    played_by: Literal["any", "human", "agent"] = "any"


class TokenizerSettings(Filter, frozen=True):
    preset: Literal["auto", "tiny", "small", "grid", "base", "paper"] = "tiny"
    # The time that `auto` may plan for.
    minutes: Annotated[float, Meta(gt=0, le=1e6)] = 30.0
    framewise: bool = False
    quantizer: Quantizer = "fsq"
    levels: Annotated[tuple[Annotated[int, Meta(ge=3, le=16)], ...], Meta(min_length=2, max_length=5)] = (8, 8, 8, 6, 5)
    # For these four, 0 leaves it to the preset.
    steps: Count = 0
    batch_size: Count = 0
    accumulation: Count = 0
    learning_rate: Rate = 0
    seed: Seed = 0


class PolicySettings(Section, frozen=True):
    preset: Literal["tiny", "small", "grid", "base", "smolvlm", "paper"] = "tiny"
    # Empty or None leaves it to the preset.
    pretrained: str = ""
    lora_rank: Annotated[int, Meta(ge=0, le=1024)] | None = None
    fsdp: bool | None = None

    vision: Literal["encoder", "patches", "none"] = "encoder"
    texts: tuple[CoreText, ...] = ("instruction", "memory", "thought")
    context_steps: Annotated[int, Meta(ge=1, le=24)] = 8
    blank_memory: Share = 0.3
    qa_weight: Annotated[float, Meta(ge=0, le=1e6)] = 1.0
    data_share: Annotated[float, Meta(gt=0, le=1)] = 1.0

    # For these four, 0 leaves it to the preset.
    steps: Count = 0
    batch_size: Count = 0
    accumulation: Count = 0
    learning_rate: Rate = 0
    seed: Seed = 0


class TrainingSettings(Section, frozen=True):
    """These do not shape the weights, so a run that is stopped goes on under other values."""

    checkpoint_minutes: Annotated[float, Meta(ge=0, le=10_000)] = 5.0
    compile: bool = False


class PlaySettings(Section, frozen=True):
    # If a trunk has fewer ticks than this, the agent thinks once a trunk.
    think_every: Positive = 32
    temperature: Annotated[float, Meta(ge=0, le=10)] = 1.0
    rewrite_memory: bool = False
    stop_when_done: bool = False
    confirm_done: bool = False
    reset_timeout_s: Seconds = 900.0
    step_timeout_s: Seconds = 60.0


class CorpusSettings(Filter, frozen=True):
    window: Annotated[int, Meta(ge=1, le=24)] = 8
    samples_per_shard: Positive = 500
    validation_share: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    split_by: Literal["session", "player"] = "session"
    sharding: Literal["hash", "append"] = "hash"
    cut: Literal["windows", "goals"] = "windows"
    quests_per_goal: Positive = 1000
    whole_quests: bool = False
    step_fields: FieldNames = ()
    sample_fields: FieldNames = ()
    frames: bool = False
    where: str = ""
    near_duplicates: bool = False

    @property
    def by_goals(self) -> bool:
        return self.cut == "goals"

    @property
    def own_fields(self) -> tuple[str, ...]:
        return (*self.sample_fields, *self.step_fields)


class Price(Section, frozen=True):
    """Prices are in dollars for a million tokens."""

    input: Dollars
    output: Dollars


class LlmSettings(Section, frozen=True):
    model: str = RULES
    base_url: str = ""
    # This is the name of the variable, never the key.
    api_key_env: Annotated[str, Meta(pattern="^[A-Z_][A-Z0-9_]{0,60}$")] = "OPENAI_API_KEY"
    api_key_secret: Annotated[str, Meta(pattern=r"^(projects/[\w.:-]+/secrets/[\w-]+(/versions/\w+)?)?$")] = ""
    budget_usd: Dollars | None = None
    prices: dict[str, Price] = {}
    batch: bool = False
    batch_requests: Annotated[int, Meta(ge=1, le=50_000)] = 50_000

    prompts: str = ""
    vision: bool = False
    on_fault: Literal["rules", "drop"] = "rules"
    reasoning_effort: str = "auto"
    max_tokens: Positive = 1500
    encoding: str = ""

    concurrency: Annotated[int, Meta(ge=1, le=1000)] = 16
    # 0 is no limit.
    requests_per_minute: Annotated[int, Meta(ge=0)] = 0
    tokens_per_minute: Annotated[int, Meta(ge=0)] = 0
    timeout_s: Seconds = 300.0
    attempts: Positive = 7

    @property
    def active(self) -> bool:
        return self.model not in ("", RULES)


class QaSettings(Section, frozen=True):
    # None leaves it to `ratio`.
    pairs: Annotated[int, Meta(ge=0, le=10**7)] | None = None
    ratio: Annotated[float, Meta(gt=0, le=100)] = 0.5
    balanced: bool = False
    decision_share: Share = 0.1
    llm_share: Share = 0.5
    pages: Names = ()
    samples_per_shard: Positive = 5000


class Expectation(Section, frozen=True):
    """A user states an expectation in Great Expectations' terms."""

    type: str
    kwargs: dict[str, Any] = {}
    severity: Literal["error", "warning"] = "error"
    description: str = ""
    table: Literal["windows", "pairs", "samples", "files", "recordings", "corpus"] = "windows"


class GateSettings(Section, frozen=True):
    strict: Names = ()
    expectations: tuple[Expectation, ...] = ()
    max_contradicted: Share = 0.0
    max_quarantined: Share = 0.1
    max_fallback: Share = 0.2
    min_codebook_usage: Share = 0.1
    min_perplexity: Share = 0.02
    min_gain: Share = 0.1
    max_repeated: Share = 0.2
    max_still: Share = 0.05
    max_off_pose: Share = 0.05
    max_drift: Share = 0.25
    max_shrinkage: Share = 0.1
    token_limit: Positive = 4096
    image_tokens: Annotated[int, Meta(ge=0, le=10**6)] = 64


class Settings(Section, frozen=True):
    ingest: IngestSettings = IngestSettings()
    tokenizer: TokenizerSettings = TokenizerSettings()
    corpus: CorpusSettings = CorpusSettings()
    llm: LlmSettings = LlmSettings()
    qa: QaSettings = QaSettings()
    gate: GateSettings = GateSettings()
    policy: PolicySettings = PolicySettings()
    training: TrainingSettings = TrainingSettings()
    play: PlaySettings = PlaySettings()


def override(settings: Settings, changes: Mapping[str, Any], origin: str) -> Settings:
    """Apply `{section: {key: value}}`. `origin` names where the changes came from in errors."""
    merged = msgspec.to_builtins(settings)
    known = [f"{section}.{key}" for section, values in merged.items() for key in values]
    for section, values in changes.items():
        names = [f"{section}.{key}" for key in values] if isinstance(values, Mapping) else [section]
        for name in names or ([] if section in merged else [section]):
            if name not in known or section not in merged:
                raise UsageError(f"{origin}: unknown setting {name!r}{did_you_mean(name, known)}")
        for key, value in values.items():
            old = merged[section][key]
            merged[section][key] = old | value if isinstance(old, dict) and isinstance(value, dict) else value
    try:
        return msgspec.convert(merged, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {str(error).replace('`$.', '`')}") from None
