"""Load the models that play, and make players of them."""

import functools
import logging
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from ...llm.exchange import LlmExchange
from ...llm.writers import model_writer, writer_id
from ...schemas.errors import UsageError
from ...schemas.play import Assignment, CodePlayer, PolicyPlayer, WorldName
from ...schemas.policy import PolicyInfo, Pretrained
from ...schemas.results import Spending
from ...schemas.settings import PlaySettings
from ...schemas.texts import RULES, Window
from ...schemas.tokenizer import TokenizerInfo
from ...transforms.corpus.windows import window_after
from ...transforms.llm.writer import Writer
from ...transforms.quests.games import CRAFTER, MINECRAFT
from ...transforms.text.kinds import Slot
from ...transforms.text.live_progress import LiveProgress
from ...transforms.text.rules import write_text
from ...transforms.video.pictures import Pixels
from ...workspace.job import Job
from ...workspace.policies import StoredPolicy, find_policy
from ...workspace.tokenizers import StoredTokenizer, require_tokenizer
from ..loading import load_controller, load_tokenizer, policy_for_play
from ..loop.schedules import cores
from ..policy.model import Policy
from ..tokenizer.model import BehaviorTokenizer
from ..tokenizer.scoring import code_of_clip
from .players import Agent, CodeFollower, Player, RandomActor, Recall

_log = logging.getLogger(__name__)
_policies: dict[str, Policy] = {}


@dataclass(frozen=True)
class PlayModels:
    """This names its models and holds none, so it can be sent to a worker."""

    job: Job
    stored_tokenizer: StoredTokenizer
    # None if only the decoder plays.
    stored: StoredPolicy | None

    @property
    def policy_info(self) -> PolicyInfo:
        assert self.stored is not None
        return self.stored.info

    @property
    def tokenizer_info(self) -> TokenizerInfo:
        return self.stored_tokenizer.info

    @property
    def policy(self) -> Policy:
        assert self.stored is not None
        if self.stored.info.id not in _policies:
            _policies[self.stored.info.id] = policy_for_play(self.stored)
        return _policies[self.stored.info.id]

    @property
    def tokenizer(self) -> BehaviorTokenizer:
        return load_tokenizer(self.stored_tokenizer)

    @property
    def threads(self) -> int:
        return threads_for(self.stored.info) if self.stored else 1

    @property
    def asks_a_model(self) -> bool:
        return self.job.settings.play.rewrite_memory and self.job.settings.llm.active

    def spending(self) -> Spending:
        return self.exchange.spending() if self.asks_a_model else Spending()

    def told(self, instruction: str) -> PolicyPlayer:
        settings = self.job.settings
        if settings.play.confirm_done and not self.tokenizer_info.architecture.event_weight:
            raise UsageError(
                f"play.confirm_done needs codes that tell their events, and those of {self.tokenizer_info.id} "
                "do not: train a tokenizer with the recipe or `--preset grid`, or add --set play.confirm_done=false"
            )
        writer = f"{settings.llm.model}/{writer_id(settings)}" if self.asks_a_model else RULES
        return orders_for(
            self.policy_info, instruction, settings.play, writer if settings.play.rewrite_memory else None
        )

    def player(self, assignment: Assignment) -> Player:
        orders, seed = assignment.player, assignment.seed
        if isinstance(orders, PolicyPlayer):
            recall = self._recall_for(assignment.world, orders.instruction) if orders.memory_writer else None
            controller = None
            if orders.controller:
                shape, words = self.tokenizer.shape, self.policy.backbone.vocabulary
                controller = load_controller(self.job.workspace, orders.controller, shape, words)
            return Agent(self.policy, self.tokenizer, orders, seed, recall, controller)
        if isinstance(orders, CodePlayer):
            return CodeFollower(self.tokenizer, orders.codes, seed)
        return RandomActor(assignment.world, seed)

    def codes_of(self, clips: Iterable[Pixels]) -> list[list[int]]:
        return [code_of_clip(self.tokenizer, clip) for clip in clips]

    @functools.cached_property
    def exchange(self) -> LlmExchange:
        """Return the exchange through which memories are asked for, cached and budgeted like any text."""
        return LlmExchange(self.job, "memories")

    @functools.cached_property
    def _writer(self) -> Writer | None:
        return model_writer(self.job.settings.llm)

    def _recall_for(self, world: WorldName, instruction: str) -> Recall:
        if not self.policy_info.design.layout.quests:
            return lambda counters, inventory: self._memory(window_after(counters, inventory))
        progress = LiveProgress(CRAFTER if world == "crafter" else MINECRAFT, instruction)
        return lambda counters, inventory: self._memory(progress.window(counters, inventory))

    def _memory(self, window: Window) -> str:
        if (writer := self._writer) is None:
            return write_text(window, Slot("memory")).text
        with self.exchange as exchange:
            return writer.memory(window, lambda request: exchange.replies([request])[0])


def policy_models(job: Job, name: str | None) -> PlayModels:
    """Find the current policy, or the one whose id or folder is `name`."""
    stored = find_policy(job.workspace, name)
    if "caption" in stored.info.design.layout.texts:
        _log.warning("policy %s has learnt with captions, and play has none", stored.info.id)
    return PlayModels(job, stored.tokenizer(), stored)


def decoder_models(job: Job, policy: str | None) -> PlayModels:
    """Find the current tokenizer, or that of the `policy`."""
    return policy_models(job, policy) if policy else PlayModels(job, require_tokenizer(job.workspace), None)


def orders_for(info: PolicyInfo, instruction: str, settings: PlaySettings, memory_writer: str | None) -> PolicyPlayer:
    tokenizer = info.design.tokenizer
    every = min(settings.think_every, tokenizer.trunk_length)
    # The policy has learnt from observations that lie a trunk apart.
    closer = every < tokenizer.trunk_length and (info.design.layout.max_steps > 1 or memory_writer is not None)
    spacing = tokenizer.trunk_length if closer else msgspec.UNSET
    if settings.stop_when_done and not info.design.layout.quests:
        raise UsageError(f"policy {info.id} cannot say that it is done: train it on a corpus from --recipe quests")
    return PolicyPlayer(
        info.id,
        tokenizer.id,
        instruction,
        every,
        settings.temperature,
        memory_writer,
        context_spacing=spacing,
        stops_when_done=settings.stop_when_done or msgspec.UNSET,
        confirms_done=settings.confirm_done or msgspec.UNSET,
    )


def threads_for(info: PolicyInfo) -> int:
    """Return how many threads play. A seed must replay its episode, and small models gain nothing from several."""
    return cores() if isinstance(info.design.backbone, Pretrained) else 1
