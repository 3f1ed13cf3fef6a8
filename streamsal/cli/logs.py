"""The command's log, on standard error."""

import logging
import os
import sys
import time
from contextlib import suppress
from queue import Full, Queue
from threading import Thread

_MOST_WAITING = 10_000
_FLUSH_SECONDS = 2.0


class StandardError(logging.Handler):
    """A pipe is written by a thread, since one that nobody reads must not hold up the engine."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: Queue[str] = Queue(_MOST_WAITING)
        Thread(target=self._write, name="streamsal-log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Full, OSError):
            if sys.stderr and sys.stderr.isatty():  # A progress bar keeps these lines above itself.
                print(self.format(record), file=sys.stderr)
            elif sys.stderr:
                self._lines.put_nowait(f"{self.format(record)}\n")

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self._lines.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.001)

    def _write(self) -> None:
        while True:
            with suppress(OSError):
                os.write(2, self._lines.get().encode(errors="backslashreplace"))
            self._lines.task_done()
