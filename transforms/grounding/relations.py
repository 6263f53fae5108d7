"""Decide what a clause says was done to each thing in it."""

from typing import NamedTuple

from .clauses import Clause
from .mentions import Mention
from .screens import STATIONS, is_station
from .things import Thing
from .times import Time, Voice

MAKING = ("craft", "smelt", "build", "turn")
DEEDS = (*MAKING, "mine", "get", "held_or_obtained", "pickup", "place", "eat", "kill", "drop", "wear")
_HURTING = ("hit", "hurt", "harm", "attack")
_FINDING = ("found", "find", "seen", "come across", "touched", "touch", "got as far as", "hit", "struck")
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
    is_carried = clause.has("held", "gone") or any(noun.role in ("inventory", "bag") for noun in clause.mentions)
    is_owned = verb.role == "hold" or (verb.word in ("", "do", "does", "did") and clause.has("have"))
    bags = [*clause.subjects, *(clause.after("at") if clause.is_passive and time != "asked" else [])]
    is_filled = verb.role in ("store", "place") and any(own.role in ("inventory", "bag") for own in bags)
    if is_owned or is_filled or (is_carried and verb.role in ("", "act", "open")):
        was_once = clause.says("had", "was", "were", "been") and not clause.negated
        if time == "asked":
            return "use" if verb.form in ("past", "ing") else "get"
        return "held_or_obtained" if was_once or clause.says("never", "ever") else "hold"
    if verb.word in ("got", "get") and time != "asked":
        has_none = clause.has("no", "not", "nothing") and not clause.says("did", "never")
        return "hold" if is_carried or has_none or clause.says("still", "now") else "held_or_obtained"
    is_vague = not verb.form or (verb.role == "act" and verb.form == "past" and clause.has("subject"))
    if is_vague and clause.says("down", "in place", "ground") and any(map(is_station, clause.direct)):
        return "place"
    if not verb.form and clause.says("down", "dead") and any(own.is_mob for own in clause.direct):
        return "kill"
    is_dealt = verb.role == "damage_taken" and clause.says("dealt", "deal", "dealing", "done", "dished out")
    is_fought = verb.word.startswith(_HURTING) and any(own.role == "nothing" or own.is_mob for own in clause.objects)
    return "damage_dealt" if is_dealt or is_fought else verb.role


def _tells_of_a_killer(clause: Clause) -> bool:
    verb, mobs = clause.verb, [mention for mention in clause.mentions if mention.is_mob]
    is_victim = any(own.role == "me" and own.preposition != "by" for own in clause.mentions) and not clause.says("let")
    if any(mob.preposition == "by" or (is_victim and not mob.preposition) for mob in mobs):
        return verb.role not in ("damage_taken", "use", "act", "give") and (verb.word != "get" or clause.says("did"))
    is_about_me = clause.has("subject") and not any(own.is_item for own in clause.direct)
    return verb.role == "kill" and (is_victim or (is_about_me and (clause.has("be") or clause.says("got"))))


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
    if thing.mob and mention.before_verb and clause.objects and voice != "description":
        return "known" if time == "past" and clause.verb.form in ("past", "either") else None
    if mention.preposition:
        return _by_preposition(mention, thing, context)
    # "Logs to planks" has no verb, but means one.
    if not relation and any(own.thing for own in clause.after("into")):
        return "spend"
    if relation in ("", "act", "cease") or (relation == "damage_taken" and mention.denied):
        return _without_deed(mention, thing, context)
    # "Oaks have thick trunks" says nothing of the inventory.
    if relation == "hold":
        is_owner = any(own.thing for own in clause.subjects) and not clause.verb.form
        is_unheld = (thing.mob and not mention.amount) or (is_owner and not clause.has("held", "bag", "inventory"))
        return None if is_unheld else "hold"
    if relation == "need":
        return "get" if time == "asked" and not mention.denied else None
    if time == "asked" and mention.denied and relation != clause.verb.role:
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
    is_worked = relation in (*MAKING, "drop", "place") or mention.has("my", "demonstrative")
    if is_source or (is_worked and any(own.thing for own in clause.after("into"))):
        return None if mention.denied else "spend"
    if relation == "get" and mention.denied and any(map(is_station, clause.after("from"))):
        return "smelt"
    is_put_away = any(own.role in ("inventory", "bag") or is_station(own) for own in clause.after("at", "into"))
    is_taken_out = relation == "get" and any(own.role in ("inventory", "bag") for own in clause.after("from"))
    if is_taken_out or (relation in ("place", "drop") and is_put_away):
        return "hold" if mention.denied and mention.before_verb else "known"
    # In "the leaves dropped a sapling" and "seeds drop", the player drops nothing.
    is_loot = clause.verb.word.startswith("drop") and clause.subjects and not clause.has("subject")
    if relation == "give" or (relation == "drop" and is_loot):
        return None if mention.denied else "known" if mention.before_verb else "held_or_obtained"
    is_means = mention.before_verb and any(own.is_item for own in clause.objects)
    if is_means or clause.says("consumed"):
        return "known"
    # Planks that are cut or carved are made.
    if relation == "turn" or (clause.says("cut", "carved") and mention.words.endswith(("planks", "sticks"))):
        return None if any(own.denied for own in clause.subjects) and not mention.denied else "craft"
    return "mine" if relation == "kill" and not thing.mob else relation


