"""Give each verb all the things that it is about: the members of a list, and those that another clause names."""

import itertools

from .clauses import EITHER, LISTING, Clause, split_clauses
from .mentions import Mention
from .words import Token


def clauses_of(tokens: list[Token]) -> list[Clause]:
    clauses = _with_lists_joined(split_clauses(tokens))
    for number, clause in enumerate(clauses):
        if not clause.is_bare and _lacks_a_noun(clause):
            clause.mentions[:0] = _borrowed(clauses, number)
    for before, clause in itertools.pairwise(clauses):
        # In "turn the logs I cut into planks", the planks belong to the first verb.
        if clause.link == "relative" and before.verb.role in ("turn", "craft") and clause.has("subject"):
            before.mentions += clause.after("into")
            clause.mentions = [mention for mention in clause.mentions if mention.preposition != "into"]
        if clause.link_word == "since":
            before.add(Token("since", "plain"))
    return [clause for clause, after in itertools.pairwise([*clauses, Clause()]) if not _was_lent(clause, after)]


def _lacks_a_noun(clause: Clause) -> bool:
    # This is "which holds logs", and "the four planks that a table needs".
    is_open = not (clause.subjects or clause.has("subject")) or (clause.verb.role == "need" and not clause.objects)
    is_empty = not clause.direct and bool(clause.verb.form or not any(own.is_item for own in clause.mentions))
    return clause.link_word != "what" and (is_empty or (clause.link == "which" and is_open))


def _was_lent(clause: Clause, after: Clause) -> bool:
    """Tell whether a clause is only the noun that leads to "I made" or "is here", and is told of there."""
    is_lent = after.link in ("relative", "resumed", "which") and any(own.has("borrowed") for own in after.mentions)
    return is_lent and clause.is_bare and len(clause.direct) == 1


def _with_lists_joined(clauses: list[Clause]) -> list[Clause]:
    """Give each list to its verb, which comes before it or else after it."""
    joined, at = list[Clause](), 0
    while at < len(clauses):
        start, at = at, at + 1
        while clauses[start].is_bare and at < len(clauses) and clauses[at].is_bare and clauses[at].link in LISTING:
            at += 1
        members, after = clauses[start:at], clauses[at] if at < len(clauses) else Clause()
        if not members[0].is_bare:
            joined += members
        elif _is_subject_of(after, members, joined[-1] if joined else Clause()):
            _prepend(after, members)
        else:
            # In "the logs that I cut are here", the last one begins a clause of its own.
            is_head = after.link in ("relative", "which") and any(own.link == "resumed" for own in clauses[at:][:2])
            for number, member in enumerate(members):
                if joined and _continues(member, joined[-1]) and not (is_head and member is members[-1]):
                    _append(joined[-1], member, [other.link_word for other in members[number:]])
                else:
                    joined.append(member)
    return joined


def _is_subject_of(clause: Clause, members: list[Clause], before: Clause) -> bool:
    if clause.link != "and" or clause.has("subject") or not clause.subjects or not members[0].after("", "with"):
        return False
    # In "I have logs, planks and sticks come next", nothing tells where one list ends.
    is_new_clause = members[0].link != "and" and not members[0].says("only", "just") and len(members) == 1
    # "Logs in the bag" needs no verb.
    return (is_new_clause or not _continues(members[0], before)) and not members[-1].after("at")


def _prepend(clause: Clause, members: list[Clause]) -> None:
    named = [mention._replace(before_verb=True) for member in members for mention in member.mentions]
    # "With torches and a table crafted" is a clause of its own.
    named = [mention._replace(preposition="") if mention.preposition == "with" else mention for mention in named]
    clause.mentions[:0] = [own._replace(denied=own.denied or clause.negated) for own in named]
    if clause.link_word in EITHER and named[0].denied:
        clause.mentions = [own._replace(denied=True) if own in clause.subjects else own for own in clause.mentions]
    clause.link, clause.link_word = members[0].link, members[0].link_word


def _continues(member: Clause, clause: Clause) -> bool:
    """Tell whether a clause that only names things goes on with the list that another has begun."""
    if not member.mentions or member.link not in (*LISTING, "but") or (member.has("later") and not clause.has("later")):
        return False
    is_open = member.link_word == ":" or any(not mention.before_verb for mention in clause.mentions)
    return (is_open or member.link == "but") and (not clause.is_bare or any(own.is_item for own in clause.mentions))


def _append(clause: Clause, member: Clause, links: list[str]) -> None:
    """Add a member to a clause's list. `links` has the words before this member and each later one."""
    last = clause.mentions[-1] if clause.mentions else Mention("noun", "")
    is_negated = (clause.negated or clause.says("lack")) and links[0] == "and"
    is_denied = last.denied and (is_negated or any(link in EITHER for link in links))
    shares_preposition = last.role == "thing" and member.link != "then" and links[0] != "plus"
    # "Not from planks but from cobblestone" puts the second in the place of the first.
    if member.link == "but" and clause.negated and member.mentions[0].preposition == last.preposition != "":
        clause.negated, clause.mentions = False, [own._replace(denied=False) for own in clause.mentions[:-1]]
    # "Pickaxe: three ingots" is an equation.
    if links[0] == ":" and clause.is_bare:
        clause.mentions = [mention._replace(before_verb=True) for mention in clause.mentions]
        clause.add(Token(":", "be"))
    is_after_comma = set(links) == {","} or member.link == "then"
    for mention in member.mentions:
        shared = last.modifiers & {"except", "enough", "vague"} if not (mention.amount or mention.modifiers) else set()
        mention = mention._replace(
            preposition=mention.preposition or last.preposition * shares_preposition,
            modifiers=mention.modifiers.union(shared, ["after_comma"] * is_after_comma),
            denied=mention.denied or (is_denied and not mention.has("except")),
            before_verb=False,
        )
        clause.mentions.append(mention)
        clause.add(Token(f"and {mention.words}", "plain"))


def _borrowed(clauses: list[Clause], number: int) -> list[Mention]:
    """Return what a verb without a noun of its own is about, as in "the logs that I cut" or "cut and took two logs"."""
    earlier, before, clause, after = [Clause(), Clause(), *clauses, Clause()][number : number + 4]
    is_subject = not clause.has("subject") and not clause.subjects
    shares_object = after.link == "and" and after.verb.form == clause.verb.form and not after.has("subject")
    if clause.link in ("relative", "which"):
        named = before.after("", "with", "from", "into", "at", *["for"] * clause.has("subject"))
        lent = (before.after("among") or named)[-1:]
        # "No menu opened" and "it was not a zombie that" pass their denial on, but "not the log I cut" does not.
        keeps_denial = is_subject and (not before.verb.form or clause.link == "relative")
        lent = [own if keeps_denial or not own.denied else own._replace(denied=False, amount=None) for own in lent]
    elif clause.link == "resumed":
        head = earlier if before.link in ("relative", "which") else before
        lent = head.objects if head.is_bare else head.subjects or head.objects[-1:]
    elif shares_object and not (after.subjects or before.is_passive or clause.has("thing")):
        lent, is_subject = after.objects, False
    elif clause.link in (*LISTING, "but") and is_subject and clause.verb.form in ("past", "either", None):
        named = before.objects if before.is_bare else before.subjects
        lent = [own._replace(denied=own.denied and clause.link_word in EITHER) for own in named]
    else:
        return []
    lent = [own._replace(modifiers=own.modifiers - {"after_comma"} | {"the", "borrowed"}) for own in lent]
    return [own._replace(preposition="", before_verb=is_subject, denied=own.denied or clause.negated) for own in lent]
