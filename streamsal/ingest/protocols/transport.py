"""An MPEG transport stream, cut wherever its programme gains a track, stalls or is replaced.

PyAV learns of tracks only when it opens a container, so each part is opened as one of its own.
"""

import re
from collections.abc import Callable, Iterator

from streamsal.ingest.protocols.bytestream import ByteStream
from streamsal.scte35 import PTS_RATE, PTS_WRAP, crc32

_PACKET = 188
_SYNC = re.compile(rb"\x47(?=.{187}\x47.{187}\x47)", re.DOTALL)
_STARTS_A_UNIT = re.compile(rb"[\x40-\x7f]")
_STARTS_MEDIA = b"\x00\x00\x01"
_ROUNDING = 0.5  # Seconds by which a stated length may be out.


def is_transport_stream(head: bytes) -> bool:
    sync = _SYNC.search(head, 0, 3 * _PACKET)
    return sync is not None and not head[sync.start() : 11 * _PACKET : _PACKET].strip(b"\x47")


def carries_media(data: bytes) -> bool:
    """Whether these bytes hold transport packets with more than tables, padding or cipher text."""
    sync = _SYNC.search(data)
    units = _units(data, sync.start(), len(data) - _PACKET + 1) if sync else ()
    return any(payload.startswith(_STARTS_MEDIA) for _, _, payload in units)


def breaks_off(data: bytes, seconds: float) -> bool:
    """Whether these packets end within one, or within a frame and well before `seconds`."""
    if not data.startswith(b"\x47"):
        return False
    if rest := len(data) % _PACKET:
        return data[-rest] == 0x47
    last = data[-_PACKET:]
    if last[3] & 0x20:  # A frame's last packet is filled up with an adaptation field.
        return False
    stamps = [
        read_timestamp(payload[9:14])
        for _, packet, payload in _units(data, 0, len(data) - _PACKET + 1)
        if _pid(packet) == _pid(last) and payload.startswith(_STARTS_MEDIA)
    ]
    if len(stamps) < 2:
        return False
    span = (stamps[-1] - stamps[0]) % PTS_WRAP / PTS_RATE
    return span * len(stamps) / (len(stamps) - 1) < seconds - _ROUNDING


class TransportStream:
    """A file-like object that ends early at a change; `resume` then goes on to the next part."""

    def __init__(self, source: ByteStream, tap: Callable[[bytes], None] = lambda _: None) -> None:
        self.changed = False  # This part ends at a new track or service.
        self.replaced = False  # It ends because its programme is no longer listed.
        self.offset = 0  # Add it to a position in this part for the position in the source.
        self._source, self._tap = source, tap
        self._program: int | None = None  # Changes to any other programme are of no concern.
        self._probing = True
        self._unchecked = self._checked = b""
        self._passed = 0  # Bytes of the source that have been checked.
        self._association = self._association_section = b""
        self._programs: set[int] = set()  # Those that the association table lists.
        self._listed: set[int] = set()  # Those that it has listed during this part.
        self._maps: dict[int, bytes] = {}
        self._map_packets: dict[int, bytes] = {}

    def choose(self, program: int | None) -> None:
        """The container is open, and this programme is the one in use."""
        self._program, self._probing = program, False

    def read(self, size: int) -> bytes:
        while not self._checked and not self.changed:
            self._tap(more := self._source.read(size))
            self._check(self._unchecked + more)
            if not more:
                break
        data, self._checked = self._checked[:size], self._checked[size:]
        return data

    def resume(self) -> None:
        """Begin the next part with the tables so far, so that no packet waits for their repeat."""
        maps = b"" if self.changed else b"".join(self._map_packets.values())
        head = self._association + maps + self._checked
        self.offset = self._passed - len(head)
        self._listed, self._probing = set(self._programs), True
        if self.replaced or not self.changed:
            self._program = None
        self.changed = self.replaced = False
        self._check(self._unchecked)  # What has come must not wait for more.
        self._checked = head + self._checked

    def _check(self, data: bytes) -> None:
        """Let whole packets through, up to a table that changes the programme."""
        at = 0
        while len(data) - at >= _PACKET and not self.changed:
            syncs = data[at : len(data) - _PACKET + 1 : _PACKET]
            if aligned := len(syncs) - len(syncs.lstrip(b"\x47")):
                at = self._scan(data, at, at + aligned * _PACKET)
            elif sync := _SYNC.search(data, at):
                at = sync.start()
            else:
                at = max(at, len(data) - 2 * _PACKET)
                break
        self._checked, self._unchecked = data[:at], data[at:]
        self._passed += at

    def _scan(self, data: bytes, start: int, stop: int) -> int:
        for at, packet, payload in _units(data, start, stop):
            if packet[1:3] == b"\x40\x00":
                self.changed = self.replaced = self._drops_program(packet, _section(payload))
            elif payload[:2] == b"\x00\x02":
                self.changed = self._names_new_track(packet, _section(payload))
            elif self._probing and payload.startswith(_STARTS_MEDIA):
                self._source.liveness.note()
            if self.changed:
                return at
        return stop

    def _drops_program(self, packet: bytes, section: bytes) -> bool:
        self._association = packet
        if section != self._association_section:
            if len(section) < 12 or section[7] or crc32(section):
                return False  # Damaged, or only a piece of the table.
            numbers = (int.from_bytes(section[at : at + 2]) for at in range(8, len(section) - 4, 4))
            self._association_section, self._programs = section, set(numbers) - {0}
            for gone in self._maps.keys() - self._programs:
                del self._maps[gone], self._map_packets[gone]
        watched = self._listed if self._program is None else self._listed & {self._program}
        dropped = bool(watched and self._programs) and watched.isdisjoint(self._programs)
        self._listed |= self._programs
        return dropped

    def _names_new_track(self, packet: bytes, section: bytes) -> bool:
        program = int.from_bytes(section[3:5])
        before = self._maps.get(program)
        if section == before or crc32(section):
            return False
        self._maps[program], self._map_packets[program] = section, packet
        watched = before is not None and self._program in (None, program)
        return watched and not _tracks(section) <= _tracks(before or b"")


def _units(data: bytes, start: int, stop: int) -> Iterator[tuple[int, bytes, bytes]]:
    """The position, bytes and payload of each packet that starts a table or a frame."""
    for unit in _STARTS_A_UNIT.finditer(data[start + 1 : stop + 1 : _PACKET]):
        at = start + unit.start() * _PACKET
        packet = data[at : at + _PACKET]
        yield at, packet, packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]


def _pid(packet: bytes) -> int:
    return int.from_bytes(packet[1:3]) & 0x1FFF


def read_timestamp(field: bytes) -> int:
    bits = int.from_bytes(field)  # Three pieces, each followed by a marker bit.
    return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF


def _section(payload: bytes) -> bytes:
    return payload[1 : 4 + (int.from_bytes(payload[2:4]) & 0xFFF)]


def _tracks(section: bytes) -> set[bytes]:
    """The stream type and packet identifier of each track in a programme map."""
    tracks = set()
    at = 12 + (int.from_bytes(section[10:12]) & 0xFFF)
    while at + 5 <= len(section) - 4:
        tracks.add(section[at : at + 3])
        at += 5 + (int.from_bytes(section[at + 3 : at + 5]) & 0xFFF)
    return tracks
