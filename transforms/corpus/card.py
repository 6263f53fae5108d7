"""Write a release's dataset card."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from msgspec import inspect

from ...schemas.corpus import SPLITS, Manifest, PlayTrunk, Sample, Subset
from ...schemas.qa import QaSample
from ...schemas.quality import Verdict
from ...schemas.tables import schema_of
from ..quality.tokens import worth_of_tokens
from ..report.wording import duration_of_ticks
from ..text.kinds import OTHER_KINDS
from .counting import summed

_DTYPES = {inspect.StrType: "string", inspect.IntType: "int64", inspect.BoolType: "bool", inspect.FloatType: "float64"}


def dataset_card(manifest: Manifest, verdict: Verdict) -> str:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"n": lambda number: f"{number:,}", "code": _code, "played": duration_of_ticks}
    return environment.from_string(Path(__file__).with_name("card.md").read_text(encoding="utf-8")).render(
        m=manifest,
        profile=verdict.profile,
        warnings=verdict.failed("warning"),
        subsets={
            subset: {split: manifest.of_subset(subset, split) for split in SPLITS}
            for subset in dict.fromkeys(shard.subset for shard in manifest.shards)
        },
        settings={name: json.dumps(value) for name, value in msgspec.to_builtins(manifest.settings).items()},
        # JSON is YAML too.
        features=lambda subset: json.dumps(list(_features(subset, manifest))),
        tables=summed({table.name: table.rows for table in shard.tables} for shard in manifest.shards),
        columns=lambda table: schema_of(table, manifest.settings).names,
        worth_of_tokens=worth_of_tokens,
    )


def _features(subset: Subset, manifest: Manifest) -> Iterator[dict[str, Any]]:
    """Describe a subset for Hugging Face's loader, which would guess from five samples and fail on an empty list."""
    if subset != "qa":
        yield {"name": "jpg", "dtype": "image"}
    kind = {"interaction": Sample, "play": PlayTrunk}.get(subset, QaSample)
    yield {"name": "json", **_feature(inspect.type_info(kind), manifest)}
    yield from ({"name": name, "dtype": "string"} for name in ("__key__", "__url__"))


def _feature(kind: inspect.Type, manifest: Manifest) -> dict[str, Any]:
    settings, provenance = manifest.settings, manifest.provenance
    if isinstance(kind, inspect.StructType):
        absent = {
            field.name
            for field in msgspec.structs.fields(kind.cls)
            if field.default is msgspec.UNSET and not settings.by_goals
        }
        absent |= set() if OTHER_KINDS or settings.own_fields else {"other_texts"}
        if kind.cls is Sample and not (provenance.videos_alone or provenance.inferred_by):
            absent.add("action_source")
        fields = [field for field in kind.fields if field.name not in absent]
        return {"struct": [{"name": field.encode_name, **_feature(field.type, manifest)} for field in fields]}
    if isinstance(kind, inspect.ListType):
        (inner,) = _feature(kind.item_type, manifest).values()
        return {"list": inner}
    return {"dtype": _DTYPES.get(type(kind), "string")}


def _code(name: str) -> str:
    """Quote a user's name for something, so that it does not turn into Markdown."""
    return "`" + re.sub(r"[`|\x00-\x1f]", " ", name) + "`"
