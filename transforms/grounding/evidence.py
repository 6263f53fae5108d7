"""Hold one claim against the counters, the inventory and the screen."""

import functools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...schemas.trunks import Inventory, Tally
from ..game.data import game
from ..text.deeds import TOOL
from .claims import Claim
from .lexicon import is_counter
from .things import Names, mined_from, smelted_into, surely_mined_from
from .tokens import ANY_MENU

_COUNTERS = ("mine_block", "craft_item", "pickup", "use_item", "drop", "break_item", "kill_entity", "entity_killed_by")
_DONE = {
    "mine": "mined", "craft": "crafted", "smelt": "smelted", "build": "built", "pickup": "picked up", "eat": "eaten",
    "place": "placed", "kill": "killed", "drop": "dropped", "wear": "worn out", "killed_by": "the player's killer",
    "hold": "in the inventory", "use": "used", "spend": "used", "found": "found", "turned_into": "crafted",
    "get": "obtained", "get_more": "obtained", "held_or_obtained": "obtained",
}  # fmt: skip
# These need only that so many were at hand.
_AT_HAND = ("known", "use", "spend")
_SIGNS = {
    "nether": re.compile(r"nether(?!ite)|soul_|crimson|warped|basalt|blackstone|glowstone|debris|blaze|ghast|piglin"),
    "end": re.compile(r"end_|ender_dragon|chorus|purpur|shulker|dragon"),
}


class Fault(NamedTuple):
    # A short name to count by.
    name: str
    # For the writer, who is asked to repair it. It tells nothing that the text may not know.
    explanation: str


class Evidence(NamedTuple):
    # Stretches of play that a count may refer to. The first holds all the others.
    spans: list[list[Tally]]
    inventory: Inventory
    # Where to look, in the explanation.
    period: str
    # The screens that the text may take to be open.
    screens: Collection[str] = ()
    # What was done before the spans. It shows only that a thing is at hand.
    earlier: Sequence[Tally] = ()

    @property
    def names(self) -> Names:
        return frozenset([*self.inventory, *(tally.name for tally in self.spans[0])])

    def total(self, kind: str, names: Names) -> int:
        return sum(tally.count for tally in self.spans[0] if tally.kind == kind and tally.name in names)

    def held(self, names: Names) -> list[int]:
        return [count for name, count in self.inventory.items() if name in names]


def judge_claim(claim: Claim, evidence: Evidence, others: Sequence[Claim] = ()) -> Fault | None:
    """Return what is wrong with a claim. "Nothing else" leaves out what the text's `others` name."""
    if claim.relation in ("screen", "opened"):
        return _judge_screen(claim, evidence)
    if claim.relation in ("dimension", "landmark"):
        signs = _SIGNS["nether" if "nether" in claim.words else "end"]
        if claim.relation == "dimension" and any(map(signs.search, evidence.names)):
            return None
        return Fault("place", f'it names the place "{claim.words}", but nothing in the record is from there')
    where = "at that moment" if claim.relation == "hold" else evidence.period
    said = f'"{claim.words}"' + (f" as {_DONE[claim.relation]}" if claim.relation in _DONE else "")
    names = claim.thing.names if claim.thing else evidence.names - _exceptions(claim, others)
    figures = _figures(claim, names, evidence)
    if claim.denied:
        if not figures or (claim.amount and max(figures) < claim.amount.low) or _leaves_some(claim, names, evidence):
            return None
        return Fault(
            "inventory" if claim.relation == "hold" else "denial",
            f"it denies {said}, but the record shows {max(figures)} {where}",
        )
    if not figures or _is_of_an_earlier_life(claim, names, evidence):
        name = "inventory" if claim.relation == "hold" else "event"
        return Fault(name, f"it gives {said}, but the record shows none {where}")
    is_within = claim.amount and claim.relation in _AT_HAND and claim.amount.low <= max(figures)
    if claim.amount and not is_within and not any(map(claim.amount.allows, figures)):
        return Fault("count", f"it gives {said}, but the record shows {max(figures)} {where}")
    return None


def _exceptions(claim: Claim, others: Sequence[Claim]) -> Names:
    """Return what a "nothing" leaves out. Logs that were mined make no exception to "nothing in my bag"."""
    kept = [other for other in others if not (claim.definite and other.relation in ("mine", "get", "pickup", "craft"))]
    named = [other.thing.names for other in kept if claim.denied and other.thing and not other.denied]
    return mined_from(frozenset[str]().union(*named))


def _leaves_some(claim: Claim, names: Names, evidence: Evidence) -> bool:
    """Tell whether a denial is true of particular ones, as "I have not picked up the last log" can be."""
    if claim.relation in ("known", "lose", "spend"):
        return True
    if claim.relation == "use":
        return not evidence.total("use_item", names) or claim.time == "asked"
    # After a death, what was made may have been made of other ones.
    is_open = {"turned_into": _has_died(evidence), "found": True, "place": bool(evidence.held(names))}
    lies_about = evidence.total("mine_block", surely_mined_from(names)) > evidence.total("pickup", names)
    is_open |= dict.fromkeys(("get", "held_or_obtained", "pickup", "hold"), lies_about)
    return claim.definite and claim.thing is not None and is_open.get(claim.relation, False)


