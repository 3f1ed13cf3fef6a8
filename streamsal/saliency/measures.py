"""Plain measures of picture and sound, by which people sort and filter shots."""

import cv2
import numpy as np

from streamsal.saliency.curves import MEASURED, MEASURES
from streamsal.stream.block import SAMPLE_RATE, STEP_RATE, Block, Track
from streamsal.stream.operator import Ticked

_BLACK, _WHITE = 16, 235
_STEP_SAMPLES = SAMPLE_RATE // STEP_RATE
_LONGEST_STEP = 1.0  # Seconds between pictures over which motion still means anything.


class Measures(Ticked):
    """Sound trails its picture, so a tick's rows are complete when the next has come."""

    lookahead = 1.0

    def __init__(self) -> None:
        super().__init__()
        self._done = 0
        self._sums = np.zeros((0, len(MEASURED), 2))  # With their weights, for the open steps.
        self._last: tuple[np.ndarray, np.ndarray] | None = None  # A picture's time and luma.

    def tick(self, block: Block) -> Block:
        return self._measure(block, int((block.now - self.lookahead / 2) * STEP_RATE))

    def finish(self, block: Block) -> Block:
        return self._measure(block, int(np.ceil(block.now * STEP_RATE - 1e-6)))

    def _measure(self, block: Block, stop: int) -> Block:
        room = int(block.now * STEP_RATE) + 2 - self._done - len(self._sums)
        self._sums = np.concatenate([self._sums, np.zeros((max(room, 0), len(MEASURED), 2))])
        if block.missing:
            self._last = None
        if block.pictures:
            self._see(block.pictures.times, block.pictures.pixels[:, 0])
        for still in block.stills:
            grey = cv2.cvtColor(still.rgb, cv2.COLOR_RGB2GRAY)
            spread = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0]
            self._add("sharpness", np.array([still.known]), spread)
        if sound := block.sound:
            edges = np.arange(-sound.start % _STEP_SAMPLES, len(sound), _STEP_SAMPLES)
            edges = np.union1d(edges, [0])
            counts = np.diff(edges, append=len(sound))
            power = np.add.reduceat(np.square(sound.values), edges) / counts
            self._add("loudness", (sound.start + edges) / SAMPLE_RATE, power, counts)
        start, self._done = self._done, max(stop, self._done)
        sums, self._sums = np.split(self._sums, [self._done - start])
        means = np.divide(sums[..., 0], np.where(sums[..., 1], sums[..., 1], np.nan), dtype="f4")
        return Block(curves={MEASURES: Track(start, means)} if len(means) else {})

    def _see(self, times: np.ndarray, luma: np.ndarray) -> None:
        luma = luma.reshape(len(times), -1)
        levels = (luma.mean(axis=1) - _BLACK) / (_WHITE - _BLACK)
        self._add("brightness", times, levels.clip(0, 1))
        if self._last:
            times, luma = np.append(self._last[0], times), np.vstack([self._last[1], luma])
        self._last = times[-1], luma[-1]
        if len(times) > 1:
            change = cv2.absdiff(luma[1:], luma[:-1]).mean(axis=1) / (_WHITE - _BLACK)
            seconds = np.diff(times).clip(1e-3, _LONGEST_STEP)
            self._add("motion", times[1:], change / seconds, seconds)

    def _add(
        self, column: str, times: np.ndarray, values: np.ndarray, weights: np.ndarray | int = 1
    ) -> None:
        steps = ((times * STEP_RATE + 1e-3).astype(int) - self._done).clip(0, len(self._sums) - 1)
        sums = self._sums[:, MEASURED.index(column)]
        np.add.at(sums[:, 0], steps, values * weights)
        np.add.at(sums[:, 1], steps, weights)
