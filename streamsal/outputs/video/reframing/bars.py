"""Finds the picture inside letterbox and pillarbox bars."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_BLACK = 8  # The most that noise lifts a bar, of 255.
_DEEPEST = 0.36  # Of the frame: an upright 9:16 picture in 16:9 leaves 0.34 on each side.
_MOSTLY_DARK = 0.25  # The share of a bar's line that a logo or a subtitle may light.
_EDGE = 0.4  # The least share of a line that lights up where a bar ends, unlike a title on black.


class Bars(NamedTuple):
    """How many pixels to leave out on each of two opposite sides."""

    rows: int = 0
    columns: int = 0

    def remove(self, picture: np.ndarray) -> np.ndarray:
        height, width = picture.shape[:2]
        return picture[self.rows : height - self.rows, self.columns : width - self.columns]


def find_bars(greys: Sequence[np.ndarray], before: Bars) -> Bars:
    """The bars in a shot's pictures. A dark shot shows no edge, and keeps those `before`."""
    lit = np.max(greys, axis=0) > _BLACK
    rows = _depth(lit.mean(axis=1), before.rows)
    return Bars(rows, _depth(Bars(rows).remove(lit).mean(axis=0), before.columns))


def _depth(lit: np.ndarray, before: int) -> int:
    """The depth of both bars, given the share of each line that is ever lit."""
    sides = lit, lit[::-1]

    def is_dark(depth: int) -> bool:
        return all(side[0] < _MOSTLY_DARK > np.median(side[:depth]) for side in sides)

    reach = round(_DEEPEST * len(lit))
    # An edge may fall inside a line, so it is sought over two, and that line goes too.
    rises = [np.flatnonzero(side[2 : reach + 2] - side[:reach] > _EDGE) for side in sides]
    edges = [int(rise[0]) + 3 for rise in rises if len(rise)]
    found = [depth for depth in edges if is_dark(depth - 2)]
    if len(found) == 2 and max(found) - min(found) <= 2:
        return max(found)
    # One straight edge alone may be a horizon or a wall in the dark.
    if before > 2 and is_dark(before - 2):
        return before
    depth = min(found, default=0)
    return depth if depth and max(side[: depth - 2].max() for side in sides) == 0 else 0
