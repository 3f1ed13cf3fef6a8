"""The one way out for a source's events: numbered, journalled, published, then read."""

import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from threading import Thread
from typing import Self

from streamsal.bus.hub import Hub
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Stream
from streamsal.iteration import EventQueue
from streamsal.plugins import Sink

log = logging.getLogger(__name__)

READER_EVENTS = 100_000  # About half a day of one channel.


class Exit:
    """Each reader and sink has a queue of its own, so none of them holds up an event.

    When a queue is full a file waits, and a feed drops that reader's oldest events. With
    `on_failure`, which hears of each sink that fails, the hub is shared and nothing waits.
    """

    def __init__(
        self,
        hub: Hub,
        sinks: Iterable[Sink],
        on_failure: Callable[[StreamsalError], None] | None = None,
    ) -> None:
        self._hub, self._on_failure = hub, on_failure
        self._readers: list[EventQueue] = []
        self._lagging: set[EventQueue] = set()
        self._waits = False
        self.failure: StreamsalError | None = None  # Of the first sink that failed.
        self._resources = ExitStack()
        try:
            for sink in sinks:
                self._start(sink)
        except StreamsalError as error:
            self._fail(error)

    def attach(self, reader: EventQueue) -> None:
        self._readers.append(reader)

    def emit(self, event: AnyEvent) -> None:
        if isinstance(event, Stream) and event.state == "started":
            self._waits = not (event.is_feed or self._on_failure)
        event = self._hub.emit(event)
        for reader in self._readers:
            if reader.put(event, wait=self._waits):
                continue
            if reader not in self._lagging:
                self._lagging.add(reader)
                log.error("a reader is %d events behind; it loses the oldest", READER_EVENTS)

    def close(self) -> None:
        """Let the sinks deliver what is left."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, sink: Sink) -> None:
        queue = EventQueue(READER_EVENTS)

        def drain() -> None:
            try:
                with closing(sink), closing(queue):
                    while event := queue.get():
                        sink.send(event)
            except StreamsalError as error:
                self._fail(error)

        thread = Thread(target=drain, name="streamsal-sink", daemon=True)
        thread.start()
        self._resources.callback(thread.join)
        self._resources.callback(queue.finish)
        self.attach(queue)

    def _fail(self, error: StreamsalError) -> None:
        self.failure = self.failure or error
        if self._on_failure:
            self._on_failure(error)
