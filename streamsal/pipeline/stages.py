"""The stages before the last, as jobs that run alike on a thread or in a process of their own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event
from typing import Self

import zmq

from streamsal.errors import StreamsalError
from streamsal.ingest.message import End
from streamsal.ingest.source import Source, encodable
from streamsal.pipeline.link import Abandoned, Inlet, Outlet
from streamsal.pipeline.plan import Plan
from streamsal.settings import Settings


class Stages:
    """`stop` ends the source in good order; `abort` gives up on whatever is still under way."""

    def __init__(self, settings: Settings, plan: Plan | None = None) -> None:
        self.stop, self.abort = Event(), Event()
        self.plan = plan or Plan(settings)
        self._settings = settings

    def __enter__(self) -> Self:
        self._context = zmq.Context()
        return self

    def __exit__(self, *_: object) -> None:
        self._context.term()

    def inlet(self, stage: str) -> Inlet:
        peer = "ingest" if stage == "analyse" else "analyse"
        return Inlet(self._context, self._endpoint(stage), peer, self._settings.bus, self.abort)

    def outlet(self, stage: str) -> Outlet:
        return Outlet(self._context, self._endpoint(stage), stage, self._settings.bus, self.abort)

    def ingest(self, source: Source, outlet: Outlet) -> None:
        from streamsal.ingest.reader import read_messages
        from streamsal.pipeline.ingest import ingest_options

        with _passing_failure_to(outlet):
            options = ingest_options(str(source), self._settings, self.plan)
            with closing(read_messages(source, options, self.stop)) as batches:
                for batch in batches:
                    outlet.send(batch)

    def analyse(self, inlet: Inlet, outlet: Outlet) -> None:
        from streamsal.pipeline.analyse import analyse

        with _passing_failure_to(outlet):
            analyse(inlet, outlet.send, self.plan)

    def _endpoint(self, stage: str) -> str:
        return getattr(self._settings.stages, stage) or f"inproc://{stage}"


@contextmanager
def _passing_failure_to(outlet: Outlet) -> Iterator[None]:
    with suppress(Abandoned):
        try:
            yield
        except StreamsalError as error:
            with suppress(StreamsalError):
                outlet.send([End(None, encodable(str(error)), error.exit_status)])
            raise
