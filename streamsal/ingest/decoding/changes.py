"""Whether a boundary could lie among the frames that were left out between two pictures."""

from collections import deque

import cv2

from streamsal.ingest.decoding.video import Frame
from streamsal.ingest.packets import TimedPacket

# In mean grey levels. A cut stands out from the changes before it.
_ABRUPT_FACTOR, _ABRUPT_FLOOR, _ABRUPT_ALWAYS = 2.2, 1.5, 24.0
BUSY = 12.0  # Motion that needs every frame to be told from a cut.


class Changes(deque[float]):
    """The last few changes from one decoded picture to the next."""

    def __init__(self) -> None:
        super().__init__(maxlen=3)

    def is_abrupt(self, change: float) -> bool:
        return change > min(_ABRUPT_FACTOR * max(self, default=0) + _ABRUPT_FLOOR, _ABRUPT_ALWAYS)


def change_between(first: Frame, second: Frame) -> float:
    return cv2.norm(first.picture[0], second.picture[0], cv2.NORM_L1) / first.picture[0].size


def repeat(frame: Frame, instead_of: TimedPacket) -> Frame:
    return Frame(instead_of.time, instead_of.packet.pts, frame.picture, frame.format)
