"""Define the policy: a vision-language backbone whose vocabulary has the behaviour tokens added."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...schemas.policy import SequenceLayout
from .batches import Batch
from .sequences import SequenceBuilder
from .vocabulary import Vocabulary


class Backbone(nn.Module, ABC):
    vocabulary: Vocabulary
    image_size: int
    image_tokens: int

    @abstractmethod
    def embedding_layers(self) -> tuple[nn.Embedding, nn.Linear]:
        """Return the layers that map text tokens to vectors, and states to the text tokens' logits."""

    @abstractmethod
    def encode_images(self, images: Tensor) -> Tensor:
        """Turn (images, size, size, 3) with values up to 255 into (images * image_tokens, width)."""

    @abstractmethod
    def hidden_states(self, vectors: Tensor, cache: Any) -> Tensor:
        """Return each position's state, from it and those before it. With a `cache`, `vectors` go on from that."""

    @abstractmethod
    def new_cache(self) -> Any: ...


class Policy(nn.Module):
    def __init__(self, backbone: Backbone, layout: SequenceLayout) -> None:
        super().__init__()
        self.backbone, self.builder = backbone, SequenceBuilder(backbone.vocabulary, layout, backbone.image_tokens)
        # The new tokens have tables of their own, which can learn while the text's are frozen.
        added = sum(map(len, backbone.vocabulary.levels))
        self.behavior_in, self.behavior_out = (
            _like(table.weight.detach(), added) for table in backbone.embedding_layers()
        )

    def forward(self, batch: Batch, *, each: bool = False) -> Any:
        """Return the mean loss, or with `each` the loss of every scored token and the likeliest in its place."""
        states = self.states(batch).flatten(0, 1).index_select(0, batch.scored_positions - 1)
        logits, targets = self.logits(states), batch.tokens.flatten()[batch.scored_positions]
        losses = functional.cross_entropy(logits.float(), targets, reduction="none")
        return (losses, logits.argmax(-1)) if each else losses.mean()

    def states(self, batch: Batch, cache: Any = None) -> Tensor:
        size, tokens = self.backbone.vocabulary.size, batch.tokens.flatten()
        words = self.backbone.embedding_layers()[0](tokens.clamp(max=size - 1))
        codes = functional.embedding((tokens - size).clamp(min=0), self.behavior_in)
        vectors = torch.where((tokens < size)[:, None], words, codes)
        if batch.images:
            seen = self.backbone.encode_images(torch.cat([self._fitted(run) for run in batch.images]))
            vectors = vectors.index_copy(0, batch.image_positions, seen.to(vectors.dtype))
        elif self.training and self.backbone.image_tokens:
            # Every process must use every weight in every step, or the others wait for its gradients.
            blank = tokens.new_zeros(1, self.backbone.image_size, self.backbone.image_size, 3, dtype=torch.uint8)
            vectors = vectors + 0 * self.backbone.encode_images(blank).sum()
        return self.backbone.hidden_states(vectors.unflatten(0, batch.tokens.shape), cache)

    def logits(self, states: Tensor) -> Tensor:
        _, to_words = self.backbone.embedding_layers()
        return torch.cat([to_words(states), functional.linear(states, self.behavior_out)], dim=-1)

    def _fitted(self, images: Tensor) -> Tensor:
        size = (self.backbone.image_size,) * 2
        if images.shape[1:3] == size:
            return images.float()
        # A processor resizes bytes much faster than floats, and a GPU resizes only floats.
        pixels = (images if images.is_cpu else images.float()).permute(0, 3, 1, 2)
        return functional.interpolate(pixels, size, mode="bilinear", antialias=True).permute(0, 2, 3, 1).float()


def _like(table: Tensor, rows: int) -> nn.Parameter:
    """Draw new rows from the distribution of the old ones."""
    return nn.Parameter(table.mean(0) + table.std(0) * torch.randn(rows, table.shape[1]))
