"""Spell a text out in lower-case words: contractions in full, and some turns of phrase in their plain form."""

import re

from .lexicon import in_plain_words

_PARTICIPLE = r"\w+(?<!e)ed|made|dug|cut|built|broken|got|been|never|already|just|only"
_BEFORE_PICKS = "a|an|the|my|your|his|her|their|no|new|one|single|wood|wooden|stone|iron|gold|diamond|dia"
# This is "it was not a creeper that killed me, but a zombie".
_CLEFT = r"\bit (?:is|was) not (?:an?|the) ([\w ]+?) (?:that|which|who) ([\w ]+?),? but ((?:(?! and )[\w ])+)"
# Each pattern is tried only on a text that holds the piece before it, since that is far faster.
_REWRITES = [
    (piece, re.compile(pattern), replacement)
    for piece, pattern, replacement in (
        # Marks.
        ("", "[\u2018\u2019]", "'"),
        ("minecraft:", r"\bminecraft:", ""),
        ("", r"\b(2|two)[ -]?(?:x|\u00d7|by)[ -]?\1\b(?: inventory)?(?: crafting)?(?: grid)?", "inventory grid"),
        ("", r"\b(\d|three)[ -]?(?:x|\u00d7|by)[ -]?\1\b(?: (crafting |)grid)?", r"\2grid"),
        ("", r"(?<=\d),(?=\d{3})|(?<=\d)x\b|\bx(?=\d)", ""),
        ("", r" - |[\u2013\u2014()]", " , "),
        ("", r"->|\u2192", " into "),
        ("=", r"=", " equals "),
        # Contractions.
        ("can", r"\bcan(?:'?t|not)\b", "can not"),
        ("won", r"\bwon'?t\b", "will not"),
        ("ain", r"\bain'?t (\w+ |)no\b", r"have not \1any"),
        ("ain", r"\bain'?t\b", "have not"),
        ("n't", r"n't\b", " not"),
        ("nt", r"\b(do|is|did|was|are|has|have|does)nt\b", r"\1 not"),
        ("let", r"\blet'?s\b", "let us"),
        ("'ve", r"'ve\b", " have"),
        ("'m", r"'m\b", " am"),
        ("'ll", r"'ll\b", " will"),
        ("'re", r"'re\b", " are"),
        ("'d", rf"'d (?!have )(?=(?:\w+ )?(?:{_PARTICIPLE})\b)", " had "),
        ("'d", r"'d\b", " would"),
        ("'s", r"'s (?=(?:\w+ )?got\b)", " has "),
        ("'s", r"\b(?:the )?player's (?!\w+ing\b|not\b|in\b)", "my "),
        ("'s", r"(?<!it)(?<!there)(?<!that)'s +(?=(?:\w+ +){0,2}(?:screen|menu|gui|grid|interface|recipe))", " "),
        ("'s", r"'s\b", " is"),
        # Word order, and constructions with a gap. The lexicon has the fixed turns of phrase.
        (" got", r"\b(ha(?:ve|s))((?: \w+){0,2}?) got\b(?! (?:\w+ed|a?round|my hands)\b)", r"\1\2"),
        ("all ", r"\ball (?:that )?(i (?:\w+ ){1,3}?)(?:is|are|was)\b", r"\1"),
        ("", r"\b(never(?: once)?|not once|at no \w+|nor|neither) (did|do|have|had|am) (i|we)\b", r"\3 \2 never"),
        ("? n", r"\b(did|do|have|has|is|are|was|can)\b([^.?!]*)\? (?:no|nope|nah|not yet)[,.]", r"\1 not\2 ."),
        ("but ", _CLEFT, r"no \1 \2 . \3 \2"),
        ("missing", r"\bmissing(?= *[,.!;])", "gone"),
        ("out", r"\b(?:am|is|are|ran|run|now|completely|fresh) out(?: of|ta)\b(?! the way| reach| sight)", "have no"),
        ("death", r"\b(?:my )?(?:deaths:|(?<=\. )deaths,|death count(?::| is| stands at)) (\w+)", r"\1 deaths"),
        ("death", r"\b(?:(?:ate|took|suffered) )?([1-9]|one|two|three|four|five|six) deaths?\b", r", died \1 times ,"),
        ("none", r"\b(\w+ing)[:,] none\b", r"no \1"),
        (" you", r"\b(got|killed|gets|gives?|nets?|yields?|earns?) you\b", r"\1 me"),
        (" to", r"\b(is|are) (?:then|also|now|first) to\b", r"\1 to"),
        ("", r"\b(screen|menu|interface) (?:of|for) (?:the |a )?(furnace|chest|crafting table|inventory)", r"\2 \1"),
        ("times", r"\btimes (?:four|4) (?:is|makes)\b", "will give"),
        (": ", r": (?:\w+ly )?empty\b|(?<=inventory): (?:nothing|none)\b", " is empty"),
        ("had not", r"\bif ((?:\w+ ){1,3})had not\b", r"\1had"),
        ("so much", r"(?<!not )\bso much as\b", ""),
        ("of which", r"\b(\w+) of which (i (?:still |have |not )+\w+)", r". \2 \1 of them"),
        ("of which", r"(?:,|\band) (\w+) of which\b", r". \1 of them"),
        ("", r"\b(take|took|taken|lose|lost) (?:any|some|a little|a bit of|a lot of) (damage|health)", r"\1 \2"),
        ("than", r"\bdo not ((?:\w+ ){1,4})(?:fewer|less) than\b", r"\1at least"),
        ("short of", r"\bam ((?:\w+ ){2,5})short of what it takes\b", r"still need \1"),
        ("short of", r"\bam ((?:\w+ ){2,5})short of (?=an? )", r"still need \1for "),
        (" sh", r"\b(?:\d+|one|two|three|four|five|six|\w+teen) (?:short|shy) of [\w ]+", "short of something"),
        (" in, ", r" in, ((?:\w+ ){2,3})out\b", r" into \1"),
        # Names.
        ("pick", rf"\b({_BEFORE_PICKS}|woodie|woody) pick(?:ie|y)?\b", r"\1 pickaxe"),
        ("", r"\b(wood|gold)(?:ie|y)? (?=pick(?:s|ies| ?axe)|axe|shovel|sword|hoe|tool|helmet|boots|apple)", r"\1en "),
    )
]
_WORD = re.compile(r"[^\W\d_]+|\d{1,9}|[,:+&.!?;\n{}<>]")


def words_in(text: str) -> list[str]:
    """Return the words and the marks."""
    # Only its capital tells the dimension from the end of something.
    text = re.sub(r"(?<=[a-z] )End\b", "enddimension", text).lower()
    for piece, pattern, replacement in _REWRITES:
        if piece in text:
            text = pattern.sub(replacement, text)
    return in_plain_words(_WORD.findall(text))
