"""A source's health as of now, from ingest's latest report and the decisions made since."""

import logging
import time
from collections import deque

from msgspec.structs import replace

from streamsal.events import AnyEvent, Signal, Stream
from streamsal.frame_index import FrameStamps
from streamsal.status import STALE_SECONDS, Progress, Status

log = logging.getLogger(__name__)

_LOGGED_SECONDS = 5.0  # Shorter black and silence are ordinary programme material.
_SIGNALS = ("black", "silence", "freeze")


class HealthTracker:
    """Any thread may read `status`."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress
        self._reported, self._heard = Status(), time.monotonic()
        self._is_feed = self._ended = self._mute = False
        self._now = self._delay = 0.0
        self._dropped = 0
        self._arrivals: deque[tuple[float, float]] = deque()  # Of the frames not decided yet.
        self._signals: dict[str, float | None] = {}  # When each began, while it lasts.
        self._logged: set[str] = set()

    @property
    def status(self) -> Status:
        reported = self._reported
        silent = time.monotonic() - self._heard
        stale = self._is_feed and silent > STALE_SECONDS
        return replace(
            reported,
            now=self._now,
            connected=reported.connected and not (stale or self._ended),
            delay=0.0 if self._ended else max(self._delay, reported.delay + stale * silent),
            dropped=self._dropped,
            mute=self._mute,
            signals={kind: self._length(kind) for kind in self._signals},
        )

    def update(self, status: Status) -> None:
        status.preview = status.preview or self._reported.preview  # Each is sent once.
        self._reported, self._heard = status, time.monotonic()
        for kind in self._signals.keys() - self._logged if self._is_feed else ():
            if (length := self._length(kind)) >= _LOGGED_SECONDS:
                log.warning("%s for %.0f s so far", kind, length)
                self._logged.add(kind)

    def note_arrival(self, stamps: FrameStamps) -> None:
        self._arrivals.append((float(stamps.times[-1]), stamps.arrived))

    def note_decided(self, now: float) -> None:
        self._now = now
        if self._progress:
            self._progress(now, self._reported.duration)
        while self._arrivals and self._arrivals[0][0] <= now:
            self._delay = time.time() - self._arrivals.popleft()[1]

    def note_event(self, event: AnyEvent) -> None:
        if isinstance(event, Stream) and event.tracks:
            self._mute = event.is_mute
        match event:
            case Stream(state="started"):
                self._is_feed, self._heard = event.is_feed, time.monotonic()
                self._signals = dict.fromkeys(_SIGNALS if "signal" in (event.delays or ()) else ())
            case Stream(state="dropped"):
                self._dropped += event.frames or 0
            case Stream(state="ended"):
                self._ended = True
            case Signal(kind=kind) if kind in self._signals:
                if kind in self._logged:
                    log.info("%s ended after %.0f s", kind, event.time - (self._signals[kind] or 0))
                    self._logged.remove(kind)
                self._signals[kind] = event.time if event.state == "start" else None

    def _length(self, kind: str) -> float:
        since = self._signals[kind]
        return 0.0 if since is None else round(max(self._reported.now - since, 0.001), 3)
