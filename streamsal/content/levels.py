"""The level of the last few seconds of sound."""

import math

import numpy as np

from streamsal.stream.block import SAMPLE_RATE, Track
from streamsal.stream.ring import Ring

_RATE = 50  # Windows a second: a separator's silence may last two frames.
_WINDOW = SAMPLE_RATE // _RATE
_MEMORY = 10  # Seconds.
_FLOOR = 1e-10  # Digital silence is -100 dBFS.


class Levels:
    def __init__(self) -> None:
        self._powers = Ring(_MEMORY * _RATE)

    def push(self, sound: Track) -> None:
        first, stop = -(-sound.start // _WINDOW), sound.stop // _WINDOW
        if stop <= first:
            return
        if first != self._powers.stop:
            self._powers.restart(first)
        samples = sound.values[first * _WINDOW - sound.start : stop * _WINDOW - sound.start]
        windows = samples.reshape(-1, _WINDOW)
        self._powers.push(np.einsum("ij,ij->i", windows, windows) / _WINDOW + _FLOOR)

    def between(self, start: float, end: float) -> np.ndarray:
        """The mean power of each window. Those of missing sound are left out."""
        return self._powers.view(round(start * _RATE), round(end * _RATE))


def decibels(power: float) -> float:
    return 10 * math.log10(power)
