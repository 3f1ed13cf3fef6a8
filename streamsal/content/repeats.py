"""Shots that were seen before, known by their first frame and their length."""

import numpy as np

_CAPACITY = 32_768  # Shots: a day or two of television.
_MOST_BITS = 8  # Of 64, by which coding moves a fingerprint.
_LENGTH_TOLERANCE = 0.06  # Seconds: a frame either way.
_LEAST_APART = 40.0  # A programme goes back and forth between its cameras sooner than this.


class ShotLibrary:
    def __init__(self) -> None:
        self._fingerprints = np.zeros(_CAPACITY, np.uint64)
        self._starts, self._lengths = np.zeros(_CAPACITY), np.zeros(_CAPACITY, np.float32)
        self._count = 0

    def add(self, fingerprint: int, start: float, length: float) -> None:
        at = self._count % _CAPACITY
        self._fingerprints[at], self._starts[at], self._lengths[at] = fingerprint, start, length
        self._count += 1

    def airings(self, fingerprint: int, start: float, length: float) -> list[float]:
        """When else this shot began."""
        bits = np.bitwise_count(self._fingerprints[: self._count] ^ np.uint64(fingerprint))
        alike = np.flatnonzero(bits <= _MOST_BITS)
        starts = self._starts[alike][abs(self._lengths[alike] - length) <= _LENGTH_TOLERANCE]
        return starts[abs(starts - start) >= _LEAST_APART].tolist()
