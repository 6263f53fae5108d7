"""Decide when each clause holds. It tells of the past unless something in it shows otherwise."""

import itertools
from typing import Literal

from .clauses import LISTING, Clause

# How a text speaks.
Voice = Literal["command", "recollection", "description", "reasoning"]
# `past` includes the present state. `ongoing` may end in the coming step, and `asked` is what an instruction wants
# done. `planned` is an intention, a purpose or a condition, which claims nothing.
Time = Literal["past", "ongoing", "asked", "planned"]
_PRESENT = ("have", "has", "is", "are", "am")
_STATES = ("hold", "open", "close", "deaths", "damage_taken")


def times_of(clauses: list[Clause], voice: Voice) -> list[Time]:
    times = list[Time]()
    for number, clause in enumerate(clauses):
        before, last = (clauses[number - 1], times[-1]) if number and clause.link != "stop" else (Clause(), None)
        # In "take the logs you cut, and make planks", the order goes on.
        is_after_aside = voice == "command" and last == "past" and before.link in ("relative", "which")
        if last and not is_after_aside and _shares_time(clause, before):
            times.append(last)
        elif voice == "command":
            times.append(_in_instruction(clause, before, last))
        else:
            times.append("planned" if _looks_ahead(clause, last) else _in_account(clause, last, voice))
    # "With a table placed, I could" and "having a table will" are conditions.
    for number, (clause, after) in enumerate(itertools.pairwise(clauses)):
        if clause.tokens[0].word in ("with", "having") and (after.says("could", "would") or after.link == "resumed"):
            times[number] = times[number + 1] if not any(own.amount for own in clause.mentions) else times[number]
    return times


def _shares_time(clause: Clause, before: Clause) -> bool:
    """Tell whether a clause shares the helping verbs of the one before, as in "I will have cut one and made planks"."""
    if clause.link in ("to", "without"):
        is_glad = before.says("good", "glad", "happy", "nice", "great", "proud") and clause.has("have")
        has_used = (before.verb.role, before.verb.form) == ("use", "past") and not before.has("be")
        return has_used or is_glad or clause.link == "without"
    is_perfect = before.link in ("when", "until") and clause.has("have")
    if clause.link == "and" and (clause.says("be") or is_perfect) and not clause.has("modal"):
        return True
    if clause.link not in LISTING or clause.has("subject", "modal", "be", "have", "later", "earlier"):
        return False
    if not clause.verb.form:
        return clause.is_bare and bool(before.verb.form or before.has("later"))
    has_subjects = any(not mention.has("borrowed") for mention in clause.subjects)
    forms = {clause.verb.form, before.verb.form}
    is_alike = len(forms) == 1 or forms in ({"either", "base"}, {"either", "past"})
    return is_alike and (not has_subjects or (clause.is_passive and before.is_passive)) and clause.link_word != ":"


def _in_instruction(clause: Clause, before: Clause, last: Time | None) -> Time:
    if clause.link == "to":
        is_purpose = before.verb.role not in ("", "act", "use", "open", "need", "place") and not clause.has("have")
        is_sought = before.has("for") or before.says("ready", "spot", "place", "enough", "no need")
        return "planned" if last == "planned" or is_purpose or is_sought else "asked"
    if clause.link == "if":
        is_polite = before.says("see") or (clause.link_word == "if" and clause.says("can", "could"))
        is_result = clause.link_word == "so that" and (
            not clause.has("modal") or (clause.says("will") and clause.has("have"))
        )
        return "asked" if is_polite or is_result or clause.link_word == "unless" else "planned"
    if _lies_beyond_the_task(clause, last):
        return "planned"
    is_over = clause.says("had", "was", "were", "already", "earlier")
    # In "see that a log has been cut and planks have been made", both are asked for.
    if last == "asked" and clause.says("been") and before.says("been"):
        return "asked"
    if clause.link == "until" or clause.has("modal") or (clause.link == "when" and not is_over):
        return "asked"
    if clause.link in ("relative", "which", "resumed") and not clause.has("subject") and not is_over:
        return last or "asked"
    # "The logs you cut" may have been cut before or in these steps.
    if clause.link == "relative" and clause.verb.form == "either" and not clause.has("have"):
        return "planned"
    is_have_first = next((token.role for token in clause.tokens if token.role != "plain"), "") == "have"
    has_noun_first = bool(clause.subjects) and clause.has("be", "have") and not is_have_first
    is_told = is_over or clause.says(*_PRESENT, "did") or clause.verb.form == "past" or clause.verb.role == "hold"
    is_stated = is_told and (clause.has("subject", "earlier") or has_noun_first) and not clause.says("be", "being")
    return "past" if is_stated else "asked"


def _lies_beyond_the_task(clause: Clause, last: Time | None) -> bool:
    is_hope = clause.link in ("so", "but", "which") and clause.says("can", "could", "may", "might")
    # "But could you" is the request itself.
    is_hope &= [token.role for token in clause.tokens[:2]] != ["modal", "subject"]
    is_result = clause.link == "so" and clause.says("will", "ready to")
    is_need_to_come = clause.verb.role == "need" and clause.says("will") and clause.says("we", "i")
    is_afterwards = clause.link_word == "before" and not clause.has("have", "be")
    is_far_off = clause.says("later", "eventually", "someday")
    return ((is_hope or is_result) and last == "asked") or is_need_to_come or is_afterwards or is_far_off


