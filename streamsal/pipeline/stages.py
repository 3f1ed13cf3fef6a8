"""The stages before the last, as jobs that run alike on a thread or in a process of their own."""

from collections.abc import Callable
from contextlib import closing, suppress
from threading import Event
from typing import Self

import zmq

from streamsal.errors import StreamsalError
from streamsal.ingest.message import StageMessage
from streamsal.ingest.source import encodable, scheme
from streamsal.pipeline.link import Abandoned, Inlet, Outlet
from streamsal.settings import Settings
from streamsal.stream.block import Block


class Stages:
    """`stop` ends the source in good order; `abort` gives up on whatever is still under way."""

    def __init__(self, settings: Settings) -> None:
        self.stop, self.abort = Event(), Event()
        self._settings = settings

    def __enter__(self) -> Self:
        self._context = zmq.Context()
        return self

    def __exit__(self, *_: object) -> None:
        self._context.term()

    def inlet(self, stage: str) -> Inlet:
        peer = "ingest" if stage == "analyse" else "analyse"
        return Inlet(self._context, self._endpoint(stage), peer, self._settings.bus, self.abort)

    def ingest(self, source: str) -> None:
        from streamsal.ingest.reader import read_messages

        def work(outlet: Outlet) -> None:
            message = None
            with closing(read_messages(source, self._settings, self.stop)) as messages:
                for message in messages:
                    outlet.send(message)
            if message is None:  # Stopped before the first frame.
                outlet.send(StageMessage(block=Block(), last=True))

        settings = self._settings
        feed = bool(scheme(source) or settings.realtime or settings.input.live)
        self._feed("analyse", work, feed=feed)

    def analyse(self, inlet: Inlet) -> None:
        from streamsal.pipeline.analyse import analyse

        with closing(inlet):
            self._feed("decide", lambda outlet: analyse(inlet, outlet.send, self._settings))

    def _feed(self, stage: str, work: Callable[[Outlet], None], *, feed: bool = True) -> None:
        """Do `work` for the next stage; a failure is passed on to it, and raised here too."""
        endpoint, bus = self._endpoint(stage), self._settings.bus
        outlet = Outlet(self._context, endpoint, stage, bus, self.abort, feed=feed)
        with closing(outlet), suppress(Abandoned):
            try:
                work(outlet)
            except StreamsalError as error:
                failure = StageMessage(block=Block(), last=True, error=encodable(str(error)))
                failure.exit_status = error.exit_status
                with suppress(StreamsalError):
                    outlet.send(failure)
                raise

    def _endpoint(self, stage: str) -> str:
        return getattr(self._settings.stages, stage) or f"inproc://{stage}"
