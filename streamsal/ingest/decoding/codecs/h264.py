"""The little of H.264's syntax that tells which packets can be decoded apart, or not at all."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from av.video.frame import PictureType

from streamsal.ingest.decoding.codecs.bits import Bits
from streamsal.ingest.decoding.codecs.codec import Codec, Role
from streamsal.ingest.decoding.codecs.units import bits_of, length_size, units
from streamsal.ingest.recording import copy_packet

_SLICE, _IDR_SLICE, _MESSAGE, _SEQUENCE_PARAMETERS, _DELIMITER = 1, 5, 6, 7, 9
_END = b"\x0a"  # Of a sequence.
_BASIC_PROFILES = (66, 77, 88)  # Their parameters state no chroma format.
_INTRA_CONSTRAINT = 0x10
_SLICE_HEADER = 24  # Bytes that hold its first fields.


class H264(Codec):
    splits = skips = True
    options = {"skip_loop_filter": "all"}

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        # An old x264's 4:4:4 decodes only after its version, which the first packet alone states.
        self.splits = "4:4:4" not in (context.profile or "")
        self._hasty = False
        self._number_bits = 0  # Of a frame's number, if a field may be a packet of its own.
        self._first_field: tuple[int, int] | None = None  # Its frame's number, and its parity.
        self._may_open = True  # The next picture may be the first, and of an open group.
        self._opened_at: int | None = None  # Its timestamp, until one that follows it has come.
        self._configure(context.extradata or b"")

    def starts_afresh(self, key_frame: memoryview) -> bool:
        has_parameters = self._length_size > 0
        for header, first, *_ in (unit[:2] for unit in units(key_frame, self._length_size)):
            kind = header & 0x1F
            has_parameters |= kind == _SEQUENCE_PARAMETERS
            if kind in (_SLICE, _IDR_SLICE):
                # Slice types 2 and 7 are intra; a gradual refresh is also marked as a key frame.
                return has_parameters and (kind == _IDR_SLICE or first >> 4 == 0xB or first == 0x88)
        return False

    def may_be_open(self, key_frame: memoryview) -> bool:
        return all(unit[0] & 0x1F != _IDR_SLICE for unit in units(key_frame, self._length_size))

    def role(self, packet: Any) -> Role:
        if packet.is_keyframe and packet.has_sidedata("new_extradata"):
            self._configure(bytes(packet.get_sidedata("new_extradata")))
        role, found = Role.DISPOSABLE, units(memoryview(packet), self._length_size)
        with suppress(ValueError):
            for unit in found:
                kind = unit[0] & 0x1F
                if kind == _SEQUENCE_PARAMETERS:
                    self._note_parameters(unit)
                if kind in (_SLICE, _IDR_SLICE):
                    self._may_open &= kind == _SLICE and not packet.is_discard
                    if self._number_bits and self._is_second_field(unit, found):
                        return Role.SECOND_FIELD
                    self._hasty &= packet.pts is not None  # Only the decoder then knows the order.
                    return role if unit[0] == _SLICE else Role.REFERENCE
                if kind not in (_MESSAGE, _DELIMITER):
                    role = Role.REFERENCE
        return Role.REFERENCE

    def awaits_field(self) -> bool:
        return self._first_field is not None

    def hasten(self) -> None:
        """Sent alone, the end of a sequence has FFmpeg give up a picture and forget nothing."""
        self._hasty = True

    def decode(self, packet: Any) -> list[Any]:
        frames = self.context.decode(packet)
        if not self._hasty or packet is None:
            return frames
        if not self._first_field:
            frames += self.context.decode(self._end)
        return [frame for frame in frames if not self._lacks_references(frame)]

    def reset(self) -> None:
        super().reset()
        self._first_field, self._may_open, self._opened_at = None, True, None

    def _configure(self, extradata: bytes) -> None:
        size = self._length_size = length_size(extradata, 4)
        self._end = copy_packet(((1).to_bytes(size) if size else b"\0\0\1") + _END, key=False)
        # MP4's record lists the sequence parameters first.
        for unit in units(extradata[6:], 2) if size else units(extradata, 0):
            with suppress(ValueError):
                if unit[0] & 0x1F == _SEQUENCE_PARAMETERS:
                    self._note_parameters(unit)

    def _note_parameters(self, unit: bytes) -> None:
        self._number_bits = _number_bits(bits_of(unit))

    def _lacks_references(self, frame: Any) -> bool:
        """Out of their order, FFmpeg does not see it of the B frames before the first picture."""
        first, pts = self._opened_at, frame.pts
        is_earlier = first is not None and pts is not None and pts < first
        if is_earlier and frame.pict_type == PictureType.B:
            return True
        self._opened_at, self._may_open = pts if self._may_open else None, False
        return False

    def _is_second_field(self, first_slice: bytes, rest: Iterator[bytes]) -> bool:
        if self._completes_frame(first_slice):
            return True
        if self._first_field:  # The second may be in the same packet.
            for unit in [unit for unit in rest if unit[0] & 0x1F in (_SLICE, _IDR_SLICE)][-1:]:
                self._completes_frame(unit)
        return False

    def _completes_frame(self, unit: bytes) -> bool:
        header = bits_of(unit[:_SLICE_HEADER])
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
    _is_intra, _stands_alone = True, False

    def role(self, packet: Any) -> Role:
        role = super().role(packet)
        if role is Role.SECOND_FIELD:
            return role
        is_frame = self._is_intra and not self._first_field
        self._stands_alone = is_frame and not packet.has_sidedata("new_extradata")
        return Role.DISPOSABLE if self._stands_alone else Role.REFERENCE

    def keeps_references(self) -> bool:
        return self._stands_alone

    def hasten(self) -> None:
        """It holds nothing back."""

    def _note_parameters(self, unit: bytes) -> None:
        """The stream may go on in another profile."""
        super()._note_parameters(unit)
        self._is_intra = bool(unit[2] & _INTRA_CONSTRAINT)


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
