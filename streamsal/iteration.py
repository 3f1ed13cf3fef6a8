"""How events reach a reader: a bounded queue, behind `for` and `async for`."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Condition
from typing import Self

from streamsal.errors import UsageError
from streamsal.events import AnyEvent


class EventQueue:
    """The writer calls `put`, then `finish`. The reader takes events, and may `close` early."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._events: deque[AnyEvent] = deque()
        self._changed = Condition()
        self._wakers: set[Callable[[], None]] = set()  # Of the tasks that wait in `get_async`.
        self._error: BaseException | None = None
        self._finished = self._closed = False

    def put(self, event: AnyEvent, *, wait: bool = True) -> bool:
        """Add an event. Without `wait`, a full queue drops its oldest and returns False."""
        with self._changed:
            while wait and len(self._events) >= self._capacity:
                self._changed.wait()
            if full := len(self._events) >= self._capacity:
                self._events.popleft()
            if not self._closed:
                self._events.append(event)
                self._notify()
        return not full

    def finish(self, error: BaseException | None = None) -> None:
        """No more will come. The reader gets `error` after the last event."""
        with self._changed:
            self._finished, self._error = True, None if self._closed else error
            self._notify()

    def close(self) -> None:
        """Discard what waits and what is still to come, and end the reader's iteration."""
        with self._changed:
            self._closed = True
            self._events.clear()
            self.finish()

    def get(self) -> AnyEvent | None:
        """The next event, or None at the end."""
        with self._changed:
            self._changed.wait_for(self._is_ready)
            if self._events:
                self._changed.notify_all()
                return self._events.popleft()
            error, self._error = self._error, None
        if error:
            raise error
        return None

    async def get_async(self) -> AnyEvent | None:
        """As `get`, with no thread. A wait that is cancelled takes no event."""
        import asyncio

        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(changed.set)

        await asyncio.sleep(0)  # A long backlog must not starve the program's other tasks.
        try:
            while True:
                with self._changed:
                    if self._is_ready():
                        return self.get()
                    changed.clear()
                    self._wakers.add(wake)
                await changed.wait()
        finally:
            with self._changed:
                self._wakers.discard(wake)

    def _is_ready(self) -> bool:
        return bool(self._events) or self._finished

    def _notify(self) -> None:
        self._changed.notify_all()
        while self._wakers:
            self._wakers.pop()()


class EventStream(ABC):
    """Events for `for` or `async for`. Use `with`, or call `close`, to stop early."""

    _exhausted = False

    @abstractmethod
    def _events(self) -> EventQueue:
        """The queue to read, once whatever fills it has been started."""

    @abstractmethod
    def close(self) -> None:
        """Stop, from any thread; a waiting `__next__` then ends the iteration."""

    def __iter__(self) -> Self:
        if self._exhausted:
            raise UsageError(
                "these events have been read; keep them in a list, or use streamsal.load"
            )
        return self

    def __next__(self) -> AnyEvent:
        if (event := self._events().get()) is None:
            self._exhausted = True
            raise StopIteration
        return event

    def __aiter__(self) -> Self:
        return self.__iter__()

    async def __anext__(self) -> AnyEvent:
        if (event := await self._events().get_async()) is None:
            self._exhausted = True
            raise StopAsyncIteration
        return event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
