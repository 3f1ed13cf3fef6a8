"""One channel's health, as the live page words it."""

import math
import time
import zlib
from collections import deque
from typing import Any

from streamsal.outputs.page.history import History
from streamsal.status import STALE_SECONDS, Status

FAULT_SECONDS = 5  # Shorter black, silence and freeze are ordinary programme material.
_LATE_SECONDS = 10
_LOSS_SECONDS = 5  # How long a channel shows that frames were dropped or damaged.
_PICTURE_SECONDS = 5  # From one kept picture to the next.
_FIGURES = ("delay", "dropped", "damaged", "reconnections", "mute")


class Channel:
    def __init__(self) -> None:
        self.status = Status()
        self.pictures: deque[tuple[float, bytes]] = deque()
        self._heard = self._lost = -math.inf
        self._loss = ""  # How frames were last lost.
        self._connected = time.monotonic()  # When it last was.

    def update(self, status: Status, now: float) -> None:
        """Take the engine's latest word, at `now` on the channel's clock."""
        self._heard = time.monotonic()
        if self.status.frames and status.dropped > self.status.dropped:
            self._loss, self._lost = "shedding", self._heard
        elif self.status.frames and status.damaged > self.status.damaged:
            self._loss, self._lost = "damaged", self._heard
        status.preview = status.preview or self.status.preview
        self.status = status
        if not status.connected:
            return
        self._connected = self._heard
        is_due = not self.pictures or abs(now - self.pictures[-1][0]) >= _PICTURE_SECONDS
        if status.preview and is_due:
            self.pictures.append((now, status.preview))

    def picture(self, at: float | None) -> bytes | None:
        """The latest, or one from just before `at`."""
        if at is None:
            return self.status.preview
        near = (p for t, p in reversed(self.pictures) if 0 <= at - t < 2 * _PICTURE_SECONDS)
        return next(near, None)

    def health(self, history: History, *, engine_answers: bool) -> dict[str, Any]:
        """`faults` has the seconds that each has lasted, where that is known."""
        status, state = self.status, self._state(history)
        is_on = state in ("live", "shedding", "damaged", "late")
        signals = status.signals if is_on else {}
        faults: dict[str, float | None] = {k: s for k, s in signals.items() if s >= FAULT_SECONDS}
        # A file may end. So may a feed that was taken out of a running engine.
        is_retired = engine_answers and not self._is_listed
        is_done = state == "ended" and (is_retired or not history.is_live)
        now = history.end if is_on or is_done else history.present
        away = 0.0
        if not (is_on or is_done):
            since = history.away_since or history.end or now  # The monitor may have come later.
            away = faults[state] = max(now - since, time.monotonic() - self._connected)
        elif is_on and state != "live":
            faults[state] = None
        return {
            **{key: getattr(status, key) for key in _FIGURES},
            "state": state,
            "on": is_on,
            "now": now,
            "away": away if history.is_feed else 0,
            "signals": signals,
            "faults": faults,
            # The checksum changes the picture's address whenever there is a new one.
            "preview": zlib.crc32(status.preview or b""),
        }

    @property
    def _is_listed(self) -> bool:
        return time.monotonic() - self._heard < STALE_SECONDS

    def _state(self, history: History) -> str:
        if not self._is_listed:
            return "ended" if history.ended else "no answer"
        if not self.status.connected:
            return "ended" if self.status.ended else "no input"
        if self.status.delay >= _LATE_SECONDS:
            return "late"
        return self._loss if time.monotonic() - self._lost < _LOSS_SECONDS else "live"
