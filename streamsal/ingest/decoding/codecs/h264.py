"""The little of H.264's syntax that tells which packets can be decoded apart, or not at all."""

from contextlib import suppress
from typing import Any

import av

from streamsal.ingest.decoding.codecs.bits import Bits
from streamsal.ingest.decoding.codecs.codec import Codec, Role
from streamsal.ingest.decoding.codecs.units import bits_of, length_size, units

_SLICE, _IDR_SLICE, _MESSAGE, _SEQUENCE_PARAMETERS, _DELIMITER, _END = 1, 5, 6, 7, 9, 10
_BASIC_PROFILES = (66, 77, 88)  # Their parameters state no chroma format.
_SLICE_HEADER = 24  # Bytes that hold its first fields.


class H264(Codec):
    splits = skips = True
    options = {"skip_loop_filter": "all"}

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self._length_size = length_size(context.extradata, 4)
        self._end: av.Packet | None = None
        self._number_bits = 0  # Of a frame's number, if a field may be a packet of its own.
        self._first_field: tuple[int, int] | None = None  # Its frame's number, and its parity.
        self._earliest: int | None = None

    def starts_afresh(self, key_frame: memoryview) -> bool:
        has_parameters = self._length_size > 0
        for header, first, *_ in (unit[:2] for unit in units(key_frame, self._length_size)):
            kind = header & 0x1F
            has_parameters |= kind == _SEQUENCE_PARAMETERS
            if kind in (_SLICE, _IDR_SLICE):
                # Slice types 2 and 7 are intra; a gradual refresh is also marked as a key frame.
                return has_parameters and (kind == _IDR_SLICE or first >> 4 == 0xB or first == 0x88)
        return False

    def role(self, packet: Any) -> Role:
        role = Role.DISPOSABLE
        with suppress(ValueError):
            for unit in units(memoryview(packet), self._length_size):
                kind = unit[0] & 0x1F
                if kind == _SEQUENCE_PARAMETERS and not self._length_size:
                    self._number_bits = _number_bits(bits_of(unit))
                if kind in (_SLICE, _IDR_SLICE):
                    if self._number_bits and self._completes_frame(bits_of(unit[:_SLICE_HEADER])):
                        return Role.SECOND_FIELD
                    if packet.pts is None:  # Only the decoder then knows the order.
                        self._end = None
                    return role if unit[0] == _SLICE else Role.REFERENCE
                if kind not in (_MESSAGE, _DELIMITER):
                    role = Role.REFERENCE
        return Role.REFERENCE

    def hasten(self) -> None:
        """Sent alone, the end of a sequence has FFmpeg give up a picture and forget nothing."""
        size = self._length_size
        self._end = av.Packet(((1).to_bytes(size) if size else b"\0\0\1") + bytes([_END]))

    def decode(self, packet: Any) -> list[Any]:
        frames = self.context.decode(packet)
        if self._end is None or packet is None:
            return frames
        if not self._first_field:
            frames += self.context.decode(self._end)
        # Out of their order, FFmpeg does not see that some pictures lack what they refer to.
        if self._earliest is None and frames:
            self._earliest = frames[0].pts
        if self._earliest is not None and frames and frames[-1].pts > self._earliest:
            self._earliest = -(2**63)
        return [frame for frame in frames if frame.pts is None or frame.pts >= self._earliest]

    def reset(self) -> None:
        super().reset()
        self._first_field = self._earliest = None

    def _completes_frame(self, header: Bits) -> bool:
        first, self._first_field = self._first_field, None
        header.read(8)
        header.skip_golombs(3)
        number = header.read(self._number_bits)
        if not header.read(1):
            return False
        parity = header.read(1)
        if first == (number, 1 - parity):
            return True
        self._first_field = number, parity
        return False


class H264Intra(H264):
    """Such as AVC-Intra."""

    any_order = True
    _stands_alone = False

    def role(self, packet: Any) -> Role:
        role = super().role(packet)
        is_frame = role is not Role.SECOND_FIELD and not self._first_field
        self._stands_alone = is_frame and not packet.has_sidedata("new_extradata")
        return Role.DISPOSABLE if self._stands_alone else role

    def keeps_references(self) -> bool:
        return self._stands_alone

    def hasten(self) -> None:
        """It holds nothing back."""


def _number_bits(parameters: Bits) -> int:
    """The length of a slice's frame number, or 0 if no slice is of a field."""
    profile = parameters.read(32) >> 16 & 0xFF
    parameters.golomb()
    if profile not in _BASIC_PROFILES:
        is_444 = parameters.golomb() == 3
        parameters.skip(is_444)
        parameters.skip_golombs(2)
        if parameters.read(2) & 1:
            for index in range(12 if is_444 else 8):
                _skip_scaling_list(parameters, 16 if index < 6 else 64)
    number_bits = parameters.golomb() + 4
    order = parameters.golomb()
    if order == 1:
        parameters.read(1)
        parameters.skip_golombs(2)
        parameters.skip_golombs(parameters.golomb())
    parameters.skip_golombs(1 + (order == 0))
    parameters.read(1)
    parameters.skip_golombs(2)
    return 0 if parameters.read(1) else number_bits


def _skip_scaling_list(parameters: Bits, size: int) -> None:
    scale = 8
    for _ in range(size * parameters.read(1)):
        code = parameters.golomb()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return
