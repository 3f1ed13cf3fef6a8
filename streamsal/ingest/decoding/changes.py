"""Whether the frames between two decoded pictures could hold a boundary, or a signal's edge."""

from collections import deque
from collections.abc import Collection
from enum import Enum, auto
from functools import reduce

import cv2
import numpy as np

from streamsal.ingest.decoding.video import Frame
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import TimedPacket
from streamsal.signals.detector import is_black, is_same

# In mean grey levels. A cut stands out from the changes before it.
_ABRUPT_FACTOR, _ABRUPT_FLOOR, _ABRUPT_ALWAYS = 2.2, 1.5, 24.0
_BUSY = 12.0  # Motion that needs every frame to be told from a cut.
# A jump cut may change only a few cells of the picture. One cell is 0.7% of it.
_CELLS = 16, 9
_LOCAL_FLOOR, _LEAST_CELLS = 6.0, 4
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_STILL_AFTER = SECOND // 2
_SMALLER, _LARGER = 2.0, 3.0  # The factors by which a packet's size stands out.


class Change(Enum):
    CALM = auto()  # Only then may frames be left out.
    STILL = auto()  # It may be a freeze, which is judged by every frame.
    BUSY = auto()
    LOCAL = auto()  # Abrupt in a part of the picture.
    ABRUPT = auto()


class Changes:
    """Judges each change from one decoded picture to the next by the last few."""

    def __init__(self) -> None:
        self._means: deque[float] = deque(maxlen=3)
        self._cells: deque[np.ndarray] = deque(maxlen=3)
        self._held: Frame | None = None  # No picture since has differed from it.

    def judge(self, first: Frame, second: Frame) -> Change:
        before, after = first.picture[0], second.picture[0]
        cells, mean = _by_cell(first, second), cv2.norm(before, after, cv2.NORM_L1) / before.size
        limit = min(_ABRUPT_FACTOR * max(self._means, default=0) + _ABRUPT_FLOOR, _ABRUPT_ALWAYS)
        is_local = _stands_out(cells, self._cells)
        self._means.append(mean)
        self._cells.append(cells)
        if not (self._held and is_same(after, self._held.picture[0])):
            self._held = second
        if mean > limit or is_black(before) != is_black(after):
            return Change.ABRUPT
        if is_local:
            return Change.LOCAL
        if mean >= _BUSY:
            return Change.BUSY
        return Change.STILL if second.time - self._held.time > _STILL_AFTER else Change.CALM

    def is_isolated(self, first: Frame, second: Frame) -> bool:
        """Whether the last change stands out from this next one too. Else motion began with it."""
        *earlier, last = self._cells
        return _stands_out(last, [*earlier, _by_cell(first, second)])


def is_near(first: Frame, second: Frame) -> bool:
    """Whether one picture may stand in for those after it as well as the other."""
    before, after = first.picture[0], second.picture[0]
    is_close = cv2.norm(before, after, cv2.NORM_L1) < _BUSY * before.size
    return is_close and is_black(before) == is_black(after)


def _by_cell(first: Frame, second: Frame) -> np.ndarray:
    difference = cv2.absdiff(first.picture[0], second.picture[0])
    return cv2.resize(difference, _CELLS, interpolation=cv2.INTER_AREA)


def _stands_out(cells: np.ndarray, others: Collection[np.ndarray]) -> bool:
    """Whatever only moves has moved nearby at other times."""
    if np.count_nonzero(cells > _LOCAL_FLOOR) < _LEAST_CELLS:
        return False
    usual = cv2.dilate(reduce(cv2.max, others), _NEIGHBOURS) if others else 0
    return int(np.count_nonzero(cells > _ABRUPT_FACTOR * usual + _LOCAL_FLOOR)) >= _LEAST_CELLS


class Sizes(deque[int]):
    """Those of the last few frames that nothing refers to."""

    def __init__(self) -> None:
        super().__init__(maxlen=4)

    def is_usual(self, size: int) -> bool:
        """A frame that is unlike both its neighbours, or just like one, shows by its size."""
        usual = bool(self) and min(self) / _SMALLER <= size <= max(self) * _LARGER
        self.append(size)
        return usual


def repeat(frame: Frame, instead_of: TimedPacket) -> Frame:
    return Frame(instead_of.time, instead_of.packet.pts, frame.picture, frame.format)