def _by_preposition(mention: Mention, thing: Thing, context: Context) -> str | None:
    clause, relation, time, voice = context
    is_unseen, is_state = _may_be_scenery(mention, thing, context), relation in ("", "hold", "open", "close", "act")
    match mention.preposition:
        case "for" if time == "asked" and relation in ("mine", "act") and mention.amount:
            return "get"
        case "for" if relation == "use" and not clause.negated:
            return "craft"
        case "for" | "per":
            return None
        # In "dug through the stone" and "lugging around ten logs", the preposition belongs to the verb.
        case "at" if relation in ("mine", "hold") and clause.says("through", "around"):
            return relation
        case "among":
            return "known" if relation in MAKING else "held_or_obtained"
        # "Bring them up to nine" counts them.
        case "into" if mention.role == "pronoun" and mention.amount:
            return "known" if mention.has("the") or relation in MAKING else "get" if time == "asked" else "hold"
        case "into" if relation in MAKING or (relation in ("", "mine", "get", "drop") and _turns_into(clause, thing)):
            is_denied = any(own.denied and own.is_item for own in clause.direct)
            return None if is_denied else "smelt" if relation == "smelt" else "craft"
        case "without" if time == "asked":
            return "get" if clause.negated else None
        case "without":
            return None if clause.negated else "hold"
        case "with" | "at" | "into" if is_state and time != "asked" and (mention.denied or not is_unseen):
            is_carried = mention.preposition == "with" or (mention.amount and not clause.says("on", "on top of"))
            is_present = clause.verb.form != "past" and not clause.says("done", "was", "were")
            if is_carried and (is_present or voice == "description") and not thing.mob:
                return "hold"
    return None if is_unseen and relation not in (*DEEDS, "store") else "known"


def _turns_into(clause: Clause, thing: Thing) -> bool:
    """Tell "logs to planks" from "up to five logs" and "to the trees"."""
    return not thing.scenery and not clause.says("up") and any(own.is_item for own in clause.direct)


def _without_deed(mention: Mention, thing: Thing, context: Context) -> str | None:
    clause, _, time, voice = context
    is_unseen = _may_be_scenery(mention, thing, context)
    if time == "asked":
        return None if is_unseen or mention.denied else "known" if clause.verb.form else "get"
    if mention.denied:
        # Whatever was never done to a thing, the plainest reading is that the player had nothing to do with it.
        is_untouched = clause.says(*_FINDING) or (clause.verb.form == "past" and clause.says("never", "have", "has"))
        if is_untouched and not clause.says("left", "kept") and not thing.mob:
            return "found" if thing.countable and mention.role == "thing" else None
        is_lacked = not clause.verb.form or mention.has("no")
        # "None of my pickaxes is iron" does not deny that there are some.
        is_stated = not clause.has("be") or (mention.has("no") and not mention.has("of")) or clause.says("there")
        is_item = thing.countable and not thing.mob and not (thing.scenery and clause.says(*_IN_VIEW))
        return "hold" if is_lacked and is_stated and is_item else None
    if clause.says("found") and thing.countable and not (thing.mob or mention.has("my")):
        return "pickup" if is_station(mention) or not thing.scenery else "known"
    is_done = clause.has("earlier") or (voice == "recollection" and thing.countable and not thing.mob)
    if is_unseen and not is_done:
        return None
    # In "one of them iron", the last word is no thing of its own.
    if any(own.role == "pronoun" and own.has("of") for own in clause.direct):
        return None
    if voice == "description" and mention.role == "thing":
        return "hold"
    return "held_or_obtained" if (mention.amount or is_done) and not thing.mob else "known"


def _may_be_scenery(mention: Mention, thing: Thing, context: Context) -> bool:
    """Tell whether a thing may be only part of the view, of which the log knows nothing."""
    clause, _, time, voice = context
    if not thing.scenery or mention.has("my") or (mention.amount and not thing.mob and not mention.is_tree):
        return False
    is_in_view = clause.says(*_IN_VIEW, "ahead", "there", "here") or clause.has("for")
    # A mob that something was done to is in the record. An unknown word may tell what that was.
    if thing.mob:
        is_met = clause.has("", "earlier") or (clause.verb.form in ("past", "ing") and not mention.before_verb)
        return voice == "description" or (voice != "recollection" and (is_in_view or not is_met))
    if not thing.countable:
        is_any_tree = mention.is_tree and (len(thing.names) > 2 or time != "asked")
        return is_in_view or is_any_tree or voice == "description"
    # What is listed with a thing that can only be carried is carried too.
    if any(own.role == "thing" and own.thing and not own.thing.scenery for own in clause.after(mention.preposition)):
        return False
    return is_in_view if time == "asked" else voice == "description" or not thing.names & STATIONS
