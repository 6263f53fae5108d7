"""In a quest, a thought goes from what is missing to what to do. Without a goal, it invents no motive."""

from random import Random

from msgspec.structs import replace

from ....schemas.texts import Window
from ...corpus.windows import totals
from ...game.words import many
from ...grounding.evidence import Fault
from ...llm.records import doings_record
from ...quests.games import GAMES
from .. import phrases
from ..activity import activity_of
from ..deeds import clauses, deeds_of, in_order, most_important
from ..nouns import sentence
from ..reasoning import Reason, goal_phrase, notices, reason_for
from . import thought
from .base import TextPrompt, purpose_of
from .quest_memory import without_totals

_INTENTIONS = ("I'll {}", "I will {}", "I'm going to {}")
_UNEXPLAINED = ("let me {}", "next I'll {}", "now I'll {}", "time to {}")
_MEANWHILE = ("first {}", "for now {}", "right now {}")
_ON_THE_MOVE = ("walk", "sprint", "climb", "descend", "look")
# What a player does on the way to each kind of deed.
_WAYS_TO = {**dict.fromkeys(("mine_block", "kill_entity"), (*_ON_THE_MOVE, "hit")), "craft_item": ("menu",)}
_ALL_THE_SAME = ("still, {}", "even so, {}")
_AS_SAID = ("get on with it", "set about it", "see to that now")
_MOST_DEEDS = 4


def _random_for(window: Window, step: int) -> Random:
    """A trunk gets the same words in every quest that has the same aim there."""
    return Random(f"{window.recording}/{window.trunks[step].ticks[0]}/{purpose_of(window).aims[step : step + 1]}")


def reason_at(window: Window, step: int) -> Reason | None:
    purpose, rng = purpose_of(window), _random_for(window, step)
    if not purpose.aims:
        return None
    life = totals([*window.history, *(event for trunk in window.trunks[:step] for event in trunk.events)])
    return reason_for(GAMES[purpose.game], purpose.aims[step], window.trunks[step], life, rng)


def _known(window: Window, step: int, reason: Reason | None) -> list[str]:
    """Return the sentences before the reason: what has just happened, and what the player was told to do."""
    situation, rng = purpose_of(window).situations[step], _random_for(window, step)
    assigned = [rng.choice(phrases.TASK_MOTIVES[window.task])] if window.task and not reason else []
    return [*notices(situation, reason, rng), *assigned]


def _plan(window: Window, step: int, reason: Reason | None, rng: Random) -> tuple[str, bool]:
    """Return what the step does as a verb phrase, and whether that follows from the reason."""
    trunk = window.trunks[step]
    deeds, (wanted, name) = deeds_of(trunk.events), (reason and reason.deed) or ("", "")
    useful = [deed for deed in deeds if reason and (deed.tally.kind, deed.tally.name) in reason.useful]
    if not (told := useful[:_MOST_DEEDS] or most_important(deeds, 2)):
        kind = activity_of([trunk]).kind
        follows = kind in _WAYS_TO.get(wanted, ())
        search = f" in search of {many(name)}" if follows and kind in _ON_THE_MOVE else ""
        return rng.choice(phrases.DOINGS[kind]) + search, follows
    follows = any((deed.tally.kind, deed.tally.name) == (wanted, name) for deed in useful)
    if reason and follows and len(told) == 1:
        said = goal_phrase(replace(told[0].tally, count=purpose_of(window).aims[step].milestone.count))
        if reason.words.endswith(said):
            return rng.choice(_AS_SAID), True
    return in_order(clauses(told, rng.randrange(6), numbers=False), rng), follows


def _write(window: Window, step: int) -> str:
    reason, rng = reason_at(window, step), Random(_random_for(window, step).random())
    (plan, follows), known = _plan(window, step, reason, rng), _known(window, step, reason)
    intention = rng.choice(_INTENTIONS if reason else (*_INTENTIONS, *_UNEXPLAINED)).format(plan)
    if reason is None:
        reasoning = [intention]
    elif follows:
        reasoning = rng.choice(([f"{reason.words}, so {intention}"], [reason.words, intention]))
    else:
        reasoning = [reason.words, rng.choice(_MEANWHILE if reason.deed else _ALL_THE_SAME).format(intention)]
    return " ".join(map(sentence, [*known, *reasoning]))


def _check(text: str, window: Window, step: int) -> list[Fault]:
    return thought.THOUGHT.check(without_totals(text), window, step)


def _record(window: Window) -> str:
    goal, steps = purpose_of(window).goal, list[str]()
    for step, trunk in enumerate(window.trunks):
        reason = reason_at(window, step)
        known = " ".join(map(sentence, [*_known(window, step, reason), *([reason.words] if reason else ())]))
        steps.append(f"Step {step + 1}\nKnows: {known or 'nothing more'}\nDoes: {doings_record(trunk)}")
    return "\n\n".join([f"Goal: {goal_phrase(goal) if goal.kind else 'unknown'}", *steps])


THOUGHT = thought.THOUGHT._replace(prompt=TextPrompt("quest_thoughts.md", _record), write_by_rule=_write, check=_check)
