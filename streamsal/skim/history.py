"""The recent past of a curve."""

import math

import numpy as np

from streamsal.stream.block import STEP_RATE, Track
from streamsal.stream.ring import Ring


class History(Ring):
    """The last `seconds` of a curve, by step, with NaN where it had a hole."""

    def __init__(self, seconds: float, shape: tuple[int, ...] = ()) -> None:
        super().__init__(math.ceil(seconds * STEP_RATE), shape)

    def add(self, curve: Track | None) -> None:
        if curve:
            if (missing := curve.start - self.stop) > 0:
                self.push(np.broadcast_to(np.nan, (missing, *curve.values.shape[1:])))
            self.push(curve.values)

    def steps(self, first: int, stop: int) -> np.ndarray:
        """A copy of those steps of a curve of single values, with 0 where it is absent."""
        values = np.zeros(stop - first, np.float32)
        known, offset = self.view(first, stop), max(self.start - first, 0)
        values[offset : offset + len(known)] = np.fmax(known, 0)
        return values
