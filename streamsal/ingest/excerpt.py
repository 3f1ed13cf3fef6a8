"""The part of a source from `input.start` to `input.end`, and where it lies in the whole."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.decoding.pool import DecoderPool
from streamsal.ingest.decoding.video import Frame
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import KEY_FRAME_WAIT, Missed, TimedPacket
from streamsal.ingest.parts import Part, Seek

_SAME_TIME = SECOND // 900  # Matroska rounds to milliseconds.
_RUN_UP = SECOND  # A decoder of sound needs some, and reordered frames lie this far apart at most.
_LONGEST_CAPTION = 30 * SECOND


class Excerpt:
    """`select` picks the packets to decode, and `trim` the frames. Times are on the media clock."""

    def __init__(self, start: float, end: float | None) -> None:
        self._seconds = start, end
        self.origin: int | None = None  # Time zero of the whole source.
        self.start = self.end = 2**63
        self.is_over = False
        self._begun = False
        self._reached = 0
        self._early = 0  # Packets of pictures that are never shown.
        self._counted: int | None = 0  # Those before `start`; None where only time can tell.
        self._on_display: Frame | None = None
        self._hole: Missed | None = None  # One before the start that no key frame has followed.

    def length(self, whole: float | None) -> float | None:
        """The seconds to expect, of a source that states `whole`."""
        start, end = self._seconds
        stop = min(filter(None, (end, whole)), default=None)
        return stop and max(round(stop - start, 6), 0)

    def note_seek(self, seek: Seek) -> None:
        self._counted = seek.packets

    def select(
        self, part: Part, packets: Iterator[TimedPacket | Missed], pool: DecoderPool | None
    ) -> Iterator[TimedPacket | Missed]:
        if part.may_jump:  # Frames may be lost there, or come as fields.
            self._counted = None
        if self.origin is None:
            packets = chain(self._find_origin(packets, pool), packets)
        held: deque[TimedPacket] = deque()
        awaited = {role for role in ("video", "audio") if getattr(part.tracks, role)}
        for timed in packets if self.origin is not None else ():
            if isinstance(timed, Missed):
                if timed.is_hole and not self._begun:
                    self._counted, self._hole = None, timed
                    held.clear()
                elif timed.end > self.start and timed.start < self.end:
                    yield self._within(timed)
                if timed.is_hole and timed.end >= self.end:
                    break
                continue
            self._count(timed)
            if not self._begun:
                self._hold(timed, held, "video" if pool else "audio")
                if self._begun and self._hole:
                    yield self._within(self._hole)
                while held and (self._begun or (part.counts_frames and not self._hole)):
                    yield held.popleft()
            elif timed.time < self.end + _RUN_UP * (timed.role == "video"):
                yield timed
            else:
                awaited.discard(timed.role)
            if not awaited or timed.clock > self.end + KEY_FRAME_WAIT:
                break
        else:
            return
        if self._hole and not self._begun:
            raise StreamsalError("it is damaged throughout the part that was asked for")
        self.is_over = True

    def trim(self, timed: TimedPacket) -> None:
        """A picture that stays on display well past the start is the first."""
        kept = []
        for frame in timed.frames:
            if frame.time < self.start:
                self._on_display = frame
                continue
            if self._on_display and frame.time > self.start + _RUN_UP:
                kept.append(replace(self._on_display, time=self.start + _SAME_TIME, pts=None))
                self._early += 1
            self._on_display = None
            if frame.time < self.end:
                kept.append(frame)
        timed.frames = kept

    def frame_number(self, time: int, frame_length: float) -> int:
        """That of the first frame, which is shown at `time`."""
        if self._counted is None:
            return round((time - (self.origin or 0)) / SECOND / frame_length)
        return self._counted - self._early

    def check(self) -> None:
        if not self._begun and self.origin is not None:
            length = (self._reached - self.origin) / SECOND
            raise UsageError(f"it lasts {length:.1f} s, so it cannot start at {self._seconds[0]:g}")

    def _find_origin(
        self, packets: Iterator[TimedPacket | Missed], pool: DecoderPool | None
    ) -> list[TimedPacket]:
        """As in a whole run, the first picture that decodes, or else the first sound."""
        read: list[TimedPacket] = []
        frames: list[Frame] = []
        for timed in (timed for timed in packets if isinstance(timed, TimedPacket)):
            read.append(timed)
            if pool and timed.role == "video" and (frames := pool.probe(timed)):
                break
            waited = not pool or timed.clock - read[0].clock > KEY_FRAME_WAIT
            if waited and timed.role == "audio":
                break
        frames += pool.probe(None) if pool else []
        sounds = (timed for timed in read if timed.role == "audio")
        if first := next(chain[Frame | TimedPacket](frames, sounds), None):
            start, end = self._seconds
            self.origin = first.time
            self.start = first.time + round(start * SECOND) - _SAME_TIME
            self.end = first.time + round((end or 0) * SECOND) - _SAME_TIME if end else 2**62
        return read

    def _within(self, missed: Missed) -> Missed:
        start = max(missed.start, self.start + _SAME_TIME)
        return replace(missed, start=start, end=max(min(missed.end, self.end), start))

    def _count(self, timed: TimedPacket) -> None:
        self._reached = max(self._reached, timed.clock)
        if timed.role == "video" and timed.time < self.start and self._counted is not None:
            self._counted += 1
            self._early += timed.time < (self.origin or 0)

    def _hold(self, timed: TimedPacket, held: deque[TimedPacket], leader: str) -> None:
        """Keep the pictures since the last key frame, and whatever else may reach the start."""
        timed.gap, timed.after_loss = None, False
        leads = timed.role == leader
        if leads and timed.packet.is_keyframe and timed.time <= self.start + 2 * _SAME_TIME:
            others = [other for other in held if other.role != "video"]
            held.clear()
            held.extend(others)
            self._hole = None
        reach = _RUN_UP if timed.role.endswith("audio") else _LONGEST_CAPTION
        due = timed.clock if timed.role == "splice" else timed.time
        if timed.role == "video" or due >= self.start - reach:
            held.append(timed)
        self._begun = timed.time >= self.start if leads else timed.clock > self.start + 2 * _RUN_UP
