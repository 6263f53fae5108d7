"""The memory of a quest's part tells how far the player is towards the goal."""

import re
from random import Random

from msgspec.structs import replace

from ....schemas.texts import Window
from ....schemas.trunks import Tally
from ...game.words import amount, units
from ...grounding.check import check_claims
from ...grounding.evidence import Evidence, Fault
from ...quests.games import GAMES
from ...quests.needs import Need, needs_of
from ..deeds import deed_of, participle
from ..nouns import NUMBER_WORDS, counted, listed, sentence
from ..reasoning import goal_phrase
from .base import TextKind, TextPrompt, purpose_of

_NUMBER = rf"\d+|{'|'.join(NUMBER_WORDS)}"
_OUT_OF = re.compile(rf"\b({_NUMBER}) (?:out )?of (?:the )?({_NUMBER})\b", re.IGNORECASE)
_OPENINGS = ("I have {}", "I have {}", "so far I have {}", "I am carrying {}")
_NOTHING = ("I have nothing for this yet.", "So far I have nothing for this.")


def without_totals(text: str) -> str:
    """Turn "2 of 3 iron ore" into "2 iron ore", which is all that it claims of the past."""
    return _OUT_OF.sub(r"\1", text)


def _needs(window: Window) -> list[Need]:
    purpose, inventory = purpose_of(window), window.trunks[0].inventory
    return needs_of(GAMES[purpose.game], purpose.goal, purpose.reached, inventory, window.history)


def _held(need: Need) -> str:
    if need.role in ("tool", "station"):
        return counted(need.label, need.held)
    return amount(need.label, need.held) if need.is_met else f"{need.held} of {amount(need.label, need.wanted)}"


def _progress(window: Window, opening: str) -> list[str]:
    (goal, reached), needs = _goal_and_reached(window), _needs(window)
    held = [_held(need) for need in sorted(needs, key=lambda need: need.role not in ("tool", "station")) if need.held]
    placed = [counted(need.label, 1) for need in needs if need.placed]
    sentences = [opening.format(listed(held))] if held else []
    sentences += [f"I have placed {listed(placed)}"] if placed else []
    if reached and goal.kind != "custom":
        verb = participle(deed_of(goal).verbs[0])
        sentences.append(f"I have {verb} {reached} of {goal.count} {units(goal.name)}")
    return list(map(sentence, sentences))


def _goal_and_reached(window: Window) -> tuple[Tally, int]:
    return purpose_of(window).goal, purpose_of(window).reached


def _write(window: Window, _step: int) -> str:
    rng = Random(f"{window.recording}/{purpose_of(window).quest}")
    return " ".join(_progress(window, rng.choice(_OPENINGS))) or (
        rng.choice(_NOTHING) if purpose_of(window).quest.part else ""
    )


def _check(text: str, window: Window, step: int) -> list[Fault]:
    goal, reached = _goal_and_reached(window)
    for found in _OUT_OF.finditer(text):
        shares = {(reached, goal.count), *((need.held, need.wanted) for need in _needs(window))}
        if tuple(int(n) if n.isdecimal() else NUMBER_WORDS.index(n.casefold()) for n in found.groups()) not in shares:
            return [Fault("count", f'it says "{found[0]}", but the record does not')]
    spans = [window.history, [replace(goal, count=reached)]]
    evidence = Evidence(spans, window.trunks[0].inventory, "so far", [window.trunks[0].screen])
    return check_claims(without_totals(text), "recollection", window, step, lambda _: evidence)


def _record(window: Window) -> str | None:
    progress = " ".join(_progress(window, _OPENINGS[0]))
    return f"Goal: {goal_phrase(purpose_of(window).goal)}\nProgress: {progress}" if progress else None


MEMORY = TextKind("memory", TextPrompt("quest_memory.md", _record), _write, _check, may_be_empty=True)
