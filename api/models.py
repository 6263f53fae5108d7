"""Load the tokenizer and the agent, for a world that the caller runs."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..schemas.decoded_actions import minerl_action
from ..schemas.errors import UsageError
from ..schemas.play import Plan
from ..schemas.settings import PlaySettings, Settings, override
from ..schemas.tokenizer import is_code
from ..training import loading
from ..training.loading import policy_for_play
from ..training.loop.devices import deterministic
from ..training.play import players
from ..training.play.models import orders_for, threads_for
from ..training.policy.generation import LONGEST_ANSWER, answer
from ..training.tokenizer.scoring import code_of_clip
from ..training.worlds.bridge import GameState
from ..transforms.video.pictures import Pixels, as_stored, strip_frames
from ..workspace import tokenizers
from ..workspace.policies import StoredPolicy, find_policy, policy_in
from ..workspace.remembered import is_workspace
from ..workspace.stores import Location, open_store
from .stored_frames import jpeg_of


class _Actor:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._start(None)

    def act(self, frame: ArrayLike) -> dict[str, Any]:
        """Return MineRL's action for an RGB frame: 0 or 1 for each button, and `camera` as pitch and yaw."""
        if self._player is None:
            raise UsageError("call `reset` before `act`")
        pixels = _frame(frame)
        with deterministic(self._threads):
            seen = GameState(pixels, inventory={}, counters={}, over=False, gui=False, pose=None)
            self._plan = self._player.plan(self._step, seen) or self._plan
            self._step += 1
            return minerl_action(self._player.act(pixels))

    def _start(self, player: players.Player | None) -> None:
        self._player, self._step, self._plan = player, 0, Plan(0, "", [])


class Tokenizer(_Actor):
    """A tokenizer turns frames into behaviour tokens, and acts on such tokens. `load_tokenizer` makes one."""

    def __init__(self, stored: tokenizers.StoredTokenizer) -> None:
        super().__init__(threads=1)
        self.id: str = stored.info.id
        self.levels: tuple[int, ...] = stored.info.architecture.levels
        self.trunk_length: int = stored.info.architecture.trunk_length
        self._model = loading.load_tokenizer(stored)

    def encode(self, frames: ArrayLike) -> list[int]:
        """Return the behaviour tokens of up to `trunk_length` RGB frames, given as (ticks, height, width, 3).

        Frames from `read_trunks` give the tokens that `tokenize` gave them. Others are first prepared as by ingest.
        """
        clip = np.asarray(frames)
        if clip.ndim != 4 or not 1 <= len(clip) <= self.trunk_length:
            raise UsageError(f"give 1 to {self.trunk_length} frames as (ticks, height, width, 3), not {clip.shape}")
        shape, jpeg = self._model.shape, jpeg_of(frames)
        pixels = strip_frames(jpeg, shape.vision.image_size) if jpeg else as_stored(list(map(_frame, clip)), shape)
        return code_of_clip(self._model, pixels)

    def reset(self, behavior: Sequence[int], *, seed: int = 0) -> None:
        """From now on, `act` follows these tokens. It starts afresh after each `trunk_length` frames."""
        code = list(map(operator.index, behavior))
        if not is_code(code, self.levels):
            raise UsageError(f"{code} is no code of the levels {list(self.levels)}")
        self._start(players.CodeFollower(self._model, [code], seed))


class Agent(_Actor):
    """An agent is a policy with its tokenizer's decoder. `load_agent` makes one."""

    def __init__(self, stored: StoredPolicy, settings: PlaySettings) -> None:
        super().__init__(threads_for(stored.info))
        self.id: str = stored.info.id
        self.tokenizer: Tokenizer = Tokenizer(stored.tokenizer())
        self._info, self._settings, self._policy = stored.info, settings, policy_for_play(stored)

    def reset(self, instruction: str, *, seed: int = 0) -> None:
        """Begin an episode."""
        orders = orders_for(self._info, instruction, self._settings, memory_writer=None)
        self._start(players.Agent(self._policy, self.tokenizer._model, orders, seed, recall=None))

    @property
    def thought(self) -> str:
        """Return the thought behind the latest action."""
        return self._plan.thought

    @property
    def behavior(self) -> list[int]:
        """Return the behaviour tokens behind the latest action."""
        return list(self._plan.behavior)

    @property
    def done(self) -> bool:
        """Tell whether it expects to finish the task with those tokens. Only one that has learnt from quests does."""
        return bool(self._plan.done)

    def ask(self, question: str, image: ArrayLike | None = None) -> str:
        """Return the policy's likeliest answer. An episode under way is not disturbed."""
        with deterministic(self._threads):
            return answer(self._policy, question, None if image is None else _frame(image), LONGEST_ANSWER)


def load_tokenizer(location: Location) -> Tokenizer:
    """Load the tokenizer in the folder of a tokenizer, a release or a policy, or a workspace's current one."""
    place = open_store(location)
    stored = tokenizers.require_tokenizer(place) if is_workspace(place) else tokenizers.tokenizer_in(place)
    if stored is None:
        raise UsageError(f"{place.root} is not the folder of a tokenizer, a release, a policy or a workspace")
    tokenizers.check_makes_tokens(stored.info)
    return Tokenizer(stored)


def load_agent(location: Location, *, think_every: int = 32, temperature: float = 1.0) -> Agent:
    """Load the policy in a folder, or a workspace's current one. The options are those of the `play` settings."""
    settings = override(Settings(), {"play": {"think_every": think_every, "temperature": temperature}}, "load_agent")
    place = open_store(location)
    stored = find_policy(place, None) if is_workspace(place) else policy_in(place)
    if stored is None:
        raise UsageError(f"{place.root} is not the folder of a policy or a workspace")
    return Agent(stored, settings.play)


def _frame(given: ArrayLike) -> Pixels:
    frame = np.asarray(given)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or min(frame.shape[:2]) < 2:
        raise UsageError(f"a frame is uint8 RGB as (height, width, 3), not {frame.dtype} as {frame.shape}")
    return frame
