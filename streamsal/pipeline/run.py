"""A run: the engine's events, numbered, journalled, published and handed to the caller."""

import threading
import weakref
from collections.abc import Callable, Generator
from contextlib import ExitStack

from streamsal.bus.hub import Hub
from streamsal.events import AnyEvent
from streamsal.iteration import EventQueue, EventStream
from streamsal.pipeline.engine import Engine
from streamsal.pipeline.sinks import open_sinks
from streamsal.settings import Settings
from streamsal.status import Status

_REPORT_SECONDS = 1.0


class Run(EventStream):
    """The events of one source. It starts when the first is asked for."""

    def __init__(
        self,
        source: str | None,
        settings: Settings,
        progress: Callable[[float, float | None], None] | None = None,
    ) -> None:
        self._engine = Engine(source, settings)
        self._queue = queue = EventQueue(256)
        events = _events(self._engine, settings, progress)
        self._thread = threading.Thread(target=_fill, args=[events, queue], daemon=True)
        # A loop that is left early must not leave threads behind.
        self._close = weakref.finalize(self, _close, self._engine, queue, self._thread)

    @property
    def status(self) -> Status:
        return self._engine.status

    def stop(self) -> None:
        """End the source here; what is pending is decided, and `ended` follows."""
        self._engine.stop()

    def close(self) -> None:
        self._close()

    def _events(self) -> EventQueue:
        if self._thread.ident is None and self._close.alive:
            self._thread.start()
        return self._queue


def _fill(events: Generator[AnyEvent], queue: EventQueue) -> None:
    try:
        for event in events:
            queue.put(event)
    except BaseException as error:
        queue.finish(error)
    else:
        queue.finish()


def _close(engine: Engine, queue: EventQueue, thread: threading.Thread) -> None:
    engine.abort()
    queue.close()
    if thread.is_alive():
        thread.join()


def _events(
    engine: Engine, settings: Settings, progress: Callable[[float, float | None], None] | None
) -> Generator[AnyEvent]:
    with ExitStack() as resources:
        hub = resources.enter_context(Hub(settings.publish, settings.journal, settings.bus))
        send = resources.enter_context(open_sinks(settings, engine.name))
        resources.enter_context(engine)
        if settings.publish:
            resources.callback(_keep_reporting(hub, engine).set)
        for block in engine:
            for event in map(hub.emit, block.events):
                send(event)
                yield event
            if progress:
                progress(engine.status.now, engine.status.duration)


def _keep_reporting(hub: Hub, engine: Engine) -> threading.Event:
    """Report health even while the feed is away, until the returned event is set."""
    done = threading.Event()

    def report() -> None:
        while not done.is_set():
            hub.report(engine.name, engine.status)
            done.wait(_REPORT_SECONDS)

    threading.Thread(target=report, name="streamsal-health", daemon=True).start()
    return done
