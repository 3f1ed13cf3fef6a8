"""Cutting pictures, sound, captions and news into messages, on one clock."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamsal.events import AnyEvent
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.message import FrameIndex, StageMessage
from streamsal.ingest.sound import SoundBuffer
from streamsal.stream.block import SOUND_LAG, TICK, Block, Pictures, Still

MOST_SKEW = 10.0  # Seconds by which one track may trail the other in the multiplex.


class FrameStamp(NamedTuple):
    time: float
    pts: int
    wall: float
    picture: np.ndarray | None


class TickCutter:
    """A tick closes when its pictures are there, and its sound up to `SOUND_LAG` before its end."""

    def __init__(self, captions: CaptionReader | None) -> None:
        self.sound = SoundBuffer()
        self.marks: list[FrameStamp] = []
        self.stills: list[Still] = []
        self.events: list[AnyEvent] = []
        # For how many seconds of the other track a missing one is awaited.
        self.patience = {"video": 0.0, "audio": 0.0}
        self.seen = -1.0  # The time of the newest picture.
        self.heard = -1.0  # The time of the newest packet of sound, decoded or not.
        self.closed = 0.0  # The end of the last tick.
        self.frames = 0
        self.expects_pictures = self.expects_sound = False
        self._lags = {"video": 0.0, "audio": 0.0}  # Of each track's newest packet.
        self._captions = captions
        self._sound_stopped_at: float | None = None

    @property
    def now(self) -> float:
        return max(self.seen if self.expects_pictures else self.heard, self.closed)

    def note_skew(self, role: str, time: float) -> None:
        """A track that trails the other has not stopped: wait that much longer for it."""
        self._lags[role] = (self.heard if role == "video" else self.seen) - time

    def ticks(self) -> Iterator[StageMessage]:
        """Every tick that is complete."""
        while self._has_pictures(end := self.closed + TICK) and self._has_sound(end):
            self.closed = end
            yield self._message(end, end - SOUND_LAG)

    def early(self, *, live: bool) -> StageMessage | None:
        """Pictures and news ahead of their tick, so that a cut need not wait for it.

        They pass an open tick only if `live`; otherwise events keep one fixed order.
        """
        until = self.now if live else min(self.now, self.closed + TICK)
        pictures, marks = self._take_pictures(until)
        events = self._take_events(until)
        if not (marks or events):
            return None
        return StageMessage(block=Block(now=until, pictures=pictures, events=events), marks=marks)

    def rest(self, duration: float) -> Iterator[StageMessage]:
        while self.closed + TICK < duration:
            self.closed += TICK
            yield self._message(self.closed, self.closed - SOUND_LAG)
        yield self._message(duration, duration, last=True)

    def _wait(self, role: str) -> float:
        return max(self.patience[role], min(self._lags[role] + TICK, MOST_SKEW))

    def _has_pictures(self, end: float) -> bool:
        patience = self._wait("video") if self.expects_pictures else 0
        return self.seen >= end or self.heard >= end + patience

    def _has_sound(self, end: float) -> bool:
        if not self.expects_sound or self.sound.reached >= end - SOUND_LAG:
            return True
        if max(self.seen, self.heard) >= end + self._wait("audio"):
            self._sound_stopped_at = self.heard
        return self._sound_stopped_at == self.heard

    def _message(self, end: float, sound_end: float, *, last: bool = False) -> StageMessage:
        until = float("inf") if last else end
        pictures, marks = self._take_pictures(until)
        at = bisect_right(self.stills, until, key=lambda still: still.known)
        stills, self.stills = self.stills[:at], self.stills[at:]
        block = Block(
            now=end,
            pictures=pictures,
            sound=self.sound.take(sound_end),
            stills=stills,
            captions=self._captions.take(end, last) if self._captions else (),
            events=self._take_events(until),
        )
        return StageMessage(block=block, tick=True, last=last, marks=marks)

    def _take_pictures(self, until: float) -> tuple[Pictures | None, FrameIndex | None]:
        at = bisect_right(self.marks, until, key=lambda mark: mark.time)
        if not at:
            return None, None
        # A stretch of sound alone, before the picture begins, is marked apart from it.
        taken = [mark for mark in self.marks[:at] if mark.picture is not None] or self.marks[:at]
        self.marks = self.marks[at:]
        times, pts, wall, pixels = zip(*taken, strict=True)
        marks = FrameIndex(None, np.array(times), np.array(pts, np.int64), np.array(wall))
        if pixels[0] is None:
            return None, marks
        marks.frame, self.frames = self.frames, self.frames + len(taken)
        return Pictures(marks.times, np.array(pixels)), marks

    def _take_events(self, until: float) -> list[AnyEvent]:
        taken = [event for event in self.events if event.decided <= until]
        self.events = [event for event in self.events if event.decided > until]
        return taken
