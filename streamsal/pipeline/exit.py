"""The one way out for a source's events: numbered, journalled, published, then read."""

import logging
from collections.abc import Callable, Iterable

from streamsal.bus.hub import Hub
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Stream
from streamsal.iteration import EventQueue
from streamsal.pipeline.sink import QueuedSink
from streamsal.plugins import Sink

log = logging.getLogger(__name__)

READER_EVENTS = 100_000  # About half a day of one channel.


class Exit:
    """Each reader and sink has a queue of its own, so none of them holds up an event.

    When a queue is full a file waits, and a feed drops that reader's oldest events. With `retry`
    the hub is shared, so nothing waits, and a sink that fails starts again after so many seconds.
    """

    def __init__(
        self,
        hub: Hub,
        sinks: Iterable[Callable[[], Sink]],
        on_failure: Callable[[StreamsalError], None],
        retry: float | None = None,
    ) -> None:
        self._hub, self._shared = hub, retry is not None
        self._readers: list[EventQueue] = []
        self._lagging: set[EventQueue] = set()
        self._waits = False
        self.sinks = []
        for make in sinks:
            self.attach(queue := EventQueue(READER_EVENTS))
            self.sinks.append(QueuedSink(make, queue, on_failure, retry))

    def attach(self, reader: EventQueue) -> None:
        self._readers.append(reader)

    def emit(self, event: AnyEvent) -> None:
        if isinstance(event, Stream) and event.state == "started":
            self._waits = not (event.is_feed or self._shared)
        event = self._hub.emit(event)
        for reader in self._readers:
            if not reader.put(event, wait=self._waits) and reader not in self._lagging:
                self._lagging.add(reader)
                log.error("a reader is %d events behind; it loses the oldest", READER_EVENTS)

    def tell_last_sink(self, event: AnyEvent) -> None:
        """Give that sink alone an event that it needs and nobody asked for, without a number."""
        self._readers[len(self.sinks) - 1].put(event, wait=self._waits)

    def close(self) -> None:
        """Let the sinks deliver what is left."""
        for sink in self.sinks:
            sink.finish()
        for sink in self.sinks:
            sink.join()
