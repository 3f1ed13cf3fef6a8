"""What a worker process and its owner say: a job goes out, and reports come back."""

import signal
from typing import Any

import msgspec
from msgspec import Struct

from streamsal.bus.numbering import Numbers
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent
from streamsal.pipeline.tasks import Events, Task
from streamsal.status import Status

FORMAT = 3
LOST_SECONDS = 15.0  # A worker reports twice a second; silent for this long, it is killed.
SILENT = f"its worker was silent for {LOST_SECONDS:.0f} s"
STOP_SIGNAL = signal.SIGUSR1  # Asks a worker to decide what is pending and end.
STOP, DISMISSED = b"stop", b""  # All that `serve` says to a relay after the job.


class Job(Struct):
    source: bytes  # File names need not be valid Unicode.
    settings: dict[str, Any]
    folder: bytes  # Relative paths start here, on machines that have it.
    numbers: Numbers | None = None  # Given by `serve`, which numbers the events.
    task: Task = msgspec.field(default_factory=Events)
    output: bytes = b""  # For a task that writes its own files.
    analysis: bytes | None = None
    v: int = FORMAT


class Report(Struct, kw_only=True):
    events: list[AnyEvent] = []
    status: Status | None = None
    logs: list[tuple[int, str]] = []  # Levels and messages.
    done: bool = False
    error: str | None = None


class Hello(Struct):
    """A relay's first message: it asks for the job that goes with its ticket."""

    ticket: str


encode = msgspec.msgpack.encode


def decode(data: bytes, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise StreamsalError(f"bad message; do all machines run one version? ({error})") from None
