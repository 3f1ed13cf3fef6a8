"""The little of HEVC's syntax that tells which packets can be decoded apart, or not at all."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from streamsal.ingest.decoding.codecs.bits import Bits
from streamsal.ingest.decoding.codecs.codec import Codec, Role
from streamsal.ingest.decoding.codecs.units import HEAD, bits_of, length_size, unit_of, units
from streamsal.ingest.recording import copy_packet

_UNREFERENCED = (0, 2, 4, 6, 8)  # Slices that nothing in their own temporal layer refers to.
_RANDOM_ACCESS = range(16, 22)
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

    def starts_afresh(self, key_frame: memoryview) -> bool:
        kinds = [_kind(unit) for unit in units(key_frame, self._length_size)]
        has_parameters = self._length_size > 0 or _SEQUENCE_PARAMETERS in kinds
        return has_parameters and any(kind in _RANDOM_ACCESS for kind in kinds)

    def role(self, packet: Any) -> Role:
        for unit in units(memoryview(packet), self._length_size):
            if _kind(unit) not in (_DELIMITER, _MESSAGE):
                is_last = _kind(unit) in _UNREFERENCED and unit[1] == self._top_layer
                return Role.DISPOSABLE if is_last else Role.REFERENCE
        return Role.REFERENCE

    def hasten(self) -> None:
        """The decoder is told that no picture is ever out of order, so it holds none back."""
        self._hasty = True
        if extradata := self.context.extradata:
            found = _listed_units(extradata) if self._length_size else units(extradata, 0)
            self.context.extradata = self._without_reordering(extradata, found)

    def decode(self, packet: Any) -> list[Any]:
        if self._hasty and packet is not None and packet.is_keyframe:
            # On a copy, since the packet itself may be recorded or decoded by another.
            head = bytes(memoryview(packet)[:HEAD])
            changed = self._without_reordering(head, units(head, self._length_size))
            packet = packet if changed == head else _with_head(packet, changed)
        return self.context.decode(packet)

    def _without_reordering(self, data: bytes, found: Iterator[bytes]) -> bytes:
        for unit in (unit.rstrip(b"\0") for unit in found if _kind(unit) == _SEQUENCE_PARAMETERS):
            with suppress(ValueError):
                changed = _in_order(bits_of(unit))
                self._top_layer = (unit[2] >> 1 & 7) + 1
                data = data.replace(unit, changed) if len(changed) == len(unit) else data
        return data


def _kind(unit: bytes) -> int:
    return unit[0] >> 1


def _with_head(packet: Any, head: bytes) -> Any:
    copy = copy_packet(head + memoryview(packet)[len(head) :], key=True)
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
