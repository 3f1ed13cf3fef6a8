"""The little of AV1's syntax that tells which frames nothing refers to.

A packet holds any hidden frames, and then the one that is shown. A hidden frame is shown later, by
a packet that changes nothing. So a disposable frame can wait until the next picture has been seen.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from streamsal.ingest.decoding.codecs.bits import Bits
from streamsal.ingest.decoding.codecs.codec import Codec, Role
from streamsal.ingest.recording import copy_packet

_SEQUENCE_HEADER, _FRAME_HEADER, _FRAME = 1, 3, 6
_KEY_FRAME, _INTER_FRAME = 0, 1
_CHOSEN = 2  # A tool that each frame turns on or off.
_HEADER = 64  # Bytes that hold the fields that are read.


class _Sequence(NamedTuple):
    screen_tools: int
    whole_pixels: int
    order_bits: int


class Av1(Codec):
    splits = skips = any_order = True
    options = {"export_side_data": "film_grain"}  # Or the decoder would paint it on.

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self._sequence: _Sequence | None = None
        self._shown_at = 0  # Where the last frame of the newest packet begins.
        self._deferred: dict[int, int] = {}  # The same, by the timestamps of packets that wait.
        self._only_shows = False

    def starts_afresh(self, key_frame: memoryview) -> bool:
        units = [(kind, body[0] >> 4) for _, kind, body in _units(key_frame)]
        first = next((start for kind, start in units if kind in (_FRAME_HEADER, _FRAME)), None)
        return any(kind == _SEQUENCE_HEADER for kind, _ in units) and first == 1  # Key, and shown.

    def role(self, packet: Any) -> Role:
        role, frames, self._only_shows = Role.REFERENCE, 0, False
        with suppress(ValueError):
            for at, kind, body in _units(memoryview(packet)):
                if kind == _SEQUENCE_HEADER:
                    self._sequence = None
                    self._sequence = _sequence(Bits(body))
                elif kind in (_FRAME_HEADER, _FRAME):
                    if body[0] >> 4 == _KEY_FRAME:  # It is hidden, so showing it changes all.
                        self._sequence = None
                    self._only_shows = not frames and body[0] >= 0x80
                    self._shown_at, frames = at if frames else 0, frames + 1
                    is_last = self._sequence and _is_disposable(Bits(body), self._sequence)
                    role = Role.DISPOSABLE if is_last else Role.REFERENCE
            return role
        return Role.REFERENCE

    def size(self, packet: Any) -> int:
        return packet.size - self._shown_at

    def keeps_references(self) -> bool:
        return self._only_shows

    def defer(self, packet: Any) -> None:
        self._deferred = {packet.pts: self._shown_at}
        if self._shown_at:
            self.context.decode(copy_packet(memoryview(packet)[: self._shown_at], key=False))

    def decode(self, packet: Any) -> list[Any]:
        if packet is not None and (at := self._deferred.pop(packet.pts, 0)):
            pts, packet = packet.pts, copy_packet(memoryview(packet)[at:], key=False)
            packet.pts = pts
        return self.context.decode(packet)


def _units(packet: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """Where each unit (OBU) that has a body begins, its kind, and the body's head."""
    at = 0
    while at + 1 < len(packet) and packet[at] & 2:  # It states its size.
        body, size = at + 1 + (packet[at] >> 2 & 1), 0
        for shift, byte in enumerate(packet[body : body + 8]):
            body, size = body + 1, size | (byte & 0x7F) << 7 * shift
            if byte < 0x80:
                break
        if size and body < len(packet):
            yield at, packet[at] >> 3 & 15, packet[body : body + min(size, _HEADER)]
        at = body + size


def _sequence(header: Bits) -> _Sequence | None:
    """None for the rare streams with layers, a model of the decoder or numbered frames."""
    if header.read(5) & 3:
        return None
    if header.read(1):  # Timing.
        header.skip(64)
        header.skip_golombs(header.read(1))
        if header.read(1):
            return None
    has_delay = header.read(1)
    if header.read(17):
        return None
    header.skip(header.read(5) > 7)
    header.skip(4 * (has_delay and header.read(1)))
    header.skip(header.read(4) + header.read(4) + 2)
    if header.read(1):
        return None
    has_order = header.read(8) & 1
    header.skip(2 * has_order)
    screen_tools = _CHOSEN if header.read(1) else header.read(1)
    whole_pixels = screen_tools and (_CHOSEN if header.read(1) else header.read(1))
    return _Sequence(screen_tools, whole_pixels, has_order and header.read(3) + 1)


def _is_disposable(header: Bits, sequence: _Sequence) -> bool:
    if header.read(4) != _INTER_FRAME << 1 | 1:  # A new frame that is shown.
        return False
    is_resilient = header.read(2) >> 1
    screen_tools = header.read(1) if sequence.screen_tools == _CHOSEN else sequence.screen_tools
    header.skip(screen_tools and sequence.whole_pixels == _CHOSEN)
    header.skip(1 + sequence.order_bits + 3 * (not is_resilient))
    return not header.read(8)  # The references that it replaces.
