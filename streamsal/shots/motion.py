"""Block matching between two sketches: does motion explain how they differ?"""

import math

import numpy as np

from streamsal.shots.sketch import AREA, BLUE, LUMA, PATTERN, RED, WIDTH, f32
from streamsal.stream.kernels import kernel

# Motion is sought for 4 x 4 cells of 8 x 4 pixels, up to 7 pixels across and 4 down.
_CELLS, _ACROSS, _DOWN = 16, 7, 4
_PATCH_WIDTH, _PATCH_HEIGHT = 8 + 2 * _ACROSS, 4 + 2 * _DOWN
_SHIFTS = (2 * _ACROSS + 1) * (2 * _DOWN + 1)


def _cell_pixels(across: int, down: int) -> np.ndarray:
    """The pixels of every cell and its margin, with the cell varying fastest, for SIMD."""
    y, x, row, column = np.ogrid[-down : 4 + down, -across : 8 + across, :4, :4]
    return (((1 + 4 * row + y) * WIDTH + 8 * column + x) % AREA).astype(np.uint16).ravel()


_CELL_PIXELS, _PATCH_PIXELS = _cell_pixels(0, 0), _cell_pixels(_ACROSS, _DOWN)


def workspace() -> np.ndarray:
    """Room for the pixels' weights, in the first row, and for five rows of working."""
    return np.zeros((6, len(_PATCH_PIXELS)), np.float32)


@kernel
def aim(target: np.ndarray, work: np.ndarray) -> None:
    """Choose the sketch that `motion` searches in."""
    pattern, patches = target[PATTERN], work[3]
    for p in range(len(_PATCH_PIXELS)):
        patches[p] = pattern[_PATCH_PIXELS[p]]


@kernel
def motion(a: np.ndarray, target: np.ndarray, work: np.ndarray, out: np.ndarray) -> None:
    """How well moving the cells of `a`, together or each by itself, gives the target."""
    weight, cells, weights, patches, costs = work[0], work[1], work[2], work[3], work[4]
    for p in range(len(_CELL_PIXELS)):
        cells[p], weights[p] = a[PATTERN, _CELL_PIXELS[p]], weight[_CELL_PIXELS[p]]
    _match(cells, weights, patches, costs)
    best, where, sums = work[5], work[5, _CELLS:], work[5, 2 * _CELLS :]
    for cell in range(_CELLS):
        least, at, total = f32(1e9), f32(0), f32(0)
        for shift in range(_SHIFTS):
            cost = costs[shift * _CELLS + cell]
            at = f32(shift) if cost < least else at
            least, total = min(least, cost), total + cost
        best[cell], where[cell], sums[cell] = least, at, total
    together, pan = f32(1e9), 0
    for shift in range(_SHIFTS):
        whole = f32(0)
        for cell in range(_CELLS):
            whole += costs[shift * _CELLS + cell]
        if whole < together:
            together, pan = whole, shift
    chance = apart = good = poor = agreed = reach = light = colour = 1e-3
    lowest = 1.0
    for cell in range(_CELLS):
        mean, least, at = sums[cell] / _SHIFTS, best[cell], int(where[cell])
        chance, apart = chance + mean, apart + least
        good += mean * (least < 0.33 * mean)
        poor += mean * (least > 0.55 * mean)
        agreed += mean * (costs[pan * _CELLS + cell] < 1.15 * least + 0.02 * mean)
        reach += mean * _length(at)
        lowest = min(lowest, (least + 2) / (mean + 2))
        # What moves keeps its brightness and colour; what dissolves does not.
        down, across = divmod(at, 2 * _ACROSS + 1)
        luma = blue = red = f32(0)
        for y in range(4):
            for x in range(8):
                p = _CELL_PIXELS[(y * 8 + x) * _CELLS + cell]
                q = _PATCH_PIXELS[((y + down) * _PATCH_WIDTH + x + across) * _CELLS + cell]
                luma += a[LUMA, p] - target[LUMA, q]
                blue += a[BLUE, p] - target[BLUE, q]
                red += a[RED, p] - target[RED, q]
        light += mean * math.log(abs(luma) / 32 + 0.2)
        colour += mean * math.log((abs(blue) + abs(red)) / 32 + 0.2)
    out[0], out[1], out[2] = apart / chance, together / chance, light / chance
    out[3], out[4], out[5], out[6] = good / chance, colour / chance, poor / chance, agreed / chance
    out[7], out[8], out[9] = reach / chance, _length(pan), lowest


@kernel
def _match(cells: np.ndarray, weights: np.ndarray, patches: np.ndarray, costs: np.ndarray) -> None:
    """Each cell's cost at each shift. With nothing else in it, this loop is vectorised."""
    for shift in range(_SHIFTS):
        down, across = divmod(shift, 2 * _ACROSS + 1)
        moved, cost = patches[(down * _PATCH_WIDTH + across) * _CELLS :], costs[shift * _CELLS :]
        for cell in range(_CELLS):
            total = f32(0)
            for y in range(4):
                for x in range(8):
                    p, q = (y * 8 + x) * _CELLS + cell, (y * _PATCH_WIDTH + x) * _CELLS + cell
                    total += weights[p] * abs(cells[p] - moved[q])
            cost[cell] = total


@kernel
def _length(shift: int) -> float:
    down, across = divmod(shift, 2 * _ACROSS + 1)
    return math.sqrt(abs(down - _DOWN) + abs(across - _ACROSS))
