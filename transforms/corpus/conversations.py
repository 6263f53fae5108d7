"""Tell a sample as a conversation, in which the user shows each observation and the assistant thinks and acts."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec

from ...schemas.actions import DEGREES_PER_PIXEL, button_names
from ...schemas.corpus import Sample
from ...schemas.qa import QaSample

# Trainers look for marks such as <image> and <|im_end|> in the text itself.
_START_OF_MARK = re.compile(r"<(?=[^\s<>]+>)")


class Turn(NamedTuple):
    # The user's text comes before the image, and may be empty.
    user: str
    has_image: bool
    assistant: str


class StepActions(msgspec.Struct):
    """This is a row of the table `actions`."""

    key: str
    buttons: list[int]
    pitch: list[float]
    yaw: list[float]


def behavior_vocabulary(levels: Sequence[int]) -> list[str]:
    return [_token(place, value) for place, size in enumerate(levels) for value in range(size)]


def _token(place: int, value: int) -> str:
    return f"<behavior_{place}_{value}>"


def turns_of(sample: Sample | QaSample, actions: Sequence[StepActions] = ()) -> list[Turn]:
    """With `actions`, those are spelt in place of the behaviour tokens."""
    if isinstance(sample, QaSample):
        return [Turn(_inert(sample.question), sample.category == "decision", _inert(sample.answer))]
    opening = f"Instruction: {sample.instruction}" + (f"\nMemory: {sample.memory}" if sample.memory else "")
    acts = list(map(spelt_actions, actions)) or [
        "".join(_token(*token) for token in enumerate(step.behavior)) for step in sample.steps
    ]
    return [
        Turn("" if number else _inert(opening), True, f"{_inert(step.thought)}\n{act}")
        for number, (step, act) in enumerate(zip(sample.steps, acts, strict=True))
    ]


def _inert(text: str) -> str:
    return _START_OF_MARK.sub("< ", text)


def spelt_actions(actions: StepActions) -> str:
    """Spell a step's ticks as in `forward jump mouse(3,-1); attack x20`, where the mouse moves right and down."""
    runs = groupby(map(_spelt_tick, actions.buttons, actions.pitch, actions.yaw))
    return "; ".join(tick + (f" x{count}" if (count := len(list(run))) > 1 else "") for tick, run in runs)


def _spelt_tick(buttons: int, pitch: float, yaw: float) -> str:
    right, down = round(yaw / DEGREES_PER_PIXEL), round(pitch / DEGREES_PER_PIXEL)
    return " ".join(button_names(buttons) + [f"mouse({right},{down})"] * bool(right or down)) or "wait"
