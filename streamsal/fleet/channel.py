"""One channel as `serve` sees it: its attempts to run, its exit and its health."""

import logging
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Thread

from msgspec import structs

from streamsal.bus.hub import Hub
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Stream
from streamsal.fleet.config import ChannelSpec
from streamsal.fleet.messages import Report
from streamsal.pipeline.exit import Exit
from streamsal.plugins import sink_makers
from streamsal.status import STALE_SECONDS, Status

log = logging.getLogger(__name__)

FIRST_BACKOFF = 0.5
STEADY_SECONDS = 10.0  # A run this long was a recovery, so the backoff starts afresh.
COUNTERS = ("frames", "dropped", "damaged", "reconnections")


@dataclass
class Attempt:
    """One placement of a channel. Its ticket admits one relay, once."""

    future: Future
    ticket: str
    relay: bytes | None = None
    began: float = field(default_factory=time.monotonic)
    heard: float = field(default_factory=time.monotonic)


class Channel:
    def __init__(self, name: str, spec: ChannelSpec, hub: Hub, max_backoff: float) -> None:
        self.name, self.spec = name, spec
        self._hub, self._max_backoff = hub, max_backoff
        self.attempt: Attempt | None = None
        self.start_at = 0.0
        self.stop_asked: float | None = None
        self.ended = False
        self.error: str | None = None
        self.restarts = 0
        self.events: Counter[str] = Counter()
        self.status = Status()  # Its counters go on across restarts.
        self.closing: Thread | None = None  # Lets its sinks deliver the rest, once it has ended.
        self._earlier = Status()
        self._backoff = FIRST_BACKOFF
        self._last: Stream | None = None  # The latest stream event that went out.
        self._is_live = self._is_over = False
        self._exit = Exit(hub, sink_makers(spec.settings.plugins), self._complain, max_backoff)
        hub.report(name, self.status)

    @property
    def state(self) -> str:
        if self.ended:
            return "ended"
        attempt = self.attempt
        if self.status.connected and attempt and time.monotonic() - attempt.heard < STALE_SECONDS:
            return "up"
        return "failed" if self.error else "connecting"

    def take(self, report: Report) -> None:
        for level, message in report.logs:
            self.log(level, message)
        if status := report.status:
            totals = {key: getattr(self._earlier, key) + getattr(status, key) for key in COUNTERS}
            self._set_status(structs.replace(status, **totals))
        for event in report.events:
            if isinstance(event, Stream) and event.state == "started":
                self._is_live, self.error = bool(event.live), None
                self.log(logging.INFO, "started")
            elif isinstance(event, Stream) and event.state == "ended":
                # A feed that fails is started again. A file would only fail the same way.
                self._is_over = not (event.reason and self._is_live)
                if not self._is_over:
                    continue
            self._emit(event)

    def finish(self, error: str | None) -> None:
        """Close the current attempt, and plan the next if it failed."""
        assert self.attempt
        now = time.monotonic()
        if self.attempt.relay and now - self.attempt.began > STEADY_SECONDS:
            self._backoff = FIRST_BACKOFF
        self.attempt.future.cancel()
        self.attempt = None
        self._earlier = structs.replace(self.status, connected=False, queue=0, delay=0, signals={})
        self._set_status(self._earlier)
        if self._is_over or self.stop_asked is not None or error is None:
            self.end(error)
            return
        if error != self.error:  # Subscribers hear once of a failure that keeps recurring.
            self._announce("gap", error)
        wait = min(self._backoff, self._max_backoff)
        self.error, self.start_at, self._backoff = error, now + wait, 2 * wait
        self.restarts += 1
        self.log(logging.ERROR, f"{error}; restarting in {wait:g} s")

    def end(self, reason: str | None) -> None:
        """For good. Subscribers get an `ended` even if no worker was there to send it."""
        if self._last and not self._is_over:
            self._announce("ended", reason or self.error)
        self.ended, self.error = True, None
        self.log(
            logging.ERROR if reason else logging.INFO, f"ended: {reason}" if reason else "ended"
        )
        self.closing = Thread(target=self._exit.close, name="streamsal-closing", daemon=True)
        self.closing.start()

    def log(self, level: int, message: str) -> None:
        log.log(level, "%s", message, extra={"channel": self.name})

    def _complain(self, error: StreamsalError) -> None:
        self.log(logging.ERROR, str(error))

    def _emit(self, event: AnyEvent) -> None:
        if isinstance(event, Stream):
            self._last = event
        self.events[event.type] += 1
        self._exit.emit(structs.replace(event, source=self.name))

    def _announce(self, state: str, reason: str | None) -> None:
        at = max(self.status.now, self._last.time if self._last else 0)
        self._emit(Stream(time=at, decided=at, wall=time.time(), state=state, reason=reason))

    def _set_status(self, status: Status) -> None:
        self.status = status
        self._hub.report(self.name, status)
