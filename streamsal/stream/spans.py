"""A set of time ranges."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

import numpy as np

Span = tuple[float, float]
INSTANT = 1e-4  # Times closer than this are the same.


class Spans:
    """Sorted ranges. Those that overlap become one, and so do those within `reach` of each other.

    >>> list(Spans([(4, 5), (0, 2), (1, 3)]))
    [(0, 3), (4, 5)]
    """

    def __init__(self, spans: Iterable[Span] = (), reach: float = INSTANT) -> None:
        self._edges: list[float] = []
        self._reach = reach
        for start, end in spans:
            self.add(start, end)

    def __iter__(self) -> Iterator[Span]:
        return zip(self._edges[::2], self._edges[1::2], strict=True)

    @property
    def total(self) -> float:
        return sum(self._edges[1::2]) - sum(self._edges[::2])

    def add(self, start: float, end: float) -> None:
        if end - start <= 2 * INSTANT:
            return
        first = bisect_left(self._edges, start - self._reach) // 2 * 2
        stop = (bisect_right(self._edges, end + self._reach) + 1) // 2 * 2
        touched = [start, end, *self._edges[first:stop]]
        self._edges[first:stop] = min(touched), max(touched)

    def close(self, time: float) -> None:
        """End the last range, which was added with no end."""
        if self._edges:
            self._edges[-1] = time

    def forget(self, before: float) -> None:
        del self._edges[: bisect_left(self._edges, before) // 2 * 2]

    def around(self, time: float) -> tuple[bool, float, float]:
        """Whether `time` is in a range, and the ends of that range or of the gap that it is in."""
        at = bisect_right(self._edges, time)
        before = self._edges[at - 1] if at else -math.inf
        return at % 2 == 1, before, self._edges[at] if at < len(self._edges) else math.inf

    def near(self, time: float, reach: float = 0.0) -> Span | None:
        """The first range that holds `time`, or comes within `reach` of it. Ends are outside."""
        at = bisect_right(self._edges, time - reach) // 2 * 2
        found = self._edges[at : at + 2]
        return (found[0], found[1]) if found and found[0] < time + reach else None

    def edges(self, start: float, end: float) -> list[float]:
        """The starts and ends, in turn, of the ranges that reach between `start` and `end`."""
        first = bisect_left(self._edges, start) // 2 * 2
        return self._edges[first : (bisect_right(self._edges, end) + 1) // 2 * 2]

    def gaps(self, start: float, end: float) -> list[Span]:
        """The parts from `start` to `end` that no range covers."""
        edges = [start, *self.edges(start, end), end]
        return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b > a]

    def inside(self, times: np.ndarray) -> np.ndarray:
        """Which of the rising `times` are in a range, and not on its edge."""
        edges = self.edges(times[0] - INSTANT, times[-1] + INSTANT)
        if not edges:
            return np.zeros(len(times), bool)
        early, late = np.searchsorted(edges, (times - INSTANT, times + INSTANT))
        return (early == late) & (early % 2 == 1)
