"""Lists of spans that a person has corrected: events, a table, an EDL or an OTIO timeline."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.evaluation.labels import Row, read_rows, to_seconds
from streamsal.events import Skim
from streamsal.files import read_text
from streamsal.programme.parts import Part, on_frames_of
from streamsal.programme.programme import Programme
from streamsal.timecode import to_frames

log = logging.getLogger(__name__)

_TIMECODE = r"\d\d?[:;]\d\d[:;]\d\d[:;.]\d{2,3}"
_EDL_EVENT = re.compile(
    rf"^\s*\d+\s+(\S+)\s+(\S+)\s+\S+\s+(?:\S+\s+)?({_TIMECODE})\s+({_TIMECODE})"
    rf"\s+({_TIMECODE})\s+{_TIMECODE}\s*$",
    re.MULTILINE,
)
_HEADINGS = {
    "start": ("start", "begin", "from", "in"),
    "end": ("end", "stop", "to", "out"),
    "length": ("length", "duration"),
}


class Listed(NamedTuple):
    """A time as one cell gives it, and how far out its spelling may have put it."""

    seconds: float
    slack: float
    cell: str

    def agrees(self, seconds: float, slack: float = 0.0) -> bool:
        return abs(self.seconds - seconds) <= max(self.slack, slack)


def read_edits(path: Path, programme: Programme, what: str) -> list[Part]:
    """The spans in the list's order, on whole frames. `what` chooses among saved events."""
    text = read_text(path).lstrip()
    if '"OTIO_SCHEMA"' in text[:1000]:
        spans = _from_otio(path, text, programme)
    elif text.startswith("{"):
        spans = _from_events(path, what)
    elif _EDL_EVENT.search(text):
        spans = _from_edl(text, programme)
    else:
        spans = _from_table(path, programme)
    if not spans:
        raise StreamsalError(f"{path} lists nothing")
    try:
        return on_frames_of(programme, [Part(index, *span) for index, span in enumerate(spans)])
    except StreamsalError as error:
        raise StreamsalError(f"{path}: {error}") from None


def _from_events(path: Path, what: str) -> list[tuple[float, float]]:
    from streamsal.bus.event_file import read_events
    from streamsal.outputs.exports.cutlist import Choices, CutList
    from streamsal.outputs.exports.saved import choose_run

    # Lines are missing on purpose here.
    events = [replace(event, previous=None) for event in read_events(path)]
    if {event.type for event in events} - {"stream", "keywords"} == {"skim"} or what == "skim":
        return [(event.time, event.end) for event in events if isinstance(event, Skim)]
    run = choose_run(events, what)
    return [(span.start.time, span.end.time) for span in CutList(run, what, Choices()).spans]


def _from_otio(path: Path, text: str, programme: Programme) -> list[tuple[float, float]]:
    import opentimelineio as otio

    try:
        timeline = otio.adapters.otio_json.read_from_string(text)
        tracks = [*timeline.video_tracks(), *timeline.audio_tracks()]
        clips = next(filter(None, (list(track.find_clips()) for track in tracks)), [])
        spans = []
        for clip in clips:
            used, whole = clip.trimmed_range(), clip.media_reference.available_range
            zero = whole.start_time.to_seconds() if whole else _zero(programme)
            start = used.start_time.to_seconds() - zero
            spans.append((start, start + used.duration.to_seconds()))
    except (ValueError, KeyError, AttributeError, otio.exceptions.OTIOError) as error:
        raise StreamsalError(f"{path} is not an OTIO timeline: {error}") from None
    return spans


