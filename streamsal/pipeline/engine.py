"""One source through all three stages."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from threading import Thread
from typing import Self

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.ingest.source import default_name, encodable
from streamsal.pipeline.decide import Decider
from streamsal.pipeline.link import Abandoned
from streamsal.pipeline.plan import EVENT_TYPES
from streamsal.pipeline.stages import Stages
from streamsal.settings import Settings
from streamsal.status import Status
from streamsal.stream.block import Block


class Engine:
    """A context manager; iterate it for blocks with the events of `settings.only`.

    Ingest and analysis run on threads, and decisions on the thread that iterates. Without a source,
    the first two stages are other processes, which `settings.stages` connects.
    """

    def __init__(self, source: str | None, settings: Settings) -> None:
        self.name = encodable(settings.name or default_name(source or "-"))
        self._source = source
        self._types = {"stream", *(EVENT_TYPES[name] for name in settings.only)}
        self._stages = Stages(settings)
        self._decider = Decider(self.name, settings)
        self._threads: list[Thread] = []
        self._fault: BaseException | None = None

    @property
    def status(self) -> Status:
        return self._decider.status

    def stop(self) -> None:
        """End the source here, from any thread. Iteration goes on to the `ended` event."""
        self._stages.stop.set()
        if self._source is None:
            self.abort()

    def abort(self) -> None:
        """End the iteration at once, from any thread."""
        self._stages.stop.set()
        self._stages.abort.set()

    def __enter__(self) -> Self:
        stages, source = self._stages, self._source
        with ExitStack() as resources:
            resources.enter_context(stages)
            self._inlet = resources.enter_context(closing(stages.inlet("decide")))
            resources.callback(self._join)
            if source is not None:
                inlet = stages.inlet("analyse")
                self._spawn("ingest", lambda: stages.ingest(source))
                self._spawn("analyse", lambda: stages.analyse(inlet))
            self._resources = resources.pop_all()
        return self

    def __iter__(self) -> Iterator[Block]:
        try:
            for block in self._decider.decide(self._inlet):
                yield replace(block, events=[e for e in block.events if e.type in self._types])
        except Abandoned:
            if self._fault:
                raise self._fault from None

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _join(self) -> None:
        self.abort()
        for thread in self._threads:
            thread.join()

    def _spawn(self, name: str, stage: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                stage()
            except StreamsalError:
                pass  # It reaches the last stage as a message.
            except BaseException as fault:
                self._fault = fault
                self.abort()

        self._threads.append(Thread(target=guarded, name=f"streamsal-{name}", daemon=True))
        self._threads[-1].start()
