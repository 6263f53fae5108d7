"""The mouse cursor: agents see it in menus, but the recorder left it out of the video."""

import numpy as np

from .pictures import Picture

_WINDOW_HEIGHT = 720
_ARROW = (
    "#               ",
    "##              ",
    "#.#             ",
    "#..#            ",
    "#...#           ",
    "#....#          ",
    "#.....#         ",
    "#......#        ",
    "#.......#       ",
    "#........#      ",
    "#.....#####     ",
    "#..#..#         ",
    "#.# #..#        ",
    "##  #..#        ",
    "#    #..#       ",
    "     ####       ",
)
_SHAPE = np.array([[pixel != " " for pixel in row] for row in _ARROW])
_LUMA = np.array([[235 if pixel == "." else 16 for pixel in row] for row in _ARROW], np.uint8)
_GREY = np.full((8, 8), 128, np.uint8)


def with_cursor(picture: Picture, x: float, y: float) -> Picture:
    """A copy with a white arrow whose tip is at (x, y) of the game's window."""
    scale = picture.y.shape[0] / _WINDOW_HEIGHT
    left, top = int(x * scale), int(y * scale)
    drawn = Picture(*(plane.copy() for plane in picture))
    for plane, values, step in zip(drawn, (_LUMA, _GREY, _GREY), (1, 2, 2), strict=True):
        row, column, size = top // step, left // step, len(values)
        if -size < row < plane.shape[0] and -size < column < plane.shape[1]:
            target = plane[max(row, 0) : row + size, max(column, 0) : column + size]
            visible = np.s_[max(-row, 0) : plane.shape[0] - row, max(-column, 0) : plane.shape[1] - column]
            np.copyto(target, values[visible], where=_SHAPE[::step, ::step][visible])
    return drawn
