"""One monotonic clock from timestamps that wrap, jump or are missing.

Times here are whole nanoseconds, each computed from its own timestamp, so no error adds up.
"""

import math
from fractions import Fraction

from av.packet import Packet

from streamsal.ingest.pace import SECOND, DriftFollower, WallAnchor
from streamsal.scte35 import PTS_RATE, PTS_WRAP

_WRAP = PTS_WRAP * SECOND // PTS_RATE
_HALF_WRAP = _WRAP // 2
_BACKWARD = SECOND // 4  # Less is jitter.
_FORWARD = 10 * SECOND  # Less is lost input, whose time really passed.
_FORWARD_IN_FILES = 3600 * SECOND  # A container with an index may hold a frame for long.
_NOTICED = SECOND
_PARSER_DELAY = 3  # Packets from the one that is flagged as broken to the first after the loss.
_PROBING = SECOND // 2  # How long a connection's first packet waits to be read, if unmeasured.
_KEY_FRAME_WAIT = SECOND  # It may wait longer, since probing goes on to a key frame.
_SKEW = 3 * SECOND  # How far apart tracks may be multiplexed.


class _TrackClock:
    def __init__(self, offset: int = 0) -> None:
        self.offset = offset
        self.last: int | None = None
        self.shown = -math.inf  # The latest time at which one of its packets is presented.
        self.guessed = False  # Whether `last` only stands in for a decoding time.
        self.step = 0
        self.is_sparse = True  # No two of its packets have followed closely, or not the last two.
        self.leapt = -math.inf  # When its timestamps last did.
        self.since_corrupt = math.inf  # Packets since one that the demuxer found broken.
        self.alone = 0  # How much further the other track has run, not counting its leaps.


