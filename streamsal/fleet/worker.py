"""The worker process: runs one job after another, pushes reports, and dies when its owner does.

Each source has a process to itself, so that a crash in a decoder costs no other.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from streamsal.errors import StreamsalError
from streamsal.fleet.messages import FORMAT, STOP_SIGNAL, Job, Report, decode, encode
from streamsal.pipeline.tasks import Paths, Save, Split, Stills
from streamsal.redaction import redact
from streamsal.status import Progress, Status

if TYPE_CHECKING:
    from streamsal.pipeline.run import Run

REPORT_SECONDS = 0.5


class _OwnerLink(logging.Handler):
    """The connection to the owner, for reports and log records from any thread."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._sending = threading.RLock()

    def emit(self, record: logging.LogRecord) -> None:
        self.push(Report(logs=[(record.levelno, _clean(record.getMessage()))]))

    def push(self, report: Report) -> None:
        try:
            with self._sending:
                self._connection.send_bytes(encode(report))
        except OSError:
            os._exit(0)


class _JobRunner:
    def __init__(self, owner: _OwnerLink) -> None:
        self._owner = owner
        self._run: Run | None = None
        self._progress: Status | None = None  # Of a task that is no run.
        self._finished = threading.Event()
        self._stopping = False

    def perform(self, job: bytes) -> None:
        signal.signal(STOP_SIGNAL, lambda *_: setattr(self, "_stopping", True))
        # A source that says nothing gives no events, so health has a thread of its own.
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
        self._owner.push(
            Report(status=self._run.status if self._run else None, done=True, error=failure)
        )

    def _analyse(self, job: Job) -> None:
        from streamsal.pipeline.run import Run
        from streamsal.settings import parse_settings

        if job.v != FORMAT:
            raise StreamsalError("this worker runs another version of streamsal")
        with suppress(OSError):
            os.chdir(job.folder)
        source, settings = os.fsdecode(job.source), parse_settings(job.settings)
        if isinstance(job.task, Save | Split | Stills):
            analysis = Path(os.fsdecode(job.analysis)) if job.analysis else None
            paths = Paths(Path(os.fsdecode(job.output)), analysis)
            job.task.perform(source, settings, paths, self._step, force=True)
            return
        with Run(source, settings, served=job.numbers) as run:
            self._run = run
            for event in run:
                self._owner.push(Report(events=[event]))

    @contextmanager
    def _step(self, *_: object, **__: object) -> Iterator[Progress]:
        yield lambda done, total: setattr(self, "_progress", Status(now=done, duration=total))
        self._progress = None

    def _pulse(self) -> None:
        while not self._finished.wait(REPORT_SECONDS):
            if self._run and self._stopping:
                self._run.stop()
            self._owner.push(Report(status=self._run.status if self._run else self._progress))


def _clean(text: str) -> str:
    return redact(text).encode(errors="replace").decode()


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    owner = _OwnerLink(connection)
    logging.basicConfig(handlers=[owner])
    logging.getLogger("streamsal").setLevel(logging.INFO)
    with suppress(EOFError, OSError):
        while True:
            _JobRunner(owner).perform(connection.recv_bytes())


if __name__ == "__main__":
    main()
