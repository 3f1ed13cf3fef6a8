"""Lists of spans that a person has corrected: events, a table, an EDL or an OTIO timeline."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.evaluation.labels import Row, read_rows, to_seconds
from streamsal.events import Skim
from streamsal.files import read_text
from streamsal.programme.parts import Part, on_frames_of
from streamsal.programme.programme import Programme
from streamsal.programme.timelines import TIMECODE, from_edl, from_otio, from_timecode, is_edl

log = logging.getLogger(__name__)

_HEADINGS = {
    "start": ("start", "begin", "from", "in"),
    "end": ("end", "stop", "to", "out"),
    "length": ("length", "duration"),
}

Headings = dict[str, dict[int, str]]  # For start, end and length, by column.


class Listed(NamedTuple):
    """A time as one cell gives it, and how far out its spelling may have put it."""

    seconds: float
    slack: float
    cell: str

    def agrees(self, other: "Listed") -> bool:
        return abs(self.seconds - other.seconds) <= max(self.slack, other.slack)


def check_edits(path: Path | None) -> None:
    """Fail before the analysis if the list cannot be read after it."""
    if path and path.exists() and not path.is_file():
        raise UsageError(f"--edit takes a file, and {path} is a pipe, a device or a folder")
    if path:
        read_text(path)


def read_edits(path: Path, programme: Programme, what: str) -> list[Part]:
    """The spans in the list's order, on whole frames. `what` chooses among saved events."""
    text = read_text(path).lstrip()
    if '"OTIO_SCHEMA"' in text[:1000]:
        spans = from_otio(path, text, programme)
    elif text.startswith("{"):
        spans = _from_events(path, programme, what)
    elif text.startswith("<"):
        raise StreamsalError(f"{path} is XML; export the timeline as an EDL or as OTIO")
    elif is_edl(text):
        spans = from_edl(path, programme)
    else:
        spans = _from_table(path, programme)
    if not spans:
        raise StreamsalError(f"{path} lists nothing")
    try:
        parts = on_frames_of(programme, [Part(index, *span) for index, span in enumerate(spans)])
    except StreamsalError as error:
        raise StreamsalError(f"{path}: {error}") from None
    last = max(end for _, end in spans)
    if last > programme.end + 1 and not programme.settings.input.is_excerpt:
        log.warning("%s runs to %.3f s, but the source ends at %.3f s", path, last, programme.end)
    return parts


def _from_events(path: Path, programme: Programme, what: str) -> list[tuple[float, float]]:
    from streamsal.bus.event_file import read_events
    from streamsal.outputs.exports.cutlist import Choices, CutList
    from streamsal.outputs.exports.saved import choose_run

    # Lines are missing on purpose here.
    events = [replace(event, previous=None) for event in read_events(path)]
    if {event.type for event in events} - {"stream", "keywords"} == {"skim"} or what == "skim":
        return [(event.time, event.end) for event in events if isinstance(event, Skim)]
    run = choose_run(events, what)
    for event in run.events:
        if run.ended and event.time > run.ended.time:
            raise StreamsalError(f"{path} has a {event.type} at {event.time:g} s, after its end")
    run.ended = run.ended or programme.ended  # The boundaries alone may have been kept.
    return [(span.start.time, span.end.time) for span in CutList(run, what, Choices()).spans]


def _from_table(path: Path, programme: Programme) -> list[tuple[float, float]]:
    rows = [row for row in read_rows(path) if row[1][0].lower().rstrip("s:") != "total"]
    headings: Headings = {"start": {0: ""}, "end": {1: ""}, "length": {}}
    for index, (_, cells) in enumerate(rows):
        named = _columns(cells)
        if named["start"] and (named["end"] or named["length"]):
            rows = rows[index + 1 :]
            headings = {edge: _timed(columns, rows) for edge, columns in named.items()}
            if not programme.index.is_even:
                headings = _without_frames(path, headings)
            break
    else:
        if rows and all(len(cells) > 2 and all(map(_is_time, cells[:3])) for _, cells in rows):
            raise StreamsalError(f"{path} has three columns of numbers; head two as start and end")
    return [_span(f"{path}, line {row[0]}", row, headings, programme) for row in rows]


def _without_frames(path: Path, headings: Headings) -> Headings:
    """At a variable rate, each program numbers frames in its own way."""
    timed = {
        edge: {at: heading for at, heading in columns.items() if "frame" not in heading} or columns
        for edge, columns in headings.items()
    }
    if timed != headings:
        log.info("%s: the frame rate varies, so its times are read and not its frames", path)
    return timed


def _is_time(cell: str) -> bool:
    return to_seconds(cell) is not None or bool(re.fullmatch(TIMECODE, cell))


