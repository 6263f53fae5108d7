"""These kinds are for play of which there are only pictures, and perhaps actions that a model has inferred.

Nothing tells what was held or achieved, so a text that claims either fails. A model is asked only what it sees.
"""

from collections.abc import Callable
from typing import Any

from ....schemas.texts import Window
from ...grounding.check import check_claims
from ...grounding.evidence import Evidence, Fault
from ...grounding.reading import read
from ...grounding.times import Voice
from .. import phrases
from ..activity import activity_of
from ..nouns import sentence
from .base import TextKind, TextPrompt, seeded_random

_INSTRUCTIONS = ("play on", "keep playing", "carry on with the game", "go on as you see fit")
_CAPTIONS = ("this is my view of the game", "the game is in view", "this is what I see")
_PLANS = ("play on", "keep going", "carry on", "go on from here")
_UNASKED = TextPrompt("window.md", lambda _: None)
PROMPT = TextPrompt("picture_captions.md", lambda _: "Only the pictures are known.", with_images=True)


def _doing(window: Window, steps: slice, wordings: tuple[str, ...], *seed: object) -> str:
    if window.action_source != "none":
        wordings = phrases.DOINGS[activity_of(window.trunks[steps]).kind]
    return seeded_random(window, *seed).choice(wordings)


def _instruction(window: Window, _step: int) -> str:
    return sentence(_doing(window, slice(None), _INSTRUCTIONS, "task"))


def _caption(window: Window, step: int) -> str:
    return sentence(seeded_random(window, "caption", step).choice(_CAPTIONS))


def _thought(window: Window, step: int) -> str:
    intention = seeded_random(window, "intention", step).choice(phrases.INTENTIONS[:3])
    return sentence(intention.format(_doing(window, slice(step, step + 1), _PLANS, "thought", step)))


_DOINGS = [doing for doings in phrases.DOINGS.values() for doing in doings]
_BY_RULE = {
    *map(sentence, (*_INSTRUCTIONS, *_CAPTIONS, *_DOINGS)),
    *(sentence(intention.format(plan)) for intention in phrases.INTENTIONS[:3] for plan in (*_PLANS, *_DOINGS)),
}


def check_without_state(
    text: str, voice: Voice, window: Window, step: int, *, is_free_form: bool = False
) -> list[Fault]:
    """A text may name what is in view, but claim nothing of what is held, open or done: not even that it is not."""
    if text in _BY_RULE:
        return []
    if claim := next((claim for claim in read(text, voice).claims if claim.relation != "known"), None):
        return [Fault("unknown_state", f'it speaks of "{claim.words}", but must tell only what the picture shows')]
    return check_claims(text, voice, window, step, lambda _: Evidence([], {}, ""), is_free_form=is_free_form)


def _kind(name: str, voice: Voice, write: Callable[[Window, int], str], **options: Any) -> TextKind:
    def check(text: str, window: Window, step: int) -> list[Fault]:
        return check_without_state(text, voice, window, step)

    return TextKind(name, PROMPT if name == "caption" else _UNASKED, write, check, **options)


KINDS = [
    _kind("instruction", "command", _instruction),
    _kind("memory", "recollection", lambda *_: "", may_be_empty=True),
    _kind("caption", "description", _caption, per_step=True),
    _kind("thought", "reasoning", _thought, per_step=True),
]
