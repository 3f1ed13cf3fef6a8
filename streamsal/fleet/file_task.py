"""The task of one file. Its worker stays for the next: starting one costs more than a clip."""

import threading
from collections.abc import Callable

from msgspec import Struct

from streamsal.bus.event_file import encode_line
from streamsal.errors import StreamsalError
from streamsal.events import Stream
from streamsal.fleet.messages import LOST_SECONDS, SILENT, Report, encode
from streamsal.fleet.process import Worker

IDLE_SECONDS = 10.0

_idle: dict[Worker, threading.Timer] = {}
_lock = threading.Lock()


class Result(Struct):
    lines: bytearray = bytearray()  # The events, as JSON lines.
    logs: list[tuple[int, str]] = []
    error: str | None = None


def analyse_file(job: bytes, watch: Callable[[Report], None] | None = None) -> bytes:
    """The encoded `Result`. `watch` sees each report, and may raise to give up."""
    result, worker = Result(), acquire_worker()
    worker.start(job)
    try:
        report = Report()
        while not report.done:
            report = worker.receive(LOST_SECONDS) or worker.kill(SILENT)
            if watch:
                watch(report)
            for event in report.events:
                if isinstance(event, Stream) and event.live:
                    raise StreamsalError("it is a live feed; use `run` or `serve` for it")
                result.lines += encode_line(event)
            result.logs += report.logs[: 100 - len(result.logs)]
    except StreamsalError as error:
        report = worker.kill(str(error))
    result.error = report.error
    release_worker(worker)
    return encode(result)


def close_idle_workers() -> None:
    for worker in _idle.copy():
        _retire(worker)


def acquire_worker() -> Worker:
    with _lock:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.alive:
                return worker
            worker.close()
    return Worker()


def release_worker(worker: Worker) -> None:
    with _lock:
        timer = _idle[worker] = threading.Timer(IDLE_SECONDS, _retire, [worker])
        timer.daemon = True
        timer.start()


def _retire(worker: Worker) -> None:
    with _lock:
        if timer := _idle.pop(worker, None):
            timer.cancel()
            worker.close()
