"""Frame numbers that count the frames which were lost, too."""

from collections import deque
from itertools import pairwise

_RECENT = 25  # More than are reordered, or pass before a loss shows in the sound.
LEAST_HOLE = 4  # Frames. Fewer are ordinary damage.


class FrameCounter:
    """Counts frames one by one, as a variable rate needs, but by their times around a loss."""

    def __init__(self, first: int = 0) -> None:
        self._first = first
        self.hole: tuple[float, float] | None = (
            None  # Start and length, if the last frame found one.
        )
        self._recent: deque[tuple[int, float]] = deque(maxlen=_RECENT)
        self._doubted_until = -1.0
        self._known: tuple[int, float] | None = None  # A frame from before the doubt.

    def doubt(self, until: float) -> None:
        """Frames may be missing from just before now up to this time."""
        self._doubted_until = max(self._doubted_until, until)

    def change_rate(self) -> None:
        """Frames of another length say nothing of those to come."""
        self._recent, self._known = deque(list(self._recent)[-1:], _RECENT), None

    def count(self, time: float, frame_length: float) -> int:
        recent, self.hole = self._recent, None
        number = due = recent[-1][0] + 1 if recent else self._first
        if recent and recent[-1][1] < self._doubted_until:
            known, at = self._known = self._known or recent[0]
            number = max(due, known + round((time - at) / frame_length))
        else:
            self._known = None
        recent.append((number, time))
        if number - due >= LEAST_HOLE:
            start, _ = max(pairwise(at for _, at in recent), key=lambda span: span[1] - span[0])
            self.hole = start, (number - due) * frame_length
        return number
