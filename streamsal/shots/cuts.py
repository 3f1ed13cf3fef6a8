"""Frames that may be cuts, each described by the pictures around it."""

import math
from bisect import bisect_left
from collections import deque
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from streamsal.shots.measures import BLEND, CHANGE, LOOK, MOTION, VALUES, measure
from streamsal.shots.motion import workspace
from streamsal.shots.network import scale_odds
from streamsal.shots.region import PAIR_VALUES, REGION_VALUES, describe_region
from streamsal.shots.sketch import blank_sketches

WAIT = 0.245  # Seconds of pictures after a frame that its verdict uses.
_LONGEST_REPEAT = 0.15  # A picture that stays for longer is a still scene, not a repeated frame.
_LONGEST_NEAR_REPEAT = 0.09  # If it also stirs, it may be a shot of four frames.
_SLIGHT = 0.4  # The least change of a cut: a few lines of thin text.
_PLAIN = 8  # Nine in ten jump cuts change more; key frames and small jolts change less.
_VIOLENT = 25  # A change so large that a cut need not stand out from it.
_SLIDE = 2.0  # Seconds. Frames that stand for so long are slides, not samples of motion.
_KEPT = 64  # Distinct pictures either side, which only matters above 100 frames a second.

# The window: 0.6 s and 0.25 s back, the three distinct pictures either side, 0.12 s on, the last.
_FAR, _BACK, _B3, _B2, _B1, _A1, _A2, _A3, _ON, _LAST = range(10)
_ACROSS = [(b, a) for b in (_B1, _B2) for a in (_A1, _A2, _LAST)]
_ACROSS += [(_B3, _A1), (_BACK, _A1), (_FAR, _A1), (_B1, _A3), (_B1, _ON)]
_ACROSS += [(_BACK, _LAST), (_FAR, _LAST)]
_WITHIN = [(_B2, _B1), (_B3, _B2), (_BACK, _B1), (_A1, _A2), (_A2, _A3), (_A1, _LAST)]
_MOVES = [(_B2, _B1), (_B1, _A1), (_A1, _A2), (_B2, _A2), (_B1, _LAST)]
_PLAN = np.array(
    [(LOOK, a, a, a) for a in (_B2, _B1, _A1, _A2, _LAST)]
    + [(CHANGE, a, b, b) for a, b in _ACROSS + _WITHIN]
    + [(BLEND, _B2, _B1, _A1), (BLEND, _B1, _A1, _A2), (BLEND, _BACK, _A1, _LAST)]
    + [(MOTION, a, b, b) for a, b in _MOVES]
)
_WINDOW = np.arange(_LAST + 1)[None]
_PAIRS = np.array(
    [(_B1, _A1), *_WITHIN, (_FAR, _B1), (_A1, _ON), (_B1, _LAST), (_BACK, _A1), (_B2, _A2)]
)
_MEASURES, _NOTES = VALUES * len(_PLAN), 2 * (_LAST + 1)
CUT_FEATURES = _MEASURES + REGION_VALUES + PAIR_VALUES * (len(_PAIRS) - 1) + _NOTES


class Candidate(NamedTuple):
    time: float
    decided: float
    interval: float  # Since the frame before.
    change: float
    outdone: bool  # The next picture changes more.
    features: np.ndarray

    def probability(self, verdict: float) -> float:
        """From the network's, which learnt where slight cuts are far commoner than on air."""
        return scale_odds(verdict, min(self.change / _PLAIN, 1) ** 2)


class CutCandidates:
    """Passes on the few frames whose change stands out from that of a neighbour.

    Frames that repeat the one before are skipped, so that neighbours are always new pictures.
    """

    def __init__(self) -> None:
        self._frames: list[tuple[float, float, np.ndarray]] = []  # Time, change and picture.
        self._waiting: deque[tuple[float, float]] = deque()  # Time and interval.
        self._latest, self._interval = 0.0, math.inf
        self._sketches, self._work = blank_sketches(_LAST + 1), workspace()

    def push(
        self, times: list[float], changes: list[float], pictures: np.ndarray, now: float
    ) -> list[Candidate]:
        found: list[Candidate] = []
        frames, waiting = self._frames, self._waiting
        for time, change, picture in zip(times, changes, pictures, strict=True):
            while waiting and waiting[0][0] + WAIT < time:
                self._settle(waiting[0][0] + WAIT, found)
            interval, self._latest = time - self._latest, time
            # One picture that was held says nothing of when the next will come.
            expected, self._interval = min(interval, self._interval), interval or math.inf
            if not self._repeats(time, change):
                frames.append((time, change, picture))
                if len(frames) > 2 * _KEPT:
                    del frames[0]
                if change > _SLIGHT:
                    waiting.append((time, interval))
            # The next frame will come too late to help, so there is no point in waiting for it.
            while waiting and (waiting[0][0] + WAIT < time + expected or self._crowded()):
                self._settle(time, found)
        while waiting and waiting[0][0] + WAIT <= now:
            self._settle(waiting[0][0] + WAIT, found)
        return found

    def flush(self, now: float) -> list[Candidate]:
        found: list[Candidate] = []
        while self._waiting:
            self._settle(now, found)
        return found

    def _repeats(self, time: float, change: float) -> bool:
        if not self._frames:
            return False
        shown, before, _ = self._frames[-1]
        longest = _LONGEST_NEAR_REPEAT if change else _LONGEST_REPEAT
        return time - shown < longest and change <= min(0.1 * before, 0.5)

    def _crowded(self) -> bool:
        return len(self._frames) > _KEPT and self._frames[-_KEPT][0] >= self._waiting[0][0]

    def _settle(self, decided: float, found: list[Candidate]) -> None:
        time, interval = self._waiting.popleft()
        frames, last = self._frames, len(self._frames) - 1
        at = bisect_left(frames, time, key=itemgetter(0))
        if at == last > 0 and interval > _SLIDE:
            # As a source at a steady rate would give them.
            held = [(time - 0.16 * n, 0.0, frames[at - 1][2]) for n in range(5, 0, -1)]
            frames, at, last = [*held, frames[at], (time + 0.16, 0.0, frames[at][2])], 5, 6
        own, following = frames[at][1], frames[at + 1][1] if at < last else 0
        calm = min(frames[at - 1][1], following)
        if own < min(3 * calm + _SLIGHT, 1.25 * calm + 1, _VIOLENT):
            return
        far, back, on = (
            bisect_left(frames, time + offset, key=itemgetter(0)) for offset in (-0.6, -0.25, 0.11)
        )
        places = (min(far, at - 1), min(back, at - 1), *range(at - 3, at + 3), on, last)
        times, changes, pictures = zip(*(frames[min(max(i, 0), last)] for i in places), strict=True)
        window, out = np.array(pictures), np.empty((1, CUT_FEATURES), np.float32)
        measure(window, _WINDOW, self._sketches, _WINDOW, _PLAN, self._work, out)
        describe_region(window, _PAIRS, self._work, out[0, _MEASURES:])
        apart = [min(abs(other - time), 0.6) + 0.02 for other in times]
        out[0, -_NOTES:] = np.log(apart + [change + 0.1 for change in changes])
        found.append(Candidate(time, decided, interval, own, following > own, out[0]))
