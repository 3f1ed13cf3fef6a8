"""Whether a feed's media has stopped, and how far time must then go on without it."""

import time

GRACE = 0.6  # Seconds past a feed's usual pauses, so that deadlines slip by less than one.

_REMEMBERED = 20.0  # For how long a pause counts as usual.
HELD_BACK = 1.0  # Up to this much media comes out of demuxer and decoder after a feed has gone.
_OWN_PAUSE = 0.4  # A longer time between two looks means that this process was held up.


class Watchdog:
    """A feed is stalled once no media has decoded for a moment, and lost after `timeout`."""

    def __init__(self, timeout: float) -> None:
        self.cadence = 0.0  # Seconds from one frame or segment to the next.
        self.stalled_at: float | None = None  # The media time that it had reached.
        self._timeout = timeout
        self._alive = self._looked = self._pause_until = time.monotonic()
        self._pause, self._reached = 0.0, -1.0

    @property
    def allowance(self) -> float:
        """The seconds by which media may be late before time goes on without it."""
        pause = self._pause if self._alive < self._pause_until else 0
        return GRACE + max(pause, 1.5 * self.cadence)

    @property
    def away(self) -> float:
        """For how many seconds media has been overdue."""
        return time.monotonic() - self._alive - self.cadence

    @property
    def timed_out(self) -> bool:
        return self.away > self._timeout

    def note(self, media: float, due: float) -> bool:
        """Take the time of something that decoded, and return whether the feed is there.

        After a stall it is there once its media has reached `due`, or has really begun to flow.
        """
        if self.stalled_at is not None and media < min(due, self.stalled_at + HELD_BACK):
            return False
        now = time.monotonic()
        pause = now - self._alive
        usual = self._pause if now < self._pause_until else 0
        if self._reached >= 0 and 0.8 * usual <= pause < self._timeout:
            self._pause, self._pause_until = max(pause, usual), now + _REMEMBERED
        self._alive, self._reached, self.stalled_at = now, max(media, self._reached), None
        return True

    def look(self) -> bool:
        """Whether the feed is stalled. Call it whenever there is nothing to do."""
        looked, self._looked = self._looked, time.monotonic()
        overdue = self._looked - self._alive > self.allowance or self.timed_out
        if self.stalled_at is None and overdue and self._looked - looked < _OWN_PAUSE:
            self.stalled_at = self._reached
        return self.stalled_at is not None
