"""Decodes the pictures of chosen spans, and as few others as the codec allows."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import av
from av.video.frame import PictureType

from streamsal.errors import StreamsalError
from streamsal.ingest.pictures import make_scalable
from streamsal.outputs.video.packets import CodedTrack, FootagePacket

# Times closer than this name the same frame; Matroska rounds to milliseconds.
SAME_TIME = 0.0011
_CLOCK = 1_000_000
# Not HEVC, whose "non-reference" pictures may still serve a higher temporal layer.
_SKIPPABLE = ("h264", "mpeg2video")


class Picture(NamedTuple):
    time: float
    frame: av.VideoFrame
    feed: CodedTrack
    aspect: Fraction  # Of a pixel.


class PictureReader:
    def __init__(self, rate: Fraction, read: Callable[[], bool]) -> None:
        self.rate = rate
        self._read = read
        self._groups: deque[list[FootagePacket]] = (
            deque()
        )  # Each from a key frame, in decoding order.
        self._previous: list[FootagePacket] = []
        self._fed = 0  # Packets of the first group that the decoder has had.
        self._feed: CodedTrack | None = None  # Whose decoder is in use.
        self._ready: deque[Picture] = deque()
        self._shown: Picture | None = None
        self._times: deque[float] = deque()  # Of the packets in a decoder that reorders them.
        self._latest = -math.inf
        self._wanted = self._skip_until = -math.inf

    def add(self, timed: FootagePacket) -> None:
        if timed.packet.is_keyframe or not self._groups:
            self._groups.append([timed])
            self._drop_groups()
        else:
            self._groups[-1].append(timed)

    def seek(self, time: float) -> None:
        self._wanted = max(self._wanted, time + SAME_TIME)
        self._drop_groups()

    def between(self, start: float, end: float) -> Iterator[Picture]:
        """The picture on display at `start`, then each that begins before `end`."""
        yield self.at(start)
        while (picture := self._peek()) and picture.time < end - SAME_TIME:
            self._shown = self._ready.popleft()
            yield picture

    def at(self, time: float) -> Picture:
        """The picture on display at `time`; before the first picture, that one."""
        self._reach(time)
        times = [timed.time for timed in self._groups[0]] if self._groups else []
        target = max((time for time in times if time <= self._wanted), default=-math.inf)
        self._skip_until = target - 0.6 / self.rate  # Spares both fields of the target.
        first = self._peek() if self._previous and not self._feed else None
        if first and (first.time > self._wanted or first.frame.pict_type == PictureType.P):
            # The key frame was damaged, or only began a gradual refresh.
            self._restart()
            self._groups.appendleft(self._previous)
        while (picture := self._peek()) and (picture.time <= self._wanted or not self._shown):
            self._shown = self._ready.popleft()
        if not self._shown:
            raise StreamsalError(f"no picture could be decoded at {time:.3f} s")
        return self._shown

    def packets(self, start: float, end: float) -> Iterator[FootagePacket]:
        """What a decoder needs to show `start` to `end`, beginning with a key frame."""
        self._reach(start)
        later: list[FootagePacket] = []
        index = 0
        while self._groups and len(later) <= 32:  # No codec reorders further.
            if index < len(self._groups[0]):
                later.append(self._groups[0][index])
                index += 1
                if later[-1].time < end - SAME_TIME:
                    yield from later
                    later = []
            elif len(self._groups) > 1:
                if self._groups[1][0].time > end + SAME_TIME:
                    yield from self._leading(later, end)
                    return
                self._previous, index = self._groups.popleft(), 0
            elif not self._read():
                return

    def _leading(self, later: list[FootagePacket], end: float) -> list[FootagePacket]:
        """The packets that come after the next key frame and yet show before `end`."""
        while len(self._groups) == 2 and len(self._groups[1]) <= 32 and self._read():
            pass
        later = later + self._groups[1][:32]
        while later and later[-1].time >= end - SAME_TIME:
            later.pop()
        return later

    def _reach(self, time: float) -> None:
        """Read until no later key frame can lie before `time`."""
        self.seek(time)
        while not (self._groups and self._groups[-1][-1].time > self._wanted) and self._read():
            pass

    def _drop_groups(self) -> None:
        while len(self._groups) > 1 and self._groups[1][0].time <= self._wanted:
            if self._groups[1][0].feed.format.reordered:
                return  # Only counting every frame tells their times.
            self._previous = self._groups.popleft()
            self._restart()

    def _restart(self) -> None:
        if self._feed:
            self._feed.decoder.flush_buffers()
        self._feed, self._fed, self._latest = None, 0, -math.inf
        self._ready.clear()

    def _peek(self) -> Picture | None:
        while not self._ready and self._groups:
            if self._fed < len(self._groups[0]):
                timed = self._groups[0][self._fed]
                self._fed += 1
                self._send(timed)
            elif len(self._groups) > 1:
                self._previous, self._fed = self._groups.popleft(), 0
            elif not self._read():
                self._drain()
                break
        return self._ready[0] if self._ready else None

    def _send(self, timed: FootagePacket) -> None:
        decoder = timed.feed.decoder
        if timed.feed is not self._feed:
            self._drain()
            self._feed = timed.feed
            if not decoder.is_open:
                decoder.thread_type = "AUTO"
        if timed.feed.format.reordered:
            self._times.append(timed.time)
        elif decoder.name in _SKIPPABLE:
            decoder.skip_frame = "NONREF" if timed.time < self._skip_until else "DEFAULT"
        # The decoder carries the media time through to the frame.
        timed.packet.pts, timed.packet.dts = round(timed.time * _CLOCK), None
        self._decode(timed.feed, timed.packet)

    def _drain(self) -> None:
        if feed := self._feed:
            self._decode(feed, None)
            feed.decoder.flush_buffers()
            self._feed = None
            self._times.clear()

    def _decode(self, feed: CodedTrack, packet: av.Packet | None) -> None:
        try:
            frames = feed.decoder.decode(packet)
        except av.FFmpegError:
            return  # Damage: the picture before it stays on display.
        stated = feed.format.aspect and Fraction(*feed.format.aspect)
        aspect = stated or feed.decoder.sample_aspect_ratio or Fraction(1)
        for frame in frames:
            make_scalable(frame)
            time = self._times.popleft() if self._times else (frame.pts or 0) / _CLOCK
            self._latest = max(time, self._latest + 0.001)  # As ingest keeps times rising.
            self._ready.append(Picture(self._latest, frame, feed, aspect))
