"""A part's packets, with word of those that are lost."""

from collections.abc import Iterator
from typing import Any

from av.packet import Packet
from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.ingest.damage.blocks import SkipFinder
from streamsal.ingest.damage.leaps import LeapFinder
from streamsal.ingest.damage.length import StatedEnd
from streamsal.ingest.damage.lookahead import shown_at
from streamsal.ingest.damage.ruined import without_ruined
from streamsal.ingest.damage.skips import FRAMING
from streamsal.ingest.parts import Hole, Part

_MOST_HELD = 256


class CutShort(StreamsalError):
    """Raised after the last packet that there is."""


def with_holes(part: Part) -> Iterator[Any]:
    """A `Hole` stands where packets are lost. After the last, a file that is cut short raises."""
    if part.live:  # Looking ahead would delay a feed. Its losses are left to the clock.
        return part.packets
    leader: Any = part.tracks.video or part.tracks.audio
    packets = _find_holes(part)
    return _widen(packets if part.segmented else _check_end(part, StatedEnd(part), packets), leader)


def cut_short(reached: float, missing: float) -> CutShort:
    whole = f" of {reached + missing:.1f} s" if missing else ""
    return CutShort(f"it is damaged or cut short: it ends at {reached:.1f} s{whole}")


def _find_holes(part: Part) -> Iterator[Any]:
    if part.kind in ("mpegts", "mpeg", "ogg", "flac") or (part.segmented and part.kind == "nut"):
        return iter(LeapFinder(part))
    if part.segmented:
        return part.packets
    if part.kind in FRAMING:
        return iter(SkipFinder(part))
    if part.kind != "mov":
        return part.packets
    whole = without_ruined(part)
    return iter(LeapFinder(replace(part, packets=whole))) if part.bridges else whole


def _check_end(part: Part, stated: StatedEnd, packets: Iterator[Any]) -> Iterator[Any]:
    newest: dict[int, Any] = {}
    ends: dict[int, int] = {}
    position = 0
    for packet in packets:
        if type(packet) is Packet:
            index, position = packet.stream_index, packet.pos or position
            end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
            newest[index] = packet
            if end >= ends.get(index, end):
                ends[index] = end
        yield packet
    reached = float(max((end * newest[i].time_base for i, end in ends.items()), default=0))
    if not part.is_head and (missing := stated.missing(reached, position, newest)) is not None:
        if missing:
            yield Hole(reached, reached + missing, is_last=True)
        raise cut_short(max(reached - stated.start, 0), missing)


def _widen(packets: Iterator[Any], leader: Any) -> Iterator[Any]:
    """Damage begins within the last picture before a hole or in the sound after it, so they go."""
    held: list[Any] = []
    try:
        for packet in packets:
            is_packet = type(packet) is Packet
            if (is_packet and packet.stream is leader) or len(held) > _MOST_HELD:
                yield from held
                held = []
            elif type(packet) is Hole:
                if held and type(held[0]) is Packet and held[0].stream is leader:
                    time = shown_at(held[0])
                    packet.start = packet.start if time is None else min(packet.start, time)
                held = [notice for notice in held if type(notice) is not Packet]
            held.append(packet)
    except Exception:
        yield from held
        raise
    yield from held
