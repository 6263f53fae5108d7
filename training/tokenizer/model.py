"""Encoder, quantizer and policy decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...schemas.actions import BUTTONS, CAMERA_BINS
from ...schemas.tokenizer import Architecture
from .batches import Batch
from .fsq import FSQ

# A normal latent of this spread uses a dimension's levels about equally.
_SPREAD = 0.75


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor, visible: Tensor | None) -> Tensor:
        """Each position sees the `visible` ones, or without that mask itself and those before it."""
        query, key, value = self.attend(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mask = None if visible is None else visible[:, None, None, :]
        seen = functional.scaled_dot_product_attention(query, key, value, mask, is_causal=visible is None)
        x = x + self.merge(seen.transpose(1, 2).flatten(2))
        return x + self.think(x)


class FrameTransformer(nn.Module):
    """A small convolutional net on each frame, then a transformer over time."""

    def __init__(self, shape: Architecture, channels: int, layers: int) -> None:
        super().__init__()
        self.see = nn.Sequential(
            nn.Conv2d(channels, 16, 4, stride=4),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * (shape.image_size // 8) ** 2, shape.width),
            nn.LayerNorm(shape.width),
        )
        self.position = nn.Parameter(0.1 * torch.randn(shape.trunk_length, shape.width))
        self.blocks = nn.ModuleList(Block(shape.width, shape.heads) for _ in range(layers))
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, images: Tensor, condition: Tensor | float = 0.0, visible: Tensor | None = None) -> Tensor:
        x = self.see(images.flatten(0, 1).permute(0, 3, 1, 2)).unflatten(0, images.shape[:2])
        x = x + self.position[: x.shape[1]] + condition
        for block in self.blocks:
            x = block(x, visible)
        return self.norm(x)


class BehaviorTokenizer(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.encoder = FrameTransformer(shape, 6, shape.encoder_layers)
        # Left to itself the latent drifts to where the quantizer saturates, and every trunk gets one code.
        self.to_latent = nn.Sequential(
            nn.Linear(shape.width, len(shape.levels), bias=False), nn.BatchNorm1d(len(shape.levels), affine=False)
        )
        self.fsq = FSQ(shape.levels)
        self.from_code = nn.Linear(len(shape.levels), shape.width)
        self.decoder = FrameTransformer(shape, 3, shape.decoder_layers)
        self.buttons = nn.Linear(shape.width, len(BUTTONS))
        self.camera = nn.Linear(shape.width, CAMERA_BINS**2)
        # Most buttons are up most of the time.
        nn.init.constant_(self.buttons.bias, -3.0)

    def encode(self, frames: Tensor, present: Tensor) -> Tensor:
        """The code of each trunk. `frames` is uint8 (trunks, ticks, size, size, 3); `present` masks padding."""
        images = _scaled(frames)
        # Behaviour shows in what changes, so the encoder sees each frame beside its difference from the last.
        changes = torch.diff(images, dim=1, prepend=images[:, :1])
        states = self.encoder(torch.cat([images, 4 * changes], dim=-1), visible=present)
        pooled = (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return self.fsq(_SPREAD * self.to_latent(pooled))

    def decode(self, code: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of each tick's buttons and camera bin, from the code and the frames up to that tick."""
        states = self.decoder(_scaled(frames), condition=self.from_code(code)[:, None])
        return self.buttons(states), self.camera(states)

    def loss(self, batch: Batch, code: Tensor) -> Tensor:
        """The negative log-likelihood of the actions, summed over the ticks."""
        buttons, camera = self.decode(code, batch.frames)
        pressed = functional.binary_cross_entropy_with_logits(buttons, batch.buttons, reduction="none").sum(-1)
        turned = functional.cross_entropy(camera.flatten(0, 1), batch.camera.flatten(), reduction="none")
        return ((pressed + turned.view_as(pressed)) * batch.present).sum()


def _scaled(frames: Tensor) -> Tensor:
    return frames.float().mul_(1 / 64).sub_(1.5)
