"""Whether a source's media is coming, and the stream events that say what of it is missing."""

import logging
import math
from typing import Any

from streamsal.events import Stream
from streamsal.ingest.packets import LEAP, Missed
from streamsal.ingest.ticks import TickCutter
from streamsal.ingest.watchdog import HELD_BACK, Watchdog
from streamsal.status import Status
from streamsal.stream.block import TICK

log = logging.getLogger(__name__)

_ONE_LOSS = 1.0  # Seconds. Losses that lie closer are one, as sound and picture lie that far apart.
_LEAST_GAP = 0.15  # Less is ordinary damage.


class Continuity:
    """Tells of each loss once, as `gap`, `reconnected` or `dropped`. Times are media seconds."""

    def __init__(self, name: str, timeout: float, cutter: TickCutter, status: Status) -> None:
        self.watchdog = Watchdog(timeout)
        self.missed_end = 0.0  # Of the last stretch that is known to be lost.
        self._name, self._cutter, self._status = name, cutter, status
        self._outage: float | None = None  # When it began, while it lasts.
        self._accounted = -1.0  # The end of the last outage.
        self._late: list[float] = []  # The times of frames that came after their ticks.
        self.is_feed = False
        self.start = 0.0  # Seconds of the source before time zero.
        self.lost = 0.0  # The seconds of all gaps but pauses, which only the timestamps show.
        self._damaged_at = -math.inf  # The latest other sign of a loss.
        self._undecoded: tuple[float, float] | None = None  # A stretch that may yet grow.

    def announce(self, state: str, time: float | None = None, **details: Any) -> None:
        now = max(self._cutter.now, time or 0.0, 0.0)
        event = Stream(time=now if time is None else time, decided=now, state=state, **details)
        self._cutter.add_event(event)

    def lose(self, since: float, reason: str) -> None:
        if self._outage is None:
            self._outage, self._status.connected = since, False
            self.announce("gap", min(since, self._cutter.now), reason=reason)
            log.warning("no input from %s: %s", self._name, reason)

    def note_alive(self, time: float, *, fresh: bool) -> None:
        """Something has decoded. A `fresh` container has held nothing back."""
        due = self._cutter.closed if self._outage is None else math.inf
        away = self.watchdog.away
        if not self.watchdog.note(time, -math.inf if fresh else due) or self._outage is None:
            return
        # Media that goes on where it stopped was only late; the wall clock tells by how much.
        lost, self._outage = max(time - self._outage, 0), None
        length = round(lost if lost > HELD_BACK + TICK / 2 else max(lost, away), 3)
        self._status.connected = True
        self._status.reconnections += 1
        self._accounted = max(time, self._cutter.closed)
        self._late = []  # Those that the decoder had held back through the outage.
        self.announce("reconnected", time, duration=length)
        log.info("%s is back after %.1f s", self._name, length)

    def note_missed(self, missed: Missed, start: float, end: float) -> None:
        self._cutter.missing_until = max(self._cutter.missing_until, end)
        if missed.reason is None:
            return
        if missed.is_hole or missed.reason != LEAP:
            self.note_damage(end)
        if missed.is_hole and self._undecoded and start < self._undecoded[1] + _ONE_LOSS:
            start, self._undecoded = min(start, self._undecoded[0]), None
        self.settle(math.inf)
        self.missed_end = start if missed.is_last else end
        if missed.shed:
            reason, length = "decoding fell behind", round(end - start, 3)
            self.announce("dropped", start, duration=length, frames=missed.frames, reason=reason)
        elif self._outage is None and start > self._accounted:  # Else `reconnected` tells of it.
            self.tell_gap(start, end, missed.reason, logged=not missed.is_last)

    def note_damage(self, time: float) -> None:
        self._damaged_at = max(self._damaged_at, time)

    def note_undecoded(self, start: float, end: float) -> None:
        """A file's packets are of no use there. Noise may decode by chance, so the gap waits."""
        self._cutter.missing_until = max(self._cutter.missing_until, end + _ONE_LOSS)
        if end > self.missed_end + _LEAST_GAP * bool(self.missed_end):
            since, until = self._undecoded or (max(start, self.missed_end), end)
            self._undecoded = since, max(until, end)

    def settle(self, now: float) -> float:
        """Tell of what did not decode, if that is over. Returns where it ended, or else 0."""
        if not self._undecoded or now < self._undecoded[1] + _ONE_LOSS:
            return 0.0
        (start, end), self._undecoded = self._undecoded, None
        if end - start < _LEAST_GAP:
            return 0.0
        self.tell_gap(start, end, "nothing decodes there" if self._is_damaged(start) else LEAP)
        return end

    def tell_gap(self, start: float, end: float, reason: str, *, logged: bool = True) -> None:
        self.lost += end - start if self._is_damaged(start) else 0
        self.announce("gap", start, duration=round(end - start, 3), reason=reason)
        if logged and not self.is_feed:
            at = self.start + start
            log.warning("%s lacks %.1f s from %.1f s: %s", self._name, end - start, at, reason)

    def _is_damaged(self, since: float) -> bool:
        return self._damaged_at > since - _ONE_LOSS

    def note_frame(self, time: float, length: float, *, late: bool) -> None:
        """A run of late frames is told at the first that is in time again, or at the end."""
        if late:
            self._late.append(time)
        else:
            self.tell_late(length)

    def tell_late(self, frame_length: float) -> None:
        times, self._late = self._late, []
        if len(times) * frame_length >= TICK:
            length = round(times[-1] - times[0] + frame_length, 3)
            reason = "it came too late for saliency"
            self.announce("dropped", times[0], duration=length, frames=len(times), reason=reason)
