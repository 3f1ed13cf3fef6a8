"""Where events leave the engine: numbered, journalled, then published."""

import threading
from contextlib import ExitStack
from typing import Self

from streamsal.bus.numbering import E, Numbering
from streamsal.bus.registry import SourceRegistry
from streamsal.bus.settings import BusSettings
from streamsal.status import Status


class Hub:
    """Takes the events of any number of sources, from any thread. No subscriber can hold it up.

    `endpoint` is the address that was bound, which tells the port chosen for `tcp://127.0.0.1:*`.
    """

    def __init__(self, publish: str | None, journal: str | None, settings: BusSettings) -> None:
        self._lock = threading.Lock()
        self._registry = SourceRegistry()
        self._journal = self._publisher = None
        self.endpoint: str | None = None
        with ExitStack() as stack:
            if publish or journal:
                from streamsal.bus.journal import Journal

                self._journal = Journal(journal, settings)
                stack.callback(self._journal.close)
            self.numbering = Numbering(self._journal.latest() if self._journal else None)
            if publish and self._journal:
                from streamsal.bus.publisher import Publisher

                self._publisher = Publisher(publish, self._journal, self._registry, settings)
                self.endpoint = self._publisher.endpoint
                stack.callback(self._publisher.close)
            self._resources = stack.pop_all()

    @property
    def journal_error(self) -> str | None:
        """Why the journal cannot be written just now. Events are still numbered and published."""
        return self._journal.error if self._journal else None

    def emit(self, event: E) -> E:
        """The event with its numbers. It goes to the journal before anyone else can see it."""
        with self._lock:
            event = self.numbering.stamp(event)
            if self._journal:
                self._journal.append(event)
            self._registry.note(event)
        if self._publisher:
            self._publisher.wake()
        return event

    def report(self, source: str, status: Status) -> None:
        """Keep the latest health of `source`. One that is not heard of soon counts as down."""
        self._registry.report(source, status)

    def retire(self, source: str) -> None:
        """Count `source` as ended, and leave it out of heartbeats until it is heard of again."""
        self._registry.retire(source)

    def close(self) -> None:
        """Stay up until subscribers have every event, for at most `bus.linger` seconds."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
