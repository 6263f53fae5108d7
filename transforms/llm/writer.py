"""Have a model write a window's texts: ask, check, ask once for a repair, and count what became of each text."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...schemas.llm import Image, Message, Reply, Request
from ...schemas.settings import LlmSettings
from ...schemas.stored import fingerprint
from ...schemas.texts import RULES, Text, Window, WindowTexts
from ...schemas.trunks import Trunk
from ..grounding.evidence import Fault
from ..text import rules
from ..text.kinds import Slot, check_as, collect_texts, kinds_for, slots_of, texts_by_slot
from ..text.kinds.base import TextKind
from .replies import clean, content_of, is_unanswered, object_in
from .templates import Prompts, fill

# Raise it when the same replies would give other texts.
VERSION = 2

_MALFORMED = "it is not one JSON object of the form that was asked for"
_REPLY_FAULTS = {
    "refused": "it is a refusal, but this is only a description of play in a video game",
    "cut_off": "it was cut off at the length limit, so be much briefer",
    "malformed": _MALFORMED,
    "empty": _MALFORMED,
    "unanswered": _MALFORMED,
}
_QUOTED_LENGTH = 6000


class TextRequest(NamedTuple):
    request: Request
    kinds: list[TextKind]


class Draft(NamedTuple):
    # Requests that have no reply yet. While there are any, the rest is not final.
    waiting: list[Request]
    # None if the window is dropped.
    texts: WindowTexts | None
    counts: Counter[str]
    # Requests that failed, and that the texts had to do without. A later run may get their replies.
    unanswered: list[Request]


class Replies(NamedTuple):
    """This is like a `Draft`, but has only the texts that the model wrote."""

    waiting: list[Request]
    passed: dict[Slot, Text]
    counts: Counter[str]
    unanswered: list[Request]


class _Answer(NamedTuple):
    request: Request
    reply: Reply
    # The window as the request shows it.
    shown: Window


Cached = Callable[[Request], Reply | None]


@dataclass(frozen=True)
class Writer:
    settings: LlmSettings
    prompts: Prompts
    reasoning_effort: str
    # The user's own fields that have a prompt.
    fields: tuple[TextKind, ...] = ()

    def requests(self, window: Window, images: list[Image], kinds: Iterable[TextKind] = ()) -> list[TextRequest]:
        """Return a request for each prompt of these kinds, or of all, that has something to ask about the window."""
        requests, count, styles = [], len(window.trunks), self.prompts.styles
        style = styles[int(fingerprint(window.recording, window.index), 16) % len(styles)]
        kinds = list(kinds or [*kinds_for(window).values(), *self.fields])
        for prompt in dict.fromkeys(kind.prompt for kind in kinds):
            # Of play without a state, a model can be told nothing but its pictures.
            if (window.has_state or (images and prompt.with_images)) and (record := prompt.record(window)):
                asked = [kind for kind in kinds if kind.prompt == prompt]
                messages = fill(self.prompts.by_file[prompt.file], style=style, record=record, count=count)
                shown, schema = images if prompt.with_images else [], _reply_schema(asked, count)
                model, limit = self.settings.model, self.settings.max_tokens
                request = Request(model, self.reasoning_effort, messages, shown, len(messages) - 1, schema, limit)
                requests.append(TextRequest(request, asked))
        return requests

    def memory(self, window: Window, ask: Callable[[Request], Reply]) -> str:
        """Write the memory alone, for an agent at play."""
        _, passed, counts, _ = self.ask(window, [], ask, [kinds_for(window)["memory"]])
        if counts["failed"] and self.settings.on_fault == "drop":
            return ""
        return (passed.get(Slot("memory")) or rules.write_text(window, Slot("memory"))).text

    def draft(self, window: Window, images: list[Image], cached: Cached, former: WindowTexts | None = None) -> Draft:
        """Write the window's texts as far as the `cached` replies reach. `former` are those that 1.0.0 stored."""
        kept = (
            {slot: text.text for slot, text in texts_by_slot(former).items() if text.writer != RULES} if former else {}
        )
        waiting, passed, counts, unanswered = self.ask(window, images, cached, former=kept)
        if waiting or (counts["failed"] and self.settings.on_fault == "drop"):
            return Draft(waiting, None, counts + Counter(dropped_windows=1), unanswered)
        return Draft([], self.with_fallbacks(window, passed), +counts, unanswered)

    def with_fallbacks(self, window: Window, passed: Mapping[Slot, Text]) -> WindowTexts:
        """Fill the other slots by rule. An own field has no rules, and stays empty."""

        def by_rule(slot: Slot) -> Text:
            return rules.write_text(window, slot) if slot.kind in kinds_for(window) else Text("")

        return collect_texts(window, lambda slot: passed.get(slot) or by_rule(slot), self.fields)

    def ask(
        self,
        window: Window,
        images: list[Image],
        cached: Cached,
        kinds: Collection[TextKind] = (),
        former: Mapping[Slot, str] = {},
    ) -> Replies:
        """Return the model's texts of these kinds that pass the check."""
        waiting, unanswered, passed, counts = [], [], {}, Counter[str]()
        requests, listed = self.requests(window, images, kinds), window if window.purpose else _as_listed(window)
        as_listed = requests if listed == window else self.requests(listed, images, kinds)
        for (request, asked), (older, _) in zip(requests, as_listed, strict=True):
            answer = (reply := cached(request)) and _Answer(request, reply, window)
            # 1.0.0 showed the inventory as it is listed. What was paid for then is used, and held against the truth.
            if answer is None and older != request and (reply := cached(older)) and not is_unanswered(reply):
                answer = _Answer(older, reply, listed)
            if answer is None:
                waiting.append(request)
                continue
            good, faults = _review(answer.reply, asked, window)
            counts.update(accepted=len(good))
            counts.update(f"fault_{found[0].name}" for found in faults.values())
            mended: dict[Slot, str] = {}
            if faults and not answer.reply.may_be_repaired:
                mended = self._repaired_by_first_version(answer, asked, window, cached, former)
            elif faults:
                repair = self._repair(answer.request, answer.reply, asked, faults)
                if (second := cached(repair)) and not is_unanswered(second):
                    mended = _review(second, asked, window)[0]
                elif is_unanswered(answer.reply):
                    unanswered.append(request)
                else:
                    (unanswered if second else waiting).append(repair)
            # What passed the first time stays as it was.
            mended = {slot: text for slot, text in mended.items() if slot in faults}
            counts.update(repaired=len(mended), failed=len(faults) - len(mended))
            passed |= good | mended
        counts["unanswered"] = len(unanswered)
        written = {slot: Text(text, self.settings.model) for slot, text in passed.items()}
        return Replies(waiting, written, counts, unanswered)

    def _repaired_by_first_version(
        self, answer: _Answer, kinds: list[TextKind], window: Window, cached: Cached, former: Mapping[Slot, str]
    ) -> dict[Slot, str]:
        """Return what passes of 1.0.0's texts, and of its repair if that named the faults that are found now."""
        faults = _review(answer.reply, kinds, answer.shown)[1]
        second = cached(replace(self._repair(answer.request, answer.reply, kinds, faults), repair_of=""))
        by_name = {kind.name: kind for kind in kinds}
        stored = {slot: text for slot, text in former.items() if slot.kind in by_name}
        passing = {
            slot: text for slot, text in stored.items() if not check_as(by_name[slot.kind], text, window, slot.step)
        }
        return passing | (_review(second, kinds, window)[0] if second else {})

    def _repair(
        self, request: Request, reply: Reply, kinds: list[TextKind], faults: dict[Slot, list[Fault]]
    ) -> Request:
        labels = {kind.name: kind.label for kind in kinds}
        lines = [
            f"- {fault.explanation}" if fault.name in _REPLY_FAULTS else f"- {labels[name](step)}: {fault.explanation}"
            for (name, step), found in faults.items()
            for fault in found
        ]
        said = Message("assistant", clean(content_of(reply))[:_QUOTED_LENGTH] or "(no text)")
        complaint = fill(self.prompts.repair, faults="\n".join(dict.fromkeys(lines)))
        repair_of = fingerprint(request.key, said, self.prompts.repair)
        return replace(request, messages=[*request.messages, said, *complaint], repair_of=repair_of)


