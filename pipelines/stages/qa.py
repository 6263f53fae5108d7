"""Have blocks of questions and answers written, take from them what the settings ask for, and deal that into shards."""

import functools
import hashlib
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...llm.estimate import ExpectedPlay
from ...llm.exchange import LlmExchange
from ...llm.writers import qa_prompter, writer_of
from ...runtime.spooled import SpooledList
from ...schemas.qa import Library, Passage, QaBlock, QaEntry, QaIndex, QaPart, QaSubset
from ...schemas.quests import Linked
from ...schemas.recordings import Entry
from ...schemas.results import QaResult
from ...schemas.settings import Settings
from ...schemas.stored import Document, encode, fingerprint
from ...sources.pages import PageFile, Pages, list_pages, read_pages
from ...transforms.corpus.counting import find_by_id, smallest, summed
from ...transforms.corpus.windows import window_count
from ...transforms.game import contradictions
from ...transforms.llm.costs import Weighted
from ...transforms.qa import suite
from ...transforms.qa.assembly import PairQuota, parts_of
from ...transforms.qa.model import answering
from ...transforms.qa.model.growing import A_REQUEST, grow
from ...transforms.qa.model.library import game_passages
from ...transforms.qa.model.prompter import QaPrompter
from ...transforms.qa.rules import decisions, pairs
from ...transforms.text.rules import QUEST_VERSION
from ...workspace import layout
from ...workspace.catalog import CatalogView
from ...workspace.job import Job, Work
from ...workspace.links import load_links, splits
from ...workspace.prune import InUse, Kept
from ...workspace.selection import corpus_recordings
from ...workspace.stores import Store
from ..rounds import run_in_rounds
from . import StageFunctions
from .link import linked_recordings
from .qa_blocks import BlockTask, FromModel, FromPlay, FromQuests, FromRules, block_of, write_block

_log = logging.getLogger(__name__)
STAGE = "qa"
_QUESTIONS_A_BLOCK = 200
_NAMED_PAGES, _LOGGED_PAGES = 200, 10
# Each kind of block takes roughly so many seconds on one core.
_SECONDS = {FromRules: 0.5, FromPlay: 0.02, FromQuests: 0.05, FromModel: 1.0}
# Even the smallest corpus shows each category.
_FEWEST = 20
# Stand-ins of the usual lengths.
_QUESTION = "How many iron ingots do I need to craft a full set of iron armor?"
_DRAFT = 4 * "An iron chestplate is crafted from eight iron ingots.\n"
_PASSAGE = 6 * "It takes 8 iron ingots to craft an iron chestplate. "
_NOTES = 5


class QaOrder(NamedTuple):
    total: int
    # The most of those that are decisions, and that a model writes. Rules make up for what either lacks.
    decisions: int
    modelled: int
    pages: list[PageFile]
    # Fingerprints of the code and game data, of the play, of everything, and of all but the play and the amounts.
    code: str
    play: str
    recipe: str
    style: str
    appends: bool


def amounts(settings: Settings, samples: int) -> tuple[int, int, int]:
    """Return how many pairs go with so many `samples`: in all, as decisions, and from a model."""
    qa = settings.qa
    total = qa.pairs if qa.pairs is not None else max(round(qa.ratio * samples), _FEWEST)
    decided = round(qa.decision_share * total)
    return total, decided, round(qa.llm_share * (total - decided)) if settings.llm.active else 0


def sample_count(settings: Settings, entries: Sequence[Entry]) -> int:
    return sum(window_count(entry.trunks, settings.corpus.window) for entry in entries)


def play_id(job: Job, entries: Sequence[Entry]) -> str:
    corpus = job.settings.corpus
    links = [load_links(job.workspace)[0].basis] if corpus.by_goals else []
    return fingerprint(
        [entry.key for entry in entries], corpus.window, corpus.validation_share, corpus.split_by, *links
    )


