"""Build a sample from its window, and take one apart again."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...schemas.corpus import Facts, Sample, Stack, Step, Writers
from ...schemas.quests import NO_GOAL, Purpose
from ...schemas.texts import SampleText, Window, WindowTexts
from ...schemas.trunks import Inventory, Span, Trunk
from ..quests.games import GAMES, MINECRAFT


def sample_of(window: Window, texts: WindowTexts, tokens: Sequence[list[int]], tokenizer: str) -> Sample:
    steps = [
        Step(
            first_tick=trunk.ticks[0],
            last_tick=trunk.ticks[-1],
            caption=step.caption.text,
            thought=step.thought.text,
            writer=step.thought.writer,
            caption_writer=step.caption.writer,
            behavior=behavior,
            events=trunk.events,
            ticks=len(trunk.ticks),
            inventory=_stacks(trunk.inventory),
            screen=trunk.screen,
        )
        for trunk, step, behavior in zip(window.trunks, texts.steps, tokens, strict=True)
    ]
    writers = Writers(texts.instruction.writer, texts.memory.writer)
    facts = Facts(window.task or "", window.history, _stacks(window.trunks[-1].inventory_after))
    instruction, memory = texts.instruction.text, texts.memory.text
    sample = Sample(window.recording, instruction, memory, tokenizer, writers, steps, facts, texts.other_texts)
    sample = replace(sample, action_source=window.action_source)
    return _with_purpose(sample, window.purpose) if window.purpose else sample


def _with_purpose(sample: Sample, purpose: Purpose) -> Sample:
    subgoals = [aim.subgoal for aim in purpose.aims] or [NO_GOAL] * len(sample.steps)
    steps = [
        replace(step, subgoal=subgoal, done=purpose.quest.is_last and step is sample.steps[-1])
        for step, subgoal in zip(sample.steps, subgoals, strict=True)
    ]
    life = sample.facts.history
    facts = replace(sample.facts, history=purpose.counters, life=life, reached=purpose.reached, game=purpose.game)
    return replace(sample, steps=steps, facts=facts, goal=purpose.goal, quest=purpose.quest)


def _stacks(inventory: Inventory) -> list[Stack]:
    """Return the inventory as a list, since loaders want the same keys in every sample."""
    return [Stack(name, count) for name, count in inventory.items()]


def window_of(sample: Sample) -> Window:
    """Rebuild a sample's window, without the actions, poses and images that a sample does not tell."""
    stacks = [*(step.inventory for step in sample.steps), sample.facts.inventory_after]
    held, nowhere = [{stack.name: stack.count for stack in inventory} for inventory in stacks], Span(0, 0)
    trunks = [
        Trunk([], [], [], [], [], step.events, before, after, step.screen, None, None, nowhere, nowhere)
        for step, before, after in zip(sample.steps, held, held[1:], strict=False)
    ]
    facts = sample.facts
    if not sample.quest:
        return Window(sample.recording, 0, facts.task or None, facts.history, trunks, None, sample.action_source)
    # A later release may know more games.
    game = GAMES.get(facts.game or "", MINECRAFT).name
    purpose = Purpose(game, sample.quest, sample.goal or NO_GOAL, facts.reached or 0, [], facts.history)
    return Window(sample.recording, 0, facts.task or None, facts.life or [], trunks, purpose, sample.action_source)


def texts_of(sample: Sample) -> list[SampleText]:
    texts = [
        SampleText("instruction", 0, sample.instruction, sample.writers.instruction),
        SampleText("memory", 0, sample.memory, sample.writers.memory),
    ]
    for number, step in enumerate(sample.steps):
        texts.append(SampleText("caption", number, step.caption, step.caption_writer))
        texts.append(SampleText("thought", number, step.thought, step.writer))
    return texts + sample.other_texts
