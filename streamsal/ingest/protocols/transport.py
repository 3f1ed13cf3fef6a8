"""An MPEG transport stream, cut wherever its programme gains a track, stalls or is replaced.

PyAV learns of tracks only when it opens a container, so each part is opened as one of its own.
Programme maps are rewritten on the way where FFmpeg would pass over their cue tracks.
"""

import logging
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from streamsal.ingest.protocols.bytestream import CHUNK, ByteStream
from streamsal.ingest.protocols.program_map import (
    CUE_REGISTRATION,
    ProgramMap,
    length_at,
    pid_of,
    split_descriptors,
)
from streamsal.scte35 import PTS_RATE, PTS_WRAP, crc32

log = logging.getLogger(__name__)

_PACKET = 188
_SYNC = re.compile(rb"\x47(?=.{187}\x47.{187}\x47)", re.DOTALL)
_STARTS_A_UNIT = re.compile(rb"[\x40-\x7f]")
_STARTS_MEDIA = b"\x00\x00\x01"
_ROUNDING = 0.5  # Seconds by which a stated length may be out.
_STARTS_A_MAP = b"\x00\x02"
_MAP_REACH = CHUNK  # Bytes of the stream within which a map's packets must all lie.
# Descriptors that say nothing of what a track holds: alignment, access, bit rate, buffers, tags.
_SPARE_TAGS = (0x06, 0x09, 0x0E, 0x10, 0x11, 0x28, 0x2A, 0x52, 0x8A)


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
        self._map_pids: set[int] = set()
        self._listed: set[int] = set()  # Those that it has listed during this part.
        self._maps: dict[int, bytes] = {}
        self._map_packets: dict[int, bytes] = {}
        self._rewritten: dict[int, bytes] = {}  # Packets, by their place in what is unchecked.

    def choose(self, program: int | None) -> None:
        """The container is open, and this programme is the one in use."""
        self._program, self._probing = program, False

    def descriptors(self) -> dict[int, bytes]:
        """Those of each track of the programme in use, by its PID."""
        used = (
            section for number, section in self._maps.items() if self._program in (None, number)
        )
        maps = map(ProgramMap.parse, used)
        return {entry.pid: entry.descriptors for table in maps for entry in table.entries}

    def read(self, size: int) -> bytes:
        while not self._checked and not self.changed:
            self._tap(more := self._source.read(size))
            self._check(self._unchecked + more, last=not more)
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

    def _check(self, data: bytes, *, last: bool = False) -> None:
        """Let whole packets through, up to a table that changes the programme."""
        at = 0
        while len(data) - at >= _PACKET and not self.changed:
            syncs = data[at : len(data) - _PACKET + 1 : _PACKET]
            if aligned := len(syncs) - len(syncs.lstrip(b"\x47")):
                stop = at + aligned * _PACKET
                at = self._scan(data, at, stop, may_wait=aligned == len(syncs) and not last)
                if at < stop:
                    break
            elif sync := _SYNC.search(data, at):
                at = sync.start()
            else:
                at = max(at, len(data) - 2 * _PACKET)
                break
        self._checked, self._unchecked = _patched(data[:at], self._rewritten), data[at:]
        self._rewritten = {old - at: new for old, new in self._rewritten.items() if old >= at}
        self._passed += at

    def _scan(self, data: bytes, start: int, stop: int, *, may_wait: bool) -> int:
        """Returns where it got to: `stop`, a change, or a map whose end is yet to come."""
        for at, packet, payload in _units(data, start, stop):
            if packet[1:3] == b"\x40\x00":
                self.changed = self.replaced = self._drops_program(packet, _section(payload))
            elif payload.startswith(_STARTS_A_MAP):
                if packets := _table_packets(data, at, stop):
                    self._take_map(packets)
                elif may_wait and stop - at < _MAP_REACH and _pid(packet) in self._map_pids:
                    return at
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
            entries = [section[at : at + 4] for at in range(8, len(section) - 4, 4)]
            self._association_section = section
            self._programs = {int.from_bytes(entry[:2]) for entry in entries} - {0}
            self._map_pids = {pid_of(entry[2:]) for entry in entries}
            for gone in self._maps.keys() - self._programs:
                del self._maps[gone], self._map_packets[gone]
        watched = self._listed if self._program is None else self._listed & {self._program}
        dropped = bool(watched and self._programs) and watched.isdisjoint(self._programs)
        self._listed |= self._programs
        return dropped

    def _take_map(self, packets: dict[int, bytes]) -> None:
        sent = tuple(packets.values())
        section, passed = _read_map(sent)
        if not section:
            return
        program = int.from_bytes(section[3:5])
        before = self._maps.get(program)
        if section != before:
            watched = before is not None and self._program in (None, program)
            self.changed = watched and not _tracks(section) <= _tracks(before or b"")
            self._maps[program], self._map_packets[program] = section, b"".join(passed)
        if passed != sent:
            self._rewritten.update(zip(packets, passed, strict=True))


