"""Read a workspace's trunks, with their frames and actions."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..schemas.recordings import Entry
from ..schemas.settings import CorpusSettings
from ..workspace import layout, trunks
from ..workspace.catalog import load_catalog
from ..workspace.links import SplitOf, splits
from ..workspace.remembered import is_workspace, load_remembered, no_workspace
from ..workspace.status import find_recording, trunk_view
from ..workspace.stores import Location, Store, open_store
from ..workspace.tokenizers import current_tokenizer
from .stored_frames import stored_frames


def read_trunks(workspace: Location, recording: str | None = None, *, images: bool = True) -> Iterator[dict[str, Any]]:
    """Yield the trunks of one recording, or of all recordings in the order of their ids.

    Each is as in `omnijarvis show`, with its `recording`, `split`, `behavior` and `action_source`. With `images`, it
    also has its `frames` and its `observation` as uint8 RGB arrays, and play that waits for its video is left out.
    """
    reader = open_trunks(workspace, images=images)
    catalog = load_catalog(reader.workspace)
    entries = catalog.ingested() if recording is None else [find_recording(reader.workspace, catalog, recording)]
    return (trunk for entry in entries for trunk in trunks_of(reader, entry))


@dataclass
class TrunkReader:
    workspace: Store
    corpus: CorpusSettings
    tokenizer: str | None
    images: bool

    @functools.cached_property
    def split_of(self) -> SplitOf:
        """This is loaded where it is first used, so that it stays out of a Beam job's graph."""
        return splits(self.workspace, self.corpus)


def open_trunks(workspace: Location, *, images: bool) -> TrunkReader:
    store = open_store(workspace)
    if not is_workspace(store):
        raise no_workspace(store)
    tokenizer = current_tokenizer(store)
    return TrunkReader(store, load_remembered(store).settings.corpus, tokenizer and tokenizer.id, images)


def trunks_of(reader: TrunkReader, entry: Entry) -> Iterator[dict[str, Any]]:
    if entry.waiting and reader.images:
        return
    store, tokenizer, split = reader.workspace, reader.tokenizer, reader.split_of(entry.id)
    tokenized = tokenizer and store.exists(layout.tokens(tokenizer, entry.key))
    rows = range(entry.trunks)
    codes = trunks.read_tokens(store, tokenizer, entry.key, rows) if tokenizer and tokenized else [None] * len(rows)
    for trunk, code in zip(trunks.read_trunks(store, entry.key), codes, strict=True):
        view = {"recording": entry.id, "split": split, **trunk_view(trunk), "behavior": code}
        view["action_source"] = entry.action_source
        if reader.images:
            view["frames"] = trunks.read_strip(store, entry.key, trunk.frames, stored_frames)
            view["observation"] = trunks.read_observation(store, entry.key, trunk)
        yield view
