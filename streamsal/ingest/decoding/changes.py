"""Whether the frames between two decoded pictures could hold a boundary, or a signal's edge.

Cells are handled in NumPy, since each call to OpenCV hands the GIL to another thread.
"""

from bisect import bisect, bisect_left
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import cv2
import numpy as np

from streamsal.ingest.decoding.video import Frame
from streamsal.ingest.pace import SECOND
from streamsal.signals.detector import is_black, is_same

_STILL_AFTER = SECOND // 2  # A picture that has stood for so long may be a freeze.
_AFTER_A_CUT = SECOND // 10  # The shot detector compares a cut with the changes that follow it.

# In grey levels. On films and staged transitions, stricter ones cost more speed than they mend.
_FACTOR, _FLOOR = 2.0, 1.5  # A cut stands out from the changes before it.
_BUSY = 20.0  # Motion that needs every frame to be told from a transition.
# A jump cut may change only a few cells of the picture. One cell is 0.7% of it.
_CELLS = 16, 9
_LOCAL_FLOOR, _LEAST_CELLS = 4, 3
_KEPT = 48

_time = attrgetter("time")


@dataclass(slots=True)
class _Change:
    """A decoded picture, and how it differs from the one before it."""

    time: int
    frame: Frame
    is_black: bool
    cells: Any = None
    mean: float = 0.0
    stands_out: bool | None = None


class Changes:
    """The newest decoded pictures, in the order of showing."""

    def __init__(self) -> None:
        self._changes: list[_Change] = []

    def add(self, frame: Frame) -> None:
        changes = self._changes
        at = bisect(changes, frame.time, key=_time)
        changes.insert(at, _Change(frame.time, frame, is_black(frame.picture[0])))
        for later in changes[at + 1 : at + 2]:
            later.cells = later.stands_out = None
        del changes[:-_KEPT]

    def forget(self, before: float) -> None:
        kept = self._changes[bisect_left(self._changes, before, key=_time) :]
        self._changes = [_Change(c.time, c.frame, c.is_black) for c in kept]

    def around(self, time: int) -> tuple[Frame | None, Frame | None]:
        changes, at = self._changes, bisect(self._changes, time, key=_time)
        return changes[at - 1].frame if at else None, changes[at].frame if changes[at:] else None

    def is_calm(self, time: int) -> bool:
        """Whether nothing can hide between the two pictures around a time."""
        changes, at = self._changes, bisect(self._changes, time, key=_time)
        first, second = changes[at - 1].frame, changes[at].frame
        if at < 2 or first.format != second.format or first.damaged or second.damaged:
            return False
        if changes[at - 1].is_black != changes[at].is_black:
            return False
        if self._measured(at).mean > _BUSY or self._is_still(at - 1):
            return False
        recent = max(bisect(changes, time - _AFTER_A_CUT, key=_time), 2)
        return not any(map(self._stands_out, range(at, recent - 1, -1)))

    def _is_still(self, at: int) -> bool:
        """A freeze is judged by every frame."""
        if self._measured(at).mean > 1:
            return False
        changes = self._changes
        oldest = max(bisect(changes, changes[at].time - _STILL_AFTER, key=_time) - 1, 0)
        luma = changes[at].frame.picture[0]
        return all(is_same(luma, changes[i].frame.picture[0]) for i in (oldest, at - 1))

    def _measured(self, at: int) -> _Change:
        before, change = self._changes[at - 1 : at + 1]
        if change.cells is None:
            difference = cv2.absdiff(before.frame.picture[0], change.frame.picture[0])
            cells = cv2.resize(difference, _CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)
            change.cells, change.mean = cells, float(cells.sum()) / cells.size
        return change

    def _stands_out(self, at: int) -> bool:
        change = self._measured(at)
        if change.stands_out is None:
            is_slight = np.count_nonzero(change.cells > _LOCAL_FLOOR) < _LEAST_CELLS
            change.stands_out = not is_slight and _exceeds(change, self._usual(at))
        return change.stands_out

    def _usual(self, at: int) -> np.ndarray:
        """For each cell the middle of the three changes before, since one may be a cut itself."""
        times, earlier = [change.time for change in self._changes[: at + 1][-5:]], []
        for back in (1, 2, 3):
            back = min(back, at - 1)
            scale = (times[-1] - times[-2]) / max(times[-1 - back] - times[-2 - back], 1)
            earlier.append(self._measured(at - back).cells * scale)
        one, two, three = earlier
        return np.maximum(np.minimum(one, two), np.minimum(np.maximum(one, two), three))


def _exceeds(change: _Change, usual: np.ndarray) -> bool:
    if change.mean > _FACTOR * usual.sum() / usual.size + _FLOOR:
        return True
    # Whatever only moves has moved nearby before.
    for cells in (usual, usual.T):
        np.maximum(cells[1:], cells[:-1], out=cells[1:])
        np.maximum(cells[:-1], cells[1:], out=cells[:-1])
    return int(np.count_nonzero(change.cells > _FACTOR * usual + _LOCAL_FLOOR)) >= _LEAST_CELLS
