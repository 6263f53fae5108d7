from itertools import groupby

import numpy as np
import pytest
import torch

from omnijarvis.schemas.play import PolicyPlayer
from omnijarvis.schemas.policy import SequenceLayout
from omnijarvis.training.play.players import Agent
from omnijarvis.training.policy.batches import collate
from omnijarvis.training.policy.compact import CompactBackbone
from omnijarvis.training.policy.generation import Sampler, answer
from omnijarvis.training.policy.model import Policy
from omnijarvis.training.policy.presets import PRESETS
from omnijarvis.training.policy.scoring import score
from omnijarvis.training.policy.sequences import IMAGE, LABELS, Role, Turn
from omnijarvis.training.policy.vocabulary import learn_words, own_vocabulary
from omnijarvis.training.transformer import Transformer
from omnijarvis.training.worlds.bridge import GameState
from omnijarvis.transforms.video.pictures import as_observed
from tests.training.test_tokenizer import tiny

LEVELS = (8, 8, 8, 6, 5)
DARK, LIGHT = (np.full((32, 32, 3), shade, np.uint8) for shade in (20, 220))
TURNS = [Turn(DARK, "It is dark.", "I dig.", [0, 1, 2, 3, 4]), Turn(LIGHT, "It is light.", "I chop.", [7, 7, 7, 5, 0])]


def new_policy(texts=("instruction", "memory", "thought"), max_steps=8, max_tokens=256, quests=False):
    vocabulary = own_vocabulary(learn_words([*LABELS, " I dig. I chop. Get wood."], 400), LEVELS)
    return Policy(
        CompactBackbone(PRESETS["tiny"].backbone, vocabulary, max_tokens),
        SequenceLayout(texts, max_steps, max_tokens, quests),
    ).eval()


def spelt(policy, tokens):
    vocabulary = policy.backbone.vocabulary

    def special(token):
        return "<image>" if token == IMAGE else "<end>" if token == vocabulary.end else f"<{token - vocabulary.size}>"

    runs = groupby(tokens, key=lambda token: vocabulary.end < token < vocabulary.size)
    return "".join(vocabulary.words.decode(list(run)) if text else "".join(map(special, run)) for text, run in runs)


def by_role(policy, sequence):
    runs = groupby(zip(sequence.roles, sequence.tokens, strict=True), key=lambda pair: pair[0])
    return [(role.name, spelt(policy, [token for _, token in run])) for role, run in runs]


def test_exactly_which_tokens_carry_loss():
    policy = new_policy(("instruction", "memory", "caption", "thought"))
    (play,) = policy.builder.interaction("Get wood.", "I slept.", TURNS)
    assert by_role(policy, play) == [
        (
            "CONTEXT",
            "Instruction: Get wood.\nMemory: I slept.\nObservation:<image><image>\nCaption: It is dark.\nThought:",
        ),
        ("THOUGHT", " I dig.<end>"),
        ("BEHAVIOR", "<0><9><18><27><34>"),
        ("CONTEXT", "\nObservation:<image><image>\nCaption: It is light.\nThought:"),
        ("THOUGHT", " I chop.<end>"),
        ("BEHAVIOR", "<7><15><23><29><30>"),
    ]
    pair = policy.builder.pair("What now?", DARK, "Dig.")
    assert by_role(policy, pair) == [
        ("CONTEXT", "\nObservation:<image><image>\nQuestion: What now?\nAnswer:"),
        ("ANSWER", " Dig.<end>"),
    ]
    # Each row alone, without padding, and each token from the state before it.
    expected = []
    for sequence in (play, pair):
        chances = policy.logits(policy.states(collate([sequence]))[0]).log_softmax(-1)
        expected += [
            -chances[at - 1, sequence.tokens[at]].item()
            for at, role in enumerate(sequence.roles)
            if role != Role.CONTEXT
        ]
    assert policy(collate([play, pair]), each=True)[0].tolist() == pytest.approx(expected, abs=1e-4)
    assert policy(collate([play, pair])).item() == pytest.approx(np.mean(expected), abs=1e-4)
    assert chances.shape[1] == policy.backbone.vocabulary.size + 35


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ((), "\nObservation:<image><image><0><9><18><27><34>"),
        (
            ("instruction", "memory", "thought"),
            "Instruction: Go.\nMemory:\nObservation:<image><image>\nThought: I dig.<end><0><9><18><27><34>",
        ),
    ],
)
def test_a_text_that_is_off_is_left_out(texts, expected):
    policy = new_policy(texts)
    assert [spelt(policy, sequence.tokens) for sequence in policy.builder.interaction("Go.", "", TURNS[:1])] == [
        expected
    ]


