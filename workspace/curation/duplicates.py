"""Do the workers' part of the search for near-duplicates. A recording's marks are made once, and stored."""

from typing import NamedTuple

from ...schemas.curation import Marks
from ...schemas.stored import fingerprint
from ...transforms.curation import near_duplicates
from ...transforms.curation.near_duplicates import Mark, marks_of
from .. import layout
from ..stores import Store
from ..trunks import read_trunks, reading_observations


class ToCompare(NamedTuple):
    id: str
    key: str
    ticks: int


def marks_key(recording_key: str) -> str:
    return fingerprint(near_duplicates.VERSION, recording_key)


def read_marks(workspace: Store, key: str) -> list[Mark]:
    if (stored := workspace.load(file := layout.duplicates(marks_key(key)), Marks)) is None:
        trunks = read_trunks(workspace, key)
        with reading_observations(workspace, key, [trunk.observation for trunk in trunks]) as jpegs:
            stored = Marks(marks_of(trunks, jpegs))
        workspace.save(file, stored)
    return stored.marks
