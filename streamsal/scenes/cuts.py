"""What is heard and seen at each cut: music that runs on, or the junction of two items."""

from collections.abc import Iterator, Mapping

import numpy as np

from streamsal.content.junctions import JunctionFinder
from streamsal.content.levels import Levels
from streamsal.events import Shot
from streamsal.stream.block import SAMPLE_RATE, Block, Track

_NOTE = 4096  # Samples that are compared on each side: a quarter of a second.
_GUARD = 800  # Samples left out on each side, since sound is seldom cut on the very frame.
_BAND = slice(25, 1000)  # Bins, from 100 Hz to 4 kHz.
_SMOOTHING = 25  # Bins. A partial stands out from these, and the colour of a noise does not.
_HELD = 0.2  # A correlation of partials that unrelated moments of a film seldom reach.
_MEMORY = 12  # Ticks of sound, for a transition that is reported late.
_JUNCTION = 0.6  # The strength of an inserted silence. Black alone is a signal already.
_JUNCTION_REACH = 0.25
_WINDOW = np.hanning(_NOTE).astype(np.float32)


class CutMarker:
    def __init__(self) -> None:
        self._levels = Levels()
        self._junctions = JunctionFinder(self._levels)
        self._sound: list[Track] = []
        self._waiting: list[float] = []  # Cuts whose sound has not all come.

    def update(self, block: Block, starts: Mapping[int, float]) -> Iterator[tuple[int, str]]:
        """The marks that a tick adds, each with its shot, given recent shots' `starts`."""
        if not block.sound:  # Both marks rest on it.
            return
        self._levels.push(block.sound)
        self._sound = [*self._sound[-_MEMORY:], block.sound]
        for junction in self._junctions.update(block):
            if junction.strength >= _JUNCTION:
                first, last = junction.start - _JUNCTION_REACH, junction.end + _JUNCTION_REACH
                if shots := [shot for shot, start in starts.items() if first <= start <= last]:
                    yield shots[-1], "junction"
        heard = (block.sound.stop - _GUARD - _NOTE - 1) / SAMPLE_RATE
        self._waiting += (event.time for event in block.select(Shot))
        for shot, start in starts.items():
            if start <= heard and start in self._waiting and self._holds_notes(start):
                yield shot, "music"
        self._waiting = [time for time in self._waiting if time > heard]

    def _holds_notes(self, time: float) -> bool:
        first = round(time * SAMPLE_RATE) - _GUARD - _NOTE
        parts = [part for part in self._sound if part.stop > first]
        if not parts or parts[0].start > first:
            return False
        sound = Track.join(parts)
        around = sound.values[first - sound.start :][: 2 * (_GUARD + _NOTE)]
        return shared_partials(around[:_NOTE], around[-_NOTE:]) > _HELD


def shared_partials(before: np.ndarray, after: np.ndarray) -> float:
    """The correlation of the fine structure of two spectra: near 0 unless the same notes sound."""
    levels = np.log(np.abs(np.fft.rfft(np.array([before, after]) * _WINDOW))[:, _BAND] + 1e-3)
    mean = np.full(_SMOOTHING, 1 / _SMOOTHING)
    edge = _SMOOTHING // 2
    old, new = (level[edge:-edge] - np.convolve(level, mean, "valid") for level in levels)
    return float(old @ new / (np.linalg.norm(old) * np.linalg.norm(new) + 1))
