"""Packets that can be looked at before their turn."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

_REACH = 512  # Packets: more than tracks lie apart in a multiplex, or than a cluster holds.


class Lookahead:
    def __init__(self, packets: Iterator[Any]) -> None:
        self._packets = packets
        self._ahead: deque[Any] = deque()

    def __iter__(self) -> Iterator[Any]:
        ahead = self._ahead
        while ahead:
            yield ahead.popleft()
        for packet in self._packets:
            yield packet
            while ahead:
                yield ahead.popleft()

    def peek(self) -> Iterator[Any]:
        """Those to come, which are read only as far as they are asked for."""
        yield from list(self._ahead)
        for packet in islice(self._packets, max(_REACH - len(self._ahead), 0)):
            self._ahead.append(packet)
            yield packet

    def drop(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()

    def remove(self, packets: Iterable[Any]) -> None:
        """Some that were peeked at will not come."""
        for packet in packets:
            self._ahead.remove(packet)


def shown_at(packet: Any) -> float | None:
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else float(stamp * packet.time_base)
