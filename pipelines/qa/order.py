"""What the `qa` stage is asked for. Working that out reads no page and no recording."""

from typing import NamedTuple

from ...schemas.qa import QaIndex
from ...schemas.recordings import Entry
from ...schemas.settings import LlmSettings, Settings
from ...schemas.stored import fingerprint
from ...transforms.llm.templates import parse_prompt
from ...transforms.qa import suite
from ...transforms.qa.game import contradictions
from ...transforms.qa.model import answering
from ...transforms.qa.model.asker import PROMPTS, Asker
from ...transforms.qa.rules import decisions, pairs
from ...transforms.windows import window_count
from .. import layout
from ..job import Job
from ..llm.endpoint import Endpoint
from ..llm.prompts import read_prompts
from ..stores import Store
from .pages import PageFile, list_pages

# Even the smallest corpus shows each category.
_FEWEST = 20


class QaOrder(NamedTuple):
    total: int
    # The most of those that are decisions, and that a model writes. Rules make up for what either lacks.
    decisions: int
    modelled: int
    pages: list[PageFile]
    # Fingerprints of the code and game data, of the play, and of everything.
    code: str
    play: str
    recipe: str


def asker_for(settings: LlmSettings) -> Asker:
    files = read_prompts(settings.prompts, PROMPTS)
    prompts = {name: parse_prompt(*files[name], names) for name, names in PROMPTS.items()}
    return Asker(settings, prompts, Endpoint(settings).reasoning_effort)


def amounts(settings: Settings, samples: int) -> tuple[int, int, int]:
    """As in a QaOrder, for a corpus of so many `samples`."""
    qa = settings.qa
    total = qa.pairs if qa.pairs is not None else max(round(qa.ratio * samples), _FEWEST)
    decided = round(qa.decision_share * total)
    return total, decided, round(qa.llm_share * (total - decided)) if settings.llm.active else 0


def sample_count(settings: Settings, entries: list[Entry]) -> int:
    return sum(window_count(entry.trunks, settings.corpus.window) for entry in entries)


def play_id(settings: Settings, entries: list[Entry]) -> str:
    corpus = settings.corpus
    return fingerprint([entry.key for entry in entries], corpus.window, corpus.validation_share, corpus.split_by)


def order_for(job: Job, entries: list[Entry]) -> QaOrder:
    settings = job.settings
    total, decided, modelled = amounts(settings, sample_count(settings, entries))
    pages, play = list_pages(settings.qa.pages) if total else [], play_id(settings, entries)
    code = fingerprint(pairs.VERSION, decisions.VERSION, answering.VERSION, contradictions.VERSION, suite.suite_id())
    sizes = settings.qa.samples_per_shard, settings.corpus.samples_per_shard
    writer = writer_of(asker_for(settings.llm)) if modelled else None
    recipe = fingerprint(code, play, total, decided, modelled, writer, sizes, [(one.name, one.stamp) for one in pages])
    return QaOrder(total, decided, modelled, pages, code, play, recipe)


def writer_of(asker: Asker) -> str:
    prompts = {name: prompt for name, prompt in asker.prompts.items() if name != "qa_judge.md"}
    return fingerprint(asker.settings.model, prompts, asker.reasoning_effort, asker.settings.max_tokens)


def standing_index(workspace: Store, order: QaOrder) -> QaIndex | None:
    """The last one, if it is what `order` asks for and has all its parts."""
    index = workspace.load(layout.QA_INDEX, QaIndex)
    if index is None or index.recipe != order.recipe:
        return None
    present = {f"{layout.QA_BLOCKS}/{name}" for name in workspace.names(layout.QA_BLOCKS)}
    return index if all(layout.qa_block(part.key) in present for part in index.parts) else None
