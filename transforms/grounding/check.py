"""Check a text against the facts that it may know. It passes only if it was understood, and each claim was proved."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from ...schemas.texts import Window
from ...schemas.trunks import Tally
from ..corpus.windows import totals
from ..quests.games import GAMES, MINECRAFT, game_of
from .claims import Claim
from .evidence import Evidence, Fault, judge_claim
from .hints import Hint
from .reading import read, unknown_words
from .recipe_proof import Stock, is_true
from .times import Time, Voice

# Raise it when a text might get another verdict.
VERSION = 7


def check_claims(
    text: str,
    voice: Voice,
    window: Window,
    step: int,
    evidence_for: Callable[[Time], Evidence],
    *,
    is_free_form: bool = False,
) -> list[Fault]:
    """Return a fault for each part of a text that is not understood, or that its evidence does not bear out."""
    reading = read(text, voice)
    if reading.is_refusal:
        return [Fault("not_a_task", "it is a refusal or a remark, but this only describes play in a video game")]
    if unread := [*unknown_words(text, is_free_form=is_free_form), *reading.misfits]:
        words = ", ".join(f'"{word}"' for word in list(dict.fromkeys(unread))[:4])
        return [Fault("unread", f"it must be plain English with the game's own names, and these are not: {words}")]

    def faults_in(claims: list[Claim]) -> list[Fault]:
        evidence = {time: evidence_for(time) for time in set[Time](claim.time for claim in claims)}
        return [fault for claim in claims if (fault := judge_claim(claim, evidence[claim.time], reading.claims))]

    claims = [claim for claim in map(functools.partial(_in_its_game, window), reading.claims) if claim]
    faults = faults_in([claim for claim in claims if not _may_be_the_task(claim) or window.counted])
    rules = list(reading.hints)
    for recipe, instead in reading.recipes:
        # "That makes twelve planks" need not be a rule if it is a true count.
        if not any(claim.amount for claim in instead) or faults_in(instead):
            rules.insert(0, Hint(recipe.words, functools.partial(is_true, recipe)))
    if false := next((rule for rule in rules if not any(map(rule.is_true, _stocks(window, step)))), None):
        faults.append(Fault("recipe", f'it says "{false.words}", but the game\'s recipes and tools do not'))
    return list(dict.fromkeys(faults))


def _in_its_game(window: Window, claim: Claim) -> Claim | None:
    """A thing that is to be placed must be at hand, except in Crafter, where to place it is to make it."""
    if claim.relation != "to_place":
        return claim
    return None if window.purpose and window.purpose.game != MINECRAFT.name else claim._replace(relation="known")


def _may_be_the_task(claim: Claim) -> bool:
    """Where the game counted nothing, a text may still speak of the assignment and of what that takes."""
    return claim.relation == "known" or (claim.time == "asked" and claim.relation in ("get", "use", "place", "build"))


def _stocks(window: Window, step: int) -> list[Stock]:
    """Return the player's stock in each game that the window may be from."""
    life, inventory, purpose = spans_before(window, step)[0], window.trunks[step].inventory, window.purpose
    if purpose:
        return [Stock(GAMES[purpose.game], inventory, life, purpose.goal if purpose.goal.kind else None)]
    counters = [f"{tally.kind}:{tally.name}" for tally in (*window.history, *window.events)]
    return [Stock(game, inventory, life) for game in {MINECRAFT, game_of(counters, has_positions=False)}]


def check_against_the_past(text: str, voice: Voice, window: Window, step: int) -> list[Fault]:
    """Check a text that may report only what happened before this step."""

    def evidence_for(time: Time) -> Evidence:
        trunk = window.trunks[step]
        spans = spans_before(window, step + (time == "ongoing" and voice != "recollection"))
        period = "so far" if voice == "recollection" else "before this step"
        return Evidence(spans, trunk.inventory, period, [trunk.screen])

    return check_claims(text, voice, window, step, evidence_for)


def spans_before(window: Window, step: int) -> list[list[Tally]]:
    """Return all that was counted before a step, then the same from each earlier step on, and each step alone."""
    return _spans_before(_ByIdentity(window), step)


class _ByIdentity(NamedTuple):
    """A window holds lists, so only its identity can be the key of a cache."""

    window: Window

    def __hash__(self) -> int:
        return id(self.window)


@functools.lru_cache(64)
def _spans_before(key: _ByIdentity, step: int) -> list[list[Tally]]:
    earlier = [trunk.events for trunk in key.window.trunks[:step]]
    recent = [totals(event for events in earlier[start:] for event in events) for start in range(len(earlier))]
    return [totals([*key.window.history, *(recent[0] if recent else ())]), *recent, *map(totals, earlier)]
