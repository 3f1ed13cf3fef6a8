"""The present and the recent past of every channel, for the live page. Its memory is bounded."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

import msgspec

from streamsal.events import Event
from streamsal.outputs.page.channel import Channel
from streamsal.outputs.page.history import History
from streamsal.status import STALE_SECONDS, Status

MAX_CHANNELS = 500
MAX_PICTURES = 6000  # Of all channels together.

Histories = dict[str, History]
T = TypeVar("T")


class Board:
    """Takes events and health from any threads, and answers the pages of any number more."""

    def __init__(self) -> None:
        self.histories: Histories = {}  # Those that are shown.
        self._channels: dict[str, Channel] = {}
        self._answered = -math.inf
        self._lock = threading.Lock()

    def add(self, histories: Histories, events: Iterable[tuple[Event, float]]) -> None:
        """Each event comes with the Unix time at which it was emitted."""
        with self._lock:
            for event, emitted in events:
                _latest(histories, event.source, History).add(event, emitted)

    def show(self, histories: Histories) -> None:
        """These in place of the shown ones. A channel of which they know nothing stays."""
        with self._lock:
            for name in self.histories.keys() - histories.keys():
                _latest(histories, name, History)
            self.histories = histories

    def set_health(self, statuses: dict[str, Status], asked: float) -> None:
        """Take the engine's answer to what was `asked` at that monotonic time."""
        with self._lock:
            self._answered = time.monotonic()
            for name, status in statuses.items():
                history = _latest(self.histories, name, History)
                if status.connected:
                    history.reach(status.now, asked)
                _latest(self._channels, name, Channel).update(status, history.end)
            for channel in self._channels.values():  # Also those that the engine no longer has.
                while len(channel.pictures) > MAX_PICTURES // len(self._channels):
                    channel.pictures.popleft()

    def picture(self, source: str, at: float | None) -> bytes | None:
        with self._lock:
            return self._channels[source].picture(at) if source in self._channels else None

    def news(self, source: str, cursor: str) -> bytes:
        """JSON: every channel's health, and the events of one since the `cursor` of earlier news.

        An empty `source` stands for the first.
        """
        with self._lock:
            histories = self.histories
            answers = time.monotonic() - self._answered < STALE_SECONDS
            channels = [
                _latest(self._channels, name, Channel).health(history, engine_answers=answers)
                | {"name": name}
                for name, history in sorted(histories.items())
            ]
            source = source or min(histories, default="")
            news = histories.get(source, History()).since(cursor)
        notice = "" if channels else "Waiting for the engine."
        if not answers and any(channel["faults"] for channel in channels):
            notice = "The engine does not answer."
        return msgspec.json.encode(
            news | {"notice": notice, "channels": channels, "source": source}
        )


def _latest(table: dict[str, T], name: str, make: Callable[[], T]) -> T:
    """The entry of this name. A new one may push out the one that was used longest ago."""
    table[name] = table.pop(name) if name in table else make()
    if len(table) > MAX_CHANNELS:
        del table[next(iter(table))]
    return table[name]
