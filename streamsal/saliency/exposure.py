"""From pictures at any rate to evenly timed exposures, each from within one shot."""

import math

import numpy as np

from streamsal.stream.block import PICTURE_HEIGHT, PICTURE_WIDTH, STEP_RATE, Pictures
from streamsal.stream.kernels import kernel

HEIGHT, WIDTH = PICTURE_HEIGHT // 2, PICTURE_WIDTH // 2
STEPS = 2  # Of a curve, in one exposure.
RATE = STEP_RATE / STEPS
ABSENT = -1  # The shot of an exposure during which there was no picture.

_LONGEST_HOLD = 2.0
# A cut changes the mean luma by this many times the recent changes, and by this many levels more.
_CUT_FACTOR, _CUT_LEVELS = 2.5, 2.0
_CHANGE_HALF_LIFE = 0.3


class FrameAverager:
    """Averages what is on screen during each 80 ms, as a camera filming the screen would.

    A repeated picture is then the same as one shown for longer, and every frame rate gives the
    same smooth motion. The test for cuts is rough: a false one costs a moment's motion.
    """

    def __init__(self) -> None:
        self.stop = 0  # The index of the next exposure.
        self._times = np.empty(0)
        self._shots = np.empty(0, int)
        self._planes = np.empty((0, 3, HEIGHT, WIDTH), np.float32)
        self._change = 0.0

    def push(
        self, pictures: Pictures | None, now: float, *, missing: bool = False
    ) -> tuple[np.ndarray, list[int]]:
        """The exposures that are over by `now`, and a number for the shot of each.

        Where pictures are `missing`, the one before them does not stay on screen.
        """
        if pictures:
            self._hold(pictures)
        stop = math.floor(now * RATE + 1e-6)
        if not len(self._times) or stop <= self.stop:
            return self._planes[:0], []
        edges = np.arange(self.stop, stop + 1) / RATE
        ends = self._times + (1 / RATE if missing else _LONGEST_HOLD)
        ends[:-1] = np.minimum(ends[:-1], self._times[1:])
        shown = np.minimum(ends, edges[1:, None]) - np.maximum(self._times, edges[:-1, None])
        shots = np.where(shown > 1e-6, self._shots, ABSENT).max(axis=1)
        shown[(shown <= 1e-6) | (self._shots != shots[:, None])] = 0
        exposures = np.zeros((len(shots), 3, HEIGHT, WIDTH), np.float32)
        _average(self._planes.reshape(len(ends), -1), shown, exposures.reshape(len(shots), -1))

        self.stop, kept = stop, max(int(self._times.searchsorted(edges[-1], "right")) - 1, 0)
        self._times, self._shots = self._times[kept:], self._shots[kept:]
        self._planes = self._planes[kept:]
        return exposures, shots.tolist()

    def _hold(self, pictures: Pictures) -> None:
        held = len(self._times)
        if not held:
            self.stop = math.floor(pictures.times[0] * RATE + 1e-6)
        self._times = np.concatenate([self._times, pictures.times])
        planes = np.empty((len(self._times), 3, HEIGHT, WIDTH), np.float32)
        planes[:held] = self._planes
        self._planes = planes
        changes = shrink(pictures.pixels, planes)

        shot, shots = int(self._shots[-1]) if held else 0, []
        before = self._times[max(held - 1, 0)]
        for time, change in zip(pictures.times.tolist(), changes.tolist(), strict=True):
            self._change *= 0.5 ** ((time - before) / _CHANGE_HALF_LIFE)
            shot += change > _CUT_FACTOR * self._change + _CUT_LEVELS
            self._change, before = max(self._change, change), time
            shots.append(shot)
        self._shots = np.concatenate([self._shots, shots])


def shrink(pixels: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Halve `pixels` into the last of `planes`; return how far each luma is from the one before."""
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # One signature for the kernel, wherever they came from.
    changes = np.zeros(len(pixels))
    _shrink(pixels.reshape(len(pixels), -1), planes.reshape(len(planes), -1), changes)
    return changes


@kernel
def _shrink(pixels: np.ndarray, planes: np.ndarray, changes: np.ndarray) -> None:
    for index in range(len(pixels)):
        at = len(planes) - len(pixels) + index
        source, plane, before = pixels[index], planes[at], planes[max(at - 1, 0)]
        for y in range(3 * HEIGHT):
            for x in range(WIDTH):
                top, bottom = 4 * y * WIDTH + 2 * x, (4 * y + 2) * WIDTH + 2 * x
                total = np.int32(
                    source[top] + source[top + 1] + source[bottom] + source[bottom + 1]
                )
                plane[y * WIDTH + x] = np.float32(total) * np.float32(0.25)
        change = np.float32(0)
        for voxel in range(HEIGHT * WIDTH):
            change += abs(plane[voxel] - before[voxel])
        changes[index] = change / (HEIGHT * WIDTH)


@kernel
def _average(planes: np.ndarray, shown: np.ndarray, exposures: np.ndarray) -> None:
    for index in range(len(exposures)):
        total = 0.0
        for picture in range(len(planes)):
            total += shown[index, picture]
        for picture in range(len(planes)):
            if shown[index, picture] > 0:
                weight = np.float32(shown[index, picture] / total)
                for voxel in range(3 * HEIGHT * WIDTH):
                    exposures[index, voxel] += weight * planes[picture, voxel]
