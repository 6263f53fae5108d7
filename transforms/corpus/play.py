"""Build the subset `play`, in which each trunk stands once, with its actions and the texts of one sample."""

from collections.abc import Iterable, Iterator

from ...schemas.actions import button_names
from ...schemas.corpus import PlayTrunk, Sample, TickAction
from ...schemas.quests import NO_QUEST
from ...schemas.stored import fingerprint
from ...schemas.texts import Window
from ...schemas.trunks import Span, Trunk


def play_key(trunk: PlayTrunk) -> str:
    return fingerprint(trunk.recording, "trunk", trunk.ticks[0])


def play_trunks(samples: Iterable[tuple[str, Window, Sample]]) -> Iterator[tuple[PlayTrunk, Span]]:
    """Yield the trunks of one recording's samples in order, each with the place of its frames."""
    owners = dict[int, tuple[str, Sample, int, Trunk]]()
    for key, window, sample in sorted(samples, key=_shortest_quest_first):
        for number, trunk in enumerate(window.trunks):
            owners.setdefault(trunk.ticks[0], (key, sample, number, trunk))
    return ((_play_trunk(*owners[tick]), owners[tick][3].frames) for tick in sorted(owners))


def _shortest_quest_first(keyed: tuple[str, Window, Sample]) -> tuple[bool, int, int, str]:
    key, _, sample = keyed
    quest = sample.quest or NO_QUEST
    return not quest.id, quest.parts, len(sample.steps), key


def _play_trunk(key: str, sample: Sample, number: int, trunk: Trunk) -> PlayTrunk:
    step, inputs = sample.steps[number], zip(trunk.buttons, trunk.pitch, trunk.yaw, strict=True)
    return PlayTrunk(
        recording=sample.recording,
        ticks=trunk.ticks,
        actions=[TickAction(button_names(buttons), [pitch, yaw]) for buttons, pitch, yaw in inputs],
        menu=trunk.gui,
        behavior=step.behavior,
        tokenizer=sample.tokenizer,
        sample=key,
        step=number,
        quest=(sample.quest or NO_QUEST).id,
        done=bool(step.done),
        instruction=sample.instruction,
        memory=sample.memory,
        caption=step.caption,
        thought=step.thought,
        events=step.events,
        inventory=step.inventory,
        screen=step.screen,
        action_source=sample.action_source,
    )
