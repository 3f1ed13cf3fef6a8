"""The spans of a source that an editor's timeline uses, from an EDL or from OTIO."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from streamsal.errors import StreamsalError
from streamsal.files import read_text
from streamsal.programme.programme import Programme
from streamsal.timecode import to_frames

log = logging.getLogger(__name__)

TIMECODE = r"\d\d?[:;]\d\d[:;]\d\d[:;.]\d{2,3}"

_EVENT_START = re.compile(r"\s*\d+\s+(\S+)\s+(\S+)\s+(?:C|D|W\d*|K ?[BO]?)\s", re.IGNORECASE)
_EVENT = re.compile(
    rf"{_EVENT_START.pattern}\s*(?:\S+\s+)?({TIMECODE})\s+({TIMECODE})\s+({TIMECODE})\s+{TIMECODE}",
    re.IGNORECASE,
)
_CLIP_NAME = re.compile(r"\s*\*\s*(?:FROM|TO) CLIP NAME:\s*(.+\.[A-Z]\w{1,3})\s*", re.IGNORECASE)


@dataclass
class _Clip:
    start: float
    end: float
    media: str  # A file's name or a reel's; empty where none is given.


def is_edl(text: str) -> bool:
    return any(map(_EVENT.match, text.split("\n")))


def from_edl(path: Path, programme: Programme) -> list[tuple[float, float]]:
    """The source side of its picture's events, or else of its sound's, in the record's order."""
    events: list[tuple[list[int], str, _Clip]] = []
    clip, drops = _Clip(0, 0, ""), False
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if mode := re.match(r"\s*FCM:\s*(\w+)", line):  # It holds for the events below it.
            drops = mode[1] == "DROP"
        elif name := _CLIP_NAME.fullmatch(line):
            clip.media = name[1]
        elif _EVENT_START.match(line):
            if not (event := _EVENT.fullmatch(line.rstrip())):
                raise StreamsalError(f"{path}, line {number}: expected four timecodes")
            reel, track, *edges, record = event.groups()
            start, end = (
                from_timecode(re.sub(r"\D(?=\d+$)", ";", edge) if drops else edge, programme)
                for edge in edges
            )
            if start is None or end is None or end < start:
                raise StreamsalError(
                    f"{path}, line {number}: {' to '.join(edges)} is no span"
                    f" at {float(programme.rate):g} frames a second"
                )
            clip = _Clip(start, end, "" if reel == "AX" else reel)
            if end > start and reel not in ("BL", "BLACK"):  # A dissolve starts with an empty one.
                events.append(([*map(int, re.findall(r"\d+", record))], track.upper(), clip))
    seen = [event for event in events if "V" in event[1] or event[1] == "B"]
    events = seen or [event for event in events if event[1] == events[0][1]]
    events.sort(key=lambda event: event[0])
    return _of_source(path, [clip for *_, clip in events], programme)


def from_otio(path: Path, text: str, programme: Programme) -> list[tuple[float, float]]:
    import opentimelineio as otio

    try:
        timeline = otio.adapters.otio_json.read_from_string(text)
        tracks = [t for t in (*timeline.video_tracks(), *timeline.audio_tracks()) if t.enabled]
        shown = ([clip for clip in track.find_clips() if clip.enabled] for track in tracks)
        clips = []
        for clip in next(filter(None, shown), []):
            used, media = clip.trimmed_range(), clip.media_reference
            if isinstance(media, otio.schema.GeneratorReference):  # A title, or black.
                continue
            whole = media.available_range
            zero = whole.start_time.to_seconds() if whole else _zero(programme)
            start = used.start_time.to_seconds() - zero
            name = unquote(getattr(media, "target_url", ""))
            clips.append(_Clip(start, start + used.duration.to_seconds(), name))
    except (ValueError, KeyError, AttributeError, otio.exceptions.OTIOError) as error:
        raise StreamsalError(f"{path} is not an OTIO timeline: {error}") from None
    return _of_source(path, clips, programme)


def from_timecode(timecode: str, programme: Programme, *, is_length: bool = False) -> float | None:
    """Seconds into the source; None if its frame rate has no such timecode."""
    if int(re.split(r"\D", timecode)[-1]) >= round(programme.rate) and programme.has_picture:
        return None
    seconds = float(to_frames(timecode, programme.rate) / programme.rate)
    return seconds if is_length else seconds - _zero(programme)


def _zero(programme: Programme) -> float:
    timecode = programme.started.start_timecode
    return float(to_frames(timecode, programme.rate) / programme.rate) if timecode else 0.0


def _of_source(path: Path, clips: list[_Clip], programme: Programme) -> list[tuple[float, float]]:
    """A timeline of one file is taken to be of the source, which may be its proxy."""
    names = {clip.media: PureWindowsPath(clip.media) for clip in clips if clip.media}
    source = PureWindowsPath(programme.started.url or "").stem.casefold()
    others = {media for media, name in names.items() if name.stem.casefold() != source}
    told = ", ".join(sorted({names[media].name for media in others})[:5])
    if len(names) < 2:
        others = set()
    elif len(others) == len(names):
        raise StreamsalError(f"{path} has clips of {told}, and none is named as the source is")
    elif others:
        log.warning("%s: leaving out the clips of %s", path, told)
    return [(clip.start, clip.end) for clip in clips if clip.media not in others]
