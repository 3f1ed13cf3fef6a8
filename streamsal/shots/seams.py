"""Pushes and pans both move the whole picture, but only a push has a seam where its edge went."""

import math

import numpy as np

from streamsal.shots.sketch import AREA, DETAIL, HEIGHT, SEAMS, SIZE, TURNED, WIDTH, f32
from streamsal.stream.block import PICTURE_HEIGHT, PICTURE_WIDTH
from streamsal.stream.kernels import kernel

_PER_AXIS = 5  # Values, first across and then down.
_LEAST_OVERLAP = 3  # Lines of a sketch.


@kernel
def find_seams(
    picture: np.ndarray, before: np.ndarray, sketch: np.ndarray, work: np.ndarray, out: np.ndarray
) -> None:
    """Fill the planes that `push` reads. Gives each axis's sharpness and its newest seam."""
    for y in range(HEIGHT):
        for x in range(WIDTH):
            sketch[TURNED, x * HEIGHT + y] = sketch[DETAIL, y * WIDTH + x]
    for axis in range(2):
        stride, lines = (PICTURE_WIDTH, PICTURE_HEIGHT) if axis else (1, PICTURE_WIDTH)
        sharpness = _edges(picture, stride, work[1], work[2])
        seams, old = sketch[SEAMS, axis * PICTURE_WIDTH :], before[SEAMS, axis * PICTURE_WIDTH :]
        for line in range(lines):
            seams[line] = 0
        for y in range(PICTURE_HEIGHT):
            row = work[2, y * PICTURE_WIDTH :]
            if axis:
                total = f32(0)
                for x in range(PICTURE_WIDTH):
                    total += row[x]
                seams[y] = total / f32(PICTURE_WIDTH)
            else:
                for x in range(PICTURE_WIDTH):
                    seams[x] += row[x] * f32(1 / PICTURE_HEIGHT)
        newest, place = f32(0), lines // 2
        for line in range(3, lines - 3):
            if seams[line] - old[line] > newest:
                newest, place = seams[line] - old[line], line
        values = out[axis * _PER_AXIS :]
        values[0], values[1], values[2] = math.log(sharpness + 0.3), newest, seams[place]
        values[3] = newest * (2 * place / lines - 1)
        values[4] = abs(values[3])


@kernel
def _edges(picture: np.ndarray, stride: int, slopes: np.ndarray, edges: np.ndarray) -> float:
    """How far each pixel's slope stands out from those beside it. Returns the mean slope."""
    count, total = SIZE - 2 * stride, f32(0)
    y, u, v = picture[:SIZE], picture[SIZE:], picture[2 * SIZE :]
    y2, u2, v2 = y[2 * stride :], u[2 * stride :], v[2 * stride :]
    for p in range(count):
        slope = abs(f32(y2[p]) - f32(y[p])) + abs(f32(u2[p]) - f32(u[p]))
        slopes[p] = slope + abs(f32(v2[p]) - f32(v[p]))
    for p in range(count):
        total += slopes[p]
    for p in range(SIZE):
        edges[p] = 0
    middle, beyond, inner = slopes[2 * stride :], slopes[4 * stride :], edges[3 * stride :]
    for p in range(count - 4 * stride):
        inner[p] = middle[p] / (slopes[p] + middle[p] + beyond[p] + f32(4))
    return total / count


@kernel
def push(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """For each axis, the shift that best takes `a` to `b`, and the seams that go with it."""
    for axis in range(2):
        plane, lines = (DETAIL, HEIGHT) if axis else (TURNED, WIDTH)
        best, shift = f32(2), 0
        for tried in range(1, lines - _LEAST_OVERLAP + 1):
            skipped = tried * (AREA // lines)
            forward = _mismatch(a[plane], b[plane, skipped:])
            backward = _mismatch(b[plane], a[plane, skipped:])
            if min(forward, backward) < best:
                best, shift = min(forward, backward), 2 * (tried if forward < backward else -tried)
        old, new = a[SEAMS, axis * PICTURE_WIDTH :], b[SEAMS, axis * PICTURE_WIDTH :]
        lines, carried = 2 * lines, f32(0)
        for line in range(max(3, 3 - shift), min(lines, lines - shift) - 3):
            # Less what stays in place, such as the edge of a bar.
            gone, come = old[line] - new[line], _seam(new, line + shift, lines) - old[line + shift]
            carried = max(carried, min(gone, come))
        values = out[axis * _PER_AXIS :]
        values[0], values[1], values[2] = best, math.sqrt(abs(shift) / lines), carried
        values[3], values[4] = _seam(new, shift % lines, lines), _seam(old, -shift % lines, lines)


@kernel
def _mismatch(whole: np.ndarray, part: np.ndarray) -> float:
    """From 0 to 1, and high where there is too little detail to tell."""
    apart = detail = f32(100)
    for p in range(len(part)):
        apart += abs(whole[p] - part[p])
        detail += abs(whole[p]) + abs(part[p])
    return apart / detail


@kernel
def _seam(seams: np.ndarray, line: int, lines: int) -> float:
    """The strongest within a line of this one."""
    return max(seams[max(line - 1, 0)], seams[line], seams[min(line + 1, lines - 1)])
