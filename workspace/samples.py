"""Put a recording's samples together from its trunks, tokens and texts."""

from collections.abc import Iterator
from typing import NamedTuple

from ..schemas.corpus import Sample
from ..schemas.errors import DamagedError
from ..schemas.texts import Texts, Window
from ..transforms.corpus.samples import sample_of
from ..transforms.corpus.scores import Inputs, inputs_of
from ..transforms.corpus.sharding import ShardInputs, ToPack, sample_key
from ..transforms.curation.edits import with_texts
from ..transforms.text.imported import complete_texts
from ..transforms.text.kinds.own_field import own_fields
from . import layout
from .imported import load_annotations
from .links import read_cut_play
from .stores import Store
from .trunks import read_tokens, read_windows


class Assembled(NamedTuple):
    key: str
    window: Window
    sample: Sample
    # The number of its first trunk in the recording.
    first: int


def assemble_samples(workspace: Store, inputs: ShardInputs, recording: ToPack) -> Iterator[Assembled]:
    """Yield a sample for each of the recording's `windows`."""
    tokens = read_tokens(workspace, inputs.tokenizer, recording.key, range(recording.trunks))
    all_texts = workspace.require(file := layout.texts(inputs.writer, recording.texts_key), Texts).windows
    windows = numbered_windows(workspace, recording, inputs.window)
    texts_by_number = dict(zip(windows, all_texts, strict=False))
    fields = own_fields(inputs.step_fields, inputs.sample_fields)
    annotations = load_annotations(workspace, recording.id) if recording.stamp else []
    for number in recording.windows:
        (first, window), texts = windows[number], texts_by_number.get(number)
        if texts is None or len(texts.steps) != len(window.trunks):
            raise DamagedError({workspace.locate(file): f"it lacks the texts of window {number}"})
        texts = complete_texts(window, texts, annotations, fields) if annotations or fields else texts
        sample = sample_of(window, texts, tokens[first:][: len(window.trunks)], inputs.tokenizer)
        edits = [text for own, text in recording.edits if own == number]
        yield Assembled(sample_key(recording.id, number), window, with_texts(sample, edits), first)


def numbered_windows(workspace: Store, recording: ToPack, size: int) -> dict[int, tuple[int, Window]]:
    """Return each window by its number, with the number of its first trunk."""
    if not recording.cut:
        return {window.index: (window.index * size, window) for window in read_windows(workspace, recording, size)}
    play = read_cut_play(workspace, recording, recording.cut)
    return {number: (part.first, play.sample(number)) for number, part in play.cut.parts.items()}


def tabled_inputs(recording: ToPack, assembled: Assembled) -> list[Inputs]:
    """Return what the tables tell of each of a sample's trunks beyond the sample."""
    originals, otherwise = dict(recording.originals or ()), None if recording.originals is None else ""
    trunks = enumerate(assembled.window.trunks, assembled.first)
    return [inputs_of(trunk, originals.get(number, otherwise)) for number, trunk in trunks]
