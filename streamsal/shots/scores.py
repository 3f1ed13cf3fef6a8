"""What the detector thought of every frame, for those who tune it or doubt it."""

from pathlib import Path

import numpy as np

from streamsal.shots.observer import Observation
from streamsal.shots.steps import STEP
from streamsal.shots.transitions import SETTLED


class FrameScores:
    """A callback for `ShotDetector`. It keeps a few numbers per frame, so it is for files."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._changes: list[float] = []
        self._cuts: dict[float, float] = {}
        self._steps: list[float] = []
        self._ramps: list[float] = []

    def __call__(self, seen: Observation, probabilities: list[float], beliefs: np.ndarray) -> None:
        self.times += seen.times
        self._changes += seen.changes
        self._cuts.update(zip((cut.time for cut in seen.candidates), probabilities, strict=True))
        self._steps += seen.steps
        for belief in beliefs[:, : round(SETTLED / STEP)].tolist():
            # Each step revises those before it, for as long as a verdict would wait.
            self._ramps.append(0)
            self._ramps[-len(belief) :] = belief[: len(self._ramps)][::-1]

    def save(self, path: Path) -> None:
        centres = np.array(self._steps or [0]) - STEP / 2
        gradual = np.interp(self.times, centres, self._ramps or [0])
        cuts = [self._cuts.get(time, 0) for time in self.times]
        table = np.column_stack([range(len(cuts)), self.times, self._changes, cuts, gradual])
        formats, header = ["%d", "%.6f", "%.3f", "%.4f", "%.4f"], "frame,time,change,cut,gradual"
        with path.open("w") as file:
            np.savetxt(file, table, formats, ",", header=header, comments="")