class MediaClock:
    """Places the packets of a leading track (the picture, if any) and of a following one.

    The leader alone decides how a jump is bridged; the follower takes the same offset once it has
    jumped too, so the two stay in step. The origin is arbitrary.

    After `place`, `lost` says whether input is missing before the packet, `resumed` whether that
    holds for both tracks, and `gap` by how many seconds the leader's timestamps leapt otherwise.
    """

    def __init__(self, timeout: float = math.inf) -> None:
        self._leader, self._follower = _TrackClock(), _TrackClock()
        self._beside: dict[int, tuple[_TrackClock, _TrackClock]] = {}
        self._drift = DriftFollower()
        self.wall = WallAnchor()
        self.gap: float | None = None
        self.lost = self.resumed = False
        self._key_delay = 0  # From decoding to showing the last key frame.
        self.now = 0  # The decoding time of the newest packet.
        self.may_jump, self._forward = True, _FORWARD
        self._frame = SECOND // 25
        self._timeout = timeout * SECOND
        self._begun = self._live = self._follows_wall = self._returning = False
        self._skipped: int | None = None
        self._restarting = False
        self._start, self._probing = 0, _PROBING

    def connect(
        self,
        may_jump: bool,
        frame_rate: Fraction | None,
        live: bool,
        wall: bool = False,
        probing: float | None = None,
    ) -> None:
        """With `wall`, time that passes with no media counts by the wall clock.

        The first packet has waited for `probing` seconds to be read, which is no part of that.
        """
        self._probing = _PROBING if probing is None else round(probing * SECOND)
        self.may_jump = live or may_jump
        self._forward = _FORWARD if self.may_jump else _FORWARD_IN_FILES
        self._frame = int(SECOND / (frame_rate or 25))
        self._live, self._follows_wall = live, wall

    @property
    def step(self) -> int:
        """The length of the leader's newest packet."""
        return self._leader.step

    @property
    def elapsed(self) -> int:
        return self.now + self.step - self._start

    def restart(self) -> None:
        """The next packet is the leader's, and its timestamp says nothing of the time passed."""
        self._restarting = True

    def seek(self, seconds: float) -> None:
        """The next packet lies about so far into the source, and its timestamps have run on."""
        self.now = self._start
        self.pass_over(self._start + round(seconds * SECOND))

    def pass_over(self, time: int) -> None:
        """The next packets lie at about this time, and their timestamps have run on to it."""
        self.now = max(self.now, time)
        self._leader, self._follower = (_TrackClock(self._leader.offset) for _ in range(2))

    def interrupt(self, seconds: float | None = None) -> None:
        """Input is lost before the next packet: `seconds` of it, or else as the wall clock says."""
        self._returning = True
        if seconds is not None:
            self._skipped = (self._skipped or 0) + round(seconds * SECOND)

    def place(self, packet: Packet, *, leads: bool) -> int:
        """The time at which a packet is presented."""
        clock = self._leader if leads else self._follower
        base = packet.time_base
        scale, divisor = base.numerator * SECOND, base.denominator
        dts, pts = packet.dts, packet.pts
        if pts is None and dts is not None:
            pts = dts
        self.gap, self.resumed = None, False
        if pts is None:
            self.resumed = self._resume(None, clock)
            clock = self._leader if leads else self._follower
            time = shown = self.now if clock.last is None else clock.last + clock.step
        else:
            stamp = (pts if dts is None else dts) * scale // divisor
            delay = _unwrap(pts * scale // divisor - stamp)
            # Without a decoding time, reordered frames seem to step back.
            if self.may_jump:
                backward = _SKEW if dts is None else _BACKWARD
            else:
                backward = self._forward if dts is None or clock.guessed else _SKEW
            if self._returning or self._follows_wall:
                self.resumed = self._resume(stamp, clock, backward)
                clock = self._leader if leads else self._follower
            # A new encoder may reorder more or less than the old one did.
            reordering = 0
            if leads and packet.is_keyframe:
                reordering, self._key_delay = delay - self._key_delay, delay
            time = self._lead(stamp, reordering, backward) if leads else self._follow(stamp, clock)
            shown = time + (delay if abs(delay) < self._reach(clock) + 4 * self._frame else 0)
        other, self.lost = self._follower if leads else self._leader, self.resumed
        clock.since_corrupt = 0 if packet.is_corrupt else clock.since_corrupt + 1
        if self.may_jump and clock.last is not None:
            self._note_step(time - clock.last, clock, other, leads)
            clock.is_sparse = time - clock.last > _NOTICED
        clock.last, clock.guessed, clock.shown = time, dts is None, max(shown, clock.shown)
        self.now = time if other.last is None else max(time, other.last)
        step = (packet.duration or 0) * scale // divisor
        clock.step = min(step, max(SECOND, self._frame)) or self._frame
        self._start = self._start if self._begun else self.now
        self._begun, self._restarting = True, False
        if self._live:
            self.wall.note(self.now)
        return shown

    def place_beside(self, packet: Packet) -> int:
        """The time of a further sound track's packet, which follows but never moves the clock."""
        follower, clock = self._beside.get(packet.stream_index, (None, self._follower))
        if follower is not self._follower:  # It starts afresh whenever the follower does.
            clock = _TrackClock(self._follower.offset)
            self._beside[packet.stream_index] = self._follower, clock
        scale, divisor = packet.time_base.numerator * SECOND, packet.time_base.denominator
        if packet.pts is None:
            clock.last = self.now if clock.last is None else clock.last + clock.step
        else:
            clock.last = self._follow(packet.pts * scale // divisor, clock)
        clock.step = (packet.duration or 0) * scale // divisor
        return clock.last

    def locate(self, seconds: Fraction | float) -> int:
        """The time of a timestamp that is near the present, such as a subtitle's or a splice's."""
        return self.now + _unwrap(round(seconds * SECOND) + self._leader.offset - self.now)

    def _resume(self, stamp: int | None, clock: _TrackClock, backward: int = 0) -> bool:
        """Move on by the time that has passed, if input was lost, and return whether it was."""
        if not self._begun:
            self._returning, self._skipped = False, None
            return False
        due = (self.now if clock.last is None else clock.last) + clock.step
        leap = 0 if stamp is None else _unwrap(stamp + clock.offset - due)
        passed, doubt = self._skipped or 0, _BACKWARD
        if self._follows_wall and self._skipped is None:
            passed = max(self.wall.present() - self.now - self._returning * self._probing, 0)
            doubt += self._returning * _KEY_FRAME_WAIT
        jumps = not -backward <= leap <= self._forward and passed > _NOTICED
        if not (self._returning or jumps or passed > self._timeout + _NOTICED + self._frame):
            return False
        # Timestamps that ran on through the loss tell its length more exactly than any estimate.
        least = max(passed - min(passed // 2 + doubt, _FORWARD), -_BACKWARD)
        if least <= leap <= passed + _FORWARD and not self._restarting:
            self.now = due + leap
            offset = self._leader.offset
        else:
            stated = self._skipped is not None and self.now - due < _SKEW
            self.now = (due if stated else self.now + clock.step) + passed
            offset, self._drift = self.now - (stamp or 0), DriftFollower()
        self._leader, self._follower = _TrackClock(offset), _TrackClock(offset + self._drift.shift)
        self._returning, self._skipped = False, None
        self.wall.reset(self.now)
        return True

    def _note_step(self, step: int, clock: _TrackClock, other: _TrackClock, leads: bool) -> None:
        """A leap is lost input if the other track stopped too, or a packet before it was broken.

        Else this track alone has stopped, or its picture was held.
        """
        if step <= max(_BACKWARD, 3 * clock.step):
            other.alone += step
        elif not leads:
            self.lost = step <= _NOTICED or clock.alone < step // 2
        elif step > _NOTICED:
            # Where the encoder's input paused, a packet before the leap is shown after it.
            paused = abs(clock.shown - step - (clock.last or 0)) < _BACKWARD
            both = other.last is not None and clock.alone < step // 2 and not paused
            self.lost = both or clock.since_corrupt <= _PARSER_DELAY
            held = clock.is_sparse or not self._live
            self.gap = None if self.lost or held else (step - clock.step) / SECOND
        elif clock.since_corrupt <= _PARSER_DELAY:
            other.alone = -_NOTICED  # The sound lost its share too, and is slow to show it.
        else:
            other.alone += step
        clock.alone = max(clock.alone - step, 0)
        if leads and other.last is not None and clock.last is not None:
            self._drift.note(clock.last, other.last)

    def _reach(self, clock: _TrackClock) -> int:
        """How far a timestamp may lie ahead. A slide show's are far apart one after another."""
        is_slide_show = clock is self._leader and clock.is_sparse and not self._live
        return _FORWARD_IN_FILES if is_slide_show else self._forward

    def _lead(self, stamp: int, reordering: int, backward: int) -> int:
        clock = self._leader
        time = self.now + _unwrap(stamp + clock.offset - self.now)
        if clock.last is None:
            time = time if self._begun else stamp
        elif self._restarting or not clock.last - backward <= time <= self.now + self._reach(clock):
            if self._restarting:
                self._follower = _TrackClock()
            else:
                self.gap = (time - clock.last - clock.step) / SECOND
            clock.leapt, self._drift = self.now, DriftFollower()
            # Go on from the last picture, unless the sound has long gone on without it.
            time = (
                self.now if self.now - clock.last > _SKEW else clock.last + clock.step - reordering
            )
        clock.offset = time - stamp
        return time

    def _follow(self, stamp: int, clock: _TrackClock) -> int:
        leader = self._leader
        if not self._begun:
            return stamp
        if clock.last is None or abs(stamp + clock.offset - clock.last - clock.step) > _BACKWARD:
            clock.leapt = self.now
        elif clock.leapt < leader.leapt - _SKEW:
            return stamp + clock.offset  # It has yet to reach the leader's jump.
        time = self.now + _unwrap(stamp + leader.offset + self._drift.shift - self.now)
        earliest = self.now - self._forward if clock.last is None else clock.last - _SKEW
        if not earliest <= time <= self.now + self._forward:
            time = stamp + clock.offset
            if not earliest <= time <= self.now + self._forward:
                time = self.now if clock.last is None else clock.last + clock.step
        clock.offset = time - stamp
        return time


def _unwrap(difference: int) -> int:
    return (difference + _HALF_WRAP) % _WRAP - _HALF_WRAP