def order_for(job: Job, entries: Sequence[Entry]) -> QaOrder:
    settings = job.settings
    total, decided, modelled = amounts(settings, sample_count(settings, entries))
    pages, play = list_pages(settings.qa.pages) if total else [], play_id(job, entries)
    code = fingerprint(pairs.VERSION, decisions.VERSION, answering.VERSION, contradictions.VERSION, suite.suite_id())
    if settings.qa.balanced or settings.corpus.by_goals:
        code = fingerprint(code, settings.qa.balanced, settings.corpus.cut, QUEST_VERSION)
    sizes = settings.qa.samples_per_shard, settings.corpus.samples_per_shard
    writer = writer_of(qa_prompter(settings.llm)) if modelled else None
    stamps, qa, corpus = [(item.name, item.stamp) for item in pages], settings.qa, settings.corpus
    recipe = fingerprint(code, play, total, decided, modelled, writer, sizes, stamps)
    shares = qa.decision_share, qa.llm_share, corpus.validation_share
    style = fingerprint(code, writer, sizes, stamps, shares, corpus.window, corpus.split_by)
    return QaOrder(total, decided, modelled, pages, code, play, recipe, style, job.appends)


def stored_index(workspace: Store, order: QaOrder) -> QaIndex | None:
    """Return the stored index if it is what `order` asks for and has all its parts."""
    index = workspace.load(layout.QA_INDEX, QaIndex)
    if index is None or index.recipe != order.recipe or (index.appended and not order.appends):
        return None
    present = workspace.listing(layout.QA_BLOCKS)
    return index if all(layout.qa_block(part.key) in present for part in index.parts) else None


def _llm_requests(job: Job, play: ExpectedPlay) -> Weighted:
    """Return typical requests. With the same prompts, those of the last run's pairs are taken to be cached."""
    settings, known, new_samples = job.settings, play.ingested, play.new_windows
    _, _, wanted = amounts(settings, sample_count(settings, known) + new_samples)
    if not wanted or (not new_samples and stored_index(job.workspace, order_for(job, known))):
        return []
    prompter, last = qa_prompter(settings.llm), job.workspace.load(layout.QA_INDEX, QaIndex)
    answered = last.writers.get(settings.llm.model, 0) if last and last.writer == writer_of(prompter) else 0
    missing = max(wanted - answered, 0)
    return [
        (prompter.request("seed", title="", page=_PASSAGE, count=A_REQUEST), 1.25 * missing / A_REQUEST),
        (prompter.request("draft", question=_QUESTION), missing),
        (prompter.request("revise", question=_QUESTION, draft=_DRAFT, notes=_NOTES * _PASSAGE), missing),
    ]


