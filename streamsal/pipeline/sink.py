"""A sink on a thread of its own, so that however it starts, fails or hangs, nothing else waits."""

import time
from collections.abc import Callable
from contextlib import closing
from threading import Event, Thread

from streamsal.errors import StreamsalError
from streamsal.iteration import EventQueue
from streamsal.plugins import Sink

_HUNG_SECONDS = 5.0


class QueuedSink:
    """With `retry`, a sink that fails is made again after that many seconds, and goes on."""

    def __init__(
        self,
        make: Callable[[], Sink],
        queue: EventQueue,
        on_failure: Callable[[StreamsalError], None],
        retry: float | None,
    ) -> None:
        self._make, self._queue, self._on_failure, self._retry = make, queue, on_failure, retry
        self.tried = Event()  # It has started, or failed to.
        self._closing = Event()
        self._sending_since: float | None = None
        self._thread = Thread(target=self._run, name="streamsal-sink", daemon=True)
        self._thread.start()

    def finish(self) -> None:
        self._closing.set()
        self._queue.finish()

    def join(self) -> None:
        """Wait for it to deliver what is left, unless it hangs over an event."""
        while self._thread.is_alive():
            if (since := self._sending_since) and time.monotonic() - since > _HUNG_SECONDS:
                self._on_failure(StreamsalError("a sink hung, and did not get its last events"))
                self._queue.close()
                return
            self._thread.join(0.1)

    def _run(self) -> None:
        with closing(self._queue):
            while True:
                try:
                    return self._deliver()
                except StreamsalError as error:
                    self._on_failure(error)
                finally:
                    self.tried.set()
                if self._retry is None or self._closing.wait(self._retry):
                    return None

    def _deliver(self) -> None:
        with closing(self._make()) as sink:
            self.tried.set()
            while event := self._queue.get():
                self._sending_since = time.monotonic()
                try:
                    sink.send(event)
                finally:
                    self._sending_since = None
