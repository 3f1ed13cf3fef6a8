"""Transport stream packets, and the table sections that they carry."""

import re

import numpy as np

from streamsal.ingest.protocols.program_map import length_at

PACKET = 188
PAYLOAD = PACKET - 4
PID_COUNT = 0x2000

_SYNC = 0x47
_SYNCS = re.compile(rb"\x47(?=.{187}\x47.{187}\x47)", re.DOTALL)
_HAS_ADAPTATION, _HAS_PAYLOAD = 0x20, 0x10
_RANDOM_ACCESS, _HAS_PCR = 0x40, 0x10
_STUFFING = b"\xff"


class Aligner:
    """Turns bytes, cut anywhere, into whole packets. Junk between packets is left out."""

    def __init__(self) -> None:
        self._rest = b""
        self._in_sync = False

    def push(self, more: bytes) -> bytes:
        data, at, runs = self._rest + more, 0, []
        while len(data) - at >= PACKET:
            if not self._in_sync:
                if not (sync := _SYNCS.search(data, at)):
                    at = max(at, len(data) - 2 * PACKET)
                    break
                at = sync.start()
            syncs = data[at : len(data) - PACKET + 1 : PACKET]
            count = len(syncs) - len(syncs.lstrip(b"\x47"))
            runs.append(data[at : at + count * PACKET])
            at, self._in_sync = at + count * PACKET, count == len(syncs)
        self._rest = data[at:]
        return b"".join(runs)


def as_rows(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Whole packets as the rows of an array, and the PID of each."""
    rows = np.frombuffer(data, np.uint8).reshape(-1, PACKET)
    return rows, (rows[:, 1] & 0x1F).astype(np.intp) << 8 | rows[:, 2]


def starts_unit(packet: bytes) -> bool:
    return bool(packet[1] & 0x40)


def counter_of(packet: bytes) -> int:
    return packet[3] & 15


def payload_of(packet: bytes) -> bytes:
    if not packet[3] & _HAS_PAYLOAD:
        return b""
    return packet[5 + packet[4] :] if packet[3] & _HAS_ADAPTATION else packet[4:]


def is_random_access(packet: bytes) -> bool:
    return bool(_flags(packet) & _RANDOM_ACCESS)


def pcr_of(packet: bytes) -> int | None:
    """The clock reference that a packet carries, at 90 kHz."""
    return int.from_bytes(packet[6:11]) >> 7 if _flags(packet) & _HAS_PCR else None


def without_payload(packet: bytes, counter: int) -> bytes:
    """A packet's adaptation field alone."""
    header = bytes(
        [_SYNC, packet[1] & 0x1F, packet[2], _HAS_ADAPTATION | counter % 16, PAYLOAD - 1]
    )
    return (header + packet[5 : 5 + packet[4]]).ljust(PACKET, _STUFFING)


def pack_section(section: bytes, pid: int, counter: int, least: int = 1) -> bytes:
    """A section in at least `least` packets, whose continuity counters begin at `counter`."""
    payload = b"\0" + section
    count = max(-(-len(payload) // PAYLOAD), least)
    payload = payload.ljust(count * PAYLOAD, _STUFFING)
    return b"".join(
        bytes([_SYNC, 0x40 * (i == 0) | pid >> 8, pid & 0xFF, _HAS_PAYLOAD | (counter + i) % 16])
        + payload[i * PAYLOAD : (i + 1) * PAYLOAD]
        for i in range(count)
    )


class SectionReader:
    """Gathers the sections of one PID. `pending` is the part of one that has come so far."""

    def __init__(self) -> None:
        self.pending = b""

    def push(self, packet: bytes) -> list[bytes]:
        payload = payload_of(packet)
        if not (starts_unit(packet) and payload):
            return self._extend(payload) if self.pending else []
        start = 1 + payload[0]
        ended = self._extend(payload[1:start]) if self.pending else []
        self.pending = b""
        return ended + self._extend(payload[start:])

    def _extend(self, more: bytes) -> list[bytes]:
        data, sections = self.pending + more, []
        while data[:1] != _STUFFING and len(data) >= (size := 3 + length_at(data, 1)):
            sections.append(data[:size])
            data = data[size:]
        self.pending = b"" if data[:1] == _STUFFING else data
        return sections


def _flags(packet: bytes) -> int:
    return packet[5] if packet[3] & _HAS_ADAPTATION and packet[4] else 0
