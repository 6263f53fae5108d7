"""The expectations that a pack must meet, as a Great Expectations checkpoint. Importing this takes seconds."""

import os
from typing import Any

import pandas as pd

from ..schemas.corpus import Failure, Manifest
from ..transforms.names import group_of

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
from great_expectations import expectations as gxe
from great_expectations.data_context.types.base import ProgressBarsConfig

_NAMED_KEYS = 10
# What each table's expectations are called, and each one's column and the only value that it may hold.
_FIXED = {
    "shards": {
        "each shard has the checksum in the manifest": ("checksum_matches", True),
        "each shard has the number of samples in the manifest": ("miscount", 0),
    },
    "samples": {
        "each sample is one .jpg and one .json": ("members", "jpg,json"),
        "each sample's JSON fits the schema": ("fits_schema", True),
        "behaviour tokens are within their levels": ("tokens_out_of_range", 0),
        "all tokens come from the manifest's tokenizer": ("right_tokenizer", True),
        "instructions, captions and thoughts are present": ("blank_texts", 0),
        "steps are in order": ("steps_out_of_order", 0),
        "each image decodes, with one observation a step": ("image_decodes", True),
        "no session is in both splits": ("splits_of_session", 1),
    },
}


def check(manifest: Manifest, samples: pd.DataFrame, shards: pd.DataFrame) -> tuple[int, list[Failure]]:
    """The number of expectations, and those that failed. Both tables have a `key` column."""
    groups = samples["recording"].map(lambda recording: group_of(recording, manifest.settings))
    samples = samples.assign(
        right_tokenizer=samples["tokenizer"] == manifest.tokenizer.id,
        splits_of_session=samples.groupby(groups)["split"].transform("nunique"),
    )
    suites: dict[str, list[Any]] = {
        table: [
            gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[value], description=name)
            for name, (column, value) in expectations.items()
        ]
        for table, expectations in _FIXED.items()
    }
    suites["samples"] += [
        gxe.ExpectColumnValuesToBeUnique(column="key", description="sample keys are unique"),
        gxe.ExpectColumnValuesToBeBetween(
            column="steps",
            min_value=1,
            max_value=manifest.settings.window,
            description="a sample is one window long",
        ),
    ]
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    failures = _run(context, "shards", shards, suites["shards"]) + _run(context, "samples", samples, suites["samples"])
    return sum(map(len, suites.values())), failures


def _run(context: Any, name: str, table: pd.DataFrame, expectations: list[Any]) -> list[Failure]:
    data = context.data_sources.add_pandas(name).add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
    suite = context.suites.add(gx.ExpectationSuite(name, expectations))
    definition = context.validation_definitions.add(gx.ValidationDefinition(name=name, data=data, suite=suite))
    result_format = {"result_format": "SUMMARY", "partial_unexpected_count": _NAMED_KEYS}
    checkpoint = context.checkpoints.add(
        gx.Checkpoint(name=name, validation_definitions=[definition], result_format=result_format)
    )
    (outcome,) = checkpoint.run(batch_parameters={"dataframe": table}).run_results.values()
    return [
        Failure(
            expectation=result.expectation_config.description,
            count=result.result.get("unexpected_count", len(table)),
            keys=[str(table["key"][row]) for row in result.result.get("partial_unexpected_index_list", [])],
        )
        for result in outcome.results
        if not result.success
    ]
