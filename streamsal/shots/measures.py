"""What the networks see: measures of one, two or three sketches out of a short window.

Each measure writes `VALUES` numbers. Pixels are weighted, so that bars and fixed graphics count
for little. No measure depends on what a picture shows, only on how pictures differ.
"""

import math

import numpy as np

from streamsal.shots.motion import aim, motion
from streamsal.shots.seams import find_seams, push
from streamsal.shots.sketch import (
    AREA,
    BINS,
    BLUE,
    COUNTS,
    DETAIL,
    GRAIN,
    HEIGHT,
    LUMA,
    PATTERN,
    RED,
    WIDTH,
    draw,
    f32,
    soft_log,
)
from streamsal.stream.kernels import kernel

LOOK, CHANGE, BLEND, SWEEP, MOTION, SEAM, PUSH = range(7)
VALUES = 10


@kernel
def measure(
    pictures: np.ndarray,
    fresh: np.ndarray,
    sketches: np.ndarray,
    window: np.ndarray,
    plan: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write one row of `out` for each row of `window`, which lists places in `sketches`.

    First the pictures in that row of `fresh` are drawn at the window's first places. Each row of
    `plan` is a measure and three columns of `window`.
    """
    weight = work[0]
    for i in range(len(window)):
        places = window[i]
        for k in range(fresh.shape[1]):
            draw(pictures[fresh[i, k]], sketches[places[k]])
        total, target = _weigh(sketches, places, weight, work[1]), -1
        for k in range(len(plan)):
            kind, values = plan[k, 0], out[i, k * VALUES :]
            a, b = sketches[places[plan[k, 1]]], sketches[places[plan[k, 2]]]
            if kind == LOOK:
                _look(a, weight, total, values)
            elif kind == CHANGE:
                _change(a, b, weight, total, values)
            elif kind == BLEND:
                _blend(a, b, sketches[places[plan[k, 3]]], weight, total, values)
            elif kind == SWEEP:
                _sweep(a[LUMA], b[LUMA], sketches[places[plan[k, 3]], LUMA], work[1], values)
            elif kind == SEAM:
                find_seams(pictures[fresh[i, 0]], a, b, work, values)
            elif kind == PUSH:
                push(a, b, values)
            else:
                if plan[k, 2] != target:
                    target = plan[k, 2]
                    aim(b, work)
                motion(a, b, work, values)


@kernel
def _weigh(sketches: np.ndarray, places: np.ndarray, weight: np.ndarray, most: np.ndarray) -> float:
    """1 for a pixel that changes within the window, less for a still one, least for a bar."""
    first = sketches[places[0], LUMA]
    for p in range(AREA):
        most[p] = 0
    for place in places:
        luma = sketches[place, LUMA]
        for p in range(AREA):
            most[p] = max(most[p], abs(luma[p] - first[p]))
    total = f32(0)
    for p in range(AREA):
        least = f32(0.15) if first[p] > 3 else f32(0.002)
        weight[p] = min(max(f32(0.4) * most[p] - f32(0.4), least), f32(1))
        total += weight[p]
    return total


@kernel
def _look(a: np.ndarray, weight: np.ndarray, total: float, out: np.ndarray) -> None:
    """Brightness, contrast at three scales, colour, and how much is black, white or flat."""
    mean = square = detail = grain = colour = black = white = flat = f32(0)
    for p in range(AREA):
        w, y = weight[p], a[LUMA, p]
        mean += w * y
        square += w * y * y
        detail += w * a[DETAIL, p] * a[DETAIL, p]
        grain += w * a[GRAIN, p]
        colour += w * (abs(a[BLUE, p]) + abs(a[RED, p]))
        black += w * f32(y < 4)
        white += w * f32(y > 205)
        flat += w * f32(a[GRAIN, p] < 2)
    mean /= total
    out[0], out[1] = mean / 100, soft_log(mean)
    out[2] = soft_log(square / total - mean * mean)
    out[3], out[4], out[5] = (
        soft_log(detail / total),
        soft_log(grain / total),
        soft_log(colour / total),
    )
    out[6], out[7], out[8], out[9] = black / total, white / total, flat / total, total / AREA


@kernel
def _change(
    a: np.ndarray, b: np.ndarray, weight: np.ndarray, total: float, out: np.ndarray
) -> None:
    """How two pictures differ: in level, in colour, and in what a change of light would keep."""
    x = y = xx = yy = xy = pp = qq = pq = luma = square = colour = u = v = same = f32(0)
    for p in range(AREA):
        w, s, t = weight[p], a[LUMA, p], b[LUMA, p]
        x, y = x + w * s, y + w * t
        xx, yy, xy = xx + w * s * s, yy + w * t * t, xy + w * s * t
        luma += w * abs(s - t)
        square += w * (s - t) * (s - t)
        same += w * f32(abs(s - t) < f32(1) + f32(0.02) * (s + t))
        s, t = a[PATTERN, p], b[PATTERN, p]
        pp, qq, pq = pp + w * s * s, qq + w * t * t, pq + w * s * t
        s, t = a[BLUE, p] - b[BLUE, p], a[RED, p] - b[RED, p]
        colour += w * (abs(s) + abs(t))
        u, v = u + w * s, v + w * t
    tones = hues = f32(0)
    for p in range(BINS):
        tones += abs(a[COUNTS, p] - b[COUNTS, p])
        hues += abs(a[COUNTS, BINS + p] - b[COUNTS, BINS + p])
        hues += abs(a[COUNTS, 2 * BINS + p] - b[COUNTS, 2 * BINS + p])
    xx, yy, xy = xx - x * x / total, yy - y * y / total, xy - x * y / total
    out[0], out[1] = soft_log(luma / total), soft_log(colour / total)
    out[2] = soft_log(5 - 5 * (xy + total) / math.sqrt((abs(xx) + total) * (abs(yy) + total)))
    out[3] = 1 - (pq + 1) / math.sqrt((pp + 1) * (qq + 1))
    out[4], out[5] = soft_log(4 * tones / AREA), soft_log(2 * hues / AREA)
    out[6] = same / total
    out[7] = luma / math.sqrt((square + 1) * total)  # Low where the change is local.
    out[8] = (y - x) / (luma + total)
    out[9] = (abs(u) + abs(v)) / (colour + total)


@kernel
def _blend(
    a: np.ndarray, m: np.ndarray, b: np.ndarray, weight: np.ndarray, total: float, out: np.ndarray
) -> None:
    """Whether `m` is a mix of `a` and `b`, as in a dissolve, or a patchwork, as in a wipe."""
    early = late = whole = nearer = bend = hue = hue_bend = f32(0)
    aa = mm = bb = ab = am = mb = f32(0)
    for p in range(AREA):
        w, s, t = weight[p], m[LUMA, p] - a[LUMA, p], b[LUMA, p] - m[LUMA, p]
        early, late, whole = early + w * abs(s), late + w * abs(t), whole + w * abs(s + t)
        nearer += w * min(abs(s), abs(t))
        bend += w * abs(s - t)
        hue += w * (abs(a[BLUE, p] - b[BLUE, p]) + abs(a[RED, p] - b[RED, p]))
        hue_bend += w * abs(a[BLUE, p] + b[BLUE, p] - f32(2) * m[BLUE, p])
        hue_bend += w * abs(a[RED, p] + b[RED, p] - f32(2) * m[RED, p])
        s, r, t = a[DETAIL, p], m[DETAIL, p], b[DETAIL, p]
        aa, mm, bb = aa + w * s * s, mm + w * r * r, bb + w * t * t
        ab, am, mb = ab + w * s * t, am + w * s * r, mb + w * r * t
    grain_a = grain_m = grain_b = noise = f32(0.1 * total)
    for p in range(AREA):
        grain_a += weight[p] * a[GRAIN, p]
        grain_m += weight[p] * m[GRAIN, p]
        grain_b += weight[p] * b[GRAIN, p]
    path = early + late + noise
    out[0], out[1], out[2] = whole / path, nearer / path, bend / path
    out[3] = (late - early) / path
    out[4] = hue_bend / (hue + hue_bend + noise)
    # A mix has less contrast than its ends, however they move.
    out[5] = math.tanh(math.log((mm + noise) / math.sqrt((aa + noise) * (bb + noise))))
    out[6] = math.tanh(2 * math.log(grain_m / math.sqrt(grain_a * grain_b)))
    # The best mix of the two ends' detail, and what it leaves unexplained.
    ridge_a, ridge_b = 1.01 * aa + noise, 1.01 * bb + noise
    determinant = ridge_a * ridge_b - ab * ab
    of_a, of_b = (am * ridge_b - mb * ab) / determinant, (mb * ridge_a - am * ab) / determinant
    left = max(mm - of_a * am - of_b * mb, 0)
    out[7] = math.sqrt(left / (mm + noise))
    out[8] = left / (left + abs(aa + bb - 2 * ab) / 4 + noise)
    out[9] = math.tanh(of_b - of_a)


@kernel
def _sweep(a: np.ndarray, m: np.ndarray, b: np.ndarray, lines: np.ndarray, out: np.ndarray) -> None:
    """Whether change comes as a narrow front that travels across the picture."""
    early = late = f32(0.2 * AREA)
    both = squares = strong = x0 = x1 = y0 = y1 = r0 = r1 = f32(0)
    for p in range(AREA):
        s, t = abs(m[p] - a[p]), abs(b[p] - m[p])
        x, y = f32(p & (WIDTH - 1)) / f32(WIDTH) - f32(0.5), f32(p) / f32(AREA) - f32(0.5)
        early, late, both, squares = early + s, late + t, both + s * t, squares + s * s + t * t
        x0, x1, y0, y1 = x0 + s * x, x1 + t * x, y0 + s * y, y1 + t * y
        r0, r1 = r0 + s * (x * x + y * y), r1 + t * (x * x + y * y)
        lines[p] = max(t - s, f32(0))
        strong += f32(t > s + f32(12))
    row = column = joined = f32(0)
    for line in range(HEIGHT):
        total = f32(0)
        for p in range(WIDTH):
            total += lines[line * WIDTH + p]
        row = max(row, total)
    for p in range(WIDTH):
        total = f32(0)
        for line in range(HEIGHT):
            total += lines[line * WIDTH + p]
        column = max(column, total)
    for p in range(AREA - WIDTH):
        joined += min(lines[p], min(lines[p + 1], lines[p + WIDTH]))
    out[0], out[1] = soft_log(row * HEIGHT / late), soft_log(column * WIDTH / late)
    out[2], out[3] = 2 * both / (squares + AREA), soft_log(20 * strong / AREA)
    out[4], out[5] = (
        math.tanh(8 * (x1 / late - x0 / early)),
        math.tanh(8 * (y1 / late - y0 / early)),
    )
    out[6], out[7] = math.tanh(20 * (r1 / late - r0 / early)), joined / late
    out[8], out[9] = abs(out[4]) + abs(out[5]), soft_log(10 * r1 / late)