def _from_edl(text: str, programme: Programme) -> list[tuple[float, float]]:
    """The source side of its picture's events, or else of its sound's, in the record's order."""
    drops = re.search(r"^\s*FCM:\s*DROP", text, re.MULTILINE)
    events = [found for found in _EDL_EVENT.findall(text) if found[0] not in ("BL", "BLACK")]
    events = [found for found in events if found[2] != found[3]]  # The start of a dissolve.
    seen = [found for found in events if "V" in found[1] or found[1] == "B"]
    events = seen or [found for found in events if found[1] == events[0][1]]

    def seconds(timecode: str) -> float:
        return _from_timecode(f"{timecode[:-3]};{timecode[-2:]}" if drops else timecode, programme)

    events.sort(key=lambda found: seconds(found[4]))
    return [(seconds(start), seconds(end)) for _, _, start, end, _ in events]


def _zero(programme: Programme) -> float:
    timecode = programme.started.start_timecode
    return float(to_frames(timecode, programme.rate) / programme.rate) if timecode else 0.0


def _from_timecode(timecode: str, programme: Programme) -> float:
    return float(to_frames(timecode, programme.rate) / programme.rate) - _zero(programme)


def _from_table(path: Path, programme: Programme) -> list[tuple[float, float]]:
    rows = read_rows(path)
    headings: dict[str, dict[int, str]] = {"start": {0: ""}, "end": {1: ""}, "length": {}}
    for index, (_, cells) in enumerate(rows):
        named = _columns(cells)
        if named["start"] and (named["end"] or named["length"]):
            headings, rows = named, rows[index + 1 :]
            break
    return [_span(f"{path}, line {row[0]}", row, headings, programme) for row in rows]


def _columns(cells: list[str]) -> dict[str, dict[int, str]]:
    words = [re.split(r"[\W_]+", cell.lower())[0] for cell in cells]
    return {
        edge: {at: cells[at].lower() for at, word in enumerate(words) if word in known}
        for edge, known in _HEADINGS.items()
    }


def _span(
    where: str, row: Row, headings: dict[str, dict[int, str]], programme: Programme
) -> tuple[float, float]:
    """Where columns disagree, those that fit the row's length are the ones left uncorrected."""
    cells = row[1]
    starts, ends, lengths = (
        _distinct(
            [_listed("".join(cells[at : at + 1]), name, programme) for at, name in columns.items()],
        )
        for columns in headings.values()
    )
    if starts and lengths and not ends:
        ends = [length._replace(seconds=starts[0].seconds + length.seconds) for length in lengths]
    if not (starts and ends):
        raise StreamsalError(
            f"{where}: expected a start and an end, in seconds, H:MM:SS or timecode,"
            f" not {' '.join(cells)[:40]!r}"
        )
    if len(starts) + len(ends) > 2:
        old = [
            (start, end)
            for start in starts
            for end in ends
            if any(n.agrees(end.seconds - start.seconds, start.slack + end.slack) for n in lengths)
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
        known = None if is_length else programme.index.time_of(number)
        return Listed(
            number * frame if known is None else programme.start + known, frame * 0.7, cell
        )
    if re.fullmatch(_TIMECODE, cell) and "." not in cell:
        seconds = _from_timecode(cell, programme) + _zero(programme) * is_length
        return Listed(seconds, frame * 0.7, cell)
    if (time := to_seconds(cell)) is None:
        return None
    # A spreadsheet may round H:MM:SS.mmm to tenths, and it drops the hours as it does.
    rounded = re.fullmatch(r"\d\d:\d\d[.,]\d", cell)
    digits = len(re.sub(r"^[^.,]*[.,]?", "", cell)) if ":" in cell else 3
    return Listed(time, -0.051 if rounded else max(0.51 * 10**-digits, 0.002), cell)


def _distinct(cells: list[Listed | None]) -> list[Listed]:
    """The times that disagree with one another, each in its most exact spelling."""
    kept: list[Listed] = []
    for time in sorted(filter(None, cells), key=lambda time: abs(time.slack)):
        if time.slack < 0:
            hours = kept[0].seconds // 3600 if kept else 0
            time = Listed(time.seconds + 3600 * hours, -time.slack, time.cell)
        if not any(time.agrees(other.seconds, other.slack) for other in kept):
            kept.append(time)
    return kept
