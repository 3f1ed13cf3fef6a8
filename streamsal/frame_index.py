"""Where each frame stands in its source, and so what playout needs on every event."""

import math
import zlib
from bisect import bisect_right
from collections import deque
from fractions import Fraction
from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, astuple, replace

from streamsal import scte35
from streamsal.events import Break, Cue, Event, Stream, shifted
from streamsal.timecode import to_timecode

E = TypeVar("E", bound=Event)

ABSENT = -1
_JOINED_FRAMES = 1024  # Where all are kept: small arrays cost many times what they hold.
_IDS_PER_SECOND = 100  # Finer than frames. A run's ids then last for eight months.
_ID_LIMIT = 2**31  # Safe in a reader that keeps an id in a signed integer.


class FrameStamps(Struct):
    """Some consecutive frames, or stretches of sound where there is no picture."""

    times: np.ndarray
    numbers: np.ndarray  # They count missing frames too. `ABSENT` for sound.
    pts: np.ndarray  # `ABSENT` where there is none.
    wall: np.ndarray  # Unix time; NaN where there is none.
    time_base: tuple[int, int]
    arrived: float  # When the last of them did, in Unix time.


class FrameIndex:
    """The stamps of the last `memory` seconds. Its times count from `start` in the source."""

    def __init__(self, started: Stream, memory: float = math.inf, start: float = 0.0) -> None:
        self._started, self._memory, self.start = started, memory, start
        self._rate = started.rate if started.frame_rate else None
        self._stamps: deque[FrameStamps] = deque()
        self._first_wall = math.nan  # It stays so for a file.

    def add(self, stamps: FrameStamps) -> None:
        if not self._stamps:
            self._first_wall = float(stamps.wall[0])
        last = self._stamps[-1] if self._stamps and math.isinf(self._memory) else None
        if last and len(last.times) < _JOINED_FRAMES and last.time_base == stamps.time_base:
            pairs = zip(astuple(self._stamps.pop())[:4], astuple(stamps), strict=False)
            times, numbers, pts, wall = map(np.concatenate, pairs)
            stamps = replace(stamps, times=times, numbers=numbers, pts=pts, wall=wall)
        self._stamps.append(stamps)
        # One stays from before the horizon, for events that fall into an outage.
        while len(self._stamps) > 1 and self._stamps[1].times[0] < stamps.times[0] - self._memory:
            self._stamps.popleft()

    @property
    def stamps(self) -> list[FrameStamps]:
        return list(self._stamps)

    @property
    def last_number(self) -> int:
        return max((int(stamps.numbers[-1]) for stamps in self._stamps), default=ABSENT)

    @property
    def is_even(self) -> bool:
        """Whether each frame's number follows from its time."""
        rate = float(self._rate or 0)
        errors = (((self.start + s.times) * rate - s.numbers)[s.numbers >= 0] for s in self._stamps)
        return all((abs(error) < 0.6).all() for error in errors)

    def number(self, time: float) -> int | None:
        """That of the frame at `time`; at the source's end, one more than the last."""
        nearest = self.nearest(time)
        is_near = abs(nearest - time) * (self._rate or 0) < 0.5
        probe = Event(time=nearest if is_near else time, decided=time)
        if self._stamps:
            self._locate(probe)
        return probe.frame

    def time_of(self, number: int) -> float | None:
        """When the frame of this number is shown, if it is known."""
        at = bisect_right(self._stamps, number, key=lambda stamps: stamps.numbers[-1] + 1)
        found = self._stamps[at] if at < len(self._stamps) else None
        return next(iter(found.times[found.numbers == number].tolist()), None) if found else None

    def count(self, start: float, end: float) -> int:
        """The frames between two times."""
        return sum(int(((s.times >= start) & (s.times < end)).sum()) for s in self._stamps)

    def nearest(self, time: float) -> float:
        """The time of the frame that is nearest to `time`, if one is within a frame's length."""
        at = self._chunk_at(time)
        chunks = [self._stamps[i].times for i in (at, at + 1) if i < len(self._stamps)]
        near = [t for times in chunks for t in times[max(times.searchsorted(time) - 1, 0) :][:2]]
        nearest = min(near, key=lambda frame: abs(frame - time), default=time)
        return float(nearest) if self._rate and abs(nearest - time) * self._rate < 1 else time

    def stamp(self, event: E) -> E:
        """A copy in the source's time, with its name, frame, timestamp, timecode and date."""
        rounded = {k: round(float(v), 6) for k, v in asdict(event).items() if isinstance(v, float)}
        event = replace(event, source=self._started.source, **rounded)
        if self._rate:
            frame = max(round((self.start + event.time) * self._rate), 0)
            event.timecode = to_timecode(frame, self._rate, self._started.start_timecode)
        seconds = self._locate(event) if self._stamps else event.time
        event = shifted(event, self.start) if self.start else event
        if isinstance(event, Cue) and event.splice_pts is not None:
            event.pts = event.splice_pts  # The timestamps may have jumped since the last frame.
        if isinstance(event, Break):
            self._add_message(event, round(seconds * scte35.PTS_RATE))
        return event

    def _add_message(self, event: Break, pts: int) -> None:
        """Ids count on from a number that depends on the name, and on when a feed was joined."""
        seed = zlib.crc32(f"{self._started.source} {self._first_wall}".encode())
        start = event.time if event.start is None else event.start
        event.event_id = (seed + round(start * _IDS_PER_SECOND)) % _ID_LIMIT
        fields, out = (pts, event.event_id, event.duration), event.out_of_network
        if event.command == "splice_insert":
            event.scte35 = scte35.splice_insert(*fields, out=out, auto_return=event.auto_return)
        else:
            event.scte35 = scte35.time_signal(*fields, out=out)

    def _locate(self, event: Event) -> float | Fraction:
        """Count on from the last frame at or before the event. Returns its timestamp in seconds."""
        time = event.time + 1e-6
        at = self._chunk_at(time)
        stamps = self._stamps[at]
        index = max(int(stamps.times.searchsorted(time)) - 1, 0)
        after = event.time - float(stamps.times[index])
        if (number := int(stamps.numbers[index])) != ABSENT:
            frame = number + round(after * (self._rate or 0))
            event.frame = max(min(frame, self._next_number(at, index) - 1), number)
        if not math.isnan(wall := float(stamps.wall[index])):
            event.wall = round(wall + after, 3)
        if (pts := int(stamps.pts[index])) == ABSENT:
            return event.time
        time_base = Fraction(*stamps.time_base)
        event.pts = pts + round(after / time_base)
        if time_base.denominator == scte35.PTS_RATE:
            event.pts %= scte35.PTS_WRAP
        return event.pts * time_base

    def _chunk_at(self, time: float) -> int:
        return max(bisect_right(self._stamps, time, key=lambda stamps: stamps.times[0]) - 1, 0)

    def _next_number(self, at: int, index: int) -> int:
        if index + 1 < len(self._stamps[at].numbers):
            return int(self._stamps[at].numbers[index + 1])
        following = self._stamps[at + 1].numbers[0] if at + 1 < len(self._stamps) else ABSENT
        return 2**62 if following == ABSENT else int(following)
