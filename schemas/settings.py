"""Every setting, with its default. docs/settings.md describes them."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from .errors import UsageError

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class IngestSettings(Section, frozen=True):
    # A trunk's frames are one JPEG, and a JPEG ends at 65,500 rows.
    trunk_length: Annotated[int, Meta(ge=2, le=500)] = 128
    keep_idle: bool = False
    mirror: str = ""
    timeout_s: Seconds = 30.0
    attempts: Positive = 3
    hang_s: Seconds = 60.0


class TokenizerSettings(Section, frozen=True):
    preset: Literal["tiny"] = "tiny"
    # 0 leaves it to the preset.
    steps: Annotated[int, Meta(ge=0)] = 0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0


class CorpusSettings(Section, frozen=True):
    window: Annotated[int, Meta(ge=1, le=24)] = 8
    samples_per_shard: Positive = 500
    validation_share: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    split_by: Literal["session", "player"] = "session"


class Settings(Section, frozen=True):
    ingest: IngestSettings = IngestSettings()
    tokenizer: TokenizerSettings = TokenizerSettings()
    corpus: CorpusSettings = CorpusSettings()


def override(settings: Settings, changes: Mapping[str, Any], origin: str) -> Settings:
    """Apply `{section: {key: value}}`. `origin` names where the changes came from in errors."""
    merged = msgspec.to_builtins(settings)
    known = [f"{section}.{key}" for section, values in merged.items() for key in values]
    for section, values in changes.items():
        if section not in merged or not isinstance(values, Mapping):
            first = next(iter(values), None) if isinstance(values, Mapping) else None
            raise _unknown(f"{section}.{first}" if first else section, known, origin)
        for key, value in values.items():
            if key not in merged[section]:
                raise _unknown(f"{section}.{key}", known, origin)
            merged[section][key] = value
    try:
        return msgspec.convert(merged, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {str(error).replace('`$.', '`')}") from None


def _unknown(name: str, known: list[str], origin: str) -> UsageError:
    close = difflib.get_close_matches(name, known, n=1)
    return UsageError(f"{origin}: unknown setting {name!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
