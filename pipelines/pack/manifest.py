"""Describe a pack as a release."""

from collections import Counter

from ...schemas.corpus import Manifest, PackedShard, Provenance, Shard, TokenizerRef
from ...schemas.recordings import Catalog
from ...schemas.stored import fingerprint
from ...schemas.texts import RULES
from ...transforms.counting import summed
from ...transforms.selecting import filter_terms
from ..annotate.stage import text_outcomes
from ..job import Job
from ..remembered import recall
from .planning import PackPlan


def manifest_of(job: Job, plan: PackPlan, packed: list[PackedShard], catalog: Catalog) -> Manifest:
    shards: list[Shard] = []
    numbers = Counter[str]()
    for (subset, split, *_), one in zip(plan.shards.values(), packed, strict=True):
        name, kind = f"{subset}-{split}", "interaction" if subset == "interaction" else "qa"
        path = f"shards/{name}-{numbers[name]:06d}.tar"
        numbers[name] += 1
        shards.append(Shard(path, kind, subset, split, one.samples, one.steps, one.bytes, one.sha256))
    states = Counter(entry.state for entry in catalog.entries.values())
    selections = recall(job.workspace).selections
    sources = {source for selection in selections for source in selection.sources}
    tokenizer, shape, llm = plan.tokenizer, plan.tokenizer.architecture, job.settings.llm
    return Manifest(
        id=fingerprint(tokenizer.id, [(shard.path, shard.sha256) for shard in shards])[:16],
        shards=shards,
        tokenizer=TokenizerRef(tokenizer.id, tokenizer.preset, shape.levels, shape.trunk_length),
        settings=job.settings.corpus,
        provenance=Provenance(
            sources=sorted({source.partition("?")[0].rstrip("/").rpartition("/")[2] for source in sources}),
            listed=max(catalog.listed, states.total()),
            recordings=len(
                {ref.recording for one in plan.shards.values() if isinstance(one.content, list) for ref in one.content}
            ),
            quarantined=states["quarantined"],
            duplicates=len(catalog.duplicates),
            filters=sorted({terms for selection in selections if (terms := filter_terms(selection))}),
            keep_idle=job.settings.ingest.keep_idle,
            agents=dict(sorted(Counter(entry.agent for entry in plan.entries if entry.agent).items())),
            pages=plan.qa.pages if plan.qa else 0,
            rejected_pairs=plan.qa.rejected if plan.qa else {},
            writer=llm.model if llm.active else RULES,
            outcomes=dict(text_outcomes(job.workspace, plan.inputs.writer, plan.entries)) if llm.active else {},
        ),
        ticks=sum(one.ticks for one in packed),
        texts=dict(sorted(summed(one.texts for one in packed).items())),
        actions=dict(sorted(summed(one.actions for one in packed).items())),
        accounts=plan.accounts_sha256,
    )
