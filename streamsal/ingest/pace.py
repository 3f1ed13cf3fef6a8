"""How one clock runs against another: media against the wall, and sound against the picture."""

import time
from collections import deque

SECOND = 10**9  # Ingest counts time in whole nanoseconds.

_ANCHOR_WINDOW = 2 * SECOND  # Longer than what a demuxer holds back until more arrives.
_DRIFT_WINDOW = 2 * SECOND
_SKEW_JITTER = SECOND  # How far a multiplexer moves the sound about of its own accord.
_FULL_CORRECTION = 7 * SECOND


class WallAnchor:
    """The media time that it is now, going by the most punctual of a feed's latest packets."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, int]] = deque()  # Media times, and rising wall - media.
        self._offset: int | None = None

    def note(self, media: int) -> None:
        recent, offset = self._recent, time.monotonic_ns() - media
        while recent and recent[-1][1] >= offset:
            recent.pop()
        recent.append((media, offset))
        while recent[0][0] < media - _ANCHOR_WINDOW:
            recent.popleft()
        self._offset = recent[0][1]

    def reset(self, media: int) -> None:
        self._recent.clear()
        self.note(media)

    def present(self) -> int:
        """Any thread may ask."""
        return time.monotonic_ns() - self._offset if self._offset is not None else 0


class DriftFollower:
    """The `shift` that keeps sound where it was in the multiplex, while its own clock drifts.

    The correction grows with the cube of the error: it meets 50 ppm a quarter of a second past
    the usual jitter, and leaves true timestamps all but untouched.
    """

    def __init__(self) -> None:
        self.shift = 0
        self._usual: int | None = None  # The skew before any drift.
        self._window: tuple[int, int] | None = None  # Both tracks' times when it began.
        self._rate = 0.0
        self._latest = 0

    def note(self, picture: int, sound: int) -> None:
        """Take the times that the two tracks have reached, at each picture."""
        self.shift += round(self._rate * min(picture - self._latest, SECOND))
        self._latest = picture
        start, sound_start = self._window = self._window or (picture, sound)
        if picture - start < _DRIFT_WINDOW:
            return
        self._window, self._rate = (picture, sound), 0.0
        skew = sound - picture
        if not 0.5 < (sound - sound_start) / (picture - start) < 1.5:
            return  # One track stalled or leapt, which is no drift.
        if self._usual is None:
            self._usual = skew
        elif (excess := abs(skew - self._usual) - _SKEW_JITTER) > 0:
            rate = min(excess / _FULL_CORRECTION, 0.75) ** 3
            self._rate = rate if skew < self._usual else -rate
