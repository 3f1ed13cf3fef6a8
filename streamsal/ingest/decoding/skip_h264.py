"""Leaving out the H.264 frames that nothing refers to, wherever no boundary can lie.

A frame that is left out repeats the picture before it. If the pictures on its two sides then turn
out to differ abruptly, the group is decoded again from its start, so every cut keeps its frame.
"""

from bisect import bisect, insort
from collections import deque

from streamsal.ingest.decoding.changes import Change, Changes, repeat
from streamsal.ingest.decoding.h264 import Syntax
from streamsal.ingest.decoding.video import Frame, VideoDecoder
from streamsal.ingest.packets import TimedPacket

_LONGEST_GROUP = 600  # Packets that are kept for decoding again.
_REORDERED = 16
_LARGE_ANCHOR = 2.0  # A cut swells the first frame that is coded after it.


class H264Skipper:
    """Stands in for a `VideoDecoder`. Each closed group of pictures is treated on its own."""

    def __init__(self, decoder: VideoDecoder, syntax: Syntax, widest: int) -> None:
        self._decoder, self._syntax, self._widest = decoder, syntax, widest
        self._group: list[TimedPacket] = []
        self._skipped: list[TimedPacket] = []
        self._shown: Frame | None = None
        self._doubted: Frame | None = None  # The next to be shown, which waits for the one after.
        self._changes, self._change = Changes(), Change.BUSY
        self._decoded: deque[int] = deque(maxlen=_REORDERED)  # The times of the last packets.
        self._anchor_sizes: deque[int] = deque(maxlen=4)
        self._anchor_time = 0
        self._allowed = self._calm = False

    @property
    def errors(self) -> int:
        return self._decoder.errors

    def decode(self, timed: TimedPacket) -> list[Frame]:
        packet, frames = timed.packet, []
        if packet.is_keyframe:
            closed = self._syntax.closes_group(memoryview(packet))
            frames = self.drain() if closed else []
            self._allowed, self._calm, self._anchor_time = closed, True, timed.time
        self._allowed &= packet.pts is not None and len(self._group) < _LONGEST_GROUP
        if self._allowed or self._skipped:
            self._group.append(timed)
        if timed.time > self._anchor_time:
            usual = max(self._anchor_sizes, default=packet.size)
            self._calm = packet.size <= _LARGE_ANCHOR * usual
            self._anchor_sizes.append(packet.size)
            self._anchor_time = timed.time
        elif self._may_skip(timed):
            insort(self._skipped, timed, key=lambda skipped: skipped.time)
            return frames
        self._decoded.append(timed.time)
        return frames + self._fill(self._decoder.decode(timed), draining=False)

    def drain(self) -> list[Frame]:
        frames = self._fill(self._decoder.drain(), draining=True)
        self._group, self._skipped, self._shown, self._allowed = [], [], None, False
        self._changes, self._change = Changes(), Change.BUSY
        self._decoded.clear()
        self._anchor_sizes.clear()
        return frames

    def _may_skip(self, timed: TimedPacket) -> bool:
        if not (timed.dispensable and self._allowed and self._calm and self._change is Change.CALM):
            return False
        at = bisect(decoded := sorted(self._decoded), timed.time)
        return 0 < at < len(decoded) and decoded[at] - decoded[at - 1] <= self._widest

    def _fill(self, decoded: list[Frame], *, draining: bool) -> list[Frame]:
        """The frames with repeats between them. After a local change, the next one decides."""
        if not (self._allowed or self._skipped):
            return decoded
        frames: list[Frame] = []
        for frame in decoded:
            if (doubted := self._doubted) and self._shown:
                if self._changes.is_isolated(doubted, frame):
                    return frames + self._decode_again(self._shown.time, draining)
                frames += self._up_to(doubted)
            if self._shown:
                self._change = self._changes.judge(self._shown, frame)
                across = self._skipped and self._skipped[0].time < frame.time
                if across and self._change is Change.ABRUPT:
                    return frames + self._decode_again(self._shown.time, draining)
                if across and self._change is Change.LOCAL:
                    self._doubted = frame
                    continue
            frames += self._up_to(frame)
        if draining and self._doubted and self._shown:
            frames += self._decode_again(self._shown.time, draining)
        return frames

    def _up_to(self, frame: Frame) -> list[Frame]:
        repeats = []
        while self._shown and self._skipped and self._skipped[0].time < frame.time:
            repeats.append(repeat(self._shown, self._skipped.pop(0)))
        self._shown, self._doubted = frame, None
        return [*repeats, frame]

    def _decode_again(self, after: int, draining: bool) -> list[Frame]:
        """The frames after a time, with none left out. Once per group bounds the waste."""
        self._decoder.reset()
        self._allowed, self._skipped, self._doubted = False, [], None
        frames = []
        for timed in self._group:
            if timed.time > after or not self._syntax.is_disposable(memoryview(timed.packet)):
                frames += self._decoder.decode(timed)
        frames += self._decoder.drain() if draining else []
        return [frame for frame in frames if frame.time > after]