class _Build:
    def __init__(self, job: Job, order: QaOrder, exchange: LlmExchange) -> None:
        self._job, self._workspace, self._order, self._exchange = job, job.workspace, order, exchange
        self._present = {name.removesuffix(".json") for name in job.workspace.names(layout.QA_BLOCKS)}
        self._prompter = qa_prompter(job.settings.llm) if order.modelled else None
        self._split_of = splits(job.workspace, job.settings.corpus)

    def run(self, entries: Sequence[Entry]) -> tuple[QaIndex, int]:
        """Return the index, and how many blocks had to be written."""
        order, balanced, pages = self._order, self._job.settings.qa.balanced, self._pages()
        asked, rejected = self._questions(self._prompter, pages.passages) if self._prompter else ([], Counter[str]())
        played = SpooledList(BlockTask, self._tasks_from_play(entries))
        # A few facts are held out for the benchmark.
        count = min(math.ceil(1.05 * order.total / pairs.BLOCK), pairs.BLOCKS)
        ruled = [BlockTask(fingerprint(order.code, number), FromRules(number, balanced)) for number in range(count)]
        written = self._write(chain(asked, ruled, played))
        while again := self._newly_answered(asked):
            written |= self._write(again)

        quota, answers = PairQuota(order.total, order.decisions, order.modelled), list(self._blocks(asked))
        kept = list(self._kept_parts(quota, entries)) if order.appends else []
        taken = SpooledList(QaEntry, quota.take(self._best_decisions(quota, played), remember=False))
        for blocks, remember in ((answers, True), (self._blocks(ruled), False)):
            for entry in quota.take(
                filter(quota.is_new, (entry for block in blocks for entry in block.entries)), remember=remember
            ):
                taken.append(entry)
        if lacking := quota.room["all"]:
            message = "there are only %d of the %d pairs asked for: more take a model, or more pages"
            _log.warning(message, order.total - lacking, order.total)
        parts = parts_of(taken, self._job.settings.corpus, self._split_of, self._job.settings.qa.samples_per_shard)
        index = QaIndex(
            recipe=order.recipe,
            play=order.play,
            writer=writer_of(self._prompter) if self._prompter else None,
            parts=[*kept, *self._workspace.map(lambda part: self._stored_part(*part), parts)],
            blocks=[task.key for task in chain(asked, ruled, played)],
            categories=dict(sorted(quota.categories.items())),
            writers=dict(sorted(quota.writers.items())),
            rejected=dict(summed([rejected, *(block.rejected for block in answers)]).most_common()),
            pages=pages.number,
            skipped_pages=dict(islice(pages.skipped.items(), _NAMED_PAGES)),
            skipped=len(pages.skipped),
            unanswered=rejected["unanswered"] + sum(len(block.unanswered) for block in answers),
            style=order.style,
            appended=bool(kept),
        )
        return index, len(written)

    def _tasks_from_play(self, entries: Sequence[Entry]) -> Iterator[BlockTask]:
        """Of many recordings, each gives one decision."""
        order, corpus = self._order, self._job.settings.corpus
        if corpus.by_goals:
            ready = (linked for linked in linked_recordings(self._job) if linked.samples or not linked.waiting)
            for linked in smallest(SpooledList(Linked, ready), order.decisions, lambda one: fingerprint(one.id)):
                yield BlockTask(fingerprint(order.code, linked.cut), FromQuests(linked))
            return
        for entry in smallest(entries, order.decisions, lambda entry: fingerprint(entry.id)):
            yield BlockTask(fingerprint(order.code, entry.id, entry.key, corpus.window), FromPlay(entry, corpus.window))

    def _pages(self) -> Pages:
        pages = read_pages(self._order.pages)
        for name, reason in islice(pages.skipped.items(), _LOGGED_PAGES):
            _log.warning("skipped the page %s: %s", name, reason)
        if pages.number and not self._prompter:
            _log.warning("only a model writes from pages, so without --llm-model yours are not used")
        return pages

    def _questions(self, prompter: QaPrompter, own: list[Passage]) -> tuple[list[BlockTask], Counter[str]]:
        """Have the model write questions. The user's pages come first, in an order that a new one does not upset."""
        passages = [*sorted(own, key=fingerprint), *game_passages()]
        questions, dropped = grow(prompter, passages, self._order.modelled, self._exchange.replies)
        if len(questions) < self._order.modelled:
            _log.warning("the model stopped giving new questions at %d of %d", len(questions), self._order.modelled)
        library, basis = self._stored(Library(passages)), (self._order.code, writer_of(prompter))
        blocks = [questions[at : at + _QUESTIONS_A_BLOCK] for at in range(0, len(questions), _QUESTIONS_A_BLOCK)]
        return [BlockTask(fingerprint(basis, library, block), FromModel(library, block)) for block in blocks], dropped

    def _write(self, tasks: Iterable[BlockTask]) -> set[str]:
        """Have the missing blocks written, and return their keys."""
        pending = SpooledList(BlockTask, (task for task in tasks if task.key not in self._present))
        function = functools.partial(write_block, self._workspace, self._prompter)
        seconds = sum(_SECONDS[type(task.source)] for task in pending)
        work = Work(STAGE, "WriteBlocks", "blocks", BlockTask, pending, function, block_of, seconds)
        run_in_rounds(self._job, self._exchange, work)
        return {task.key for task in pending}

    def _newly_answered(self, tasks: Sequence[BlockTask]) -> list[BlockTask]:
        """Send again what failed in earlier runs. Return the tasks that got a reply, and drop their blocks."""
        lacked = {task.key: block.unanswered for task, block in zip(tasks, self._blocks(tasks), strict=True)}
        answered = self._exchange.newly_answered(lacked)
        self._workspace.delete(*map(layout.qa_block, answered))
        self._present -= answered
        return [task for task in tasks if task.key in answered]

    def _blocks(self, tasks: Sequence[BlockTask]) -> Iterator[QaBlock]:
        return self._workspace.map(lambda task: self._workspace.require(block_of(task), QaBlock), tasks)

    def _best_decisions(self, quota: PairQuota, played: Sequence[BlockTask]) -> Iterator[QaEntry]:
        """Yield as many as there is room for. Each recording's best decision comes before any one's second."""
        ranked = SpooledList(
            tuple[str, QaEntry],
            (
                (f"{rank} {fingerprint(entry.sample.source)}", entry)
                for block in self._blocks(played)
                for rank, entry in enumerate(block.entries)
                if quota.is_new(entry)
            ),
        )
        return (entry for _, entry in smallest(ranked, quota.room["decision"], lambda pair: pair[0]))

    def _kept_parts(self, quota: PairQuota, entries: Sequence[Entry]) -> Iterator[QaPart]:
        """Yield the last index's parts, without the decisions whose play has left the corpus or its split."""

        def stands(split: str, pair: QaEntry) -> bool:
            entry = find_by_id(entries, pair.sample.source) if pair.file else None
            return pair.file == (entry and layout.trunk_media(entry.key)) and (
                not entry or self._split_of(entry.id) == split
            )

        last = self._workspace.load(layout.QA_INDEX, QaIndex)
        for part in last.parts if last and last.style == self._order.style else ():
            block = self._workspace.load(layout.qa_block(part.key), QaBlock)
            standing = filter(functools.partial(stands, part.split), block.entries if block else ())
            if members := list(quota.take(standing, remember=True)):
                yield self._stored_part(part.subset, part.split, members)

    def _stored_part(self, subset: QaSubset, split: str, members: list[QaEntry]) -> QaPart:
        return QaPart(self._stored(QaBlock(members)), subset, split, len(members))

    def _stored(self, document: Document) -> str:
        """Store a document under a hash of its content, and return that key."""
        key = hashlib.sha256(data := encode(document)).hexdigest()[:24]
        if key not in self._present:
            self._workspace.write(layout.qa_block(key), data)
        return key


