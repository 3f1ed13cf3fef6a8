"""Visual cues: intensity, colour and motion, weighted by where the picture is salient."""

from collections.abc import Sequence

import numpy as np

from streamsal.saliency.curves import LOOK
from streamsal.saliency.exposure import ABSENT, HEIGHT, RATE, STEPS, WIDTH, FrameAverager, shrink
from streamsal.saliency.volume import VOXELS, describe, minimise
from streamsal.stream.block import Block, Track
from streamsal.stream.operator import Ticked

_REACH = 3  # Exposures each way: the filters read two, and the descent one plane more.


class VisualSaliency(Ticked):
    """Adds the curve "visual": the means of saliency times intensity, colour and motion (25).

    No filter reaches across a cut, so a cut is not motion. It also adds the curve `LOOK`.
    """

    lookahead = (_REACH + 1) / RATE

    def __init__(self) -> None:
        super().__init__()
        self._averager = FrameAverager()
        self._exposures = np.empty((0, 3, HEIGHT, WIDTH), np.float32)
        self._shots: list[int] = []
        self._planes: list[np.ndarray] = []  # What `describe` made of the first exposures.
        self._done = 0  # How many of them are only held as the past of the rest.

    def tick(self, block: Block) -> Block:
        self._expose(block, block.now)
        return self._measure(len(self._shots) - _REACH)

    def finish(self, block: Block) -> Block:
        self._expose(block, block.now + 0.999 / RATE)
        return self._measure(len(self._shots))

    def _expose(self, block: Block, now: float) -> None:
        exposures, shots = self._averager.push(block.pictures, now, missing=bool(block.missing))
        self._exposures = np.concatenate([self._exposures, exposures])
        self._shots += shots

    def _measure(self, stop: int) -> Block:
        start, shots, planes = self._done, self._shots, self._planes
        if stop <= start:
            return Block()
        for index in range(len(planes), min(stop + 1, len(shots))):
            planes.append(describe(self._exposures[_around(index, 2, shots)]))
        cues = np.empty((stop - start, 3), np.float32)
        for index in range(start, stop):
            volume = minimise(np.array([planes[near][0] for near in _around(index, 1, shots)]))
            cues[index - start] = planes[index][1:] @ volume[1]
        luma = self._exposures[start:stop, 0]
        rows = luma[:, 0::3] + luma[:, 1::3] + luma[:, 2::3]
        looks = rows.reshape(len(cues), -1, 4) @ np.full(4, 1 / 12, np.float32)
        if ABSENT in shots:
            absent = np.equal(shots[start:stop], ABSENT)
            cues[absent] = looks[absent] = np.nan

        step = (self._averager.stop - len(shots) + start) * STEPS
        past = max(stop - _REACH, 0)
        self._exposures, self._done = self._exposures[past:], stop - past
        del shots[:past], planes[:past]
        curves = {"visual": cues / VOXELS, LOOK: looks}
        return Block(curves={k: Track(step, rows.repeat(STEPS, 0)) for k, rows in curves.items()})


def saliency_map(pixels: np.ndarray) -> np.ndarray:
    """Where the middle one of a few consecutive small pictures is salient: 0..1, of its size."""
    exposures = np.empty((len(pixels), 3, HEIGHT, WIDTH), np.float32)
    shrink(pixels, exposures)
    shots = [0] * len(pixels)
    near = _around(len(pixels) // 2, 1, shots)
    volume = minimise(np.array([describe(exposures[_around(i, 2, shots)])[0] for i in near]))
    plane = volume[1].reshape(HEIGHT, WIDTH).clip(0) / max(volume[1].max(), 0.1)
    return plane.repeat(2, axis=0).repeat(2, axis=1)


def _around(index: int, reach: int, shots: Sequence[int]) -> list[int]:
    """The indices within `reach` of `index`; the first and last of its shot stand in for others."""
    indices = [index]
    for _ in range(reach):
        first, last = indices[0], indices[-1]
        first -= first > 0 and shots[first - 1] == shots[index]
        last += last + 1 < len(shots) and shots[last + 1] == shots[index]
        indices = [first, *indices, last]
    return indices
