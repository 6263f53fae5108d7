"""A release's dataset card."""

import re
from pathlib import Path
from string import Template

from ..schemas.actions import TICKS_PER_HOUR
from ..schemas.corpus import SPLITS, Manifest
from ..schemas.texts import RULES

TINY_NOTE = "the `tiny` preset, which shows the pipeline at work but is too small for tokens of research quality"


def dataset_card(manifest: Manifest) -> str:
    by_split = {split: [shard for shard in manifest.shards if shard.split == split] for split in SPLITS}
    origin = manifest.provenance
    quarantined = f" ({origin.quarantined:,} quarantined)" if origin.quarantined else ""
    return Template(Path(__file__).with_name("card.md").read_text(encoding="utf-8")).substitute(
        id=manifest.id,
        data_files="\n".join(
            f"  - split: {split}\n    path: shards/interaction-{split}-*.tar" for split in SPLITS if by_split[split]
        ),
        hours=duration(manifest.ticks / TICKS_PER_HOUR),
        recordings=f"{origin.recordings:,} of {origin.listed:,} listed recordings{quarantined}",
        splits="\n".join(
            f"| {split} | {len(shards):,} | {sum(s.samples for s in shards):,} | {sum(s.steps for s in shards):,} |"
            for split, shards in by_split.items()
        ),
        trunk_length=manifest.tokenizer.trunk_length,
        window=manifest.settings.window,
        split_by=manifest.settings.split_by,
        sources="\n".join(f"- {_code(source)}" for source in origin.sources),
        levels=list(manifest.tokenizer.levels),
        tokenizer=manifest.tokenizer.id,
        tiny=f" It is {TINY_NOTE}." if manifest.tokenizer.preset == "tiny" else "",
        writers="\n".join(
            f"| {_code(writer)} | {'rule-based' if writer == RULES else 'model-labelled'} | {count:,} |"
            for writer, count in manifest.texts.items()
        ),
    )


def duration(hours: float) -> str:
    return f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 60:.1f} minutes"


def _code(name: str) -> str:
    """A user's name for something must not turn into Markdown."""
    return "`" + re.sub(r"[`|\x00-\x1f]", " ", name) + "`"
