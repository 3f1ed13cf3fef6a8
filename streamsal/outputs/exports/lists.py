"""Plain lists: PySceneDetect's scene list, chapters, key frames, and a player's EDL."""

import html
import logging
import math
import re
from bisect import bisect
from itertools import pairwise

from streamsal.outputs.exports.cutlist import CutList, Point, Span

log = logging.getLogger(__name__)

_COLUMNS = (
    *("Scene Number", "Start Frame", "Start Timecode", "Start Time (seconds)"),
    *("End Frame", "End Timecode", "End Time (seconds)"),
    *("Length (frames)", "Length (timecode)", "Length (seconds)"),
)
# YouTube ignores a list with a shorter chapter, or with fewer.
_YOUTUBE_SECONDS, _YOUTUBE_CHAPTERS = 10, 3
_COMMERCIAL_BREAK = 3  # Kodi skips it once, and lets the viewer go back into it.


def write_csv(cuts: CutList) -> str:
    """Frames count from 1 and include the last, as in PySceneDetect."""
    rows = [",".join(_COLUMNS)]
    for number, span in enumerate(cuts.sequence, 1):
        (_, start, end), (first, stop) = span, cuts.frames(span)
        places = (first + 1, start.time), (stop, end.time), (stop - first, end.time - start.time)
        cells = (f"{frames},{_clock(time)},{_millis(time) / 1000:.3f}" for frames, time in places)
        rows.append(f"{number},{','.join(cells)}")
    titles = cuts.titles(cuts.sequence)
    if any(titles) and cuts.noun != "Shot":  # A list of shots stays exactly PySceneDetect's.
        cells = (_csv_text(title) for title in ("Title", *titles))
        rows = [f"{row},{cell}" for row, cell in zip(rows, cells, strict=True)]
    return _lines(rows)


def write_vtt(cuts: CutList) -> str:
    cues = [
        f"\n{number}\n{_clock(start.time)} --> {_clock(end.time)}\n{html.escape(name, quote=False)}"
        for number, (name, start, end) in enumerate(_played(cuts, cuts.chapters(cuts.spans)), 1)
    ]
    return _lines(["WEBVTT", *cues])


def write_ffmetadata(cuts: CutList) -> str:
    chapters = [
        f"\n[CHAPTER]\nTIMEBASE=1/1000\nSTART={_millis(start.time)}\nEND={_millis(end.time)}\n"
        f"title={_ffmetadata_text(name)}"
        for name, start, end in _played(cuts, cuts.chapters(cuts.spans))
    ]
    return _lines([";FFMETADATA1", *chapters])


def write_youtube(cuts: CutList) -> str:
    starts = _surest_starts(cuts)
    # A skim, or a run that was joined late, has nothing at 00:00, where YouTube wants a chapter.
    lead_in = round(_player_time(cuts, cuts.spans[0].start)) >= _YOUTUBE_SECONDS
    spans = [
        Span(f"{cuts.noun} {number}" if number else "Start", start, end)
        for number, (start, end) in enumerate(pairwise([*starts, cuts.end]), 0 if lead_in else 1)
    ]
    chapters = [
        (round(start.time), re.sub("[<>]", "", name))  # YouTube refuses a description with these.
        for name, start, _ in _played(cuts, cuts.chapters(spans))
    ]
    if len(chapters) < _YOUTUBE_CHAPTERS:
        log.warning("YouTube needs three chapters of 10 s or more; there are %d", len(chapters))
    return _lines(
        [f"{_clock(second)[:-4].removeprefix('00:')} {name}" for second, name in chapters]
    )


def write_keyframes(cuts: CutList) -> str:
    """For FFmpeg's `-force_key_frames`, which takes the first frame at or after each time."""
    times = (_player_time(cuts, span.start) for span in cuts.spans)
    return _lines([",".join(f"{math.floor(time * 1000 + 1e-6) / 1000:.3f}" for time in times)])


def write_qp(cuts: CutList) -> str:
    """For the `--qpfile` of x264 and x265."""
    return _lines([f"{cuts.frame(span.start)} I -1" for span in cuts.spans])


def write_aegisub(cuts: CutList) -> str:
    """The key frames that subtitle editors snap to. They take the rate from the video."""
    frames = (str(cuts.frame(span.start)) for span in cuts.spans)
    return _lines(["# keyframe format v1", "fps 0", *frames])


def write_kodi(cuts: CutList) -> str:
    """The EDL of Kodi and MPlayer: a start, an end and an action on each line."""
    spans = _played(cuts, cuts.spans)
    return _lines([f"{s.start.time:.3f}\t{s.end.time:.3f}\t{_COMMERCIAL_BREAK}" for s in spans])


def _player_time(cuts: CutList, point: Point) -> float:
    """Players and FFmpeg count from the container's start, which the first stretch takes in."""
    return point.time and point.time + (cuts.started.lead or 0)


def _played(cuts: CutList, spans: list[Span]) -> list[Span]:
    return [
        Span(name, *(edge._replace(time=_player_time(cuts, edge)) for edge in edges))
        for name, *edges in spans
    ]


def _surest_starts(cuts: CutList) -> list[Point]:
    """Where chapters that are long enough for YouTube start. Of two too close, the surer stays."""
    kept, seconds = [Point(0)], [0, math.floor(_player_time(cuts, cuts.end))]
    for start in sorted((span.start for span in cuts.spans), key=lambda start: -start.confidence):
        second = round(_player_time(cuts, start))
        at = bisect(seconds, second, 1, len(seconds) - 1)
        if min(second - seconds[at - 1], seconds[at] - second) >= _YOUTUBE_SECONDS:
            kept.insert(at, start)
            seconds.insert(at, second)
    return kept


def _csv_text(text: str) -> str:
    """A cell that a spreadsheet takes for text, never for a formula."""
    text = f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
    return '"{}"'.format(text.replace('"', '""')) if re.search('[",;]', text) else text


def _ffmetadata_text(text: str) -> str:
    # FFmpeg takes even an escaped backslash at the end of a line to continue it.
    return re.sub(r"[=;#\\]", r"\\\g<0>", text.rstrip("\\"))


def _millis(seconds: float) -> int:
    return round(seconds * 1000)


def _clock(seconds: float) -> str:
    whole, millis = divmod(_millis(seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{millis:03}"


def _lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
