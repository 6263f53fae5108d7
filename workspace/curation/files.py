"""Read and write the files of exclusions and of edits. People edit them too, and keep them in git."""

import json
from collections.abc import Callable
from typing import TypeVar

import msgspec

from ...schemas.curation import LINE_FORMAT, Edit, Exclusion
from ...schemas.errors import UsageError
from ...schemas.stored import check_format
from ...transforms.curation.exclusions import Exclusions
from ...transforms.llm.replies import clean
from .. import layout
from ..stores import Store

Line = TypeVar("Line", Exclusion, Edit)
FILES = {Exclusion: layout.EXCLUSIONS, Edit: layout.EDITS}


def load_lines(workspace: Store, kind: type[Line]) -> list[Line]:
    origin = workspace.locate(FILES[kind])
    try:
        lines = workspace.read(FILES[kind]).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except FileNotFoundError:
        return []
    except UnicodeDecodeError:
        raise UsageError(f"{origin} is not UTF-8 text: save it as that") from None
    return [_parse(line, kind, f"{origin}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]


def _parse(line: str, kind: type[Line], origin: str) -> Line:
    try:
        fields = {name: value for name, value in msgspec.json.decode(line, type=dict).items() if value is not None}
        fields |= {name: clean(fields[name]) for name in ("text", "reason") if isinstance(fields.get(name), str)}
        check_format(msgspec.convert(fields.pop("format", 1), int), LINE_FORMAT, origin)
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.DecodeError as error:
        raise UsageError(f"{origin}: {str(error).replace('`$.', '`')}") from None


def load_exclusions(workspace: Store) -> Exclusions:
    return Exclusions(load_lines(workspace, Exclusion))


def change_lines(
    workspace: Store, kind: type[Line], change: Callable[[list[Line]], list[Line]]
) -> tuple[list[Line], list[Line]]:
    """Rewrite one of the files. Return the lines that were added, and those that were removed."""
    with workspace.lease("curation", wait=True):
        old = dict.fromkeys(load_lines(workspace, kind))
        new = dict.fromkeys(change(list(old)))
        if old.keys() != new.keys():
            rows = (msgspec.to_builtins(line) | {"format": LINE_FORMAT} for line in new)
            workspace.write(FILES[kind], "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows).encode())
    return [line for line in new if line not in old], [line for line in old if line not in new]
