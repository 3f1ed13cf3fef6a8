"""The bytes that a demuxer passes over, where packets should lie end to end."""

from collections.abc import Iterable, Iterator
from typing import Any

# The most bytes that usually lie between two packets. More are a hole if time is missing too.
FRAMING = {"matroska": 96, "flv": 24, "avi": 24, "mxf": 16384, "asf": 8192, "mp3": 0}

_TAGS = (b"ID3", b"TAG", b"APETAGEX")


def with_skips(kind: str, packets: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Each packet, after the bytes beyond framing that were passed over before it."""
    framing = FRAMING[kind]
    start = end = -1
    for packet in packets:
        if kind == "mp3" and _is_junk(packet):
            continue
        position, skipped = packet.pos, 0
        if position is not None and position > start:  # Else it shares a block with the last.
            overlaps = kind == "flv" and position < end  # Bytes were cut out of the last.
            if start >= 0 and (overlaps or position - end > framing):
                skipped = abs(position - end)
            start = end = position
        end += packet.size
        yield skipped, packet


def _is_junk(packet: Any) -> bool:
    """A parser hands on whatever lies before a frame as a part of it."""
    data = memoryview(packet)
    in_sync = len(data) > 1 and data[0] == 0xFF and data[1] >= 0xE0
    return not (in_sync or bytes(data[:8]).startswith(_TAGS))