def _as_listed(window: Window) -> Window:
    """Return the window without the items that are on the cursor or in the crafting grid."""

    def listed(trunk: Trunk) -> Trunk:
        trunk = trunk if trunk.listed is None else replace(trunk, inventory=trunk.listed)
        return trunk if trunk.listed_after is None else replace(trunk, inventory_after=trunk.listed_after)

    return replace(window, trunks=list(map(listed, window.trunks)))


def _reply_schema(kinds: list[TextKind], steps: int) -> dict[str, Any]:
    fields = {kind.name: kind.schema for kind in kinds if not kind.per_step}
    if of_step := {kind.name: kind.schema for kind in kinds if kind.per_step}:
        fields["steps"] = {"type": "array", "items": _object(**of_step), "minItems": steps, "maxItems": steps}
    return _object(**fields)


def _object(**fields: dict[str, Any]) -> dict[str, Any]:
    """Return an object's schema in the strict form, which requires every field and allows no others."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _review(reply: Reply, kinds: list[TextKind], window: Window) -> tuple[dict[Slot, str], dict[Slot, list[Fault]]]:
    """Return the texts that pass, and the faults of the others."""
    slots, by_name = slots_of(kinds, window), {kind.name: kind for kind in kinds}
    found = object_in(reply, "steps" if by_name[slots[0].kind].per_step else slots[0].kind)
    # Small vision models write no JSON. Where only one text about the play is asked for, their words are that text.
    if found == "malformed" and len(slots) == 1 and kinds[0].prompt.with_images and "{" not in content_of(reply):
        answer: dict[str, Any] = {slots[0].kind: content_of(reply).removeprefix("Step 1:")}
        found = answer | {"steps": [answer]}
    if isinstance(found, str):
        return {}, {slot: [Fault(found, _REPLY_FAULTS[found])] for slot in slots}
    steps, count = found.get("steps"), len(window.trunks)
    # With a step too many or too few, there is no telling which text belongs to which.
    aligned = isinstance(steps, list) and len(steps) == count and all(isinstance(step, dict) for step in steps)
    good, faults = {}, {}
    for slot in slots:
        holder = found if not by_name[slot.kind].per_step else found["steps"][slot.step] if aligned else None
        if holder is None:
            faults[slot] = [Fault("malformed", f'"steps" must be a list of exactly {count} objects')]
        elif wrong := check_as(by_name[slot.kind], text := clean(holder.get(slot.kind)), window, slot.step):
            faults[slot] = wrong
        else:
            good[slot] = text
    return good, faults