def qa(job: Job) -> QaResult:
    with LlmExchange(job, STAGE) as exchange:
        entries = corpus_recordings(job)
        if job.settings.corpus.by_goals:
            # The order depends on the links.
            linked_recordings(job)
        order, done = order_for(job, entries), 0
        exchange.collect_earlier_replies()
        exchange.expect(2 * order.modelled)
        if (index := stored_index(job.workspace, order)) is None or index.unanswered:
            index, done = _Build(job, order, exchange).run(entries)
            job.workspace.save(layout.QA_INDEX, index)
    work = {"done": done, "reused": len(index.blocks) - done, **exchange.spending()}
    return QaResult.of(index, pairs=sum(index.categories.values()), wanted=order.total, **work)


def _is_up_to_date(job: Job, catalog: CatalogView) -> bool:
    order = order_for(job, corpus_recordings(job, catalog))
    return job.settings.qa.pairs == 0 or stored_index(job.workspace, order) is not None


def _outputs_in_use(job: Job, _: Kept) -> list[InUse]:
    index = job.workspace.load(layout.QA_INDEX, QaIndex)
    return [InUse(layout.QA_BLOCKS, {*index.blocks, *(part.key for part in index.parts)} if index else ())]


FUNCTIONS = StageFunctions(qa, _is_up_to_date, _outputs_in_use, _llm_requests)
