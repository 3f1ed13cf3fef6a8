"""Cutting pictures, sound, captions and events into ticks, on one clock."""

import math
from bisect import bisect_right, insort
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from streamsal.events import AnyEvent
from streamsal.frame_index import FrameStamps
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.message import Data, StageMessage, Tick
from streamsal.ingest.sound import SoundBuffer
from streamsal.stream.block import SOUND_LAG, TICK, Block, Grey, Missing, Pictures, Still

MOST_SKEW = 10.0  # Seconds by which one track may trail the other in the multiplex.

_time, _known, _decided = map(attrgetter, ("time", "known", "decided"))


class FrameStamp(NamedTuple):
    time: float
    number: int
    pts: int
    wall: float
    time_base: tuple[int, int]
    arrived: float
    picture: np.ndarray | None


def gather_stamps(stamps: Sequence[FrameStamp]) -> FrameStamps:
    times, numbers, pts, wall, *_ = zip(*stamps, strict=True)
    arrays = np.array(times), np.array(numbers, np.int64), np.array(pts, np.int64), np.array(wall)
    return FrameStamps(*arrays, stamps[-1].time_base, stamps[-1].arrived)


class TickCutter:
    """A tick closes when its pictures are there, and its sound up to `SOUND_LAG` before its end.

    Up to `missing_until`, what a tick lacks is missing. After it, a track that has stopped counts
    as a frozen picture or as silence.
    """

    def __init__(self, captions: CaptionReader | None) -> None:
        self.sound = SoundBuffer()
        self._stamps: list[FrameStamp] = []
        self.stills: list[Still] = []
        self.greys: list[Grey] = []
        self._missing: list[Missing] = []
        self._events: list[AnyEvent] = []
        # For how many seconds of the other track one that has stopped is awaited.
        self.patience = {"video": 0.0, "audio": 0.0}
        self.seen = -1.0  # The time of the newest picture.
        self.heard = -1.0  # The time of the newest packet of sound, decoded or not.
        self._sent = -1.0  # The time of the newest picture that has gone on.
        self.closed = 0.0  # The end of the last tick.
        self.missing_until = -1.0
        self.expects_pictures = self.expects_sound = self.smoothed = False
        self._lags = {"video": 0.0, "audio": 0.0}  # Of each track's newest packet.
        self._shown_in: set[float] = set()  # The open ticks that have a picture, by number.
        self._captions = captions
        self._sound_stopped_at: float | None = None

    @property
    def now(self) -> float:
        return max(self.seen if self.expects_pictures else self.heard, self.closed)

    def add(self, stamp: FrameStamp) -> None:
        self._stamps.append(stamp)
        if stamp.picture is not None:
            self.seen, self.expects_pictures = stamp.time, True
            self._shown_in.add(math.ceil(stamp.time / TICK) - 1)

    def add_event(self, event: AnyEvent) -> None:
        insort(self._events, event, key=_decided)

    def mark_missing(self, time: float) -> None:
        insort(self._missing, Missing(max(time, self._sent)), key=_known)

    def note_skew(self, role: str, time: float) -> None:
        """A track that trails the other has not stopped: wait that much longer for it."""
        self._lags[role] = (self.heard if role == "video" else self.seen) - time

    def ticks(self) -> Iterator[list[StageMessage]]:
        """Every tick that is complete."""
        while self._has_pictures(end := self.closed + TICK) and self._has_sound(end):
            yield self._tick(end)

    def force(self, until: float, *, stalled: bool = False) -> Iterator[list[StageMessage]]:
        """The ticks that end before `until`, complete or not."""
        while (end := self.closed + TICK) < until:
            yield self._tick(end, stalled=stalled)

    def early(self, *, is_feed: bool) -> Data | None:
        """Pictures and events ahead of their tick, so that a cut need not wait for it.

        Only a feed's pass a tick that is still open; otherwise events keep one fixed order.
        """
        now = self.now if is_feed else min(self.now, self.closed + TICK)
        # Pictures that come after their ticks have closed set their own pace.
        late = self._stamps and self.expects_pictures and self.seen < now
        data = self._data(self.seen if late else now, now)
        return data if data.stamps or not data.block.is_empty else None

    def rest(self, duration: float) -> Iterator[list[StageMessage]]:
        yield from self.force(duration)
        yield self._tick(duration, last=True)

    def _wait(self, role: str) -> float:
        return max(self.patience[role], min(self._lags[role] + TICK, MOST_SKEW))

    def _has_pictures(self, end: float) -> bool:
        patience = self._wait("video") if self.expects_pictures else 0
        return self.seen >= end or self.heard >= end + patience

    def _has_sound(self, end: float) -> bool:
        if not self.expects_sound or self.sound.reached >= end - SOUND_LAG:
            return True
        overdue = max(self.seen, self.heard) >= end + self._wait("audio")
        if overdue and end > self.missing_until:
            self._sound_stopped_at = self.heard
        return overdue or self._sound_stopped_at == self.heard

    def _tick(self, end: float, *, last: bool = False, stalled: bool = False) -> list[StageMessage]:
        start, self.closed = self.closed, end
        missing = start - SOUND_LAG < self.missing_until
        if stalled:
            self._missing.append(Missing(end, stalled=True))
        elif missing and self.expects_pictures and start // TICK not in self._shown_in:
            self.mark_missing(start)
        self._shown_in = {tick for tick in self._shown_in if tick > start // TICK}
        until = math.inf if last else end
        data = self._data(
            end,
            until,
            sound=self.sound.take(end if last else end - SOUND_LAG, missing=missing),
            stills=_take(self.stills, until, _known),
            greys=_take(self.greys, until, _known),
            captions=self._captions.take(end, last) if self._captions else (),
        )
        return [data, Tick(end, last)]

    def _data(self, now: float, until: float, **more: Any) -> Data:
        taken = _take(self._stamps, until, _time)
        # A stretch of sound alone, before the picture begins, is stamped apart from it.
        shown = [stamp for stamp in taken if stamp.picture is not None]
        stamps = gather_stamps(shown or taken) if taken else None
        pictures = None
        if shown and stamps:
            self._sent = shown[-1].time
            pixels = np.array([stamp.picture for stamp in shown])
            pictures = Pictures(stamps.times, pixels, self.smoothed)
        block = Block(
            now=now,
            pictures=pictures,
            missing=_take(self._missing, until, _known),
            events=_take(self._events, until, _decided),
            **more,
        )
        return Data(block, stamps)


def _take(items: list[Any], until: float, key: Callable[[Any], float]) -> list[Any]:
    at = bisect_right(items, until, key=key)
    taken, items[:] = items[:at], items[at:]
    return taken