def _timed(columns: dict[int, str], rows: list[Row]) -> dict[int, str]:
    """Without columns of remarks, such as "to do". One that holds frame 0 counts from there."""
    cells = {at: {"".join(row[at : at + 1]) for _, row in rows} for at in columns}
    return {
        at: heading.replace(" ", "_") if "0" in cells[at] else heading
        for at, heading in columns.items()
        if any(map(_is_time, cells[at]))
    } or columns


def _columns(cells: list[str]) -> Headings:
    words = [re.split(r"[\W_]+", cell.lower())[0] for cell in cells]
    return {
        edge: {at: cells[at].lower() for at, word in enumerate(words) if word in known}
        for edge, known in _HEADINGS.items()
    }


def _span(where: str, row: Row, headings: Headings, programme: Programme) -> tuple[float, float]:
    """Where columns disagree, those that fit the row's length are the ones left uncorrected."""
    cells = row[1]
    listed = [
        [
            _listed(cells[at], heading, programme)
            for at, heading in columns.items()
            if any(cells[at : at + 1])
        ]
        for columns in headings.values()
    ]
    starts, ends, lengths = map(_distinct, listed)
    if starts and lengths and not ends:
        ends = [Listed(starts[0].seconds + n.seconds, n.slack, n.cell) for n in lengths]
    if not (starts and ends) or None in listed[0] + listed[1]:
        raise StreamsalError(
            f"{where}: expected a start and an end, in seconds, H:MM:SS or timecode,"
            f" not {' '.join(cells)[:80]!r}"
        )
    if len(starts) + len(ends) > 2:
        old = [
            (start, end)
            for start in starts
            for end in ends
            for length in [Listed(end.seconds - start.seconds, start.slack + end.slack, "")]
            if any(map(length.agrees, lengths))
        ]
        told = " or ".join(edge.cell for edge in (starts if len(starts) > 1 else ends))
        if len(old) != 1 or max(len(starts), len(ends)) > 2:
            raise StreamsalError(f"{where} has {told} for one time; correct or empty the others")
        starts, ends = (
            [edge for edge in edges if edge is not stale] or edges
            for edges, stale in zip((starts, ends), old[0], strict=True)
        )
        log.info("%s: its columns disagree; taking %s to %s", where, starts[0].cell, ends[0].cell)
    if ends[0].seconds <= starts[0].seconds:
        raise StreamsalError(f"{where}: {starts[0].cell} to {ends[0].cell} ends before it starts")
    return starts[0].seconds, ends[0].seconds


def _listed(cell: str, heading: str, programme: Programme) -> Listed | None:
    frame, is_length = float(1 / programme.rate), heading.startswith(_HEADINGS["length"])
    if "frame" in heading:
        if not re.fullmatch(r"\d{1,10}([.,]0*)?", cell):
            return None
        # PySceneDetect counts from 1, and its end is the last frame. Our table counts from 0.
        number = int(re.split("[.,]", cell)[0]) - (heading == "start frame")
        if is_length:
            return Listed(number * frame, frame * 0.7, cell)
        return _listed_frame(number, cell, programme)
    if re.fullmatch(TIMECODE, cell) and "." not in cell:
        seconds = from_timecode(cell, programme, is_length=is_length)
        return None if seconds is None else Listed(seconds, frame * 0.7, cell)
    if (time := to_seconds(cell)) is None:
        return None
    # A spreadsheet may round H:MM:SS.mmm to tenths, and it drops the hours as it does.
    rounded = re.fullmatch(r"\d\d:\d\d[.,]\d", cell)
    digits = len(re.sub(r"^[^.,]*[.,]?", "", cell)) if ":" in cell else 3
    return Listed(time, -0.051 if rounded else max(0.51 * 10**-digits, 0.002), cell)


def _listed_frame(number: int, cell: str, programme: Programme) -> Listed:
    frame, index = float(1 / programme.rate), programme.index
    if (known := index.time_of(number)) is not None:
        return Listed(programme.start + known, frame * 0.7, cell)
    last = index.time_of(index.last_number) if programme.has_picture else None
    if last is None or number < index.last_number or programme.settings.input.is_excerpt:
        return Listed(number * frame, frame * 0.7, cell)
    # After the last picture comes the end, which the sound may put later.
    return Listed(max(number * frame, programme.end), programme.end - last, cell)


def _distinct(cells: list[Listed | None]) -> list[Listed]:
    """The times that disagree with one another, each in its most exact spelling."""
    kept: list[Listed] = []
    for time in sorted(filter(None, cells), key=lambda time: abs(time.slack)):
        if time.slack < 0:
            hours = kept[0].seconds // 3600 if kept else 0
            time = Listed(time.seconds + 3600 * hours, -time.slack, time.cell)
        if not any(map(time.agrees, kept)):
            kept.append(time)
    return kept
