"""One channel's recent events, on one clock through all of its runs."""

import math
import os
import time
from collections import deque
from itertools import islice
from typing import Any

import msgspec

from streamsal.events import Event, Stream, is_state, shifted
from streamsal.outputs.page.document import for_page

MAX_EVENTS = 10_000  # About two hours.


class History:
    """A feed's times are Unix times. A file that is read at full speed keeps its own."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._id = os.urandom(6).hex()
        self._events: deque[tuple[float, bytes]] = deque(maxlen=MAX_EVENTS)  # Decided, and JSON.
        self._count = 0
        self._format: bytes | None = None  # Outlives the events, since the page always needs it.
        self._run: str | None = None
        self._zero = 0.0  # Where this run's media time begins.
        self._began = -math.inf  # When that was learnt, on the monotonic clock.
        self._reached_at = 0.0  # When `end` was reached, in Unix time.
        self.end = 0.0
        self.away_since: float | None = None
        self.is_feed = self.is_live = True  # Unless its start is known and says otherwise.
        self.ended = False

    @property
    def present(self) -> float:
        """A feed's time goes on when nothing is heard of it."""
        return self.end + self.is_feed * max(time.time() - self._reached_at, 0)

    def add(self, event: Event, emitted: float) -> None:
        if event.run != self._run:
            self._begin_run(event, emitted)
        event = shifted(event, self._zero)
        if event.decided >= self.end:
            self.end, self._reached_at = event.decided, emitted
        if is_state(event, "started") and self.away_since is not None:
            away = event.time - self.away_since
            self._append(
                Stream(time=event.time, decided=event.time, state="reconnected", duration=away)
            )
        self._append(event)

    def reach(self, now: float, asked: float) -> None:
        """Take the engine's media time, unless it was asked for when an earlier run was on."""
        reached = time.time() if self._run is None else self._zero + now
        if asked > self._began and reached > self.end:
            self.end, self._reached_at = reached, time.time()

    def since(self, cursor: str) -> dict[str, Any]:
        """The events after `cursor`. Where some are no longer held, all that are, as `fresh`."""
        told, _, count = cursor.partition(" ")
        forgotten = self._count - len(self._events)
        seen = int(count[:18]) if told == self._id and count.isdecimal() else -1
        fresh = not forgotten <= seen <= self._count
        events = [
            event for _, event in islice(self._events, 0 if fresh else seen - forgotten, None)
        ]
        if fresh and forgotten and self._format:
            events.insert(0, self._format)
        return {
            "cursor": f"{self._id} {self._count}",
            "fresh": fresh,
            "begin": self._events[0][0] if self._events else self.end,
            "events": [msgspec.Raw(event) for event in events],
        }

    def _begin_run(self, event: Event, emitted: float) -> None:
        started = event if isinstance(event, Stream) and event.state == "started" else None
        is_feed = started.is_feed if started else True
        if self._run is None or not (is_feed and self.is_feed):
            self._clear()
        elif self.away_since is None:
            reason = "the engine stopped without ending its run"
            self._append(Stream(time=self.end, decided=self.end, state="gap", reason=reason))
        zero = emitted - event.decided if event.wall is None else event.wall - event.time
        self._zero = max(zero, self.end - event.time) if is_feed else 0
        self._run, self._began = event.run, time.monotonic()
        self.is_feed, self.is_live = is_feed, bool(started.live) if started else self.is_live

    def _append(self, event: Event) -> None:
        encoded = msgspec.json.encode(for_page(event))
        self._events.append((event.decided, encoded))
        self._count += 1
        if not isinstance(event, Stream):
            return
        self.ended = event.state == "ended"
        if event.state in ("started", "format"):
            self._format = encoded
        if event.state == "reconnected":
            self.away_since = None
        elif self.away_since is None and (self.ended or event.state == "gap"):
            self.away_since = None if event.duration is not None else event.time
