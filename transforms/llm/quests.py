"""Have a model write the texts of a recording that is cut by goals.

Quests overlap, so asking about each sample by itself would pay for the same trunk many times. Captions are asked for
once for each trunk, and thoughts once for each leg. An instruction's request is the same for all quests with its goal.
"""

from collections import Counter
from collections.abc import Callable

from ...schemas.llm import Image
from ...schemas.quests import Part
from ...schemas.stored import fingerprint
from ...schemas.texts import Text, Window
from ..quests.windows import CutPlay
from ..text.kinds import QUEST_KINDS, Slot, check_as, kinds_for
from ..text.kinds.base import WINDOW_PROMPT
from .writer import Cached, Draft, Replies, Writer


class QuestDrafter:
    def __init__(
        self, writer: Writer, play: CutPlay, size: int, images: Callable[[Window], list[Image]], cached: Cached
    ) -> None:
        """Captions, and own fields of steps, are asked for in runs of `size` trunks."""
        self._writer, self._play, self._size, self._images, self._cached = writer, play, size, images, cached
        shared = (QUEST_KINDS["caption"], QUEST_KINDS["thought"], *(kind for kind in writer.fields if kind.per_step))
        self._of_steps = {kind.name: kind for kind in shared}
        self._shared: dict[str, Replies] = {}

    def draft(self, number: int) -> Draft:
        """Draft one sample. A request that several share is counted with the first of them."""
        part, window = self._play.cut.parts[number], self._play.sample(number)
        if not window.has_state:
            return self._writer.draft(window, self._images(window), self._cached)
        kinds = kinds_for(window) | {kind.name: kind for kind in self._writer.fields}
        own = [kind for kind in kinds.values() if kind.name not in self._of_steps and kind.prompt != WINDOW_PROMPT]
        shown = self._images(window) if any(kind.prompt.with_images for kind in own) else []
        asked, before = [self._writer.ask(window, shown, self._cached, own)], len(self._shared)
        written = asked[0].passed | self._step_texts(part)
        asked += list(self._shared.values())[before:]
        counts = sum((replies.counts for replies in asked), Counter[str]())
        unanswered = [request for replies in asked for request in replies.unanswered]
        if waiting := [request for replies in asked for request in replies.waiting]:
            return Draft(waiting, None, counts, unanswered)
        # A text that was written for other neighbours may count their events.
        passed = {
            slot: text for slot, text in written.items() if not check_as(kinds[slot.kind], text.text, window, slot.step)
        }
        return Draft([], self._writer.with_fallbacks(window, passed), counts, unanswered)

    def _step_texts(self, part: Part) -> dict[Slot, Text]:
        starts = range(part.first - part.first % self._size, part.trunks.stop, self._size)
        runs = [(start, self._play.stretch(range(start, start + self._size))) for start in starts]
        legs = [(leg.first, self._play.leg(leg)) for leg in part.legs] or [
            (part.first, self._play.stretch(part.trunks))
        ]
        return {
            Slot(kind, first + slot.step - part.first): text
            for kind in self._of_steps
            for first, window in (legs if kind == "thought" else runs)
            for slot, text in self._ask_once(kind, first, window).passed.items()
            if first + slot.step in part.trunks
        }

    def _ask_once(self, kind: str, first: int, window: Window) -> Replies:
        key = fingerprint(kind, first, len(window.trunks), window.purpose and window.purpose.aims)
        if key not in self._shared:
            images = self._images(window) if self._of_steps[kind].prompt.with_images else []
            self._shared[key] = self._writer.ask(window, images, self._cached, [self._of_steps[kind]])
        return self._shared[key]
