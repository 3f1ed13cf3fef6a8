"""The little of HEVC's syntax that tells which packets can be decoded apart, or not at all."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from av.codec.context import Flags

from streamsal.ingest.decoding.codecs.bits import Bits
from streamsal.ingest.decoding.codecs.codec import Codec, Role
from streamsal.ingest.decoding.codecs.units import bits_of, length_size, unit_of, units
from streamsal.ingest.recording import copy_packet

_UNREFERENCED = (0, 2, 4, 6, 8)  # Slices that nothing in their own temporal layer refers to.
_RANDOM_ACCESS, _OPEN_KEY = range(16, 22), 21
_SLICES = range(32)
_SEQUENCE_PARAMETERS, _DELIMITER, _MESSAGE = 33, 35, 39


class Hevc(Codec):
    splits = skips = True
    # With no filter at all, parts of a still picture drift far, and jump back at a key frame.
    options = {"skip_loop_filter": "bidir"}

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self._length_size = length_size(context.extradata, 21)
        self._top_layer: int | None = None
        self._hasty = False
        for unit in self._configured():
            self._note_layers(unit)

    def starts_afresh(self, key_frame: memoryview) -> bool:
        kinds = [_kind(unit) for unit in units(key_frame, self._length_size)]
        has_parameters = self._length_size > 0 or _SEQUENCE_PARAMETERS in kinds
        return has_parameters and any(kind in _RANDOM_ACCESS for kind in kinds)

    def may_be_open(self, key_frame: memoryview) -> bool:
        return any(_kind(unit) == _OPEN_KEY for unit in units(key_frame, self._length_size))

    def role(self, packet: Any) -> Role:
        role = Role.DISPOSABLE
        for unit in units(memoryview(packet), self._length_size):
            if _kind(unit) in _SLICES:
                is_last = _kind(unit) in _UNREFERENCED and unit[1] == self._top_layer
                return role if is_last else Role.REFERENCE
            if _kind(unit) not in (_DELIMITER, _MESSAGE):
                role = Role.REFERENCE
                self._note_layers(unit)
        return Role.REFERENCE

    def hasten(self) -> None:
        """The decoder is told that no picture is ever out of order, so it holds none back."""
        self._hasty = True
        # On refusing a picture that lacks a reference, it would forget all those it has given out.
        self.context.flags |= Flags.output_corrupt
        if changed := _without_reordering(self.context.extradata, self._configured()):
            self.context.extradata = changed

    def decode(self, packet: Any) -> list[Any]:
        if not self._hasty:
            return self.context.decode(packet)
        if packet is not None:
            found = units(memoryview(packet), self._length_size)
            found = takewhile(lambda unit: _kind(unit) not in _SLICES, found)
            if changed := _without_reordering(packet, found):
                # A copy, since the packet may be recorded. It cannot be marked as not to be shown.
                frames = self._whole_frames(_with_data(packet, changed))
                return [f for f in frames if not (packet.is_discard and f.pts == packet.pts)]
        return self._whole_frames(packet)

    def _whole_frames(self, packet: Any) -> list[Any]:
        return [frame for frame in self.context.decode(packet) if not frame.is_corrupt]

    def _configured(self) -> Iterator[bytes]:
        extradata = self.context.extradata or b""
        return _listed_units(extradata) if self._length_size else units(extradata, 0)

    def _note_layers(self, unit: bytes) -> None:
        if _is_sequence(unit):
            self._top_layer = (unit[2] >> 1 & 7) + 1


def _kind(unit: bytes) -> int:
    return unit[0] >> 1


def _is_sequence(unit: bytes) -> bool:
    """The parameters of a second view or of transparency have another syntax."""
    return unit[:2] == bytes([_SEQUENCE_PARAMETERS << 1, 1]) and len(unit) > 2


def _without_reordering(data: Any, found: Iterator[bytes]) -> bytes | None:
    """None if nothing is to change."""
    result = None
    for unit in (unit.rstrip(b"\0") for unit in found if _is_sequence(unit)):
        with suppress(ValueError):
            changed = _in_order(bits_of(unit))
            if changed != unit and len(changed) == len(unit):
                result = bytes(result or data).replace(unit, changed)
    return result


def _with_data(packet: Any, data: bytes) -> Any:
    copy = copy_packet(data, key=packet.is_keyframe)
    copy.pts, copy.dts = packet.pts, packet.dts
    for side_data in packet.iter_sidedata():
        copy.set_sidedata(side_data)
    return copy


def _listed_units(extradata: bytes) -> Iterator[bytes]:
    """Those of MP4's configuration record."""
    at = 23
    while at + 3 < len(extradata):
        count, at = int.from_bytes(extradata[at + 1 : at + 3]), at + 3
        for _ in range(count):
            start, at = at + 2, at + 2 + int.from_bytes(extradata[at : at + 2])
            if len(unit := extradata[start:at]) > 2:
                yield unit


def _in_order(parameters: Bits) -> bytes:
    """A sequence parameter set of the same length, which states that nothing is reordered."""
    more_layers = parameters.read(24) >> 1 & 7
    parameters.skip(96)  # Profile, tier and level.
    if more_layers:
        present = [parameters.read(2) for _ in range(8)][:more_layers]
        parameters.skip(sum(88 * (flags >> 1) + 8 * (flags & 1) for flags in present))
    parameters.golomb()
    parameters.skip(parameters.golomb() == 3)
    parameters.skip_golombs(2)
    parameters.skip_golombs(4 * parameters.read(1) + 3)
    for _ in range(more_layers * parameters.read(1) + 1):
        parameters.golomb()
        start = parameters.at
        parameters.skip_golombs(2)
        # The bits that the first number saves go to the second, a latency that nothing heeds.
        half = (parameters.at - start) // 2
        numbers = "1" + "0" * (half - 1) + "1" * half
        parameters.text = parameters.text[:start] + numbers + parameters.text[parameters.at :]
    return unit_of(parameters)
