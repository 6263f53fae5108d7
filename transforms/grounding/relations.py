"""Decide what a clause says was done to each thing in it."""

from typing import NamedTuple

from ..game.data import game
from .clauses import Clause
from .mentions import Mention
from .screens import STATIONS, is_station
from .things import Thing
from .times import Time, Voice

MAKING = ("craft", "smelt", "build", "turn")
DEEDS = (*MAKING, "mine", "get", "held_or_obtained", "pickup", "place", "eat", "kill", "drop", "wear")
_IN_VIEW = ("in sight", "in view", "nearby", "around", "see", "spotted")


class Context(NamedTuple):
    clause: Clause
    # What the verb does to its nouns. It is empty if the clause only names them.
    relation: str
    time: Time
    voice: Voice


def relation_of(clause: Clause, time: Time) -> str:
    verb = clause.verb
    if _tells_of_a_killer(clause):
        return "killed_by"
    is_carried = clause.has("held", "gone") or any(
        mention.role in ("inventory", "bag") and mention.preposition != "from" for mention in clause.mentions
    )
    is_owned = verb.role == "hold" or (
        verb.word in ("", "do", "does", "did") and clause.has("have") and not clause.says("been")
    )
    is_filled = verb.role in ("store", "place") and any(own.role in ("inventory", "bag") for own in clause.subjects)
    if is_owned or is_filled or (is_carried and verb.role in ("", "act", "open")):
        was_once = clause.says("had", "was", "were") and not clause.negated and not clause.says("still", "now")
        if time == "asked":
            return "use" if verb.form in ("past", "ing") else "get"
        return "held_or_obtained" if was_once or clause.says("never", "ever") else "hold"
    if verb.word in ("got", "get") and time != "asked":
        has_none = clause.has("no", "not", "nothing") and not clause.says("did", "never")
        return "hold" if is_carried or has_none or clause.says("still", "now") else "held_or_obtained"
    if not verb.form and clause.says("down", "in place", "ground") and any(map(is_station, clause.direct)):
        return "place"
    if not verb.form and clause.says("down", "dead") and any(own.thing and own.thing.mob for own in clause.direct):
        return "kill"
    is_dealt = verb.role == "damage_taken" and clause.says("dealt", "deal", "dealing", "done", "dished out")
    return "act" if is_dealt else verb.role


def _tells_of_a_killer(clause: Clause) -> bool:
    verb, mobs = clause.verb, [mention for mention in clause.mentions if mention.thing and mention.thing.mob]
    is_victim = any(own.role == "me" and own.preposition != "by" for own in clause.mentions)
    if any(mob.preposition == "by" or (is_victim and not mob.preposition) for mob in mobs):
        # "Get me a cow" asks for one.
        is_wish = verb.role in ("get", "kill") and verb.form == "base" and not clause.says("did")
        return verb.role not in ("damage_taken", "use", "act", "give") and not is_wish
    is_about_me = clause.has("subject") and not any(own.is_item for own in clause.direct)
    is_passive = is_about_me and (clause.has("be") or clause.says("got"))
    return verb.role == "kill" and (is_victim or is_passive)


def relation_to(mention: Mention, thing: Thing, context: Context) -> str | None:
    """Return what is claimed of a thing, or None if that is nothing which a log could show.

    Beside the verbs' roles, `spend` is used up, and `known` is in the record at all.
    """
    clause, relation, time, voice = context
    if voice == "description" and mention.is_tree and not mention.amount:
        return None
    if thing.mob and relation in ("killed_by", "deaths", "damage_taken"):
        return None if relation == "damage_taken" else "killed_by"
    # Whatever a mob did, the log shows only that it was met.
    if thing.mob and mention.before_verb and clause.objects and not mention.has("borrowed") and voice != "description":
        return "known" if time == "past" and clause.verb.form == "past" else None
    if mention.preposition:
        return _by_preposition(mention, thing, context)
    # "Logs to planks" has no verb, but means one.
    if not relation and any(own.thing and own.thing.countable for own in clause.after("into")):
        return "spend"
    if relation in ("", "act", "cease"):
        return _without_deed(mention, thing, context)
    # "Oaks have thick trunks" says nothing of the inventory.
    is_owner = any(own.thing and not own.has("borrowed") for own in clause.subjects)
    if relation == "hold" and is_owner and not clause.verb.form and not clause.has("held", "bag", "inventory"):
        return None
    if relation == "hold":
        is_item = (thing.countable and not thing.mob) or mention.amount or clause.has("have", "held")
        return "hold" if is_item and not (thing.mob and not mention.amount) else None
    if relation == "need":
        return "get" if time == "asked" and not mention.denied else None
    if time == "asked" and relation == "get" and mention.denied and clause.verb.role != "get":
        return None
    # In "make a table, stone pickaxe", the verb need not reach so far.
    if mention.has("after_comma") and voice == "command":
        return "get"
    if relation in (*DEEDS, "give"):
        return _of_deed(mention, thing, context)
    return "use" if relation == "use" else "known"


