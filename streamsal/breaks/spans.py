"""Stretches of time, for asking whether a moment lies in one."""

from bisect import bisect_left, bisect_right
from operator import itemgetter

_start, _end = itemgetter(0), itemgetter(1)


class Spans:
    """Sorted and disjoint: spans that come within `gap` of each other become one."""

    def __init__(self, gap: float = 0.0) -> None:
        self._gap = gap
        self._spans: list[tuple[float, float]] = []

    def add(self, start: float, end: float) -> None:
        first = bisect_left(self._spans, start - self._gap, key=_end)
        last = bisect_right(self._spans, end + self._gap, key=_start)
        if first < last:
            start, end = min(start, self._spans[first][0]), max(end, self._spans[last - 1][1])
        self._spans[first:last] = [(start, end)]

    def close(self, time: float) -> None:
        """End the last span, which was added with no end."""
        if self._spans:
            self._spans[-1] = (self._spans[-1][0], time)

    def around(self, time: float, reach: float = 0.0) -> tuple[float, float] | None:
        """The span that holds `time`, or comes within `reach` of it. Its ends are outside it."""
        at = bisect_right(self._spans, time - reach, key=_end)
        if at < len(self._spans) and self._spans[at][0] < time + reach:
            return self._spans[at]
        return None

    def forget(self, before: float) -> None:
        del self._spans[: bisect_left(self._spans, before, key=_end)]
