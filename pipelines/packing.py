"""A worker's part of `pack`: write one shard."""

import functools
from collections import Counter
from typing import NamedTuple

import msgspec

from ..schemas.corpus import PackedShard, Sample
from ..schemas.texts import Texts
from ..transforms.action_mix import action_counts
from ..transforms.archives import HashingWriter, add_member, tar_writer
from ..transforms.samples import SampleRef, sample_of, texts_of
from . import layout
from .stores import Store
from .trunks import read_observations, read_tokens, read_window

# Raise it when the same inputs would give other bytes.
VERSION = 1


class Inputs(NamedTuple):
    tokenizer: str
    writer: str
    window: int


def pack_shard(workspace: Store, inputs: Inputs, shard: tuple[str, list[SampleRef]]) -> None:
    key, refs = shard
    steps, ticks, writers, actions = 0, 0, Counter[str](), Counter[str]()
    gathered = workspace.overlap(functools.partial(_gather, workspace, inputs), refs)
    with workspace.create(layout.shard(key)) as file, tar_writer(hashed := HashingWriter(file)) as archive:
        for ref, (sample, image, taken) in zip(refs, gathered, strict=True):
            add_member(archive, f"{ref.key}.jpg", image)
            add_member(archive, f"{ref.key}.json", msgspec.json.encode(sample))
            steps += len(sample.steps)
            ticks += sum(step.ticks for step in sample.steps)
            writers.update(text.writer for text in texts_of(sample))
            actions.update(taken)
    stored = workspace.stat(layout.shard(key))
    sha256, stamp = hashed.sha256.hexdigest(), stored.stamp if stored else ""
    marker = PackedShard(len(refs), steps, ticks, writers, actions, hashed.tell(), sha256, stamp)
    workspace.save(layout.shard_marker(key), marker)


def _gather(workspace: Store, inputs: Inputs, ref: SampleRef) -> tuple[Sample, bytes, Counter[str]]:
    """A sample, its image and its actions."""
    key = ref.recording_key
    window = read_window(workspace, ref.recording, key, ref.task, ref.window, inputs.window)
    tokens = read_tokens(workspace, inputs.tokenizer, key)[ref.window * inputs.window :][: inputs.window]
    texts = workspace.require(layout.texts(inputs.writer, key), Texts).windows[ref.window]
    assert texts is not None
    sample = sample_of(window, texts, tokens, inputs.tokenizer)
    return sample, read_observations(workspace, key, window.trunks), action_counts(window.trunks)
