"""Add and undo exclusions and edits. The command line and the browser both do that with these functions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from msgspec.structs import replace

from ...schemas.curation import Edit, Exclusion
from ...schemas.errors import UsageError
from ...schemas.results import CurationResult
from ...transforms.corpus.tables import Row
from ...transforms.curation.edits import edit_for, fault_of, kinds_in, outline_of, placed_in
from ...transforms.llm.replies import clean
from .. import layout
from ..releases import Release
from ..stores import Store
from .files import FILES, Line, change_lines
from .finding import count_excluded, fetch_rows, read_interaction


class Place(NamedTuple):
    """This names one text of a sample. `step` counts from 0, and is None for a text of the whole sample."""

    row: Row
    kind: str
    step: int | None


def add_exclusions(workspace: Store, connection: DuckDBPyConnection | None, new: Sequence[Exclusion]) -> CurationResult:
    """Play that is excluded already keeps its line. Without tables, no samples are counted."""

    def with_new(old: list[Exclusion]) -> list[Exclusion]:
        known = {replace(line, reason="") for line in old}
        return [*old, *(line for line in new if replace(line, reason="") not in known)]

    added, _ = change_lines(workspace, Exclusion, with_new)
    samples = count_excluded(connection, added) if connection else 0
    return CurationResult(path=workspace.locate(layout.EXCLUSIONS), added=len(added), removed=0, samples=samples)


def remove_lines(workspace: Store, kind: type[Line], is_meant: Callable[[Line], bool]) -> CurationResult:
    _, removed = change_lines(workspace, kind, lambda old: [line for line in old if not is_meant(line)])
    return CurationResult(path=workspace.locate(FILES[kind]), added=0, removed=len(removed), samples=0)


def add_edit(
    workspace: Store, release: Release, connection: DuckDBPyConnection, place: Place, text: str
) -> CurationResult:
    """Store an edit if it passes the check in each sample that it is for. It replaces an earlier one of that text."""
    edit, kinds = _edit_at(release, place, clean(text)), kinds_in(release.manifest.settings)
    parts = [place.row]
    if edit.quest and edit.kind == "instruction":
        parts = fetch_rows(connection, "FROM samples WHERE quest = ?", [edit.quest])
    for sample in (read_interaction(release, row) for row in parts):
        if (placed := placed_in(outline_of(sample), edit, kinds)) and (fault := fault_of(placed, sample, kinds)):
            raise UsageError(f"this {edit.kind} does not pass the check, so it was not stored: {fault}")
    added, removed = change_lines(workspace, Edit, lambda old: [*(own for own in old if own.place != edit.place), edit])
    path = workspace.locate(layout.EDITS)
    return CurationResult(path=path, added=len(added), removed=len(removed), samples=len(parts) * len(added))


def undo_edit(workspace: Store, release: Release, place: Place) -> CurationResult:
    meant = _edit_at(release, place, "").place
    if not (result := remove_lines(workspace, Edit, lambda edit: edit.place == meant)).removed:
        raise UsageError(f"{result.path} has no edit of this {place.kind}")
    return result


def _edit_at(release: Release, place: Place, text: str) -> Edit:
    return edit_for(
        outline_of(read_interaction(release, place.row)), place.kind, place.step, text, release.manifest.settings
    )
