"""Files of events: one JSON object to a line."""

import io
import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import msgspec

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import TYPES, VERSION, AnyEvent, Event, Shot, Skim, Stream, from_dict

log = logging.getLogger(__name__)

_MAX_LINE = 2**22
_SQLITE = b"SQLite format 3\0"
_DETAILS = [
    detail
    for detail in msgspec.structs.fields(Stream)
    if detail.name not in ("state", *Event.__struct_fields__)
]
_NOT_AN_EVENT = ValueError, RecursionError, msgspec.DecodeError


def encode_line(event: Event) -> bytes:
    return msgspec.json.encode(event.to_dict()) + b"\n"


def read_events(path: str | Path) -> Iterator[AnyEvent]:
    """The events in a journal or in JSON lines, one at a time. `-` is standard input."""
    piped = str(path) == "-"
    try:
        with open(0 if piped else path, "rb", closefd=not piped) as file:
            start = file.peek()
            if not start.startswith(_SQLITE):
                text = io.TextIOWrapper(file, json.detect_encoding(start), errors="replace")
                yield from _read_lines(text, "standard input" if piped else str(path))
                return
    except OSError as error:
        raise StreamsalError(f"cannot read {path}: {error.strerror}") from None
    if piped:
        raise UsageError("a journal cannot be read from standard input; name its file")
    from streamsal.bus.journal import read_journal

    yield from read_journal(path)


@contextmanager
def appending(path: Path) -> Iterator[tuple[AnyEvent | None, Callable[[Event], object]]]:
    """Yield the last event in `path`, to go on from after any crash, and a function to add one."""
    import fcntl

    try:
        with open(path, "a+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise StreamsalError(f"another listener is writing to {path}") from None

            def add(event: Event) -> None:
                file.write(encode_line(event))
                file.flush()

            yield _last_event(file, path), add
    except OSError as error:
        raise StreamsalError(f"cannot write {path}: {error.strerror or error}") from None


def _read_lines(file: TextIO, name: str) -> Iterator[AnyEvent]:
    for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), 1):
        try:
            event = _decode_line(line) if line.strip() else None
        except _NOT_AN_EVENT as error:
            unfinished = line.startswith("{") and line.count("{") > line.count("}")
            if unfinished and number > 1 and not file.read(_MAX_LINE).strip():
                log.warning("%s was cut short; leaving out its unfinished last line", name)
                return
            raise StreamsalError(f"{name}, line {number}, is not an event: {error}") from None
        if event:
            yield event


def _decode_line(line: str | bytes) -> AnyEvent | None:
    """None for a cue or an unknown type that another program wrote its own way."""
    fields = msgspec.json.decode(line, type=dict)
    if fields.get("v", VERSION) != VERSION:
        raise ValueError(f"it has format {fields['v']!r}, and this version reads format {VERSION}")
    kind = fields.get("type", "stream")
    try:
        event = from_dict(_usable_details(fields) if kind == "stream" else fields)
        end = event.end if isinstance(event, Shot | Skim) else 0
        if not all(0 <= time < 1e10 for time in (event.time, event.decided, end)):
            raise ValueError("its time is out of range")
    except _NOT_AN_EVENT:
        if kind == "cue" or ("v" in fields and kind not in TYPES):
            return None
        raise
    return event


def _usable_details(fields: dict[str, Any]) -> dict[str, Any]:
    """Another program may spell a stream's details its own way; a reader can do without them."""
    if isinstance(rate := fields.get("frame_rate"), int | float):
        fields["frame_rate"] = str(rate)
    for detail in _DETAILS:
        try:
            msgspec.convert(fields.get(detail.name), detail.type)
        except msgspec.ValidationError:
            del fields[detail.name]
    return fields


def _last_event(file: BinaryIO, path: Path) -> AnyEvent | None:
    """Also mends a line that was cut short, once the file is known to hold events."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _MAX_LINE, 0))
    whole, _, torn = file.read().rpartition(b"\n")
    with suppress(*_NOT_AN_EVENT):
        if last := _decode_line(torn):
            file.write(b"\n")
            return last
    line, last = whole.strip().rpartition(b"\n")[2], None
    with suppress(*_NOT_AN_EVENT):
        last = _decode_line(line)
    start = b'{"type":"%s","v":' % torn.removeprefix(b'{"type":"').partition(b'"')[0]
    if (line and not last) or not start.startswith(torn[: len(start)]) or b"\r" in torn:
        raise UsageError(f"{path} does not end with an event; choose another file")
    file.truncate(size - len(torn))
    return last
