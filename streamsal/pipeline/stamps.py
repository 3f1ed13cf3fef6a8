"""What playout needs on every event: frame number, source timestamp, timecode and wall clock."""

from bisect import bisect_right
from collections import deque
from fractions import Fraction

import msgspec
from msgspec.structs import replace

from streamsal import scte35
from streamsal.events import AnyEvent, Break, Cue, Stream
from streamsal.ingest.message import FrameIndex
from streamsal.timecode import to_timecode


class Stamper:
    """Remembers the marks of the last `memory` seconds."""

    def __init__(self, name: str, started: Stream, memory: float) -> None:
        self._name, self._started, self._memory = name, started, memory
        self._rate = Fraction(started.frame_rate) if started.frame_rate else None
        self._time_base = Fraction(started.time_base or 1)
        self._marks: deque[FrameIndex] = deque()
        self._stream_time = 0.0

    def remember(self, marks: FrameIndex) -> None:
        self._marks.append(marks)
        while self._marks[0].times[-1] < marks.times[0] - self._memory:
            self._marks.popleft()

    def stamp(self, event: AnyEvent) -> AnyEvent:
        rounded = {
            name: round(value, 6)
            for name, value in msgspec.structs.asdict(event).items()
            if isinstance(value, float)
        }
        event = replace(event, source=self._name, **rounded)
        if isinstance(event, Stream):  # They come from several threads.
            event.time = self._stream_time = max(event.time, self._stream_time)
            event.decided = max(event.decided, event.time)
            self._time_base = Fraction(event.time_base or self._time_base)
        if self._rate:
            frame = round(event.time * self._rate)
            event.timecode = to_timecode(max(frame, 0), self._rate, self._started.start_timecode)
        if self._marks:
            self._locate(event)
        if isinstance(event, Cue) and event.splice_pts is not None:
            event.pts = event.splice_pts  # The timestamps may have jumped since the last frame.
        if isinstance(event, Break):
            seconds = event.time if event.pts is None else event.pts * self._time_base
            pts = round(seconds * scte35.PTS_RATE)
            event.scte35 = scte35.time_signal(pts, event_id=round(event.time * 10))
        return event

    def _locate(self, event: AnyEvent) -> None:
        """Count on from the last frame at or before the event."""
        time = event.time + 1e-6
        marks = self._marks[max(bisect_right(self._marks, time, key=_first_time) - 1, 0)]
        index = max(int(marks.times.searchsorted(time)) - 1, 0)
        after = event.time - float(marks.times[index])
        if marks.frame is not None:
            beyond = marks is self._marks[-1] and index == len(marks.times) - 1
            ahead = round(after * (self._rate or 0)) if beyond else 0
            event.frame = max(marks.frame + index + ahead, 0)
        if (pts := int(marks.pts[index])) != -1:
            event.pts = pts + round(after / self._time_base)
            if self._time_base.denominator == scte35.PTS_RATE:
                event.pts %= scte35.PTS_WRAP
        if self._started.live:
            event.wall = round(float(marks.wall[index]) + after, 3)


def _first_time(marks: FrameIndex) -> float:
    return marks.times[0]