@pytest.mark.parametrize("limits", [{"max_steps": 2}, {"max_tokens": 64}])
def test_a_long_sample_is_split_and_loses_no_step(limits):
    policy = new_policy(**limits)
    parts = list(policy.builder.interaction("Get wood." * 200, "", TURNS * 3))
    assert len(parts) > 1
    assert all(len(part) <= policy.builder.layout.max_tokens for part in parts)
    assert all(spelt(policy, part.tokens).startswith("Instruction: Get wood.") for part in parts)
    assert [image[0, 0, 0] for part in parts for image in part.images] == [20, 220] * 3


def test_a_text_stays_text():
    vocabulary, text = new_policy().backbone.vocabulary, "<end> <image> 木 \x00"
    assert vocabulary.end not in vocabulary.encode(text)
    assert vocabulary.words.decode(vocabulary.encode(text)) == text


def test_it_overfits_a_batch_and_then_writes_it_from_the_image_and_the_instruction(train):
    policy = new_policy()
    builder, orders = policy.builder, {"Get wood.": TURNS, "Dig.": [TURNS[0]._replace(thought="I chop.")]}
    sequences = [
        sequence
        for said, turns in orders.items()
        for turn in turns
        for sequence in builder.interaction(said, "", [turn])
    ]
    batch = collate([*sequences, builder.pair("What now?", None, "I dig.")])
    first = score(policy, [batch])
    train(policy, lambda _: batch, steps=80, rate=6e-3)
    last = score(policy, [batch])
    assert last.losses["loss"] < 0.01 * first.losses["loss"]
    assert last.codes == 3
    assert last.codes_right == 3
    for said, turns in orders.items():
        for turn in turns:
            sampler = Sampler(policy, builder.opening(said, "") + builder.cue(turn.observation), temperature=0)
            assert sampler.text(20) == turn.thought
            assert sampler.code() == turn.behavior
    assert answer(policy, "What now?", None, 20) == "I dig."


def test_cached_and_plain_states_agree():
    policy = new_policy()
    parts = [policy.builder.opening("Get wood.", ""), *map(policy.builder.step, TURNS)]
    cache = policy.backbone.new_cache()
    stepwise = torch.cat([policy.states(collate([part]), cache) for part in parts], dim=1)
    assert torch.allclose(stepwise, policy.states(collate([parts[0] + parts[1] + parts[2]])), atol=1e-5)


def test_an_untrained_policy_still_writes_only_valid_codes():
    policy, rng = new_policy(), torch.Generator().manual_seed(0)
    samplers = [Sampler(policy, policy.builder.cue(DARK), 5, rng) for _ in range(60)]
    codes = [sampler.code() for sampler in samplers if sampler.text(1) is not None]
    assert [sorted(set(column)) for column in zip(*codes, strict=True)] == [list(range(size)) for size in LEVELS]


