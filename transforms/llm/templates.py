"""Parse prompt files: messages under `# system`, `# user` and `# assistant` headings, with `$names` to fill in."""

import re
from collections.abc import Mapping
from string import Template
from typing import NamedTuple

from ...schemas.errors import UsageError
from ...schemas.llm import Message
from ..text.kinds import PROMPTS, QUEST_PROMPTS, without_state
from ..text.kinds.base import TextKind

_HEADING = re.compile(r"^# ?(system|user|assistant):?[ \t]*$", re.MULTILINE | re.IGNORECASE)
# These divide a file only if it has none of the above: otherwise they are headings within a message.
_LOWER_HEADING = re.compile(r"^#{2,6} ?(system|user|assistant):?[ \t]*$", re.MULTILINE | re.IGNORECASE)
_OF_TEXTS = (*PROMPTS, *QUEST_PROMPTS, without_state.PROMPT.file)
FILES = (*_OF_TEXTS, "repair.md", "styles.txt")


class Prompts(NamedTuple):
    by_file: dict[str, list[Message]]
    repair: list[Message]
    styles: list[str]


def parse_prompts(files: Mapping[str, tuple[str, str]]) -> Prompts:
    """Parse the prompts. `files` gives each of FILES its text, and its path for errors."""
    text, origin = files["styles.txt"]
    styles = [line.strip() for line in text.splitlines() if line.strip()]
    if not styles:
        raise UsageError(f"{origin} is empty: it needs one style a line")
    by_file = {name: parse_prompt(*files[name], ("record", "style", "count")) for name in _OF_TEXTS}
    return Prompts(by_file, parse_prompt(*files["repair.md"], ("faults",)), styles)


def parse_field_prompt(text: str, origin: str, kind: TextKind) -> list[Message]:
    """Parse the prompt of a user's own field. It need only say what to write: the facts and the form are added."""
    entry = f'{{"{kind.name}": "..."}}'
    form = f'{{"steps": [{entry}]}}, with one entry for each of the $count steps' if kind.per_step else entry
    if not text.strip():
        raise UsageError(f"{origin} is empty: say there what the model is to write")
    text += "" if "record" in Template(text).get_identifiers() else "\n\n$record"
    *earlier, last = parse_prompt(text, origin, ("record", "count"))
    return [*earlier, Message("user", f"{last.text}\n\nReply with one JSON object and nothing else: {form}")]


def parse_prompt(text: str, origin: str, names: tuple[str, ...]) -> list[Message]:
    """Parse one prompt. It may use any of `names`, and must use the first."""
    before, *parts = (_HEADING if _HEADING.search(text) else _LOWER_HEADING).split(text)
    # Text before the first heading, or a file without any, is the user's.
    parts = ["user", before, *parts] if before.strip() else parts
    messages = [Message(role.lower(), body.strip()) for role, body in zip(parts[::2], parts[1::2], strict=True)]  # pyright: ignore[reportArgumentType]
    used = Template(text).get_identifiers()
    if unknown := [name for name in used if name not in names]:
        raise UsageError(f"{origin} uses ${unknown[0]}, but has only {', '.join('$' + name for name in names)}")
    if names[0] not in used or messages[-1].role != "user":
        raise UsageError(f"{origin} must use ${names[0]}, and end with a `# user` message")
    return messages


def fill(prompt: list[Message], **values: object) -> list[Message]:
    """Fill in a prompt. It is split into messages already, so no value can become a heading or a name."""
    return [Message(message.role, Template(message.text).safe_substitute(values)) for message in prompt]
