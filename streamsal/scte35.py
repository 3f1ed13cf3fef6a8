"""SCTE-35 splice messages: reading those that arrive, and writing placement opportunities."""

from base64 import b64encode
from typing import Any

PTS_RATE = 90_000
PTS_WRAP = 2**33

_SPLICE_INSERT, _TIME_SIGNAL = 0x05, 0x06
_COMMANDS = {
    0x00: "splice_null",
    0x04: "splice_schedule",
    _SPLICE_INSERT: "splice_insert",
    _TIME_SIGNAL: "time_signal",
    0x07: "bandwidth_reservation",
    0xFF: "private_command",
}
_IDENTIFIER = int.from_bytes(b"CUEI")
_SEGMENTATION_TAG = 0x02
_FIRST_PAIRED_TYPE = 0x10  # From here on, types come as an even start and an odd end.
_OPPORTUNITY_START, _OPPORTUNITY_END = 0x34, 0x35  # A provider's placement opportunity.


def parse(section: bytes) -> dict[str, Any]:
    """The fields of a `Cue` event. Raises `ValueError` for a damaged or encrypted message."""
    section = section[: 3 + (int.from_bytes(section[1:3]) & 0xFFF)]
    bits = _Bits(section)
    if bits.take(8) != 0xFC or crc32(section):
        raise ValueError("not a whole SCTE-35 message")
    if bits.skip(24).take(1):
        raise ValueError("an encrypted SCTE-35 message")
    adjustment = bits.skip(6).take(33)
    length, command = bits.skip(20).take(12), bits.take(8)
    body = bits if length == 0xFFF else bits.part(length)  # Old encoders leave the length unset.
    fields: dict[str, Any] = {
        "command": _COMMANDS.get(command, "reserved"),
        "scte35": b64encode(section).decode(),
    }
    if command == _SPLICE_INSERT:
        fields |= _splice_insert(body)
    elif command == _TIME_SIGNAL:
        fields["splice_pts"] = _splice_time(body)
        fields["immediate"] = fields["splice_pts"] is None
    if fields.get("splice_pts") is not None:
        fields["splice_pts"] = (fields["splice_pts"] + adjustment) % PTS_WRAP
    descriptors, segments = bits.part(bits.take(16)), []
    while descriptors.left:
        tag, descriptor = descriptors.take(8), descriptors.part(descriptors.take(8))
        if tag == _SEGMENTATION_TAG and descriptor.take(32) == _IDENTIFIER:
            segments.append(_segmentation(descriptor))
    # A message often ends one segment and starts the next, and it is the start that is acted on.
    main = max(segments, key=_importance, default={})
    summary = {key: main.get(key) for key in ("event_id", "duration")}
    return summary | {"cancel": main.get("cancel", False)} | fields | {"segments": segments}


def time_signal(pts: int, event_id: int, duration: float | None = None, *, out: bool = True) -> str:
    """The start (`out`) or end of a placement opportunity at a 90 kHz timestamp, in base64."""
    return _message(_TIME_SIGNAL, _write_time(pts), _write_opportunity(event_id, duration, out))


def splice_insert(
    pts: int,
    event_id: int,
    duration: float | None = None,
    *,
    out: bool = True,
    auto_return: bool = True,
) -> str:
    """As `time_signal`, with the same descriptor: some encoders pass over a bare command."""
    command = _pack((32, event_id), (8, 0x7F), (1, out), (1, 1), (1, duration is not None), (5, 15))
    command += _write_time(pts)
    if duration is not None:
        command += _pack((1, auto_return), (6, 0x3F), (33, round(duration * PTS_RATE)))
    command += bytes(4)  # No programme id, and avails are not counted.
    return _message(_SPLICE_INSERT, command, _write_opportunity(event_id, duration, out))


def crc32(data: bytes) -> int:
    """The MPEG-2 checksum, which is zero over a section that ends in its own."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1) ^ (0x104C11DB7 if crc >> 31 else 0)
    return crc


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value, self.left = int.from_bytes(data), 8 * len(data)

    def take(self, count: int) -> int:
        if count > self.left:
            raise ValueError("an SCTE-35 message that ends early")
        self.left -= count
        return (self._value >> self.left) & ((1 << count) - 1)

    def skip(self, count: int) -> "_Bits":
        self.take(count)
        return self

    def part(self, length: int) -> "_Bits":
        return _Bits(self.take(8 * length).to_bytes(length))


def _pack(*fields: tuple[int, int]) -> bytes:
    value = 0
    for width, field in fields:
        value = value << width | field % (1 << width)
    return value.to_bytes(sum(width for width, _ in fields) // 8)


def _message(command_type: int, command: bytes, descriptor: bytes) -> str:
    body = _pack((56, 0), (12, 0xFFF), (12, len(command)), (8, command_type)) + command
    body += _pack((16, len(descriptor))) + descriptor
    section = _pack((8, 0xFC), (4, 0b0011), (12, len(body) + 4)) + body
    return b64encode(section + crc32(section).to_bytes(4)).decode()


def _write_time(pts: int) -> bytes:
    return _pack((7, 0x7F), (33, pts))


def _write_opportunity(event_id: int, duration: float | None, out: bool) -> bytes:
    """A segmentation descriptor for the whole programme, with no restrictions and no UPID."""
    segment = _pack(
        (32, _IDENTIFIER), (32, event_id), (9, 0xFF), (1, duration is not None), (6, 63)
    )
    if duration is not None:
        segment += _pack((40, round(duration * PTS_RATE)))
    kind = _OPPORTUNITY_START if out else _OPPORTUNITY_END
    segment += _pack((16, 0), (8, kind), (16, 0))  # Segments are not counted.
    return bytes([_SEGMENTATION_TAG, len(segment)]) + segment


def _importance(segment: dict[str, Any]) -> tuple[bool, bool]:
    kind = segment.get("type_id", 0)
    starts = kind >= _FIRST_PAIRED_TYPE and kind % 2 == 0
    return starts, bool(segment.get("duration"))


def _splice_time(bits: _Bits) -> int | None:
    if bits.take(1):
        return bits.skip(6).take(33)
    bits.skip(7)
    return None


def _splice_insert(bits: _Bits) -> dict[str, Any]:
    fields: dict[str, Any] = {"event_id": bits.take(32), "cancel": bool(bits.take(8) >> 7)}
    if fields["cancel"]:
        return fields
    out, whole_programme, timed, immediate = (bool(bits.take(1)) for _ in range(4))
    fields |= {"out_of_network": out, "immediate": immediate}
    bits.skip(4)
    for _ in range(1 if whole_programme else bits.take(8)):
        bits.skip(0 if whole_programme else 8)
        if not immediate:
            fields.setdefault("splice_pts", _splice_time(bits))
    if timed:
        fields["auto_return"] = bool(bits.take(1))
        fields["duration"] = bits.skip(6).take(33) / PTS_RATE
    bits.skip(32)
    return fields


def _segmentation(bits: _Bits) -> dict[str, Any]:
    fields: dict[str, Any] = {"event_id": bits.take(32), "cancel": bool(bits.take(8) >> 7)}
    if fields["cancel"]:
        return fields
    whole_programme, timed = bits.take(1), bits.take(1)
    bits.skip(6)
    if not whole_programme:
        bits.skip(48 * bits.take(8))
    fields["duration"] = bits.take(40) / PTS_RATE if timed else None
    fields["upid_type"], length = bits.take(8), bits.take(8)
    fields["upid"] = bits.take(8 * length).to_bytes(length).hex()
    return fields | {"type_id": bits.take(8), "number": bits.take(8), "expected": bits.take(8)}
