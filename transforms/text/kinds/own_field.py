"""A user's own field is a kind of text that the settings name. A model writes it, or it is imported."""

from collections.abc import Sequence

from ....schemas.errors import UsageError
from ....schemas.texts import Window
from ...grounding.check import check_claims, spans_before
from ...grounding.evidence import Evidence, Fault
from ...llm.records import window_record
from .base import TextKind, TextPrompt
from .without_state import check_without_state

# These are the names of built-in texts and prompts, and the key that a reply has its steps under.
_TAKEN = ("instruction", "memory", "caption", "thought", "window", "repair", "styles", "picture_captions", "steps")


def own_field(name: str, *, per_step: bool) -> TextKind:
    prompt, check = TextPrompt(f"{name}.md", window_record, with_images=True), _of_step if per_step else _of_sample
    return TextKind(name, prompt, _nothing, check, per_step=per_step, may_be_empty=True)


def own_fields(step_fields: Sequence[str], sample_fields: Sequence[str]) -> list[TextKind]:
    names = [*sample_fields, *step_fields]
    for name in names:
        if name in _TAKEN or name.startswith(("quest_", "qa_")) or names.count(name) > 1:
            raise UsageError(f"corpus.step_fields and corpus.sample_fields: the name {name!r} is taken already")
    return [own_field(name, per_step=name in step_fields) for name in names]


def _nothing(_window: Window, _step: int) -> str:
    return ""


def _of_step(text: str, window: Window, step: int) -> list[Fault]:
    """A field may tell of its own step and of all before it."""
    return _check(text, window, range(step, step + 1))


def _of_sample(text: str, window: Window, _step: int) -> list[Fault]:
    return _check(text, window, range(len(window.trunks)))


def _check(text: str, window: Window, steps: range) -> list[Fault]:
    if not window.has_state:
        return check_without_state(text, "description", window, steps[0], is_free_form=True)
    spans, screens = spans_before(window, steps.stop), [window.trunks[number].screen for number in steps]

    def faults_with(inventory: dict[str, int]) -> list[Fault]:
        evidence = Evidence(spans, inventory, "by the end of this step", screens)
        return check_claims(text, "description", window, steps[0], lambda _: evidence, is_free_form=True)

    # It may speak of what is held at the start or at the end.
    return faults_with(window.trunks[steps[-1]].inventory_after) and faults_with(window.trunks[steps[0]].inventory)
