"""One monotonic clock from timestamps that wrap, jump or are missing.

Times here are whole nanoseconds, each computed from its own timestamp, so no error adds up.
"""

import math
from fractions import Fraction

from av.container import InputContainer
from av.packet import Packet

from streamsal.scte35 import PTS_RATE, PTS_WRAP

SECOND = 10**9

_DISCONTINUOUS = 0x200  # AVFMT_TS_DISCONT
_WRAP = PTS_WRAP * SECOND // PTS_RATE
_HALF_WRAP = _WRAP // 2
_BACKWARD = SECOND // 4  # Less is jitter.
_FORWARD = 10 * SECOND  # Less is lost input, whose time really passed.
_FORWARD_IN_FILES = 3600 * SECOND  # A container with an index may hold a frame for long.
_NOTICED = SECOND
_SKEW = 3 * SECOND  # How far apart tracks may be multiplexed.


class _TrackClock:
    def __init__(self) -> None:
        self.offset = 0
        self.last: int | None = None
        self.guessed = False  # Whether `last` only stands in for a decoding time.
        self.step = 0
        self.leapt = -math.inf  # When its timestamps last did.


class MediaClock:
    """Places the packets of a leading track (the picture, if any) and of a following one.

    The leader alone decides how a jump is bridged; the follower takes the same offset once it has
    jumped too, so the two stay in step. The origin is arbitrary.
    """

    def __init__(self) -> None:
        self._leader, self._follower = _TrackClock(), _TrackClock()
        self._gap: float | None = None
        self._key_delay = 0  # From decoding to showing the last key frame.
        self.now = 0  # The decoding time of the newest packet.
        self.may_jump, self._forward = True, _FORWARD
        self._frame = SECOND // 25

    def connect(self, container: InputContainer, frame_rate: Fraction | None, live: bool) -> None:
        self.may_jump = live or bool(container.format.flags & _DISCONTINUOUS)
        self._forward = _FORWARD if self.may_jump else _FORWARD_IN_FILES
        self._frame = int(SECOND / (frame_rate or 25))

    def take_gap(self) -> float | None:
        """By how many seconds the leader's timestamps leapt, if they did since the last call."""
        gap, self._gap = self._gap, None
        return gap

    def place(self, packet: Packet, *, leads: bool) -> int:
        """The time at which a packet is presented."""
        clock = self._leader if leads else self._follower
        base = packet.time_base
        scale, divisor = base.numerator * SECOND, base.denominator
        dts, pts = packet.dts, packet.pts
        if pts is None and dts is not None:
            pts = dts
        if pts is None:
            time = shown = 0 if clock.last is None else clock.last + clock.step
        else:
            stamp = (pts if dts is None else dts) * scale // divisor
            delay = _unwrap(pts * scale // divisor - stamp)
            # Without a decoding time, reordered frames seem to step back.
            if self.may_jump:
                backward = _SKEW if dts is None else _BACKWARD
            else:
                backward = self._forward if dts is None or clock.guessed else _SKEW
            # A new encoder may reorder more or less than the old one did.
            reordering = 0
            if leads and packet.is_keyframe:
                reordering, self._key_delay = delay - self._key_delay, delay
            time = self._lead(stamp, reordering, backward) if leads else self._follow(stamp)
            shown = time + (delay if abs(delay) < self._forward + 4 * self._frame else 0)
        clock.last, clock.guessed = time, dts is None
        other = (self._follower if leads else self._leader).last
        self.now = time if other is None else max(time, other)
        step = (packet.duration or 0) * scale // divisor
        clock.step = min(step, max(SECOND, self._frame)) or self._frame
        return shown

    def locate(self, seconds: Fraction | float) -> int:
        """The time of a timestamp that is near the present, such as a subtitle's or a splice's."""
        return self.now + _unwrap(round(seconds * SECOND) + self._leader.offset - self.now)

    def _lead(self, stamp: int, reordering: int, backward: int) -> int:
        clock = self._leader
        time = self.now + _unwrap(stamp + clock.offset - self.now)
        if clock.last is None:
            time = stamp if self._follower.last is None else time
        elif not clock.last - backward <= time <= self.now + self._forward:
            self._gap = (time - clock.last - clock.step) / SECOND
            clock.leapt = self.now
            # Go on from the last picture, unless the sound has long gone on without it.
            time = (
                self.now if self.now - clock.last > _SKEW else clock.last + clock.step - reordering
            )
        elif self.may_jump and time - clock.last > max(_NOTICED, 3 * clock.step):
            self._gap = (time - clock.last - clock.step) / SECOND
        clock.offset = time - stamp
        return time

    def _follow(self, stamp: int) -> int:
        clock, leader = self._follower, self._leader
        if clock.last is None and leader.last is None:
            return stamp
        if clock.last is None or abs(stamp + clock.offset - clock.last - clock.step) > _BACKWARD:
            clock.leapt = self.now
        elif clock.leapt < leader.leapt - _SKEW:
            return stamp + clock.offset  # It has yet to reach the leader's jump.
        time = self.now + _unwrap(stamp + leader.offset - self.now)
        earliest = self.now - self._forward if clock.last is None else clock.last - _SKEW
        if not earliest <= time <= self.now + self._forward:
            time = stamp + clock.offset
            if not earliest <= time <= self.now + self._forward:
                time = self.now if clock.last is None else clock.last + clock.step
        clock.offset = time - stamp
        return time


def _unwrap(difference: int) -> int:
    return (difference + _HALF_WRAP) % _WRAP - _HALF_WRAP
