"""Cue events, from SCTE-35 messages in the stream and from a playlist's tags."""

import math
from collections import deque
from typing import Any, NamedTuple

from streamsal import scte35
from streamsal.events import Cue

_KEEP_ALIVE = ("splice_null", "bandwidth_reservation")
# The segmentation types that start a break, an advert or an opportunity. The next ends it.
_STARTS = (0x22, 0x30, 0x32, 0x34, 0x36, 0x38, 0x3A, 0x3C, 0x3E, 0x44, 0x46)
_ROUNDING = 0.1


class _Stated(NamedTuple):
    cue: Cue
    tagged: bool


class CueReader:
    """A cue that is stated by tags, or by a tag and in the stream, makes one event."""

    def __init__(self) -> None:
        self.segment_length = 0.0  # A tag can only stand between segments.
        self._recent: deque[_Stated] = deque(maxlen=64)

    def from_section(self, section: bytes, zero: float, now: float) -> Cue | None:
        """`zero` is the media time of timestamp 0. Raises `ValueError` for a damaged message."""
        fields, time = scte35.parse(section), now
        if fields.get("splice_pts") is not None:
            ahead = zero + fields["splice_pts"] / scte35.PTS_RATE - now
            time += math.remainder(ahead, scte35.PTS_WRAP / scte35.PTS_RATE)
        return self._unless_repeated(_Stated(Cue(time=time, decided=now, **fields), False))

    def from_tag(self, fields: dict[str, Any], time: float, now: float) -> Cue | None:
        return self._unless_repeated(_Stated(Cue(time=max(time, 0), decided=now, **fields), True))

    def _unless_repeated(self, new: _Stated) -> Cue | None:
        if new.cue.command in _KEEP_ALIVE:
            return None
        others = (old.cue for old in self._recent if old.tagged or new.tagged)
        repeated = any(self._is_same(cue, new.cue) for cue in others)
        if new.cue.scte35 or not repeated:
            self._recent.append(new)
        return None if repeated else new.cue

    def _is_same(self, one: Cue, other: Cue) -> bool:
        apart = abs(one.time - other.time)
        if one.scte35 and other.scte35:
            return one.scte35 == other.scte35 and apart <= self.segment_length + _ROUNDING
        near = apart < max(self.segment_length - _ROUNDING, _ROUNDING)
        return near and _leaves_network(one) == _leaves_network(other)


def _leaves_network(cue: Cue) -> bool | None:
    types = {segment.get("type_id") for segment in cue.segments}
    if cue.out_of_network is None and not types.isdisjoint(_STARTS):
        return True
    if cue.out_of_network is None and any(start + 1 in types for start in _STARTS):
        return False
    return cue.out_of_network
