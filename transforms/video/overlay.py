"""Write the instruction, the memory and the thought above a frame, where no player's controls cover them."""

import functools
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .pictures import Pixels

_LEAST_WIDTH = 384
_FONT_SIZE, _LINE, _MARGIN = 14, 18, 8
_LETTER = 7.0
# Each text's colour, and its lines.
_STYLES = (((255, 255, 255), 2), ((140, 205, 255), 3), ((255, 222, 120), 3), ((150, 160, 170), 1))


def captioned(frame: Pixels, instruction: str, memory: str | None, thought: str, remark: str) -> Pixels:
    """Return a frame, enlarged, below the texts. A `memory` that is None takes no room."""
    scale = -(-_LEAST_WIDTH // frame.shape[1])
    large = frame.repeat(scale, 0).repeat(scale, 1)
    return np.concatenate([_panel(large.shape[1], instruction, memory, thought, remark), large])


@functools.lru_cache(maxsize=2)
def _panel(width: int, *texts: str | None) -> Pixels:
    shown = [(text, *style) for text, style in zip(texts, _STYLES, strict=True) if text is not None]
    panel = Image.new("RGB", (width, 2 * _MARGIN + _LINE * sum(lines for *_, lines in shown)), (22, 24, 28))
    pen, font, top = ImageDraw.Draw(panel), ImageFont.load_default(_FONT_SIZE), _MARGIN
    for text, colour, lines in shown:
        for number, line in enumerate(
            textwrap.wrap(text, int((width - 2 * _MARGIN) / _LETTER), max_lines=lines, placeholder="...")
        ):
            pen.text((_MARGIN, top + number * _LINE), line, colour, font)
        top += lines * _LINE
    return np.asarray(panel)