def _is_of_an_earlier_life(claim: Claim, names: Names, evidence: Evidence) -> bool:
    """The history has no order. So after a death, what was "just" made must be held, or be of the latest steps."""
    if not (claim.is_fresh and claim.thing and claim.relation in ("craft", "build", "smelt") and _has_died(evidence)):
        return False
    is_recent = any(tally.name in names for span in evidence.spans[1:] for tally in span)
    return not is_recent and not evidence.held(smelted_into(names) | names) and len(evidence.inventory) < 3


def _has_died(evidence: Evidence) -> bool:
    return bool(evidence.total("custom", frozenset(["deaths"])))


def _judge_screen(claim: Claim, evidence: Evidence) -> Fault | None:
    assert claim.thing
    names, screens = claim.thing.names, set(evidence.screens)
    if claim.relation == "opened" or claim.time == "asked":
        if claim.denied:
            return None
        screens |= {"inventory", "world"}
        screens |= {re.sub("^(interact_with|open)_", "", own.name) for own in evidence.spans[0] if own.kind == "custom"}
    is_open = bool(names & screens or (ANY_MENU in names and screens - {"world"}))
    # The log does not tell which menu it is, if it is none that it counts.
    if is_open != claim.denied or ("menu" in screens and not names & {"world", ANY_MENU}):
        return None
    screen = next(iter(evidence.screens), "world")
    actual = "no menu is open" if screen == "world" else f"the {screen.replace('_', ' ')} screen is open"
    return Fault("screen", f'it {"denies" if claim.denied else "says"} "{claim.words}", but {actual}')


def _figures(claim: Claim, names: Names, evidence: Evidence) -> set[int]:
    """Return every count that would make the claim true. An empty set means that it did not happen."""
    figures, relation = set[int](), claim.relation
    if relation in ("get", "held_or_obtained") and claim.denied and claim.time != "asked":
        relation = "pickup" if relation == "get" else "collect"
    elif relation == "get" and claim.time != "asked":
        relation = "collect"
    for kind, wanted in counters_for(relation, names):
        for span in [*evidence.spans, evidence.earlier if relation in _AT_HAND else []]:
            figures |= _counts([tally.count for tally in span if tally.kind == kind and tally.name in wanted])
    # "Get seven logs" may count those that are held already. After a death, a count may be that of the new life.
    may_count_held = figures and claim.thing and not claim.denied and (relation == "get" or _has_died(evidence))
    if relation in ("hold", "held_or_obtained", "collect", *_AT_HAND) or may_count_held:
        figures |= _counts(evidence.held(names))
    # "Cut one more, and turn all twelve into planks" counts what is held and what is yet to come.
    if claim.time == "asked" and (relation in _AT_HAND or (relation == "get" and figures)):
        figures |= _counts([sum(evidence.held(names)) + evidence.total("pickup", names)])
    return figures


def _counts(counts: Sequence[int]) -> set[int]:
    """Return the counts and their sum, since "five logs" may be the logs of one wood or of all."""
    return {*counts, sum(counts)} - {0}


@functools.lru_cache(4096)
def counters_for(relation: str, names: Names) -> list[tuple[str, Names]]:
    """Return the counters, as kind and names, that can bear a claim out."""
    if is_counter(relation):
        return [("custom", frozenset([relation, *["wake_up"] * (relation == "sleep_in_bed")]))]
    obtained, mined = (
        [("pickup", names), ("craft_item", names), ("kill_entity", names)],
        ("mine_block", surely_mined_from(names)),
    )
    # A tool's counter rises as it breaks blocks.
    placed = frozenset(name for name in names if not re.fullmatch(TOOL, name))
    used = frozenset(f"{verb}_{name}" for name in names for verb in ("interact_with", "open", "sleep_in"))
    counters = {
        "mine": [mined, ("break_item", names), ("kill_entity", names)],
        "craft": [("craft_item", names)],
        "smelt": [("craft_item", smelted_into(names))],
        "build": [("craft_item", names), ("use_item", placed - {"crafting_table", "furnace"})],
        "collect": [*obtained, ("mine_block", frozenset(name for name in names if name.endswith("_ore")))],
        "get": [*obtained, mined],
        "held_or_obtained": [*obtained, mined],
        "get_more": [*obtained, mined],
        "turned_into": [("craft_item", names)],
        "pickup": [("pickup", names), ("craft_item", smelted_into(names) & names)],
        "place": [("use_item", placed)],
        "eat": [("use_item", names.intersection(game().foods_name))],
        "kill": [("kill_entity", names)],
        "drop": [("drop", names), ("use_item", placed)],
        "wear": [("break_item", names)],
        "killed_by": [("entity_killed_by", names)],
        "hold": [],
    }
    return counters.get(relation, [mined, *((kind, names) for kind in _COUNTERS), ("custom", used)])