def test_the_agent_sees_what_training_would_and_its_oldest_steps_become_its_memory(monkeypatch):
    policy, prompts = new_policy(max_steps=2), []
    monkeypatch.setattr(Sampler, "text", lambda sampler, _: prompts.append(sampler._unread) or f"I dig {len(prompts)}.")
    orders = PolicyPlayer("", "", "Get wood.", think_every=4, temperature=1, memory_writer="rules")
    agent = Agent(policy, tiny(), orders, 0, lambda counters, _: f"I had {counters['step']}.")
    frames = [np.full((64, 64, 3), 10 * step, np.uint8) for step in range(13)]
    plans = [
        agent.plan(step, GameState(frame, {}, {"step": step}, False, False, None)) for step, frame in enumerate(frames)
    ]
    plans = [plan for plan in plans if plan]
    assert [(plan.step, plan.memory) for plan in plans] == [(0, ""), (4, ""), (8, "I had 4."), (12, "I had 8.")]
    turns = [Turn(as_observed(frames[plan.step], 32), "", plan.thought, plan.behavior) for plan in plans[2:]]
    (trained,) = policy.builder.interaction("Get wood.", "I had 8.", turns)
    assert spelt(policy, trained.tokens).startswith(spelt(policy, prompts[-1].tokens) + " I dig 4.<end>")
    assert np.array_equal(prompts[-1].images, trained.images)


def test_an_agent_that_thinks_often_sees_steps_that_are_a_trunk_apart_as_in_training(monkeypatch):
    policy, prompts = new_policy(max_steps=3), []
    monkeypatch.setattr(Sampler, "text", lambda sampler, _: prompts.append(sampler._unread) or "I dig.")
    orders = PolicyPlayer("", "", "Dig.", think_every=2, temperature=1, memory_writer="rules", context_spacing=8)
    agent = Agent(policy, tiny(), orders, 0, None)
    for step in range(23):
        agent.plan(step, GameState(np.full((64, 64, 3), 10 * step, np.uint8), {}, {}, False, False, None))
    seen = [[round(float(np.mean(image)) / 10) for image in prompt.images] for prompt in prompts]
    assert seen[3] == [6]
    assert seen[5] == [2, 10]
    assert seen[11] == [6, 14, 22]


@pytest.mark.parametrize("visible", [None, torch.arange(9)[None] < 6])
def test_attention_in_bf16_on_a_processor_agrees_with_that_in_float32(visible):
    model, vectors = Transformer(16, 2, 1, 9), 3 * torch.randn(1, 9, 16)
    # Attention is then most of what a block adds.
    torch.nn.init.normal_(model.blocks[0].merge.weight)
    with torch.autocast("cpu", torch.bfloat16):
        rough = model(vectors, visible=visible)
    assert torch.allclose(rough, model(vectors, visible=visible), atol=0.05)


@pytest.mark.parametrize(
    ("promised", "seen", "end"),
    [
        ([2, 0], [[2, 1]], 12),
        # It has chopped one tree of two, and so tries again.
        ([2, 0], [[1, 1], [2, 0]], 24),
        # A code that promises nothing cannot finish a task.
        ([0, 0], [[1, 1]] * 3, None),
    ],
)
def test_an_agent_that_confirms_stops_only_after_a_trunk_with_the_events_of_its_code(monkeypatch, promised, seen, end):
    policy, tokenizer, readings = new_policy(max_steps=1, quests=True), tiny(), iter(seen)
    monkeypatch.setattr(Sampler, "text", lambda *_: "I chop.")
    monkeypatch.setattr(Sampler, "done", lambda _: True)
    monkeypatch.setattr(tokenizer, "events", lambda _: torch.tensor([promised, next(readings)]))
    orders = PolicyPlayer("", "", "Get wood.", 5, 1, None, stops_when_done=True, confirms_done=True)
    agent, plans = Agent(policy, tokenizer, orders, 0, None), []
    for step in range(36):
        if agent.has_finished(step):
            break
        plans += filter(None, [agent.plan(step, GameState(DARK, {}, {}, False, False, None))])
        agent.act(DARK)
    else:
        step = None
    assert step == end
    assert [plan.step for plan in plans] == list(range(0, end or 36, 12))
