"""The policy: a vision-language backbone whose vocabulary has the behaviour tokens added."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...schemas.policy import SequenceLayout
from .batches import Batch
from .sequences import Composer
from .vocabulary import Vocabulary


class Backbone(nn.Module, ABC):
    vocabulary: Vocabulary
    image_size: int
    image_tokens: int

    @abstractmethod
    def tables(self) -> tuple[nn.Embedding, nn.Linear]:
        """From text tokens to vectors, and from states to the text tokens' logits."""

    @abstractmethod
    def see(self, images: Tensor) -> Tensor:
        """(images, size, size, 3) with values up to 255 become (images * image_tokens, width)."""

    @abstractmethod
    def think(self, vectors: Tensor, cache: Any) -> Tensor:
        """Each position's state, from it and those before it. Unless `cache` is None, `vectors` go on from it."""

    @abstractmethod
    def new_cache(self) -> Any: ...


class Policy(nn.Module):
    def __init__(self, backbone: Backbone, layout: SequenceLayout) -> None:
        super().__init__()
        self.backbone, self.composer = backbone, Composer(backbone.vocabulary, layout, backbone.image_tokens)
        # The new tokens have tables of their own, which can learn while the text's are frozen.
        added = sum(map(len, backbone.vocabulary.levels))
        self.behavior_in, self.behavior_out = (_like(table.weight.detach(), added) for table in backbone.tables())

    def forward(self, batch: Batch, *, each: bool = False) -> Any:
        """The mean loss. With `each`, the loss of every scored token, and whether it was the likeliest."""
        states = self.states(batch).flatten(0, 1).index_select(0, batch.scored_positions - 1)
        logits, targets = self.logits(states), batch.tokens.flatten()[batch.scored_positions]
        losses = functional.cross_entropy(logits.float(), targets, reduction="none")
        return (losses, logits.argmax(-1) == targets) if each else losses.mean()

    def states(self, batch: Batch, cache: Any = None) -> Tensor:
        size, tokens = self.backbone.vocabulary.size, batch.tokens.flatten()
        words = self.backbone.tables()[0](tokens.clamp(max=size - 1))
        codes = functional.embedding((tokens - size).clamp(min=0), self.behavior_in)
        vectors = torch.where((tokens < size)[:, None], words, codes)
        if batch.images:
            seen = self.backbone.see(torch.cat([self._fitted(run) for run in batch.images]))
            vectors = vectors.index_copy(0, batch.image_positions, seen.to(vectors.dtype))
        elif self.training:
            # Every process must use every weight in every step, or the others wait for its gradients.
            blank = tokens.new_zeros(1, self.backbone.image_size, self.backbone.image_size, 3, dtype=torch.uint8)
            vectors = vectors + 0 * self.backbone.see(blank).sum()
        return self.backbone.think(vectors.unflatten(0, batch.tokens.shape), cache)

    def logits(self, states: Tensor) -> Tensor:
        return torch.cat([self.backbone.tables()[1](states), functional.linear(states, self.behavior_out)], dim=-1)

    def _fitted(self, images: Tensor) -> Tensor:
        size = (self.backbone.image_size,) * 2
        if images.shape[1:3] == size:
            return images.float()
        # A processor resizes bytes much faster than floats, and a GPU resizes only floats.
        pixels = (images if images.is_cpu else images.float()).permute(0, 3, 1, 2)
        return functional.interpolate(pixels, size, mode="bilinear", antialias=True).permute(0, 2, 3, 1).float()


def _like(table: Tensor, rows: int) -> nn.Parameter:
    """New rows that lie among the old ones."""
    return nn.Parameter(table.mean(0) + table.std(0) * torch.randn(rows, table.shape[1]))
