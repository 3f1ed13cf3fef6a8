"""Holes in containers whose packets lie end to end: bytes are skipped, and time is missing."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import Any

from streamsal.ingest.damage.lookahead import Lookahead, shown_at
from streamsal.ingest.damage.recount import Recount
from streamsal.ingest.damage.skips import with_skips
from streamsal.ingest.parts import Hole, Part

_STATE_EACH_TIME = ("matroska", "flv", "asf")  # The others only count their packets.
_REORDERED = 16
_LEAST_LEAP = 0.02  # Seconds: a frame, and more than timestamps are rounded by.
_STALE = 0.25


class SkipFinder:
    def __init__(self, part: Part) -> None:
        self._part, self._packets = part, Lookahead(part.packets)
        self._leader: Any = part.tracks.video or part.tracks.audio
        self._recount = None if part.kind in _STATE_EACH_TIME else Recount(part)
        self._ends: dict[int, int] = {}  # Of each track so far, in its own time base.

    def __iter__(self) -> Iterator[Any]:
        before, ends, recount = None, self._ends, self._recount
        if recount and self._part.kind == "mxf":
            pictures = (p for p in self._packets.peek() if p.stream is self._leader)
            stamps = [packet.dts or 0 for packet in islice(pictures, _REORDERED)]
            recount.is_jumbled = stamps != sorted(stamps)
        for skipped, packet in with_skips(self._part.kind, self._packets):
            if skipped and self._leader.index in ends:
                packet = packet if recount else self._past_stale(packet)
                if hole := self._hole(before, packet, skipped):
                    yield hole
            if recount:
                recount.stamp(packet)
            before, index = packet, packet.stream_index
            end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            if end >= ends.get(index, end):
                ends[index] = end
            yield packet

    def _hole(self, before: Any, packet: Any, skipped: int) -> Hole | None:
        start = self._reached(self._leader)
        if self._recount:
            following = next(self._following(packet, self._leader), None)
            lost = following and self._recount.add_hole(following, skipped, start)
            return Hole(start, start + lost) if lost else None
        if before.has_sidedata("matroska_block_additional"):  # Transparency lay between them.
            return None
        # Sound never pauses, as a picture may, so it is the better witness.
        for witness in (self._part.tracks.audio, self._leader):
            if witness and witness.index in self._ends and (times := self._times(packet, witness)):
                if min(times) - self._reached(witness) < _LEAST_LEAP:
                    return None
                return Hole(start, max(min(self._times(packet, self._leader) or times), start))
        return None

    def _past_stale(self, packet: Any) -> Any:
        """Matroska blocks whose cluster has lost its head are dated by the cluster before."""
        if (shown_at(packet) or 0) > self._reached(packet.stream) - _STALE:
            return packet
        ahead = [packet, *self._packets.peek()]
        for at, (early, late) in enumerate(pairwise(map(shown_at, ahead)), 1):
            if (late or 0) > max(early or 0, self._reached(self._leader)) + 2 * _STALE:
                self._packets.drop(at)
                return ahead[at]
        return packet

    def _following(self, packet: Any, stream: Any) -> Iterator[Any]:
        coming = chain([packet], self._packets.peek())
        return (found for found in coming if found.stream_index == stream.index)

    def _times(self, packet: Any, stream: Any) -> list[float]:
        times = map(shown_at, islice(self._following(packet, stream), _REORDERED))
        return [time for time in times if time is not None]

    def _reached(self, stream: Any) -> float:
        return float(self._ends.get(stream.index, 0) * stream.time_base)
