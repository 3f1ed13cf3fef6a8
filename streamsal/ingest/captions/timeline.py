"""Where the times of a subtitle file lie in the programme."""

import math
import re
from typing import TYPE_CHECKING, NamedTuple, Self

from streamsal.ingest.captions.timed_text import Document, clock_seconds

if TYPE_CHECKING:
    from streamsal.ingest.parts import Part

_USUAL_RATE = 25
_OVERRUN = 10.0  # Seconds after the programme's end in which a file made for it may have cues.


class Timeline(NamedTuple):
    """A container's own time. It counts from its first picture or sound, whichever is earlier."""

    start: float | None = None  # That timestamp, in seconds.
    picture_start: float = 0.0  # On this timeline. The timecode is that picture's.
    duration: float | None = None
    timecode: str | None = None
    frame_rate: float = _USUAL_RATE

    @classmethod
    def of(cls, part: "Part") -> Self:
        tracks = part.tracks
        # Segments of bare sound get their timestamps from tags, which the container knows not.
        start = tracks.start if tracks.video or not part.segmented else None
        picture = tracks.picture_start
        lead = 0.0 if picture is None or start is None else picture - start
        rate = float(tracks.frame_rate or _USUAL_RATE)
        return cls(start, lead, part.duration, tracks.start_timecode, rate)

    def elapsed(self, timestamp: float) -> float:
        """The place on this timeline of a timestamp, in seconds."""
        return 0.0 if self.start is None else max(timestamp - self.start, 0.0)

    def origin_in(self, document: Document, stated_timecode: str | None = None) -> float:
        """The document's time at the start of this timeline.

        Timecodes count from the programme's, and other times from zero, unless only the other
        way fits: editors export SubRip from 01:00:00, and Scenarist files may begin at zero.
        """
        if not (timecode := stated_timecode or self.timecode or document.start_timecode):
            return 0.0
        hours, minutes, seconds, frames = map(int, re.split("[:;]", timecode))
        whole = (document.timecode_seconds or clock_seconds)(hours, minutes, seconds)
        by_timecode = whole + frames / self.frame_rate - self.picture_start
        if stated_timecode:
            return by_timecode

        def fit(origin: float) -> tuple[bool, bool]:
            last = origin + (self.duration or math.inf) + _OVERRUN
            inside = [origin < end and start < last for start, end, _ in document.cues]
            return all(inside), any(inside)

        return max((by_timecode, 0.0) if document.timecode_seconds else (0.0, by_timecode), key=fit)
