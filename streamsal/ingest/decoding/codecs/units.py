"""The units (NAL) that packets of H.264 and HEVC consist of."""

import re
from collections.abc import Iterator

from streamsal.ingest.decoding.codecs.bits import Bits

HEAD = 4096  # Parameter sets and messages come first, and are short.
_START = b"\0\0\1"


def length_size(extradata: bytes | None, at: int) -> int:
    """The bytes that state a unit's length in MP4's form, or 0 where units have start codes."""
    return (extradata[at] & 3) + 1 if extradata and len(extradata) > at and extradata[0] == 1 else 0


def units(packet: bytes | memoryview, length_size: int) -> Iterator[bytes]:
    """The units that begin in a packet's head, as far as they lie in it."""
    head, at = bytes(packet[:HEAD]), 0
    if not length_size:
        yield from (unit for unit in head.split(_START)[1:] if len(unit) > 1)
        return
    while (start := at + length_size) + 1 < len(head):
        at = start + int.from_bytes(head[at:start])
        if at > start + 1:
            yield head[start:at]


def bits_of(unit: bytes) -> Bits:
    return Bits(unit.replace(b"\0\0\3", b"\0\0"))


def unit_of(bits: Bits) -> bytes:
    plain = int(bits.text, 2).to_bytes(len(bits.text) // 8)
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", plain)
