"""What the model's share of the pairs will ask of it, before anything is sent."""

from ...schemas.qa import QaIndex
from ...schemas.recordings import Entry
from ...transforms.llm.costs import Weighted
from ...transforms.qa.model.growing import A_REQUEST
from .. import layout
from ..job import Job
from .order import amounts, asker_for, order_for, sample_count, standing_index, writer_of

# Stand-ins of the usual lengths.
_QUESTION = "How many iron ingots do I need to craft a full set of iron armor?"
_DRAFT = 4 * "An iron chestplate is crafted from eight iron ingots.\n"
_PASSAGE = 6 * "It takes 8 iron ingots to craft an iron chestplate. "
_NOTES = 5


def qa_requests(job: Job, known: list[Entry], new_samples: int) -> Weighted:
    """Typical ones. With the same prompts, what the last run's pairs cost is taken to be cached."""
    settings = job.settings
    _, _, wanted = amounts(settings, sample_count(settings, known) + new_samples)
    if not wanted or (not new_samples and standing_index(job.workspace, order_for(job, known))):
        return []
    asker, last = asker_for(settings.llm), job.workspace.load(layout.QA_INDEX, QaIndex)
    answered = last.writers.get(settings.llm.model, 0) if last and last.writer == writer_of(asker) else 0
    missing = max(wanted - answered, 0)
    return [
        (asker.request("seed", title="", page=_PASSAGE, count=A_REQUEST), 1.25 * missing / A_REQUEST),
        (asker.request("draft", question=_QUESTION), missing),
        (asker.request("revise", question=_QUESTION, draft=_DRAFT, notes=_NOTES * _PASSAGE), missing),
    ]
