"""Run `exclude` and `edit`, which are given names. A key is looked up in the release, and in a pack that is none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ...schemas.curation import Exclusion
from ...schemas.errors import UsageError, did_you_mean
from ...schemas.results import CurationResult
from ...schemas.tables import SELECTABLE
from ...transforms.corpus.tables import Row
from ...transforms.llm.replies import clean
from ...transforms.recordings.names import player_of
from .. import layout
from ..catalog import load_catalog
from ..database import Database, as_condition, tables_named_in, users_sql
from ..releases import Release, latest_release, open_release, open_to_inspect, unpublished_pack
from ..stores import Store
from .changing import Place, add_edit, add_exclusions, remove_lines, undo_edit
from .files import load_lines
from .finding import exclusions_where, fetch_rows


class _Opened(NamedTuple):
    release: Release
    database: Database


@contextmanager
def _opened(workspace: Store, name: str | None, tables: Sequence[str]) -> Iterator[list[_Opened]]:
    if name:
        releases = [open_to_inspect(workspace, name)]
    else:
        releases = [open_release(workspace, None) if latest_release(workspace) else None, unpublished_pack(workspace)]
    with ExitStack() as stack:
        opened = []
        for release in filter(None, releases):
            (database := stack.enter_context(Database())).add_release(release, tables)
            opened.append(_Opened(release, database))
        yield opened


def _find(opened: Sequence[_Opened], names: Sequence[str]) -> dict[str, tuple[_Opened, list[Row]]]:
    """Return the samples that each key or quest's id names. It must not name other play in the pack."""
    found = dict[str, tuple[_Opened, list[Row]]]()
    for own in opened:
        sql = "FROM samples WHERE key IN (SELECT unnest($1)) OR quest IN (SELECT unnest($1)) ORDER BY part"
        by_name = defaultdict[str, list[Row]](list)
        for row in fetch_rows(own.database.connection, sql, [list(names)]) if names else ():
            by_name[row["key"]].append(row)
            by_name[row["quest"]].append(row)
        for name in by_name.keys() & names:
            first, rows = found.setdefault(name, (own, by_name[name]))
            if list(map(_play_of, rows)) != list(map(_play_of, by_name[name])):
                ids = first.release.manifest.id, own.release.manifest.id
                raise UsageError(
                    f"{name} is other play in release {ids[0]} than in pack {ids[1]}: say which with --release"
                )
    return found


def _play_of(row: Row) -> Row:
    return {name: row[name] for name in ("recording", "first_tick", "last_tick")}


def exclude(workspace: Store, release: str | None, names: Sequence[str], where: str, reason: str) -> CurationResult:
    """Exclude samples, quests, recordings and players by their names, and the samples that meet a condition."""
    if not (names or where):
        raise UsageError("name a sample, a quest, a recording or a player, or give --where")
    recordings, reason = {entry.id for entry in load_catalog(workspace).entries}, clean(reason)
    players, lines = set(filter(None, map(player_of, recordings))), list[Exclusion]()
    tables = [table for table in SELECTABLE if table in ("samples", *tables_named_in(where))]
    with _opened(workspace, release, tables) as opened:
        found = _find(opened, names)
        for name in names:
            if name in found:
                lines += [Exclusion(**_play_of(row), reason=reason, key=name) for row in found[name][1]]
            elif name in recordings or name in players:
                lines.append(
                    Exclusion(name, reason=reason) if name in recordings else Exclusion(player=name, reason=reason)
                )
            else:
                hint = did_you_mean(name, [*players, *(own for own in recordings if own[:8] == name[:8])])
                raise UsageError(f"no sample, quest, recording or player is named {name!r}{hint}")
        if where and not opened:
            raise UsageError(f"{workspace.root} has no samples yet for --where: run `omnijarvis run` first")
        connection = opened[0].database.connection if opened else None
        if where and connection:
            with users_sql("--where"):
                lines += opened[0].database.interruptibly(
                    lambda: exclusions_where(connection, as_condition(where), {}, reason)
                )
        return add_exclusions(workspace, connection, lines)


def undo_exclusions(workspace: Store, names: Sequence[str], reason: str) -> CurationResult:
    """Remove the exclusions that have one of these names, if any are given, and this reason, if one is."""
    if not (names or (reason := clean(reason))):
        raise UsageError("--undo needs the names that were excluded, or --reason")
    lines, wanted = load_lines(workspace, Exclusion), set(names)
    if unknown := wanted.difference(*((line.key, line.recording, line.player) for line in lines)):
        raise UsageError(f"{workspace.locate(layout.EXCLUSIONS)} has no exclusion of {min(unknown)!r}")

    def is_meant(line: Exclusion) -> bool:
        is_named = not wanted or not wanted.isdisjoint((line.key, line.recording, line.player))
        return is_named and reason in ("", line.reason)

    if not (result := remove_lines(workspace, Exclusion, is_meant)).removed:
        raise UsageError(f"{result.path} has no such exclusion with the reason {reason!r}")
    return result


def edit(
    workspace: Store, release: str | None, key: str, kind: str, step: int | None, text: str | None
) -> CurationResult:
    """Correct one text of the sample with this key. Without a `text`, undo that."""
    with _opened(workspace, release, ["samples"]) as opened:
        if (found := _find(opened, [key]).get(key)) is None or (found[1][0]["key"] != key and kind != "instruction"):
            raise UsageError(f"no sample has the key {key!r}")
        own, place = found[0], Place(found[1][0], kind, step)
        if text is None:
            return undo_edit(workspace, own.release, place)
        return add_edit(workspace, own.release, own.database.connection, place, text)
