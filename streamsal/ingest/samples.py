"""Samples at one rate, with a column for each channel, from packets in any format."""

from collections.abc import Sequence
from typing import Any

import av
import numpy as np

from streamsal.ingest.mixes import MixChooser, with_width
from streamsal.stream.block import SAMPLE_RATE, Track

_TOLERANCE = SAMPLE_RATE // 10  # Timestamps this close to the count of samples only jitter.
_RESAMPLING = {"rematrix_maxval": "1", "filter_size": "16"}
_LOUDEST = 4
_STOPPED = 4 * SAMPLE_RATE  # A track that is this far behind its bundle is not waited for.


class BundleBuffer:
    """The tracks of a bundle, side by side."""

    def __init__(self, start: float = 0.0) -> None:
        self._given = self._asked = round(start * SAMPLE_RATE)
        self.tracks = [TrackBuffer(self._asked)]

    def expect(self, chooser: MixChooser) -> None:
        """The next packets are of this bundle. What is held of the last is still given out."""
        widths: list[Any] = [None] if chooser.is_plain else chooser.widths
        self.tracks += [TrackBuffer(self._asked) for _ in widths[len(self.tracks) :]]
        del self.tracks[len(widths) :]
        for track, width in zip(self.tracks, widths, strict=True):
            track.width = width

    def take(self, until: float, *, missing: bool) -> Track | None:
        """The sound up to `until`. What has not come is silence, unless it is `missing`."""
        self._asked = round(until * SAMPLE_RATE)
        parts = [track.take(self._asked, missing=missing) for track in self.tracks]
        if len(parts) == 1 or not any(parts):
            return parts[0]
        start = max(min(part.start for part in parts if part), self._given)
        self._given = max(start, *(part.stop for part in parts if part))
        sides = [np.zeros((self._given - start, t.width or 0), np.float32) for t in self.tracks]
        for side, part in zip(sides, parts, strict=True):
            if part and part.stop > start:
                values = part.values[max(start - part.start, 0) :]
                side[part.stop - start - len(values) : part.stop - start] = values
        return Track(start, np.hstack(sides), SAMPLE_RATE)


class TrackBuffer:
    """Holds one track's sound from where it was last taken."""

    def __init__(self, start: int) -> None:
        self.width: int | None = None  # Channels to give out; else it is mixed down to two.
        self.format: tuple[int, str] | None = None  # Sample rate and channel layout.
        self._resampler: Any = None
        self._shape: tuple[Any, ...] = ()
        self._runs: list[tuple[int, list[np.ndarray]]] = []  # Unbroken, each from its first sample.
        self._taken = self.stop = self.decoded = start
        self._begun, self._channels = False, 1

    def decode(self, context: Any, packet: Any, time: float) -> bool:
        """Add a packet that plays at `time`, and return whether it decoded."""
        try:
            frames = context.decode(packet)
            if frames and packet.pts is not None and frames[0].pts not in (None, packet.pts):
                time += float((frames[0].pts - packet.pts) * packet.time_base)  # Trimmed padding.
            for frame in frames:
                self._place(self._resample(frame), round(time * SAMPLE_RATE))
                time += frame.samples / frame.sample_rate
        except (av.FFmpegError, ValueError):
            return False
        return True

    def take(self, stop: int, *, missing: bool) -> Track | None:
        runs, self._runs, parts = self._runs, [], []
        widths = [piece.shape[1] for _, pieces in runs for piece in pieces]
        width = max(widths, default=1) if self.width is None else self.width
        for start, pieces in runs:
            samples = np.concatenate([with_width(piece, width) for piece in pieces])
            count = max(stop - start, 0)
            if count < len(samples):
                self._runs.append((start + count, [samples[count:]]))
            if count and len(samples):
                parts.append(Track(start, _bounded(samples[:count]), SAMPLE_RATE))
        first, self._taken = self._taken, max(stop, self._taken)
        if missing:
            return parts[-1] if parts else None
        self.stop = max(self.stop, stop)
        if not self._begun or stop <= first:
            return None
        if len(parts) == 1 and (parts[0].start, parts[0].stop) == (first, stop):
            return parts[0]
        first = min([first, *(part.start for part in parts)])
        edges = [Track(at, np.empty((0, width), np.float32), SAMPLE_RATE) for at in (first, stop)]
        return Track.join([edges[0], *parts, edges[1]])

    def _resample(self, frame: Any) -> np.ndarray:
        shape = (frame.sample_rate, frame.layout.name, frame.format.name, self.width)
        if shape != self._shape:
            self._shape, self.format, layout = shape, shape[:2], frame.layout
            if self.width is None:
                layout = av.AudioLayout("mono" if layout.nb_channels == 1 else "stereo")
            self._channels = layout.nb_channels
            self._resampler = av.AudioResampler("flt", layout, SAMPLE_RATE, options=_RESAMPLING)
        frame.pts = None
        parts = [
            np.ndarray((part.samples, self._channels), np.float32, part.planes[0])
            for part in self._resampler.resample(frame)
        ]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate([np.empty((0, self._channels), np.float32), *parts])

    def _place(self, samples: np.ndarray, at: int) -> None:
        tolerance = _TOLERANCE if self.stop > 0 else 0
        if not self._begun:
            self._begun = True
            self._taken = self.stop = max(at, self.stop)
        if at > self.stop + tolerance:
            self.stop = at
            self._runs.append((at, []))
        elif at < self.stop - tolerance:
            samples = samples[self.stop - at :]
        if not self._runs:
            self._runs.append((self.stop, []))
        self._runs[-1][1].append(samples)
        self.stop = self.decoded = self.stop + len(samples)


def reached(tracks: Sequence[TrackBuffer]) -> float:
    """The time up to which all have come, but for any that has stopped."""
    if len(tracks) == 1:
        return tracks[0].stop / SAMPLE_RATE
    least = max(track.decoded for track in tracks) - _STOPPED
    return min(track.stop for track in tracks if track.decoded >= least) / SAMPLE_RATE


def _bounded(samples: np.ndarray) -> np.ndarray:
    """Float tracks can hold anything, and one NaN would poison every filter after it."""
    if -_LOUDEST <= samples.min() <= samples.max() <= _LOUDEST:
        return samples
    return np.fmin(np.fmax(samples, -_LOUDEST), _LOUDEST)
