"""Find which screen a clause takes to be open."""

from collections.abc import Iterator

from .clauses import Clause
from .mentions import Mention
from .things import Thing
from .times import Voice
from .tokens import ANY_MENU, screen_named

# The blocks that open a screen.
STATIONS = frozenset((
    "crafting_table", "furnace", "chest", "anvil", "smoker", "barrel", "stonecutter", "loom", "enchanting_table",
    "blast_furnace", "brewing_stand", "grindstone", "smithing_table",
))  # fmt: skip


def is_station(mention: Mention) -> bool:
    return mention.role == "thing" and mention.thing is not None and bool(mention.thing.names & STATIONS)


def screens_in(clause: Clause, voice: Voice) -> Iterator[tuple[Mention, Thing, bool]]:
    """Yield each noun that names a screen, the screens that it may mean, and whether they are said to be closed."""
    for mention in clause.mentions:
        is_hidden = clause.says("hidden", "covered", "obscured") and clause.is_passive and mention.before_verb
        if is_hidden or mention.preposition == "for" or not (thing := _screen_of(mention, clause, voice)):
            continue
        if _is_moved(mention, clause, "close"):
            if voice != "command":
                yield mention, thing, not mention.denied
        elif mention.preposition:
            # "Not in any menu" denies the menu, but "no logs in the menu" does not.
            is_alone = not any(other.role in ("thing", "nothing", "stuff") for other in clause.mentions)
            yield mention, thing, mention.denied or (clause.negated and is_alone)
        else:
            shows_things = mention.before_verb and bool(clause.objects) and not mention.has("no")
            yield mention, thing, mention.denied and not shows_things


def _is_moved(mention: Mention, clause: Clause, verb: str) -> bool:
    """Tell whether it is this that the clause opens, or closes."""
    if clause.verb.role != verb:
        return mention.attribute == verb
    # In "the world with every menu closed", it is the menu.
    last = [other for other in clause.after("with") if other.before_verb][-1:]
    return mention in (last or clause.subjects or clause.direct)


def _screen_of(mention: Mention, clause: Clause, voice: Voice) -> Thing | None:
    is_moved = _is_moved(mention, clause, "open") or _is_moved(mention, clause, "close")
    if mention.role == "screen":
        is_whole_view = mention.words in ("screen", "window", *["grid", "inventory grid"] * (voice != "description"))
        is_whole_view &= not (mention.denied or mention.has("a"))
        return None if is_whole_view or (mention.has("each") and not is_moved) else mention.thing
    if mention.role == "nothing":
        return screen_named(ANY_MENU) if is_moved else None
    # "In the inventory, with two logs" is the screen, but "with two logs in the inventory" is not.
    at = clause.mentions.index(mention)
    others = [*clause.mentions[:at], *(other for other in clause.mentions[at + 1 :] if other.preposition != "with")]
    is_alone = not any(other.is_item or other.role in ("nothing", "stuff") for other in others)
    is_entered = mention.preposition in ("at", "into") and is_alone and clause.verb.role in ("", "act")
    if mention.role == "inventory":
        is_up = clause.says("up", "displayed", "shown", "on screen") and not mention.preposition and is_alone
        is_looked_at = is_entered and (clause.has("subject") or bool(clause.verb.form))
        return screen_named("inventory") if is_moved or is_up or is_looked_at else None
    is_looked_into = is_entered and voice == "description" and clause.says("into", "inside", "in", "through")
    return mention.thing if is_station(mention) and (is_moved or is_looked_into) else None
