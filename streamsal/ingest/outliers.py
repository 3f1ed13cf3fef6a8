"""Repairing a timestamp that a bit error has thrown far from its neighbours.

Left alone it would pass for lost input, and move the clock for good.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

_LEAP = 0.25  # Seconds; less is jitter.
_SHARED = 0.5  # This many seconds of sound may share one timestamp.


class _Track:
    def __init__(self) -> None:
        self._due: int | None = None  # The next decoding time, had there been no leap.
        self.doubted: list[Any] = []

    def take(self, packet: Any) -> list[Any]:
        """The packets that may go on."""
        dts, length, doubted = packet.dts, packet.duration or 0, self.doubted
        if dts is not None and self._due is not None:
            base = packet.time_base
            second = base.denominator / base.numerator
            if abs(dts - self._due) <= _LEAP * second:
                _move_before(doubted, dts)
            elif length and self._doubts(packet, dts > self._due, second):
                doubted.append(packet)
                self._due += length
                return []
        self._due, self.doubted = None if dts is None else dts + length, []
        return [*doubted, packet]

    def _doubts(self, packet: Any, ahead: bool, second: float) -> bool:
        if packet.stream.type == "video":
            return not self.doubted
        # Sound that steps back moves no clock.
        return ahead and sum(held.duration for held in self.doubted) <= _SHARED * second


def _move_before(strays: list[Any], dts: int) -> None:
    for stray in reversed(strays):
        dts -= stray.duration
        if stray.pts is not None and abs(stray.pts - stray.dts) < abs(stray.pts - dts):
            stray.pts += dts - stray.dts
        stray.dts = dts


def repair_timestamp_outliers(packets: Iterator[Any], indices: set[int]) -> Iterator[Any]:
    """The packets; in the tracks of these indices, a leap waits until what follows confirms it."""
    tracks: defaultdict[int, _Track] = defaultdict(_Track)
    for packet in packets:
        if packet.size and packet.stream_index in indices:
            yield from tracks[packet.stream_index].take(packet)
        else:
            yield packet
    for track in tracks.values():
        yield from track.doubted
