"""The places where one item may end and another begin, and how much each looks like one."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from streamsal.content.levels import Levels, decibels
from streamsal.content.pictures import are_black, fingerprint_of, shape_of
from streamsal.events import Shot
from streamsal.stream.block import SOUND_LAG, TICK, Block, Junction, Pictures

_SOUND_BEFORE, _SOUND_AFTER = 1.5, 0.5  # Seconds with which a silence is compared.
WAIT = _SOUND_AFTER + SOUND_LAG
LONGEST_SEPARATOR = 2.0  # Longer black has a junction at each end.
_SLACK = 0.16  # Seconds by which a cut or a silence may miss the black that it belongs to.
_PICTURE_TICKS = round((LONGEST_SEPARATOR + WAIT) / TICK) + 2
# dBFS. A pause in speech keeps the room's noise; playout inserts digital silence.
_QUIET, _MUTE = -52.0, -72.0
_DIP = 25.0  # Decibels below the sound around it.
_SHAPE_CHANGE = 2  # Lines of the small picture.
_LOUDNESS_STEP = 15.0  # Decibels.

# Strengths. They add up, to at most 1.
_BLACK, _SILENCE, _NEW_SHAPE, _NEW_LOUDNESS = 0.4, 0.65, 0.3, 0.15
_LONG_BLACK = 0.55  # The most for it, since films pause in black too.


class JunctionFinder:
    """Joins cuts, black and silence. Give it each tick after `levels` has had its sound."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._recent: deque[Pictures] = deque(maxlen=_PICTURE_TICKS)
        self._shots: list[Shot] = []
        self._blacks: list[tuple[float, float, bool]] = []  # Start, end, and whether it was long.
        self._black_since: float | None = None
        self._long = False
        self._reported = -1.0  # The end of the last junction.

    def update(self, block: Block, *, last: bool = False) -> list[Junction]:
        if block.missing:
            self._black_since, self._long = None, False
            self._recent.clear()
        if block.pictures:
            self._recent.append(block.pictures)
            self._follow_black(block.pictures)
        self._shots += block.select(Shot)
        due = np.inf if last else block.now - WAIT
        spans: list[tuple[float, float, bool | None]] = [
            (shot.time, shot.time, None)
            for shot in self._shots
            if shot.time <= due and not self._touches_black(shot)
        ]
        spans += [black for black in self._blacks if black[1] <= due]
        self._shots = [shot for shot in self._shots if shot.time > due]
        self._blacks = [black for black in self._blacks if black[1] > due]
        junctions = []
        for start, end, long in sorted(spans, key=lambda span: span[0]):
            if start > self._reported + (_SLACK if long is None else 0):
                self._reported = end
                junctions.append(self._describe(block.now, start, end, long))
        return junctions

    def _follow_black(self, pictures: Pictures) -> None:
        blacks = are_black(pictures.pixels)
        if self._black_since is None and not blacks.any():
            return
        for time, black in zip(pictures.times.tolist(), blacks.tolist(), strict=True):
            since = self._black_since
            if since is None:
                self._black_since = time if black else None
            elif not black:
                self._blacks.append((time if self._long else since, time, self._long))
                self._black_since, self._long = None, False
            elif not self._long and time - since > LONGEST_SEPARATOR:
                self._blacks.append((since, since, True))
                self._long = True

    def _touches_black(self, shot: Shot) -> bool:
        first, last = shot.start - _SLACK, shot.end + _SLACK
        if self._black_since is not None and self._black_since <= last:
            return True
        return first <= self._reported or any(
            start <= last and first <= end for start, end, _ in self._blacks
        )

    def _describe(self, now: float, start: float, end: float, long: bool | None) -> Junction:
        """`long` is None where there is no black."""
        found = {"black": 0.0 if long is None else _BLACK} | self._listen(start, end, long)
        before, after = _frame_at(self._recent, start, -1), _frame_at(self._recent, end, 0)
        if before is not None and after is not None:
            old, new = shape_of(before), shape_of(after)
            if old is not None and new is not None and abs(old - new) >= _SHAPE_CHANGE:
                found["a change of picture shape"] = _NEW_SHAPE
        strength = min(sum(found.values()), _LONG_BLACK if long else 1.0)
        reasons = tuple(name for name, value in found.items() if value > _NEW_LOUDNESS)
        fingerprint = None if after is None else fingerprint_of(after)
        return Junction(now, start, end, strength, reasons, fingerprint)

    def _listen(self, start: float, end: float, long: bool | None) -> dict[str, float]:
        inside = self._levels.between(start - _SLACK, end + _SLACK)
        before = self._levels.between(start - _SOUND_BEFORE, start)
        after = self._levels.between(end, end + _SOUND_AFTER)
        if min(len(before), len(inside), len(after)) < 2:
            return {}
        floor = decibels((inside[1:] + inside[:-1]).min() / 2)
        old, new = decibels(before.mean()), decibels(after.mean())
        if max(old, new) - floor < _DIP:
            return {"loudness": _NEW_LOUDNESS * min(abs(old - new) / _LOUDNESS_STEP, 1)}
        depth = min(max((floor - _QUIET) / (_MUTE - _QUIET), 0), 1)
        return {"silence": _SILENCE * (depth if long is None else floor < _QUIET)}


def _frame_at(recent: Sequence[Pictures], time: float, offset: int) -> np.ndarray | None:
    """The first picture from `time`, or with an offset of -1 the last before it."""
    for pictures in reversed(recent) if offset else recent:
        index = int(pictures.times.searchsorted(time - 1e-5)) + offset
        if 0 <= index < len(pictures):
            return pictures.pixels[index]
    return None
