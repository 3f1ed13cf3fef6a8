"""Work on a thread of its own, behind a bounded queue."""

import time
from collections import deque
from collections.abc import Callable
from threading import Condition, Thread
from typing import Generic, TypeVar

T = TypeVar("T")

_CLOSE_SECONDS = 5.0  # An operator that hangs must not keep its program from going on.


class Background(Generic[T]):
    """Calls `work` with each item in turn. What that raises is raised by `put` or `finish`."""

    def __init__(self, name: str, work: Callable[[T], None], capacity: int) -> None:
        self._work, self._capacity = work, capacity
        self._waiting: deque[tuple[T, float]] = deque()
        self._current: float | None = None  # When the item in hand was put.
        self._changed = Condition()
        self._error: BaseException | None = None
        self._closed = False
        self._thread = Thread(target=self._run, name=f"streamsal-{name}", daemon=True)
        self._thread.start()

    def __len__(self) -> int:
        return len(self._waiting)

    def age(self, *, waiting_only: bool = False) -> float:
        """For how many seconds the oldest item that is not done has been here."""
        with self._changed:
            since = None if waiting_only else self._current
            since = since or (self._waiting[0][1] if self._waiting else None)
        return time.monotonic() - since if since else 0.0

    def put(self, item: T) -> None:
        with self._changed:
            self._wait(lambda: len(self._waiting) < self._capacity)
            self._waiting.append((item, time.monotonic()))
            self._changed.notify_all()

    def take_back(self) -> list[T]:
        """Remove the items that have not been begun."""
        with self._changed:
            items = [item for item, _ in self._waiting]
            self._waiting.clear()
        return items

    def finish(self) -> None:
        """Wait until every item is done."""
        with self._changed:
            self._wait(lambda: not self._waiting and self._current is None)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(_CLOSE_SECONDS)

    def _wait(self, condition: Callable[[], bool]) -> None:
        self._changed.wait_for(lambda: self._error or condition())
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            while True:
                with self._changed:
                    self._current = None
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._waiting or self._closed)
                    if self._closed:
                        return
                    item, self._current = self._waiting.popleft()
                self._work(item)
        except BaseException as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()
