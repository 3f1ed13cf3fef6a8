"""Mono sound at one rate, from packets in any format."""

from typing import Any

import av
import numpy as np

from streamsal.stream.block import SAMPLE_RATE, Track

_TOLERANCE = SAMPLE_RATE // 10  # Timestamps this close to the count of samples only jitter.
_RESAMPLING = {"rematrix_maxval": "1", "filter_size": "16"}


class SoundBuffer:
    """Holds sound from where it was last taken."""

    def __init__(self) -> None:
        self.errors = 0
        self.format: tuple[int, str] | None = None  # Sample rate and channel layout.
        self._resampler: Any = None
        self._shape: tuple[Any, ...] = ()
        self._runs: list[tuple[int, list[np.ndarray]]] = []  # Unbroken, each from its first sample.
        self._taken = self._stop = 0
        self._begun = False

    @property
    def reached(self) -> float:
        return self._stop / SAMPLE_RATE

    def decode(self, context: Any, packet: Any, time: float) -> bool:
        """Add a packet that plays at `time`, and return whether it decoded."""
        try:
            frames = context.decode(packet)
            if frames and packet.pts is not None and frames[0].pts is not None:
                time += float((frames[0].pts - packet.pts) * packet.time_base)  # Trimmed padding.
            for frame in frames:
                self._place(self._resample(frame), round(time * SAMPLE_RATE))
                time += frame.samples / frame.sample_rate
        except (av.FFmpegError, ValueError):
            self.errors += 1
            return False
        return True

    def take(self, until: float, *, missing: bool) -> Track | None:
        """The sound up to `until`. What has not come is silence, unless it is `missing`."""
        stop, runs, self._runs = round(until * SAMPLE_RATE), self._runs, []
        parts = []
        for start, pieces in runs:
            samples, count = np.concatenate(pieces), max(stop - start, 0)
            if count < len(samples):
                self._runs.append((start + count, [samples[count:]]))
            if count and len(samples):
                # Float tracks can hold anything, and one NaN would poison every filter after it.
                parts.append(Track(start, np.fmin(np.fmax(samples[:count], -4), 4), SAMPLE_RATE))
        first, self._taken = self._taken, max(stop, self._taken)
        if missing:
            return parts[-1] if parts else None
        self._stop = max(self._stop, stop)
        if not self._begun or stop <= first:
            return None
        if len(parts) == 1 and (parts[0].start, parts[0].stop) == (first, stop):
            return parts[0]
        first = min([first, *(part.start for part in parts)])
        edges = [Track(at, np.empty(0, np.float32), SAMPLE_RATE) for at in (first, stop)]
        return Track.join([edges[0], *parts, edges[1]])

    def _resample(self, frame: Any) -> np.ndarray:
        shape = (frame.sample_rate, frame.layout.name, frame.format.name)
        if shape != self._shape:
            self._shape, self.format = shape, shape[:2]
            self._resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, options=_RESAMPLING)
        frame.pts = None
        parts = [
            np.frombuffer(mono.planes[0], np.float32, mono.samples)
            for mono in self._resampler.resample(frame)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.float32), *parts])

    def _place(self, samples: np.ndarray, at: int) -> None:
        tolerance = _TOLERANCE if self._stop > 0 else 0
        if not self._begun:
            self._begun = True
            self._taken = self._stop = max(at, self._stop)
        if at > self._stop + tolerance:
            self._stop = at
            self._runs.append((at, []))
        elif at < self._stop - tolerance:
            samples = samples[self._stop - at :]
        if not self._runs:
            self._runs.append((self._stop, []))
        self._runs[-1][1].append(samples)
        self._stop += len(samples)
