"""The part of the picture that changes at a frame, at full size.

A jump cut, a new slide, a caption and a gesture may all change as little. They differ in the
region's shape, in whether detail comes or goes there, and in how it moves before and after.
"""

import math

import numpy as np

from streamsal.shots.sketch import SIZE, f32, soft_log
from streamsal.stream.block import PICTURE_HEIGHT as HEIGHT
from streamsal.stream.block import PICTURE_WIDTH as WIDTH
from streamsal.stream.kernels import kernel

_EXTENT, _SHAPE, _CONTENT = 5, 5, 13
REGION_VALUES, PAIR_VALUES = _EXTENT + 2 * _SHAPE + _CONTENT, 3
_BLACK = 20
_AROUND = WIDTH + 1  # From a pixel to the farthest of its eight neighbours.


@kernel
def describe_region(
    pictures: np.ndarray, pairs: np.ndarray, work: np.ndarray, out: np.ndarray
) -> None:
    """The region between the first pair of pictures, then how each other pair differs there."""
    a, b = pictures[pairs[0, 0]], pictures[pairs[0, 1]]
    change, region, lines = work[0], work[1], work[2]
    area = _find(a, b, change, region, out)
    for line in range(HEIGHT + WIDTH):
        lines[line] = 0
    columns = lines[HEIGHT : HEIGHT + WIDTH]
    for y in range(HEIGHT):
        row, total = region[y * WIDTH :], f32(0)
        for x in range(WIDTH):
            total += row[x]
            columns[x] += row[x]
        lines[y] = total
    _shape(lines[:HEIGHT], area, out[_EXTENT:])
    _shape(columns, area, out[_EXTENT + _SHAPE :])
    _content(a, b, region, area, out[_EXTENT + 2 * _SHAPE :])
    for k in range(1, len(pairs)):
        a, b = pictures[pairs[k, 0]], pictures[pairs[k, 1]]
        inside = whole = exceeded = f32(0)
        for p in range(SIZE):
            other = abs(f32(a[p]) - f32(b[p]))
            inside += region[p] * other
            whole += other
            exceeded += region[p] * f32(change[p] > f32(4) * other + f32(4))
        values = out[REGION_VALUES + (k - 1) * PAIR_VALUES :]
        values[0], values[1] = (
            soft_log(inside / area),
            soft_log((whole - inside) / (SIZE + 2 - area)),
        )
        values[2] = exceeded / area


@kernel
def _find(
    a: np.ndarray, b: np.ndarray, change: np.ndarray, region: np.ndarray, out: np.ndarray
) -> float:
    """Fill `change`, and `region` from 0 to 1. Gives its extent and returns its area."""
    ua, ub, va, vb = a[SIZE:], b[SIZE:], a[2 * SIZE :], b[2 * SIZE :]
    for p in range(SIZE):
        colour = abs(f32(ua[p]) - f32(ub[p])) + abs(f32(va[p]) - f32(vb[p]))
        change[p] = abs(f32(a[p]) - f32(b[p])) + colour
    total = squares = lit = faint = strong = area = f32(1)
    for p in range(SIZE):
        total, squares = total + change[p], squares + change[p] * change[p]
        faint, strong = faint + f32(change[p] > 5), strong + f32(change[p] > 20)
        lit += f32(max(a[p], b[p]) > _BLACK)
    # Relative to the typical change, so that dim pictures have the same region.
    typical = squares / total
    slope = f32(1) / (f32(0.25) * typical + f32(2))
    for p in range(SIZE):
        region[p] = min(max(change[p] * slope - f32(0.4), f32(0)), f32(1))
        area += region[p]
    out[0], out[1], out[2] = (
        soft_log(100 * faint / SIZE),
        soft_log(100 * strong / SIZE),
        soft_log(typical),
    )
    out[3], out[4] = soft_log(100 * area / SIZE), soft_log(100 * area / max(lit, area))
    return area


@kernel
def _shape(lines: np.ndarray, area: float, out: np.ndarray) -> None:
    """From the region's length in each row or column: its reach, place and straightest side."""
    touched = middle = square = side = longest = 0.0
    for line in range(len(lines)):
        place = (line + 0.5) / len(lines) - 0.5
        touched += min(lines[line] / 2, 1)
        middle, square = middle + lines[line] * place, square + lines[line] * place * place
        side = max(side, abs(lines[line] - lines[max(line - 1, 0)]))
        longest = max(longest, lines[line])
    middle /= area
    out[0], out[1] = soft_log(10 * touched / len(lines)), middle
    out[2] = soft_log(30 * math.sqrt(max(square / area - middle * middle, 0)))
    out[3], out[4] = side / (longest + 1), area / (longest * touched + 1 + area)


@kernel
def _content(
    a: np.ndarray, b: np.ndarray, region: np.ndarray, area: float, out: np.ndarray
) -> None:
    """What the region holds before and after, and how little of that a small move explains."""
    s = t = ss = tt = st = apart = f32(0)
    for p in range(SIZE):
        w, x, y = region[p], f32(a[p]), f32(b[p])
        s, t, apart = s + w * x, t + w * y, apart + w * abs(x - y)
        ss, tt, st = ss + w * x * x, tt + w * y * y, st + w * x * y
    ss, tt, st = abs(ss - s * s / area) + area, abs(tt - t * t / area) + area, st - s * t / area
    out[0], out[1] = abs(t - s) / (apart + 1), st / math.sqrt(ss * tt)
    out[2] = math.tanh(0.5 * math.log(tt / ss))
    _news(a, b, region, area, apart, out[3:])
    _news(b, a, region, area, apart, out[8:])


@kernel
def _news(
    a: np.ndarray, b: np.ndarray, region: np.ndarray, area: float, apart: float, out: np.ndarray
) -> None:
    """What `b` has that `a` lacks: levels that no neighbour had, and detail where it was plain."""
    up, left, here = a[1:], a[WIDTH:], a[_AROUND:]
    right, down = a[_AROUND + 1 :], a[_AROUND + WIDTH :]
    new_left, new, new_right, weights = b[WIDTH:], b[_AROUND:], b[_AROUND + 1 :], region[_AROUND:]
    beyond = detail = gained = on_plain = plain = f32(0)
    for p in range(SIZE - 2 * _AROUND):
        w, x, y, before, after = weights[p], f32(here[p]), f32(new[p]), f32(left[p]), f32(right[p])
        low = min(min(min(before, after), min(f32(up[p]), f32(down[p]))), x)
        high = max(max(max(before, after), max(f32(up[p]), f32(down[p]))), x)
        beyond += w * max(max(y - high, low - y), f32(0))
        was = abs(before - x) + abs(after - x)
        now = abs(f32(new_left[p]) - y) + abs(f32(new_right[p]) - y)
        detail, gained = detail + w * was, gained + w * max(now - was, f32(0))
        on_plain += w * f32(was < 3)
        plain += f32(high - low < 2)
    out[0], out[1], out[2] = beyond / (apart + 1), soft_log(detail / area), soft_log(gained / area)
    out[3], out[4] = on_plain / area, plain / SIZE
