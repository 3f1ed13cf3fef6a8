"""The units (NAL) that packets of H.264 and HEVC consist of."""

import re
from collections.abc import Iterator

from streamsal.ingest.decoding.codecs.bits import Bits

_HEAD = 4096  # Parameter sets are shorter.
_START = re.compile(b"\0\0\1")


def length_size(extradata: bytes | None, at: int) -> int:
    """The bytes that state a unit's length in MP4's form, or 0 where units have start codes."""
    return (extradata[at] & 3) + 1 if extradata and len(extradata) > at and extradata[0] == 1 else 0


def units(packet: bytes | memoryview, length_size: int) -> Iterator[bytes]:
    """The head of each unit. A packet is searched no further than is asked for."""
    at = 0
    if not length_size:
        for found in _START.finditer(packet):
            head = bytes(packet[found.end() : found.end() + _HEAD]).partition(found[0])[0]
            if len(head) > 1:
                yield head
        return
    while (start := at + length_size) + 1 < len(packet):
        at = start + int.from_bytes(packet[at:start])
        if at <= start:  # Zeros, of padding or of damage.
            return
        if at > start + 1:
            yield bytes(packet[start : min(at, start + _HEAD)])


def bits_of(unit: bytes) -> Bits:
    return Bits(unit.replace(b"\0\0\3", b"\0\0"))


def unit_of(bits: Bits) -> bytes:
    plain = int(bits.text, 2).to_bytes(len(bits.text) // 8)
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", plain)