def _looks_ahead(clause: Clause, last: Time | None) -> bool:
    is_no_plan = clause.says("could") and clause.negated
    if (clause.has("modal") and not is_no_plan) or clause.link in ("to", "if"):
        return True
    if last != "planned" or clause.says("was", "were"):
        return False
    # This is "a table" in "what I need is a table".
    if clause.link == "resumed":
        return not clause.has("held", "inventory", "bag") and clause.has("be")
    return clause.link in ("relative", "which") and not _stands_by_itself(clause)


def _stands_by_itself(clause: Clause) -> bool:
    """Tell whether a clause within a plan is a fact, as "I cut" is in "I will use the logs I cut"."""
    verb = clause.verb
    is_mine = clause.has("subject") and (verb.form in ("past", "either") or verb.role == "hold" or clause.has("have"))
    is_told = clause.has("earlier") or clause.says("just", "never", "been") or clause.objects or clause.after("with")
    return is_mine or (verb.form == "past" and bool(is_told)) or (verb.form == "either" and clause.says("just"))


def _in_account(clause: Clause, last: Time | None, voice: Voice) -> Time:
    verb = clause.verb
    if not verb.form or (verb.role in ("act", "cease") and verb.form != "past"):
        is_condition = voice == "reasoning" and clause.link in ("when", "until") and not clause.says("was", "had")
        return "planned" if is_condition or _is_note_to_self(clause, last, voice) else "past"
    if voice == "reasoning":
        return _in_thought(clause, last)
    return "ongoing" if verb.form == "ing" and voice == "description" and verb.role not in _STATES else "past"


def _in_thought(clause: Clause, last: Time | None) -> Time:
    verb = clause.verb
    if clause.link in ("when", "until"):
        # "Once the table is made" and "once made" look ahead, but "after I died" does not.
        is_finite = clause.has("subject") or clause.says("was", "were") or last == "past"
        is_over = verb.form in ("past", "either") and is_finite and not clause.says(*_PRESENT)
        is_known = last == "past" or clause.says("that", "these", "those", "dying")
        is_behind = (clause.link_word, verb.form) == ("after", "ing") and is_known
        return "past" if is_over or is_behind else "planned"
    if _is_order(clause):
        return "ongoing" if verb.form == "either" and not clause.has("later") else "planned"
    if verb.form in ("past", "either"):
        return "planned" if _is_passive_of_the_present(clause) else "past"
    if verb.role in _STATES:
        return "planned" if verb.form == "ing" and verb.role in ("open", "close") else "past"
    if verb.form == "ing" and clause.says("been", "was", "were"):
        return "ongoing"
    is_done = clause.has("earlier") or (last == "past" and clause.link == "relative") or clause.has("me")
    return "past" if verb.form == "ing" and is_done else "planned"


def _is_passive_of_the_present(clause: Clause) -> bool:
    """Tell whether a participle is no finished deed, as in "planks are made next" or "ore is dug by hand"."""
    if not clause.says("is", "are") or clause.has("earlier", "screen") or clause.verb.role in _STATES:
        return False
    is_habit = _is_general(clause) and (clause.has("at", "by", "with") or clause.says("only", "sometimes"))
    return clause.has("later") or clause.says("being") or is_habit


def _is_order(clause: Clause) -> bool:
    """Tell whether a clause is one that a player might write on a list of things to do."""
    is_stated = clause.has("subject", "be", "have", "earlier") or bool(clause.subjects)
    # This is "I cut three logs but hold two".
    is_stated |= clause.verb.role == "hold" and clause.link != "stop"
    return clause.verb.form in ("base", "either") and not is_stated


def _is_general(clause: Clause) -> bool:
    """Tell whether a clause is about no particular one, as "every tool starts with wood" is."""
    is_particular = any(noun.amount or noun.has("my", "the", "no") or noun.words == "they" for noun in clause.subjects)
    return bool(clause.subjects) and not is_particular and not clause.says("was", "were", "down", "ground")


def _is_note_to_self(clause: Clause, last: Time | None, voice: Voice) -> bool:
    """Tell whether a clause without a deed looks ahead, as "sticks next" and "two more logs" do."""
    is_state = clause.has("have", "held", "bag", "inventory", "earlier", "gone", "empty", "screen")
    if is_state and not (_is_order(clause) or clause.says("fit", "fits")):
        return False
    if voice != "reasoning":
        return clause.has("later") and not clause.says("first")
    wants_more = any(noun.has("vague") and not noun.denied and not noun.has("my") for noun in clause.direct[:1])
    is_wish = (clause.is_bare or clause.says("there")) and (wants_more or last == "planned")
    follows = (clause.link in ("so", "then") and not clause.has("be")) or (clause.is_bare and clause.says("into"))
    is_general = _is_general(clause) and not any(noun.amount for noun in clause.objects)
    # This is "four of them go on a table".
    shares_out = bool(clause.verb.form) and any(noun.role == "pronoun" for noun in clause.subjects)
    return is_wish or follows or is_general or shares_out or _is_order(clause) or clause.has("later", "each")
