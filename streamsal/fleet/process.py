"""Starts worker processes, hears their reports, and says why one died."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import msgspec

from streamsal.bus.numbering import Numbers
from streamsal.fleet.messages import STOP_SIGNAL, Job, Report, decode, encode
from streamsal.settings import Settings

STUCK_SECONDS = 300.0

# The parallelism is between processes; pools of threads inside each would only contend.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def pack_job(source: str, settings: Settings, numbers: Numbers | None = None, **task: Any) -> bytes:
    table = msgspec.to_builtins(settings)
    return encode(Job(os.fsencode(source), table, os.getcwdb(), numbers, **task))


class Worker:
    """A process of our own rather than of `multiprocessing`, which Dask's workers may not use."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "streamsal.fleet.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=_ONE_THREAD | dict(os.environ) | paths,
                process_group=0,  # Ctrl-C is for the owner, which stops its workers in order.
            )
        self.pid = self._process.pid

    def start(self, job: bytes) -> None:
        self._progress, self._moved = 0.0, time.monotonic()
        with suppress(OSError):  # `receive` finds out what happened.
            self._connection.send_bytes(job)

    def receive(self, seconds: float) -> Report | None:
        """The next report, if one comes in time. A process that is lost gives a last one."""
        try:
            if not self._connection.poll(seconds):
                return None
            report = decode(self._connection.recv_bytes(), Report)
        except (EOFError, OSError):
            self.close()
            code = self._process.returncode
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return self.kill(f"its process died ({cause})")
        if status := report.status:
            if not status.frames + status.now or status.now != self._progress:
                self._progress, self._moved = status.now, time.monotonic()
            elif time.monotonic() - self._moved > STUCK_SECONDS:
                return self.kill(f"no progress for {STUCK_SECONDS:.0f} s")
        return report

    def stop(self) -> None:
        self._process.send_signal(STOP_SIGNAL)

    def kill(self, reason: str) -> Report:
        self.close()
        return Report(done=True, error=reason)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        """End the process, and any bridge that it started."""
        if not self._connection.closed:
            self._connection.close()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.wait()
