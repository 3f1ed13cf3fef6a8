"""Reads saved events: JSON lines, or a journal."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import TYPES, VERSION, AnyEvent, Event, Shot, Stream, from_dict
from streamsal.files import read_text

log = logging.getLogger(__name__)

_SQLITE = b"SQLite format 3\0"
_DETAILS = [
    detail
    for detail in msgspec.structs.fields(Stream)
    if detail.name not in ("state", *Event.__struct_fields__)
]


@dataclass
class SavedRun:
    """What one run of the engine said of one source."""

    source: str
    started: Stream | None = None
    ended: Stream | None = None
    reached: float = 0  # The latest media time that any event knew of.
    last_cut: Shot | None = None
    events: list[AnyEvent] = field(default_factory=list)  # Of the wanted type only.


def read_events(path: Path) -> Iterator[AnyEvent]:
    if path.is_file() and _is_journal(path):
        from streamsal.bus.journal import read_journal

        return read_journal(path)
    return _read_lines(path)


def choose_run(
    events: Iterable[AnyEvent], kind: str, source: str | None = None, number: int | None = None
) -> SavedRun:
    """The events of type `kind` in one run of one source: by default its last, of the only one."""
    runs = _gather(events, kind)
    sources = sorted({run.source for run in runs})
    names = ", ".join(sources[:20])
    if not runs:
        raise StreamsalError("there are no events to export")
    if source is None and len(sources) > 1:
        raise UsageError(f"the events are of several sources; choose one with --source: {names}")
    if source is not None and source not in sources:
        raise UsageError(f"there are no events of the source {source}; choose from: {names}")
    runs = [run for run in runs if source in (None, run.source)]
    if number is None and len(runs) > 1:
        log.warning("taking the last of %d runs; choose another with --run", len(runs))
    if number and number > len(runs):
        raise UsageError(f"there is no run {number}; the last is {len(runs)}")
    return runs[(number or 0) - 1]


def _gather(events: Iterable[AnyEvent], kind: str) -> list[SavedRun]:
    runs: dict[tuple[str, str], list[SavedRun]] = {}
    for event in events:
        same = runs.setdefault((event.source, event.run), [SavedRun(event.source)])
        if isinstance(event, Stream) and event.state == "started":
            if same[-1].started and not event.run:  # With no run id, only this tells runs apart.
                same.append(SavedRun(event.source))
            same[-1].started = event
        elif isinstance(event, Stream) and event.state == "ended":
            same[-1].ended = event
        elif event.type == kind:
            same[-1].events.append(event)
        if isinstance(event, Shot) and event.transition == "cut":
            same[-1].last_cut = event
        same[-1].reached = max(same[-1].reached, event.decided)
    return [run for same in runs.values() for run in same]


def _is_journal(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
    except OSError as error:
        raise StreamsalError(f"cannot read {path}: {error.strerror}") from None


def _read_lines(path: Path) -> Iterator[AnyEvent]:
    lines = read_text("/dev/stdin" if path == Path("-") else path).rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        try:
            event = _parse(line)
        except (ValueError, RecursionError) as error:
            unfinished = line.startswith("{") and line.count("{") > line.count("}")
            if unfinished and 1 < number == len(lines):
                log.warning("%s was cut short; leaving out its unfinished last line", path)
                return
            raise StreamsalError(f"{path}, line {number}, is not an event: {error}") from None
        if event:
            yield event


def _parse(line: str) -> AnyEvent | None:
    """The event on a line, or None for a cue or a later version's type, which nothing here uses."""
    fields = msgspec.json.decode(line, type=dict)
    if fields.get("v", VERSION) != VERSION:
        raise ValueError(f"it has format {fields['v']!r}, and this version reads format {VERSION}")
    kind = fields.get("type", "stream")
    if kind == "cue" or ("v" in fields and kind not in TYPES):
        return None
    if kind == "stream":
        fields = _usable_details(fields)
    event = from_dict(fields)
    if not all(0 <= time < 1e10 for time in (event.time, event.decided, getattr(event, "end", 0))):
        raise ValueError("its time is out of range")
    return event


def _usable_details(fields: dict[str, Any]) -> dict[str, Any]:
    """Another program may spell a stream's details its own way; an export can do without them."""
    if isinstance(rate := fields.get("frame_rate"), int | float):
        fields["frame_rate"] = str(rate)
    for detail in _DETAILS:
        try:
            msgspec.convert(fields.get(detail.name), detail.type)
        except msgspec.ValidationError:
            del fields[detail.name]
    return fields
