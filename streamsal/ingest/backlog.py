"""The bounded queue between reading a source and assembling its blocks."""

import time
from collections import deque
from threading import Condition, Event
from typing import Any

_POLL = 0.05
_LEAST_ITEMS = 4


class Backlog:
    """Bounded by bytes. Every wait gives up once `stop` is set."""

    def __init__(self, stop: Event) -> None:
        self._stop = stop
        self._items: deque[tuple[Any, int, float]] = deque()
        self._changed = Condition()
        self.size = 0

    @property
    def age(self) -> float:
        """How many wall seconds the oldest item has waited."""
        with self._changed:
            return time.monotonic() - self._items[0][2] if self._items else 0.0

    def put(self, item: Any, size: int = 0) -> None:
        with self._changed:
            self._items.append((item, size, time.monotonic()))
            self.size += size
            self._changed.notify_all()

    def wait_below(self, size: int) -> None:
        with self._changed:
            while self.size > size and len(self._items) > _LEAST_ITEMS and not self._stop.is_set():
                self._changed.wait(_POLL)

    def get(self) -> Any:
        """The oldest item, or None if none comes for a moment."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._items, _POLL):
                return None
            item, size, _ = self._items.popleft()
            self.size -= size
            self._changed.notify_all()
            return item
