"""Define the transformer of the tokenizer's two halves and of the compact policy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Each layer's keys and values so far. It starts empty, and a transformer adds to it.
Cache = list[tuple[Tensor, Tensor]]


def _attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """Without a `mask`, each position sees itself and those before it."""
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        return functional.scaled_dot_product_attention(query, key, value, mask, is_causal=mask is None)
    # On a processor, the fused kernel takes four times as long as this in bf16.
    mask = torch.ones(key.shape[2], key.shape[2], dtype=torch.bool).tril() if mask is None else mask
    hidden = query.new_zeros(mask.shape).masked_fill(~mask, -torch.inf)
    return (query * query.shape[-1] ** -0.5 @ key.mT + hidden).softmax(-1) @ value


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(
        self, x: Tensor, mask: Tensor | None, past: tuple[Tensor, Tensor] | None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        query, key, value = self.attend(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if past is not None:
            key, value = torch.cat([past[0], key], dim=2), torch.cat([past[1], value], dim=2)
        seen = _attention(query, key, value, mask)
        x = x + self.merge(seen.transpose(1, 2).flatten(2))
        return x + self.think(x), (key, value)


class Transformer(nn.Module):
    def __init__(self, width: int, heads: int, layers: int, length: int) -> None:
        super().__init__()
        self.position = nn.Parameter(0.1 * torch.randn(length, width))
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, *, visible: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        """Each position sees the `visible` ones, or without that mask itself and those before it."""
        start, length = cache[0][0].shape[2] if cache else 0, x.shape[1]
        mask = None if visible is None else visible[:, None, None, :]
        if start:
            mask = x.new_ones(length, start + length, dtype=torch.bool).tril(start)
        x, grown = x + self.position[start : start + length], []
        for number, block in enumerate(self.blocks):
            x, seen = block(x, mask, cache[number] if cache else None)
            grown.append(seen)
        if cache is not None:
            cache[:] = grown
        return self.norm(x)