def _units(data: bytes, start: int, stop: int) -> Iterator[tuple[int, bytes, bytes]]:
    """The position, bytes and payload of each packet that starts a table or a frame."""
    for unit in _STARTS_A_UNIT.finditer(data[start + 1 : stop + 1 : _PACKET]):
        at = start + unit.start() * _PACKET
        packet = data[at : at + _PACKET]
        yield at, packet, _payload(packet)


def _table_packets(data: bytes, start: int, stop: int) -> dict[int, bytes]:
    """The packets of the table that begins at `start`, by position; none if it goes past `stop`."""
    first = data[start : start + _PACKET]
    packets, payload = {start: first}, _payload(first)
    if (missing := 4 + length_at(payload, 2) - len(payload)) <= 0:
        return packets
    for at in range(start + _PACKET, stop, _PACKET):
        if data[at + 2] == first[2] and _pid(packet := data[at : at + _PACKET]) == _pid(first):
            if packet[1] & 0x40:  # The next table: this one has lost its end.
                return packets
            packets[at] = packet
            if (missing := missing - len(_payload(packet))) <= 0:
                return packets
    return {}


@lru_cache(512)  # A map repeats many times a second, with 16 values of its counter.
def _read_map(packets: tuple[bytes, ...]) -> tuple[bytes, tuple[bytes, ...]]:
    """Its section, unless damaged, and as many packets in which any cue track is registered."""
    payload = b"".join(map(_payload, packets))
    if crc32(section := _section(payload)):
        return b"", packets
    rest, rewritten = _with_cues_registered(payload), []
    for packet in packets:
        room = len(_payload(packet))
        rewritten.append(packet[: _PACKET - room] + rest[:room])
        rest = rest[room:]
    return section, tuple(rewritten)


@lru_cache(64)
def _with_cues_registered(payload: bytes) -> bytes:
    section = _section(payload)
    table = ProgramMap.parse(section)
    if not table.cue_pids or table.registers_cues:
        return payload
    entries = (entry._replace(descriptors=_lean(entry.descriptors)) for entry in table.entries)
    registered = ProgramMap(table.header, CUE_REGISTRATION, tuple(entries)).section()
    rewritten = b"\0" + registered + payload[1 + len(section) :].rstrip(b"\xff")
    if len(rewritten) > len(payload):
        log.warning("a cue track cannot be read: its programme map has no room to register it")
        return payload
    return rewritten.ljust(len(payload), b"\xff")


def _lean(descriptors: bytes) -> bytes:
    kept = ((tag, body) for tag, body in split_descriptors(descriptors) if tag not in _SPARE_TAGS)
    return b"".join(bytes([tag, len(body)]) + body for tag, body in kept)


def _patched(data: bytes, packets: dict[int, bytes]) -> bytes:
    pieces, view, end = [], memoryview(data), 0
    for at, packet in sorted(packets.items()):
        if at < len(data):
            pieces += [view[end:at], memoryview(packet)]
            end = at + _PACKET
    return b"".join([*pieces, view[end:]]) if pieces else data


def _payload(packet: bytes) -> bytes:
    return packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]


def _pid(packet: bytes) -> int:
    return pid_of(packet[1:3])


def read_timestamp(field: bytes) -> int:
    bits = int.from_bytes(field)  # Three pieces, each followed by a marker bit.
    return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF


def _section(payload: bytes) -> bytes:
    return payload[1 : 4 + length_at(payload, 2)]


def _tracks(section: bytes) -> set[tuple[int, int]]:
    return {(entry.stream_type, entry.pid) for entry in ProgramMap.parse(section).entries}
