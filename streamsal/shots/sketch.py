"""The sketch: a picture at half size, as the few planes and histograms that get compared."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from streamsal.stream.block import PICTURE_HEIGHT, PICTURE_WIDTH
from streamsal.stream.kernels import kernel

WIDTH, HEIGHT = PICTURE_WIDTH // 2, PICTURE_HEIGHT // 2
AREA = WIDTH * HEIGHT
BINS = 32
# DETAIL is luma less its blur; PATTERN is detail at unit local contrast, which light hardly
# changes; GRAIN is the contrast that halving the size removed. COUNTS holds three histograms.
# `find_seams` fills TURNED, which is DETAIL by columns, and SEAMS, a value per column and row.
LUMA, BLUE, RED, DETAIL, PATTERN, GRAIN, COUNTS, TURNED, SEAMS, _SPARE = range(10)

SIZE = PICTURE_WIDTH * PICTURE_HEIGHT
# Single precision doubles the lanes of a vectorised sum.
f32: Callable[[Any], Any] = np.float32


def blank_sketches(count: int) -> np.ndarray:
    return np.zeros((count, _SPARE + 1, AREA), np.float32)


@kernel
def soft_log(value: float) -> float:
    """A logarithm that stays finite at zero."""
    return math.log(f32(max(value, 0) + 0.1))


@kernel
def differences(pictures: np.ndarray, out: np.ndarray) -> None:
    """The absolute change per pixel, over Y, U and V, from each flat picture to the next."""
    for i in range(len(out)):
        before, after = pictures[i], pictures[i + 1]
        total = f32(0)
        for p in range(3 * SIZE):
            total += abs(f32(after[p]) - f32(before[p]))
        out[i] = total / SIZE


@kernel
def _blur(plane: np.ndarray, spare: np.ndarray, out: np.ndarray) -> None:
    """A box of five by five, with the edges repeated."""
    for y in range(HEIGHT):
        a, b = max(y - 2, 0) * WIDTH, max(y - 1, 0) * WIDTH
        c, d = min(y + 1, HEIGHT - 1) * WIDTH, min(y + 2, HEIGHT - 1) * WIDTH
        for x in range(WIDTH):
            near = plane[b + x] + plane[y * WIDTH + x] + plane[c + x]
            spare[x + 2] = near + plane[a + x] + plane[d + x]
        spare[0] = spare[1] = spare[2]
        spare[WIDTH + 2] = spare[WIDTH + 3] = spare[WIDTH + 1]
        for x in range(WIDTH):
            total = spare[x] + spare[x + 1] + spare[x + 2] + spare[x + 3] + spare[x + 4]
            out[y * WIDTH + x] = total * f32(1 / 25)


@kernel
def draw(picture: np.ndarray, sketch: np.ndarray) -> None:
    """Fill `sketch` from one flat picture. Black and grey become zero."""
    luma, detail, pattern = sketch[LUMA], sketch[DETAIL], sketch[PATTERN]
    grain, counts, spare = sketch[GRAIN], sketch[COUNTS], sketch[_SPARE]
    for plane in range(RED, LUMA - 1, -1):  # Luma comes last, so that the grain left is its own.
        out, zero = sketch[plane], f32(16 if plane == LUMA else 128)
        for y in range(HEIGHT):
            rows = picture[plane * SIZE + 2 * y * PICTURE_WIDTH :]
            for x in range(WIDTH):
                a, b = f32(rows[2 * x]), f32(rows[2 * x + 1])
                c, d = f32(rows[2 * x + PICTURE_WIDTH]), f32(rows[2 * x + PICTURE_WIDTH + 1])
                out[y * WIDTH + x] = (a + b + c + d) * f32(0.25) - zero
                grain[y * WIDTH + x] = abs(a - d) + abs(b - c)
    _blur(luma, counts, detail)
    for p in range(AREA):
        detail[p] = luma[p] - detail[p]
        spare[p] = abs(detail[p])
    _blur(spare, counts, pattern)
    for p in range(AREA):
        pattern[p] = detail[p] / (pattern[p] + f32(0.7))
        counts[p] = 0
    for p in range(AREA):
        for plane in range(3):
            level = sketch[plane, p] * f32(1 / 7) if plane == LUMA else sketch[plane, p] * f32(0.25)
            at = int(level + f32(0.5 if plane == LUMA else BINS / 2 + 0.5))
            counts[plane * BINS + min(max(at, 0), BINS - 1)] += 1
