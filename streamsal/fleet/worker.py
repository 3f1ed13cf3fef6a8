"""The worker process: runs one job after another for its owner, and dies when the owner does.

Each source has a process to itself, so that a crash in a decoder costs no other.
"""

import logging
import os
import sys
import threading
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from streamsal.errors import StreamsalError
from streamsal.fleet.messages import FORMAT, Answer, Job, Report, decode, encode
from streamsal.ingest.source import redact

if TYPE_CHECKING:
    from streamsal.pipeline.engine import Engine

REPORT_SECONDS = 0.5


class _OwnerLink(logging.Handler):
    """The connection to the owner. Log records travel with the next report."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._turn = threading.Lock()
        self._logs: deque[tuple[int, str]] = deque(maxlen=100)

    def emit(self, record: logging.LogRecord) -> None:
        self._logs.append((record.levelno, _clean(record.getMessage())))

    def receive(self) -> bytes:
        try:
            return self._connection.recv_bytes()
        except (EOFError, OSError):
            os._exit(0)

    def exchange(self, report: Report) -> Answer:
        with self._turn:
            report.logs = [self._logs.popleft() for _ in range(len(self._logs))]
            with suppress(OSError):  # Then `receive` finds that the owner has gone.
                self._connection.send_bytes(encode(report))
            return decode(self.receive(), Answer)


class _JobRunner:
    def __init__(self, owner: _OwnerLink) -> None:
        self._owner = owner
        self._engine: Engine | None = None
        self._finished = threading.Event()

    def perform(self, job: bytes) -> None:
        # A source that says nothing gives no blocks, so health has a thread of its own.
        pulse = threading.Thread(target=self._pulse, daemon=True)
        pulse.start()
        failure = None
        try:
            self._analyse(decode(job, Job))
        except StreamsalError as error:
            failure = _clean(str(error))
        except Exception as error:
            failure = _clean(f"unexpected {type(error).__name__}: {error}")
        self._finished.set()
        pulse.join()
        self._report(done=True, error=failure)

    def _analyse(self, job: Job) -> None:
        from streamsal.pipeline.engine import Engine
        from streamsal.pipeline.sinks import open_sinks
        from streamsal.settings import parse_settings

        if job.v != FORMAT:
            raise StreamsalError("this worker runs another version of streamsal")
        with suppress(OSError):
            os.chdir(job.folder)
        settings = parse_settings(job.settings)
        assert settings.name
        source = os.fsdecode(job.source)
        with open_sinks(settings, settings.name) as send, Engine(source, settings) as engine:
            self._engine = engine
            for block in engine:
                if block.events:
                    for event in self._owner.exchange(Report(events=list(block.events))).events:
                        send(event)

    def _pulse(self) -> None:
        while not self._finished.wait(REPORT_SECONDS):
            if self._report().stop and self._engine:
                self._engine.stop()

    def _report(self, done: bool = False, error: str | None = None) -> Answer:
        status = self._engine.status if self._engine else None
        return self._owner.exchange(Report(status=status, done=done, error=error))


def _clean(text: str) -> str:
    return redact(text).encode(errors="replace").decode()


def main() -> None:
    owner = _OwnerLink(Connection(int(sys.argv[1])))
    logging.basicConfig(handlers=[owner])
    logging.getLogger("streamsal").setLevel(logging.INFO)
    while True:
        _JobRunner(owner).perform(owner.receive())


if __name__ == "__main__":
    main()
