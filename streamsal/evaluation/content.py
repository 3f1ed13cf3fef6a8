"""Content events against labels, in seconds of each kind."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from streamsal.events import Content


class Stretch(NamedTuple):
    start: float
    end: float
    kind: str


class Piece(NamedTuple):
    """A time through which neither the labels nor the events change."""

    start: float
    end: float
    labelled: str
    called: str


class ContentScore:
    """Time that no label covers is programme. Where labels overlap, the later start counts."""

    def __init__(self, events: Sequence[Content], labels: Sequence[Stretch], end: float) -> None:
        events, labels = sorted(events, key=lambda event: event.time), sorted(labels)
        starts = [event.time for event in events]
        edges = {end, *starts, *(time for label in labels for time in label[:2])}
        self.pieces: list[Piece] = []
        current: list[Stretch] = []
        upcoming = labels[::-1]
        for start, stop in pairwise(sorted(time for time in edges if starts[0] <= time <= end)):
            while upcoming and upcoming[-1].start <= start:
                current.append(upcoming.pop())
            while current and current[-1].end <= start:
                current.pop()
            labelled = current[-1].kind if current else "programme"
            called = events[bisect_right(starts, start) - 1].kind
            if self.pieces and self.pieces[-1][2:] == (labelled, called):
                start = self.pieces.pop().start
            self.pieces.append(Piece(start, stop, labelled, called))

    def seconds(self, labelled: str | None = None, called: str | None = None) -> float:
        return sum(
            piece.end - piece.start
            for piece in self.pieces
            if labelled in (None, piece.labelled) and called in (None, piece.called)
        )

    def recall(self, kind: str) -> float | None:
        return _share(self.seconds(kind, kind), self.seconds(labelled=kind))

    def precision(self, kind: str) -> float | None:
        return _share(self.seconds(kind, kind), self.seconds(called=kind))

    @property
    def programme_lost(self) -> float | None:
        """The share of the programme that was called advert."""
        return _share(self.seconds("programme", "advert"), self.seconds(labelled="programme"))

    @property
    def mistakes(self) -> list[Piece]:
        # Less than a millisecond is the rounding of a label.
        return [p for p in self.pieces if p.labelled != p.called and p.end - p.start > 0.001]


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
