"""The models that play, and the players that are made of them."""

import functools
import logging
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...schemas.errors import OmnijarvisError
from ...schemas.play import Assignment, CodePlayer, PolicyPlayer
from ...schemas.policy import Pretrained
from ...schemas.texts import RULES
from ...schemas.tokenizer import TokenizerInfo
from ...schemas.trunks import Inventory
from ...transforms.text.rules import write_window
from ...transforms.windows import window_after
from ..annotate.writers import model_writer, writer_id
from ..job import Job
from ..llm.rounds import LlmExchange
from ..policies import StoredPolicy, find_policy, load_policy, own_tokenizer
from ..tokenizers import current_tokenizer, load_tokenizer, read_weights

if TYPE_CHECKING:
    from ...training.play.players import Player
    from ...training.policy.model import Policy
    from ...training.tokenizer.model import BehaviorTokenizer

_log = logging.getLogger(__name__)
# A process loads each model once.
_policies: dict[str, "Policy"] = {}
_tokenizers: dict[str, "BehaviorTokenizer"] = {}


@dataclass(frozen=True)
class PlayModels:
    """It names its models and holds none, so it can be sent to a worker."""

    job: Job
    tokenizer_info: TokenizerInfo
    # None if only the decoder plays.
    stored: StoredPolicy | None

    @property
    def policy(self) -> "Policy":
        from ...training.loop.devices import place

        assert self.stored is not None
        if self.stored.info.id not in _policies:
            place(policy := load_policy(self.stored).requires_grad_(False))
            _policies[self.stored.info.id] = policy
        return _policies[self.stored.info.id]

    @property
    def tokenizer(self) -> "BehaviorTokenizer":
        info, stored = self.tokenizer_info, self.stored
        if info.id not in _tokenizers:
            own = stored and own_tokenizer(stored.folder, stored.info.design.tokenizer)[1]
            _tokenizers[info.id] = load_tokenizer(info, own or read_weights(self.job.workspace, info))
        return _tokenizers[info.id]

    @property
    def threads(self) -> int:
        """Sums differ with the number, and a seed must replay its episode. Small models gain nothing from more."""
        pretrained = self.stored and isinstance(self.stored.info.design.backbone, Pretrained)
        return len(os.sched_getaffinity(0)) if pretrained else 1

    @property
    def asks_a_model(self) -> bool:
        return self.job.settings.play.rewrite_memory and self.job.settings.llm.active

    def told(self, instruction: str) -> PolicyPlayer:
        assert self.stored is not None
        settings, shape = self.job.settings.play, self.tokenizer_info.architecture
        writer = self._writer if settings.rewrite_memory else None
        every = min(settings.think_every, shape.trunk_length)
        return PolicyPlayer(
            self.stored.info.id, self.tokenizer_info.id, instruction, every, settings.temperature, writer
        )

    def player(self, assignment: Assignment) -> "Player":
        from ...training.play.players import Agent, Imitator, RandomActor

        orders, seed = assignment.player, assignment.seed
        if isinstance(orders, PolicyPlayer):
            return Agent(self.policy, self.tokenizer, orders, seed, self._recall if orders.memory_writer else None)
        if isinstance(orders, CodePlayer):
            return Imitator(self.tokenizer, orders.codes, seed)
        return RandomActor(assignment.world, seed)

    @functools.cached_property
    def _writer(self) -> str:
        return f"{self.job.settings.llm.model}/{writer_id(self.job.settings)}" if self.asks_a_model else RULES

    @functools.cached_property
    def exchange(self) -> LlmExchange:
        """Memories are asked for, cached and budgeted like any text."""
        return LlmExchange(self.job, "memories")

    def _recall(self, counters: dict[str, int], inventory: Inventory) -> str:
        window, writer = window_after(counters, inventory), model_writer(self.job.settings.llm)
        if writer is None:
            return write_window(window).memory.text
        with self.exchange as exchange:
            return writer.memory(window, lambda request: exchange.replies([request])[0])


def policy_models(job: Job, name: str | None) -> PlayModels:
    """`name` is a policy's id or folder, if it is not the current one."""
    stored = find_policy(job.workspace, name)
    if "caption" in stored.info.design.layout.texts:
        _log.warning("policy %s has learnt with captions, and play has none", stored.info.id)
    return PlayModels(job, own_tokenizer(stored.folder, stored.info.design.tokenizer)[0], stored)


def decoder_models(job: Job, policy: str | None) -> PlayModels:
    """The current tokenizer, or that of the `policy`."""
    if policy:
        return policy_models(job, policy)
    if (info := current_tokenizer(job.workspace)) is None:
        raise OmnijarvisError(f"{job.workspace.root} has no tokenizer: run `omnijarvis train tokenizer` first")
    return PlayModels(job, info, None)
