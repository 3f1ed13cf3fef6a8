"""The stream at an even pace, whatever its frame rate, described for gradual transitions."""

import math

import numpy as np

from streamsal.shots.measures import BLEND, CHANGE, LOOK, MOTION, PUSH, SEAM, SWEEP, VALUES, measure
from streamsal.shots.motion import workspace
from streamsal.shots.sketch import blank_sketches

STEP = 0.08
_PHASE = 0.005  # Keeps steps clear of frames, whose times may have been rounded either way.

_LAGS = (0, 1, 2, 4, 8, 12, 16, 24, 32, 48)
_PLAN = np.array(
    [
        (kind, *map(_LAGS.index, lags))
        for kind, *lags in [(LOOK, 0, 0, 0)]
        + [(CHANGE, lag, 0, 0) for lag in (1, 2, 4, 8, 16, 32, 48)]
        + [(BLEND, 2 * lag, lag, 0) for lag in (1, 2, 4, 8, 12, 16, 24)]
        + [(SWEEP, 2 * lag, lag, 0) for lag in (1, 2, 4)]
        + [(MOTION, lag, 0, 0) for lag in (1, 4, 12)]
        + [(SEAM, 1, 0, 0)]
        + [(PUSH, lag, 0, 0) for lag in (1, 4, 8)]
    ]
)
_KEPT = _LAGS[-1] + 1
_PLACES = (np.arange(_KEPT)[:, None] - _LAGS) % _KEPT
# At the start, the first step stands in for those before it.
_WINDOWS = np.vstack([np.maximum(np.arange(_KEPT)[:, None] - _LAGS, 0), _PLACES])
STEP_FEATURES = VALUES * len(_PLAN) + 3


class Steps:
    """Compares the picture on show at each step with those of up to four seconds before."""

    def __init__(self, start: float) -> None:
        self._first = math.ceil((start - _PHASE) / STEP)
        self._count = 0
        self._shown = start
        self._peak = self._total = 0.0
        self._sketches, self._work = blank_sketches(_KEPT), workspace()

    def push(
        self, times: list[float], changes: list[float], pictures: np.ndarray, now: float
    ) -> tuple[list[float], np.ndarray]:
        """The steps up to `now` and their features. `pictures` starts with the one on show."""
        steps, shown, windows, notes = [], [], [], []
        taken = 0
        while True:
            step = (self._first + self._count) * STEP + _PHASE
            while taken < len(times) and times[taken] <= step:
                if change := changes[taken]:
                    self._shown = times[taken]
                    self._peak, self._total = max(self._peak, change), self._total + change
                taken += 1
            if step > now:
                break
            steps.append(step)
            shown.append([taken])
            windows.append(min(self._count, _KEPT + self._count % _KEPT))
            # One large change among a step's frames marks a cut, not a quick dissolve.
            notes.append((self._peak + 0.1, self._total + 0.1, min(step - self._shown, 0.2) + 0.02))
            self._peak = self._total = 0.0
            self._count += 1
        out = np.empty((len(steps), STEP_FEATURES), np.float32)
        if steps:
            fresh = np.array(shown)
            measure(pictures, fresh, self._sketches, _WINDOWS[windows], _PLAN, self._work, out)
            out[:, -3:] = np.log(notes)
        return steps, out
