"""Write texts by rule, without a model."""

import functools

from ...schemas.texts import Text, Window, WindowTexts
from .kinds import Slot, check_text, collect_texts, kinds_for

# Raise it when the same window would get other texts.
VERSION = 3
# This one covers what only windows that were cut by goal get, so that raising it leaves the others alone.
QUEST_VERSION = 3


def write_window(window: Window) -> WindowTexts:
    return collect_texts(window, functools.partial(write_text, window))


def write_text(window: Window, slot: Slot) -> Text:
    """Return a rule-based text that will pass the gate."""
    kind = kinds_for(window)[slot.kind]
    text = kind.write_by_rule(window, slot.step)
    misread = text and check_text(text, slot.kind, window, slot.step)
    return Text(kind.fallback(window, slot.step) if misread else text)
