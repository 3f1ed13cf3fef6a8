"""A run: an engine and its exit on a thread, with the caller as one reader of the events."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from threading import Event, Lock, Thread, current_thread

from streamsal.analyses import Analysis
from streamsal.bus.hub import Hub
from streamsal.bus.numbering import Numbers
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Shot, is_state
from streamsal.ingest.source import Source
from streamsal.iteration import EventQueue, EventStream
from streamsal.pipeline.engine import Engine
from streamsal.pipeline.exit import READER_EVENTS, Exit
from streamsal.pipeline.plan import Plan
from streamsal.plugins import sink_makers
from streamsal.settings import Settings
from streamsal.status import Progress, Status

_REPORT_SECONDS = 0.25


class Run(EventStream):
    """The events of one source. It starts when the first is asked for, and waits for no reader.

    `served` is for a channel whose `serve` runs the plugins' sinks and has numbered it so far.
    """

    def __init__(
        self,
        source: Source | None,
        settings: Settings,
        progress: Progress | None = None,
        served: Numbers | None = None,
        supplied: Sequence[Analysis] = (),
    ) -> None:
        self._engine = Engine(source, settings, progress, Plan(settings, supplied))
        self._queue = EventQueue(READER_EVENTS)
        self._starting = Lock()
        # The thread holds no reference to this object, so leaving a loop early stops it.
        arguments = self._engine, settings, served, self._queue
        self._thread = Thread(target=_run, args=arguments, name="streamsal-run", daemon=True)
        self._close = weakref.finalize(self, _close, self._engine, self._queue, self._thread)

    @property
    def status(self) -> Status:
        return self._engine.health.status

    @property
    def finished(self) -> bool:
        """Whether every event has gone out, though this reader may not have taken them all."""
        return self._thread.ident is not None and not self._thread.is_alive()

    def stop(self) -> None:
        """End the source here; what is pending is decided, and `ended` follows."""
        self._engine.stop()

    def close(self) -> None:
        self._close()

    def _events(self) -> EventQueue:
        with self._starting:
            if self._thread.ident is None and self._close.alive:
                self._thread.start()
        return self._queue


def _run(engine: Engine, settings: Settings, served: Numbers | None, reader: EventQueue) -> None:
    failures: list[StreamsalError] = []  # Of sinks.

    def emit(event: AnyEvent) -> None:
        if engine.plan.is_asked(event):
            way_out.emit(event)
        elif settings.clips.folder and isinstance(event, Shot):
            way_out.tell_last_sink(event)  # Live clips need the cuts, whatever `only` says.
        if failures and not is_state(event, "ended"):
            raise failures[0]

    try:
        with ExitStack() as resources:
            hub = resources.enter_context(Hub(settings.publish, settings.journal, settings.bus))
            if served:
                hub.numbering.resume(engine.name, served)
            sinks = [] if served else sink_makers(settings.plugins)
            if settings.clips.folder:  # Clips are cut where the recording is.
                from streamsal.outputs.video.live import LiveClips

                sinks.append(partial(LiveClips, settings, engine.name))
            way_out = resources.enter_context(closing(Exit(hub, sinks, failures.append)))
            way_out.attach(reader)
            if settings.publish:
                resources.enter_context(_reporting(hub, engine))
            if all(sink.tried.wait() for sink in way_out.sinks) and not failures:
                engine.run(emit)
        reader.finish(failures[0] if failures else None)
    except BaseException as error:
        reader.finish(error)


@contextmanager
def _reporting(hub: Hub, engine: Engine) -> Iterator[None]:
    """Report health even while the feed is away."""
    done = Event()

    def report() -> None:
        hub.report(engine.name, engine.health.status)
        while not done.wait(_REPORT_SECONDS):
            hub.report(engine.name, engine.health.status)

    thread = Thread(target=report, name="streamsal-health", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _close(engine: Engine, reader: EventQueue, thread: Thread) -> None:
    engine.abort()
    reader.close()
    # The collector may call this on one of the run's own threads, which the run waits for.
    if thread.is_alive() and not current_thread().name.startswith("streamsal-"):
        thread.join()
