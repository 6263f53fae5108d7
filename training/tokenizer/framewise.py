"""Define the parts of a framewise tokenizer, whose decoder sees one frame at a time.

A decoder that sees earlier frames can read its last action from the motion between them, and go on like that without a
code. Here the motion goes to the encoder instead, and can reach the decoder only through the code.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Motion is measured on grey frames of this size: for shifts of up to so many pixels, and on a grid of cells.
_SIZE, _FARTHEST, _CELLS = 32, 4, 4
_SHIFTS = [shift for step in range(-_FARTHEST, _FARTHEST + 1) if step for shift in ((step, 0), (0, step))]
MOTION_FEATURES = len(_SHIFTS) + _CELLS**2


@torch.no_grad()
def motion(frames: Tensor, present: Tensor, ticks: Tensor) -> Tensor:
    """Tell for some `ticks` of each trunk how well each shift explains the next frame, and where that has changed."""
    following = (ticks + 1).clamp(max=frames.shape[1] - 1)
    before, after = (_grey(frames[:, at]) for at in (ticks, following))
    middle = slice(_FARTHEST, -_FARTHEST)

    def error(down: int, right: int) -> Tensor:
        rows, columns = (slice(_FARTHEST + by, _SIZE - _FARTHEST + by) for by in (down, right))
        return (before[..., rows, columns] - after[..., middle, middle]).abs().mean((-2, -1)).log1p()

    shifts = torch.stack([error(*shift) for shift in _SHIFTS], dim=-1) - error(0, 0)[..., None]
    cells = functional.adaptive_avg_pool2d((before - after).abs(), _CELLS).flatten(2).log1p()
    return torch.cat([shifts, cells / 2], dim=-1) * present[:, following, None]


def _grey(frames: Tensor) -> Tensor:
    # Green stands for the brightness.
    return functional.adaptive_avg_pool2d(frames[..., 1].float(), _SIZE)


class FrameDecoder(nn.Module):
    """This is a transformer without attention. It knows how far into its trunk each frame is."""

    def __init__(self, width: int, layers: int, length: int) -> None:
        super().__init__()
        self.position = nn.Parameter(0.1 * torch.randn(length, width))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, places: Tensor) -> Tensor:
        x = x + self.position[places]
        for block in self.blocks:
            x = x + block(x)
        return self.norm(x)
