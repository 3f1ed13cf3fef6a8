"""Clips to mix: voices in which Silero hears speech, and backgrounds in which it hears none."""

import logging
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from streamsal.stream.block import SAMPLE_RATE
from streamsal.stream.sound import STEP_SAMPLES
from training.speech.packages import recordings
from training.speech.silero import BUILD, silero
from training.speech.sources import Kind, Source

log = logging.getLogger(__name__)
Clips = Sequence[np.ndarray]  # Each has an RMS of 1.

_PIECE = 30 * SAMPLE_RATE  # One sung line costs only this much of a long recording.
_LEAD, _TAIL = 3, 2  # The steps kept around speech, since Silero is late at both ends.


class Corpus:
    def __init__(self, sources: dict[Source, Clips]) -> None:
        self._sources = sources

    @classmethod
    def load(cls, sources: Sequence[Source]) -> "Corpus":
        return cls({source: _load(source) for source in sources})

    def has(self, kind: Kind) -> bool:
        return any(source.kind == kind for source in self._sources)

    def draw(self, kind: Kind, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Endless clips of one source. They are near neighbours, so mostly of one speaker."""
        sources = [source for source in self._sources if source.kind == kind]
        weights = np.array([source.weight for source in sources])
        clips = self._sources[sources[random.choice(len(sources), p=weights / weights.sum())]]
        at = random.integers(len(clips))
        while True:
            at += random.integers(1, 4)
            yield clips[at % len(clips)].astype(np.float32)


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(samples @ samples / len(samples))) + 1e-9


def _load(source: Source) -> Clips:
    name = f"{source.kind}-{source.package}-{zlib.crc32(source.pattern.encode()):08x}"
    path = BUILD / "clips" / f"{name}.npz"
    if not path.exists():
        clips = list(_clips(source))
        ends = np.cumsum([len(clip) for clip in clips])
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial := path.with_stem("partial"), samples=np.concatenate(clips), ends=ends)
        partial.replace(path)
        log.info("%s: %d clips, %.0f minutes", name, len(clips), ends[-1] / SAMPLE_RATE / 60)
    with np.load(path) as saved:
        return np.split(saved["samples"], saved["ends"][:-1])


def _clips(source: Source) -> Iterator[np.ndarray]:
    for recording in recordings(source.package, source.pattern):
        for at in range(0, len(recording) - 3 * STEP_SAMPLES, _PIECE):
            clip = recording[at : at + _PIECE] - recording[at : at + _PIECE].mean()
            if rms(clip) < 1e-4:
                continue
            spoken = np.flatnonzero(silero(clip * (0.05 / rms(clip))) > 0.5)
            if (len(spoken) > 3) != (source.kind == "voice"):
                continue
            if source.kind == "voice":
                first, last = max(spoken[0] - _LEAD, 0), spoken[-1] + _TAIL
                clip = clip[first * STEP_SAMPLES : last * STEP_SAMPLES]
            yield (clip / rms(clip)).astype(np.float16)
