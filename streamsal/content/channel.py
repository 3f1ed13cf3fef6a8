"""What has been learnt about a channel."""

from bisect import bisect_right
from collections import deque

from streamsal.content.logos import Logos
from streamsal.content.repeats import ShotLibrary

_MOST_BLOCKS = 512
_LONGEST_LAPSE = 15.0  # Seconds of programme within a block that were only a moment's doubt.
_LEAST_BLOCK = 25.0  # Seconds. A shorter one may have been a mistake, so it teaches nothing.


class Channel:
    """Once `learning` is off, the same media can be gone through again with all this known."""

    def __init__(self) -> None:
        self.learning = True
        self.logos = Logos()
        self.shots = ShotLibrary()
        self.blocks: deque[tuple[float, float]] = deque(maxlen=_MOST_BLOCKS)
        self._latest: tuple[float, float] | None = None  # Perhaps too short as yet.

    @property
    def is_television(self) -> bool:
        """Whether adverts are to be expected."""
        return bool(self.blocks) or self.logos.known

    def note_block(self, start: float, end: float) -> None:
        """A block that is still running is noted again as it grows."""
        if self._latest and start - self._latest[1] <= _LONGEST_LAPSE:
            start = self._latest[0]
        self._latest = start, end
        if self.learning and end - start >= _LEAST_BLOCK:
            if self.blocks and self.blocks[-1][0] == start:
                self.blocks.pop()
            self.blocks.append((start, end))

    def was_advert(self, time: float) -> bool:
        at = bisect_right(self.blocks, time, key=lambda block: block[0])
        return at > 0 and time < self.blocks[at - 1][1]
