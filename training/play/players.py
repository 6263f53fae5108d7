"""Define the players. Each learns of the world only from its picture, unless it is given a memory to rewrite."""

from collections import deque
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple, Protocol

import torch

from ...schemas.decoded_actions import Action
from ...schemas.play import Plan, PolicyPlayer, WorldName
from ...schemas.trunks import Inventory
from ...transforms.video.pictures import Pixels, as_observed, as_stored
from ..loop.devices import device_of
from ..policy.generation import Sampler
from ..policy.model import Policy
from ..policy.sequences import Segment, Turn
from ..tokenizer.model import BehaviorTokenizer
from ..tokenizer.scoring import came_true
from ..transformer import Cache
from ..worlds.bridge import GameState
from ..worlds.games import random_action

# This writes a memory from the game's counters and the inventory.
Recall = Callable[[dict[str, int], Inventory], str]
_LONGEST_THOUGHT = 96


class Player(Protocol):
    def plan(self, step: int, state: GameState) -> Plan | None:
        """Return a new plan, or None to keep to the present one."""

    def act(self, frame: Pixels) -> Action: ...

    def has_finished(self, step: int) -> bool:
        """Tell whether it ends the episode of its own accord before this step."""
        return False


class Decoder(Player):
    """A decoder acts on a code, for at most a trunk's length."""

    def __init__(self, tokenizer: BehaviorTokenizer, rng: torch.Generator) -> None:
        self._tokenizer, self._rng, self._device = tokenizer, rng, device_of(tokenizer)

    @torch.inference_mode()
    def follow(self, behavior: Sequence[int], thought: str = "") -> None:
        self._code, self._cache, self._tick = self._tokenizer.code_of_plan(behavior, thought), Cache(), 0

    @torch.inference_mode()
    def act(self, frame: Pixels) -> Action:
        model = self._tokenizer
        pixels = torch.from_numpy(as_stored([frame], model.shape)).to(self._device)
        state = model.decode(self._code, model.encode_images(pixels[None]), self._cache, torch.tensor([self._tick]))
        self._tick += 1
        return model.head.sample(state[0, 0], self._rng)


class CodeFollower(Decoder):
    def __init__(self, tokenizer: BehaviorTokenizer, codes: list[list[int]], seed: int) -> None:
        super().__init__(tokenizer, torch.Generator().manual_seed(seed))
        self._codes = codes

    def plan(self, step: int, state: GameState) -> Plan | None:
        trunk, tick = divmod(step, self._tokenizer.shape.trunk_length)
        if tick:
            return None
        self.follow(code := self._codes[trunk % len(self._codes)])
        return Plan(step, "", code)


class _Thought(NamedTuple):
    step: int
    tokens: Segment
    # The state of the world when it was thought.
    state: GameState


class _Ending(NamedTuple):
    """This is the trunk with which an agent expects to finish its task."""

    end_step: int
    code: list[int]
    # The frames that have been seen under that code.
    frames: list[Pixels]


class Agent(Decoder):
    """An agent may think more often than once a trunk. Its context still has one step a trunk, as samples do."""

    def __init__(
        self,
        policy: Policy,
        tokenizer: BehaviorTokenizer,
        orders: PolicyPlayer,
        seed: int,
        recall: Recall | None,
        controller: BehaviorTokenizer | None = None,
    ) -> None:
        """A `controller` acts in place of the tokenizer's decoder."""
        super().__init__(controller or tokenizer, torch.Generator().manual_seed(seed))
        self._policy, self._encoder, self._orders, self._recall = policy, tokenizer, orders, recall
        self._ending: _Ending | None = None
        self._next_thought_step = 0
        self._spacing = orders.context_spacing or orders.think_every
        reach = policy.builder.layout.max_steps * self._spacing // orders.think_every + 1
        self._past = deque[_Thought](maxlen=reach)

    def has_finished(self, step: int) -> bool:
        return self._ending is not None and step >= self._ending.end_step

    def act(self, frame: Pixels) -> Action:
        if self._orders.confirms_done and (ending := self._ending):
            ending.frames.append(frame)
            shape = self._encoder.shape
            is_whole = len(ending.frames) == shape.trunk_length
            if is_whole and not came_true(self._encoder, ending.code, as_stored(ending.frames, shape)):
                self._ending = None
        return super().act(frame)

    def plan(self, step: int, state: GameState) -> Plan | None:
        if step < self._next_thought_step or self._ending:
            return None
        self._next_thought_step = step + self._orders.think_every
        builder, observation = self._policy.builder, as_observed(state.frame, self._policy.backbone.image_size)
        cue, limit = builder.cue(observation), min(builder.text_limit, _LONGEST_THOUGHT)
        memory, context = self._context(step, len(cue) + limit + builder.after_thought, state)
        sampler = Sampler(self._policy, context + cue, self._orders.temperature, self._rng)
        thought = sampler.text(limit) if builder.thinks else ""
        self.follow(code := sampler.code(), thought)
        self._past.append(_Thought(step, builder.step(Turn(observation, "", thought, code)), state))
        if not builder.layout.quests:
            return Plan(step, thought, code, memory)
        if (done := sampler.done()) and self._orders.stops_when_done:
            # In the corpus, the goal is reached at some time within the step that is done.
            self._ending = _Ending(step + self._tokenizer.shape.trunk_length, code, [])
        return Plan(step, thought, code, memory, done)

    def _context(self, step: int, tokens: int, now: GameState) -> tuple[str, Segment]:
        """Return the memory and the context. The oldest steps are dropped until one more of so many `tokens` fits."""
        builder = self._policy.builder
        wanted = range(step - self._spacing, -1, -self._spacing)
        nearest = (
            min(self._past, key=lambda thought: abs(thought.step - at)) for at in wanted[: builder.layout.max_steps - 1]
        )
        earlier = list(nearest)[::-1] if self._past else []
        while True:
            memory = ""
            if self._recall and (builder.layout.quests or (self._past and len(earlier) < len(wanted))):
                # As in the corpus, a memory tells what came before the first step that follows it.
                first = earlier[0].state if earlier else now
                memory = self._recall(first.counters, first.inventory)
            opening, steps = builder.opening(self._orders.instruction, memory), [thought.tokens for thought in earlier]
            if not earlier or builder.fits(opening, steps, tokens):
                return memory, sum(steps, opening)
            del earlier[0]


class RandomActor(Player):
    def __init__(self, world: WorldName, seed: int) -> None:
        self._world: WorldName = world
        self._rng = Random(seed)

    def plan(self, step: int, state: GameState) -> None:
        return None

    def act(self, frame: Pixels) -> Action:
        return random_action(self._world, self._rng)
