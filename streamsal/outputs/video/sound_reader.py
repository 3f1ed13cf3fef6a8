"""Decodes one sound track over chosen spans, in one format whatever the source does."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import av
import numpy as np

from streamsal.ingest.mixes import LAYOUTS, with_width
from streamsal.outputs.video.packets import FootagePacket

_RUN_UP = 0.25  # Seconds that a decoder needs to settle.
_INTERLEAVE = 10.0  # Sound that is not there this long after its picture is missing.


class SoundReader:
    """Reads one track: with `apart` its channels as they are, else mixed to a usual layout."""

    def __init__(
        self, rate: int, channels: int, read: Callable[[float], bool], *, apart: bool = False
    ) -> None:
        self.rate, self.channels = rate, channels if apart or channels in LAYOUTS else 2
        self._layout = None if apart else LAYOUTS[self.channels]
        self._read = read
        self._queue: deque[FootagePacket] = deque()
        self._pieces: deque[tuple[int, np.ndarray]] = deque()  # By their first sample.
        self._wanted = -math.inf
        self._format: object = None
        self._next = 0
        self._drift = 0.0

    def add(self, timed: FootagePacket) -> None:
        self._queue.append(timed)
        self._drop_packets()

    def seek(self, time: float) -> None:
        self._wanted = time - _RUN_UP
        self._drop_packets()

    def samples(self, start: float, count: int) -> Iterator[np.ndarray]:
        """`count` samples from `start`, a second at a time, with silence for what is missing."""
        first = round(start * self.rate)
        for at in range(first, first + count, self.rate):
            yield self._take(at, min(at + self.rate, first + count))

    def packets(self, start: float, end: float) -> Iterator[FootagePacket]:
        """What a decoder needs to play `start` to `end`."""
        self.seek(start)
        taken: deque[FootagePacket] = deque(maxlen=32)
        while (timed := self._peek(end)) and timed.time < end:
            taken.append(self._queue.popleft())
            yield timed
        self._queue.extendleft(reversed(taken))  # The run-up of the next span.

    def _drop_packets(self) -> None:
        while len(self._queue) > 1 and self._queue[1].time <= self._wanted:
            self._queue.popleft()
            self._format = None

    def _peek(self, time: float) -> FootagePacket | None:
        """The next packet, if it can bear on `time`."""
        while len(self._queue) < 2 and self._read(time + _INTERLEAVE):
            pass
        return self._queue[0] if self._queue else None

    def _take(self, first: int, stop: int) -> np.ndarray:
        end = stop / self.rate
        while (timed := self._peek(end)) and timed.time < end + 0.1:
            self._decode(self._queue.popleft())
        samples = np.zeros((self.channels, stop - first), np.float32)
        for at, piece in self._pieces:
            low, high = max(at, first), min(at + piece.shape[1], stop)
            if low < high:
                samples[:, low - first : high - first] = piece[:, low - at : high - at]
        # Rounding may let the next span begin a little before this one's end.
        while self._pieces and self._pieces[0][0] + self._pieces[0][1].shape[1] < stop - 8:
            self._pieces.popleft()
        return np.nan_to_num(samples, copy=False, posinf=0, neginf=0)

    def _decode(self, timed: FootagePacket) -> None:
        time, packet, feed = timed
        try:
            frames = feed.decoder.decode(packet)
        except av.FFmpegError:
            return  # Damage becomes silence.
        if frames and packet.pts is not None and frames[0].pts is not None:
            time += (frames[0].pts - packet.pts) * float(packet.time_base)  # Priming was cut off.
        for frame in frames:
            self._place(frame, time)
            time += frame.samples / frame.sample_rate

    def _place(self, frame: av.AudioFrame, time: float) -> None:
        """Frames follow each other seamlessly until their times disagree by more than jitter."""
        error = time - self._next / self.rate
        self._drift += 0.03 * (error - self._drift)
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if form != self._format or abs(error) > 0.1 or abs(self._drift) > 0.015:
            self._resampler = av.AudioResampler("flt", self._layout or frame.layout, self.rate)
            self._format, self._next, self._drift = form, round(time * self.rate), 0.0
        frame.pts = None
        for part in self._resampler.resample(frame):
            samples = part.to_ndarray().reshape(part.samples, -1)
            self._pieces.append((self._next, with_width(samples, self.channels).T))
            self._next += part.samples
