"""Find the place of a text that a user has corrected, check it there, and put it into the sample."""

from collections.abc import Iterable

from msgspec.structs import replace

from ...schemas.corpus import Sample
from ...schemas.curation import Edit, Outline, Stretch
from ...schemas.errors import UsageError, did_you_mean
from ...schemas.settings import CorpusSettings
from ...schemas.texts import USER, SampleText
from ..corpus.samples import window_of
from ..text.kinds import KINDS, check_as, kinds_for
from ..text.kinds.base import TextKind
from ..text.kinds.own_field import own_fields


def kinds_in(settings: CorpusSettings) -> dict[str, TextKind]:
    return KINDS | {kind.name: kind for kind in own_fields(settings.step_fields, settings.sample_fields)}


def outline_of(sample: Sample) -> Outline:
    steps = [Stretch(step.first_tick, step.last_tick, step.ticks) for step in sample.steps]
    return Outline(sample.recording, sample.quest.id if sample.quest else "", steps)


def edit_for(sample: Outline, kind: str, step: int | None, text: str, settings: CorpusSettings) -> Edit:
    """Return the edit of one text in a sample. `step` counts from 0."""
    kinds, steps = kinds_in(settings), sample.steps
    if kind not in kinds:
        raise UsageError(f"{kind!r} is none of the texts {', '.join(kinds)}{did_you_mean(kind, kinds)}")
    if kinds[kind].per_step and (step is None or not 0 <= step < len(steps)):
        raise UsageError(f"each step has a {kind}: give --step with a number from 0 to {len(steps) - 1}")
    if not kinds[kind].per_step and step is not None:
        raise UsageError(f"the {kind} is for the whole sample: leave out --step")
    steps = steps if step is None else [steps[step]]
    return Edit(sample.recording, steps[0].first_tick, steps[-1].last_tick, kind, text, sample.quest)


def placed_in(sample: Outline, edit: Edit, kinds: dict[str, TextKind]) -> SampleText | None:
    """Return the edit as one of the sample's texts, or None if it is about other play."""
    if edit.kind == "instruction" and (edit.quest or sample.quest):
        return SampleText(edit.kind, 0, edit.text, USER) if edit.quest == sample.quest else None
    if edit.recording != sample.recording or edit.quest not in ("", sample.quest) or edit.kind not in kinds:
        return None
    steps, ticks = [(step.first_tick, step.last_tick) for step in sample.steps], (edit.first_tick, edit.last_tick)
    places = steps if kinds[edit.kind].per_step else [(steps[0][0], steps[-1][1])]
    return SampleText(edit.kind, places.index(ticks), edit.text, USER) if ticks in places else None


def fault_of(text: SampleText, sample: Sample, kinds: dict[str, TextKind]) -> str | None:
    """Return why a text cannot stand in the sample. The gate would say the same."""
    window = window_of(sample)
    kind = (kinds | kinds_for(window))[text.kind]
    faults = [] if kind.may_be_empty and not text.text else check_as(kind, text.text, window, text.step)
    return faults[0].explanation if faults else None


def with_texts(sample: Sample, texts: Iterable[SampleText]) -> Sample:
    """Put each of these in the place of the sample's text of that kind and step."""
    for new in texts:
        if new.kind in ("instruction", "memory"):
            sample = replace(sample, writers=replace(sample.writers, **{new.kind: new.writer}), **{new.kind: new.text})
        elif new.kind in ("caption", "thought"):
            changes = {new.kind: new.text, "writer" if new.kind == "thought" else "caption_writer": new.writer}
            steps = [replace(step, **changes) if n == new.step else step for n, step in enumerate(sample.steps)]
            sample = replace(sample, steps=steps)
        else:
            others = [new if (old.kind, old.step) == (new.kind, new.step) else old for old in sample.other_texts]
            sample = replace(sample, other_texts=others)
    return sample