def _of_deed(mention: Mention, thing: Thing, context: Context) -> str | None:
    clause, relation = context.clause, context.relation
    is_source = relation == "turn" and (mention.before_verb or not any(own.is_item for own in clause.subjects))
    place = clause.mentions.index(mention)
    products = [at for at, own in enumerate(clause.mentions) if own.is_item and own.preposition == "into"]
    if products and place > products[0] and relation in MAKING:
        return "craft"
    is_worked = relation in (*MAKING, "drop", "place") or (relation == "get" and mention.has("my"))
    if is_source or (products and is_worked):
        return None if mention.denied else "spend"
    is_put_away = any(own.role in ("inventory", "bag") or is_station(own) for own in clause.after("at", "into"))
    if relation == "get" and mention.denied and any(map(is_station, clause.after("from"))):
        return "smelt"
    is_taken_out = relation == "get" and any(own.role in ("inventory", "bag") for own in clause.after("from"))
    if is_taken_out or (relation in ("place", "drop") and is_put_away):
        return "known"
    # In "the leaves dropped a sapling" and "seeds drop", the player drops nothing.
    if relation == "give" or (relation == "drop" and clause.subjects and not clause.has("be", "subject")):
        return None if mention.denied else "known" if mention.before_verb else "held_or_obtained"
    is_means = mention.before_verb and not mention.has("borrowed") and any(own.is_item for own in clause.objects)
    if is_means or (relation == "eat" and clause.says("consumed") and not thing.names & game().foods_name.keys()):
        return "known"
    return "craft" if relation == "turn" else "mine" if relation == "kill" and not thing.mob else relation


def _by_preposition(mention: Mention, thing: Thing, context: Context) -> str | None:
    clause, relation, time, _ = context
    is_unseen, is_state = _may_be_scenery(mention, thing, context), relation in ("", "hold", "open", "close", "act")
    match mention.preposition:
        case "for" if time == "asked" and relation == "mine" and mention.amount:
            return "get"
        case "for" if relation == "use" and mention.amount and not clause.negated:
            return "craft"
        case "for" | "per":
            return None
        case "among":
            return "known" if relation in MAKING else "held_or_obtained"
        case "into" if relation in MAKING or (relation in ("", "mine", "get", "drop") and _turns_into(clause, thing)):
            is_denied = clause.negated or any(own.denied and own.is_item for own in clause.direct)
            return None if is_denied else "smelt" if relation == "smelt" else "craft"
        case "without" if time == "asked":
            return "get" if clause.negated else None
        case "into" if time == "asked" and mention.amount:
            return "get"
        case "without":
            return None if relation in DEEDS or clause.negated else "hold"
        case _ if not thing.countable:
            return "known" if relation in ("mine", "get") or (time == "asked" and clause.verb.role == "mine") else None
        case "with" if is_state and mention.denied and time != "asked":
            return "hold" if thing.countable and not thing.mob and not clause.says(*_IN_VIEW) else None
        case "into" if is_state and mention.amount and time != "asked":
            return "hold"
        case "with" | "at" if is_state and time != "asked" and not is_unseen:
            is_carried = mention.preposition == "with" and (clause.verb.form != "past" or relation == "hold")
            return "hold" if (mention.amount or is_carried) and not clause.says("done") else "known"
    is_handled = relation == "store" or (relation in DEEDS and mention.preposition in ("from", "with"))
    return None if is_unseen and not is_handled else "known"


def _turns_into(clause: Clause, thing: Thing) -> bool:
    """Tell "logs to planks" from "up to five logs" and "to the trees"."""
    return not thing.scenery and not clause.says("up") and any(own.is_item for own in clause.direct)


def _without_deed(mention: Mention, thing: Thing, context: Context) -> str | None:
    clause, _, time, voice = context
    is_unseen = _may_be_scenery(mention, thing, context)
    if time == "asked":
        return None if is_unseen or mention.denied else "known" if clause.verb.form else "get"
    if mention.denied:
        if clause.says("found", "find", "seen", "come across", "touched", "touch", "got as far as") and not thing.mob:
            return "found" if thing.countable else None
        is_lacked = not clause.verb.form or (mention.has("no") and not is_unseen) or clause.says("seen")
        # "None of my pickaxes is iron" does not deny that there are some.
        is_stated = not clause.has("be") or (mention.has("no") and not mention.has("of")) or clause.says("there")
        is_item = thing.countable and not thing.mob and not (thing.scenery and clause.says(*_IN_VIEW))
        return "hold" if is_lacked and is_stated and is_item else None
    is_done = clause.has("earlier") or (voice == "recollection" and thing.countable and not thing.mob)
    if is_unseen and not is_done:
        return None
    # In "none is iron" and "one of them iron", the last word is no thing of its own.
    is_of_them = any(own.role == "pronoun" and own.has("of") for own in clause.direct)
    if is_of_them or (clause.has("be") and any(own.denied for own in clause.subjects)):
        return None
    if voice == "description" and mention.role == "thing":
        return "hold"
    return "held_or_obtained" if mention.amount or is_done else "known"


def _may_be_scenery(mention: Mention, thing: Thing, context: Context) -> bool:
    """The log does not know what is in view."""
    is_counted = mention.amount and not thing.mob and not mention.words.endswith("trees")
    if not thing.scenery or mention.has("my") or is_counted:
        return False
    # An unknown word before a mob may be what was done to it.
    if thing.mob and context.voice != "description" and context.clause.has(""):
        return False
    is_remembered = context.voice == "recollection" and (thing.mob or bool(thing.names & STATIONS))
    return not is_remembered and (context.voice != "reasoning" or not thing.names & STATIONS)
