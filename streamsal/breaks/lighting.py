"""Tells a change of light from a change of picture.

When lights go up or down, each part of the picture stays lighter or darker than its neighbour. A
new picture keeps no such order.
"""

import math

import numpy as np

from streamsal.stream.block import PICTURE_HEIGHT, TICK, Block, Track

_ROWS, _COLUMNS = 6, 8  # Of the curve `LOOK`.
_CLEARANCE = 0.5  # A change is dated loosely, so the views are taken this far outside it.
_VIDEO_BLACK = 16
_NOISE = 0.5  # Grey levels by which the cells of a flat picture differ.
# In four films, 1 of 184 shot changes was more alike, and 75% of moments 1.5 s apart in one shot.
_SAME_VIEW = 0.55
_LEVEL_RATIO = 1.25  # Less is the same light, as between two slides of one design.


def measure(tick: Block) -> Track:
    """A row like those of `LOOK` from a tick's last picture, for what cannot wait for that."""
    assert tick.pictures
    luma = tick.pictures.pixels[-1, 0].reshape(_ROWS, PICTURE_HEIGHT // _ROWS, _COLUMNS, -1)
    cells = luma.mean(axis=(1, 3), dtype=np.float32)
    return Track(math.ceil(tick.now / TICK) - 1, cells.reshape(1, -1), round(1 / TICK))


def is_relit(looks: Track, start: float, end: float, *, went_black: bool) -> bool:
    """Whether the view after `end` is the one before `start`, and only its light has changed.

    Where the curve has yet to get past `end`, its newest row stands in.
    """
    first = math.floor((start - _CLEARANCE) * looks.rate) - 1 - looks.start
    last = math.floor(min((end + _CLEARANCE) * looks.rate, looks.stop - 1)) - looks.start
    if not 0 <= first < last:
        return False
    before, after = looks.values[first], looks.values[last]
    dimmer, brighter = sorted(row.mean() - _VIDEO_BLACK for row in (before, after))
    changed = went_black or brighter > _LEVEL_RATIO * dimmer
    return bool(changed and likeness(before, after) > _SAME_VIEW)


def likeness(before: np.ndarray, after: np.ndarray) -> float:
    """From -1 to 1, how far two rows agree on which of two neighbouring cells is the lighter.

    The camera may have panned by a cell in between.
    """
    one, other = before.reshape(_ROWS, _COLUMNS), after.reshape(_ROWS, _COLUMNS)
    pairs = (one, other), (one[:, 1:], other[:, :-1]), (one[:, :-1], other[:, 1:])
    return max(float(_slopes(first) @ _slopes(second)) for first, second in pairs)


def _slopes(grid: np.ndarray) -> np.ndarray:
    """A unit vector in which each counts about the same, so that bars or a logo weigh little."""
    steps = np.concatenate([np.diff(grid, axis=axis).ravel() for axis in (0, 1)])
    steps = steps / (np.abs(steps) + _NOISE)
    return steps / max(np.linalg.norm(steps), 1.0)
