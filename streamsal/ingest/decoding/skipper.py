"""Leaving out the frames that nothing refers to, wherever no boundary or signal's edge can lie.

Such a frame comes after the two that it lies between. So the decoder gives each picture at once,
those two decide, and frames are put in the order of showing here. Nothing is decoded twice.
"""

import math
import re
from bisect import bisect, insort
from collections import deque
from itertools import pairwise
from operator import attrgetter
from typing import Any

from streamsal.ingest.decoding.changes import Changes
from streamsal.ingest.decoding.codecs import Role, codec_of
from streamsal.ingest.decoding.video import Frame, VideoDecoder
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import TimedPacket

_WIDEST = SECOND * 9 // 100  # A picture that is held for longer moves the span of a dissolve.
_MOST_REORDERED = 16
_MOST_SURVEYED = 12  # Packets, among which one should be out of order.
_ROUNDING = SECOND // 500  # Of timestamps.
_SMALLER, _LARGER = 2.0, 3.0  # The factors by which a packet's size stands out.
_CAPTIONS = re.compile(b"GA94\x03([\x40-\x5f\xc0-\xdf]).", re.DOTALL)  # ATSC A/53, with a count.

_time = attrgetter("time")


class Skipper:
    """Stands in for a `VideoDecoder`. A frame that is left out repeats the picture before it.

    Less than `briefest` seconds are left out in a row. If `patient`, a frame may also wait for the
    next, where the codec allows that.
    """

    def __init__(self, decoder: VideoDecoder, stream: Any, briefest: float, patient: bool) -> None:
        self._decoder, self._codec = decoder, decoder.codec
        self._period = round(SECOND / stream.guessed_rate)
        self._tick = float(stream.time_base * SECOND)
        self._widest = min(briefest * SECOND + self._period - _ROUNDING, _WIDEST)
        self._patient = patient and self._codec.any_order
        self._skips: bool | None = None  # The first packets tell.
        self._surveyed: list[TimedPacket] = []
        self._reset()

    def _reset(self) -> None:
        self._changes = Changes()
        self._ready: list[Frame] = []  # Those not yet given out, by time.
        self._waiting: list[TimedPacket] = []
        self._sizes: deque[int] = deque(maxlen=4)
        self._turn_time: int | None = None
        self._left_out: Frame | None = None  # The newest frame, if it was.
        self._age = 0  # Frames given out since the last of `_ready` came.

    @property
    def errors(self) -> int:
        return self._decoder.errors

    def decode(self, timed: TimedPacket) -> list[Frame]:
        if self._skips is None:
            self._surveyed.append(timed)
            return self._begin(must=len(self._surveyed) >= _MOST_SURVEYED)
        if not self._skips:
            return self._decoder.decode(timed)
        role = self._codec.role(timed.packet)
        if role is Role.SECOND_FIELD and self._left_out:
            self._left_out.captions = (self._left_out.captions or b"") + _captions(timed)
            return self._release(timed)
        if timed.begins_turn or not self._codec.keeps_references():
            self._settle()
        self._note_turn(timed)
        begins_group = timed.packet.is_keyframe and role is Role.REFERENCE
        frames = self._end_group(timed) if begins_group else []
        if role is Role.DISPOSABLE and not timed.begins_turn and self._may_wait(timed):
            self._waiting.append(timed)
            self._decoder.defer(timed)
        else:
            self._take(timed)
        if self._waiting and self._changes.around(self._waiting[-1].time)[1]:
            self._settle()
        if self._left_out and self._codec.awaits_field():  # That may bring more captions.
            return frames
        return frames + self._release(timed)

    def drain(self) -> list[Frame]:
        frames = self._begin(must=True) if self._surveyed else []
        self._settle()
        rest = [*self._ready, *self._decoder.drain()]
        self._reset()
        return frames + (sorted(rest, key=_time) if self._skips else rest)

    def _begin(self, must: bool) -> list[Frame]:
        packets = [timed.packet for timed in self._surveyed]
        self._skips = _states_order(packets, self._codec.context, must)
        if self._skips is None:
            return []
        if self._skips:
            self._codec.hasten()
        surveyed, self._surveyed = self._surveyed, []
        return [frame for timed in surveyed for frame in self.decode(timed)]

    def _note_turn(self, timed: TimedPacket) -> None:
        """A decoder that starts at the turn's key frame must choose alike, so forget the past."""
        if self._turn_time is not None and timed.time > self._turn_time:
            self._changes.forget(before=self._turn_time)
            self._sizes.clear()
            self._turn_time = None
        if timed.begins_turn:
            self._turn_time = timed.time

    def _end_group(self, key: TimedPacket) -> list[Frame]:
        """What was decoded before a key frame is shown before it, even if a splice overlaps."""
        count = bisect(self._ready, key.time + SECOND, key=_time)
        frames, self._ready = self._ready[:count], self._ready[count:]
        if frames and frames[-1].time > key.time:
            self._changes.forget(before=math.inf)
        return frames

    def _may_wait(self, timed: TimedPacket) -> bool:
        """A frame that is unlike both its neighbours, or just like one, shows by its size."""
        packet, sizes = timed.packet, self._sizes
        size = self._codec.size(packet)
        is_usual = bool(sizes) and min(sizes) / _SMALLER <= size <= max(sizes) * _LARGER
        sizes.append(size)
        before, after = self._changes.around(timed.time)
        if not (before and is_usual) or packet.pts is None:
            return False
        if packet.is_corrupt or packet.is_discard:
            return False
        next_will_do = timed.time + self._period - before.time <= self._widest
        return bool(after) or (self._patient and next_will_do)

    def _settle(self) -> None:
        waiting, self._waiting = self._waiting, []
        for timed in waiting:
            before, after = self._changes.around(timed.time)
            is_near = before and after and after.time - before.time <= self._widest
            if before and is_near and self._changes.is_calm(timed.time):
                self._left_out = _repeat(before, timed)
                insort(self._ready, self._left_out, key=_time)
            else:
                self._take(timed)

    def _take(self, timed: TimedPacket) -> None:
        self._left_out = None
        for frame in self._decoder.decode(timed):
            if frame.pts is None and frame.is_b and self._ready:
                # Without timestamps, times are in the order of decoding.
                frame.time, self._ready[-1].time = self._ready[-1].time, frame.time
                self._changes.forget(before=math.inf)
            if not self._ready or frame.time > self._ready[-1].time:
                self._age = 0
            insort(self._ready, frame, key=_time)
            self._changes.add(frame)

    def _release(self, timed: TimedPacket) -> list[Frame]:
        """No later packet is shown before this one's time of decoding."""
        packet, ready = timed.packet, self._ready
        if packet.pts is None:
            due = timed.time - 1.0
        elif packet.dts is None:
            due = -math.inf
        else:
            due = timed.time - (packet.pts - packet.dts) * self._tick + _ROUNDING
        due = min(due, self._waiting[0].time) if self._waiting else due
        # Matroska's times of decoding are guesses, so as many frames stay as in the decoder.
        count = min(bisect(ready, due, key=_time), len(ready) - self._codec.context.reorder_depth)
        count = max(count, len(ready) - _MOST_REORDERED, 0)
        frames, self._ready = ready[:count], ready[count:]
        self._age += count
        if frames and self._age > _MOST_REORDERED and ready[-1].time > timed.time + SECOND:
            # Its time is a bit error, and its place has passed.
            self._ready[-1:], last = [], frames[-1]
            self._changes.forget(before=math.inf)
            frames.append(Frame(last.time, None, last.picture, last.format))
        return frames


def _states_order(packets: list[Any], context: Any, must: bool) -> bool | None:
    """Some files of reordered frames are stamped in the order of decoding. None if unsure yet."""
    first = packets[0]
    if first.pts is None or not context.reorder_depth:
        return first.pts is not None
    if any(a > b for a, b in pairwise(p.pts for p in packets if p.pts is not None)):
        return True
    if not must:
        return None
    roles = map(codec_of(context).role, packets)
    return first.pts != first.dts and Role.DISPOSABLE not in roles


def _repeat(before: Frame, instead_of: TimedPacket) -> Frame:
    frame = Frame(instead_of.time, instead_of.packet.pts, before.picture, before.format)
    frame.captions = _captions(instead_of)
    return frame


def _captions(timed: TimedPacket) -> bytes:
    packet = memoryview(timed.packet)
    return b"".join(packet[f.end() :][: 3 * (f[1][0] & 0x1F)] for f in _CAPTIONS.finditer(packet))
