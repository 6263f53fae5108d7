"""Turn pictures into a grid of features, and that grid into vectors."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ..schemas.tokenizer import ImageEncoderConfig

# EfficientNet-B0 (Tan and Le, 2019): each stage's expansion, kernel, stride, channels and blocks.
_B0 = ((1, 3, 1, 16, 1), (6, 3, 2, 24, 2), (6, 5, 2, 40, 2), (6, 3, 2, 80, 3), (6, 5, 1, 112, 3), (6, 5, 2, 192, 4),
       (6, 3, 1, 320, 1))  # fmt: skip
_B0_STEM, _B0_FEATURES = 32, 1280
_GROUPS = 8
Norm = Callable[[int], nn.Module]


class ImageEncoder(nn.Module):
    def __init__(self, config: ImageEncoderConfig) -> None:
        super().__init__()
        self.config = config
        stride, channels = config.image_size // config.grid, config.channels
        if config.kind != "patches":
            norm = nn.BatchNorm2d if config.kind == "efficientnet" else functools.partial(nn.GroupNorm, _GROUPS)
            self.body, features = efficientnet(norm), _B0_FEATURES
        else:
            patch = config.image_size - stride * (config.grid - 1)
            self.body, features = nn.Sequential(nn.Conv2d(3, channels, patch, stride), nn.ReLU()), channels
        self.mix = nn.Conv2d(features, channels, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        """Turn (pictures, size, size, 3) with values up to 255 into (pictures, channels, grid, grid)."""
        return self.mix(self.body(scaled_pixels(pictures)))


def scaled_pixels(pictures: Tensor) -> Tensor:
    """Turn (pictures, size, size, 3) with values up to 255 into (pictures, 3, size, size) with values around 0."""
    # Bytes that are scaled like this are exact in bf16 too, and a copy in float32 would take a fifth of the time.
    device = pictures.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
    return pictures.permute(0, 3, 1, 2).to(dtype, copy=True).mul_(1 / 64).sub_(1.5)


def grid_projection(config: ImageEncoderConfig, width: int) -> nn.Module:
    """Project a grid to one vector. It is flattened and not averaged, since where a thing is decides where to go."""
    half = config.channels // 2
    return nn.Sequential(
        *(_Residual(config.channels) for _ in range(config.blocks or 0)),
        nn.ReLU(),
        nn.Conv2d(config.channels, half, 3, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(half * config.grid**2, width),
        nn.LayerNorm(width),
    )


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, grid: Tensor) -> Tensor:
        return grid + self.convolution(grid.relu())


def efficientnet(norm: Norm) -> nn.Module:
    layers, before = [_convolution(norm, 3, _B0_STEM, 3, stride=2), nn.SiLU()], _B0_STEM
    for expansion, kernel, stride, channels, blocks in _B0:
        for number in range(blocks):
            layers.append(_InvertedBottleneck(norm, before, channels, expansion, kernel, 1 if number else stride))
            before = channels
    return nn.Sequential(*layers, _convolution(norm, before, _B0_FEATURES, 1), nn.SiLU())


class _InvertedBottleneck(nn.Module):
    def __init__(self, norm: Norm, before: int, after: int, expansion: int, kernel: int, stride: int) -> None:
        super().__init__()
        wide, narrow = before * expansion, before // 4
        widen = [_convolution(norm, before, wide, 1), nn.SiLU()] if expansion > 1 else []
        self.look = nn.Sequential(*widen, _convolution(norm, wide, wide, kernel, stride=stride, groups=wide), nn.SiLU())
        self.gate = nn.Sequential(nn.Linear(wide, narrow), nn.SiLU(), nn.Linear(narrow, wide), nn.Sigmoid())
        self.project = _convolution(norm, wide, after, 1)
        self.residual = stride == 1 and before == after

    def forward(self, x: Tensor) -> Tensor:
        seen = self.look(x)
        seen = self.project(seen * self.gate(seen.mean((2, 3)))[..., None, None])
        return x + seen if self.residual else seen


def _convolution(norm: Norm, before: int, after: int, kernel: int, *, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, kernel, stride, kernel // 2, groups=groups, bias=False), norm(after))
