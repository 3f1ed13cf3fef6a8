"""Cuts a transport stream where each frame of its leading track begins, on a steady clock."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from streamsal.outputs.marking.packets import (
    PACKET,
    Aligner,
    as_rows,
    is_random_access,
    payload_of,
    starts_unit,
)
from streamsal.outputs.marking.tables import Layout, Tables
from streamsal.scte35 import PTS_RATE, PTS_WRAP

# A source's clock may run faster than ours, so pacing must be a little faster than either.
HASTE = 1 - 200e-6
# As in analysis, so that the two clocks agree: a shorter leap ahead is lost input, whose time
# counts, and a shorter step back is jitter.
_LONGEST_LOSS, _JITTER = 10.0, 0.25
_NOTICED_GAP = 1.0
_USUAL_STEP = 0.04
_MOST_BYTES = 8 << 20  # More than any frame: the leader has stopped while other tracks go on.
# Not every multiplexer flags key frames. By stream type, the headers that precede one.
_SEQUENCE_HEADER = re.compile(rb"\0\0\x01\xb3")
_KEY_HEADERS = {
    0x01: _SEQUENCE_HEADER,
    0x02: _SEQUENCE_HEADER,
    0x1B: re.compile(rb"\0\0\x01[\x25\x45\x65\x27\x47\x67]"),  # H.264's IDR slice or SPS.
    0x24: re.compile(rb"\0\0\x01[\x26\x28\x2a\x40\x42]\x01"),  # HEVC's IDR, CRA, VPS or SPS.
}


class Frame(Struct):
    """The packets of every track from the start of one frame to the start of the next.

    Times are seconds on a clock that starts at 0, and neither wraps nor jumps. Packets that
    precede every frame, or follow one that was handed on early, have no `pts` and no length.
    """

    time: float  # When it is decoded,
    end: float
    shown: float  # and when it is shown.
    pts: int | None = None
    is_key: bool = False
    after_gap: bool = False  # Its timestamp does not follow on from the last.
    since: float = 0.0  # When the timestamps last jumped.
    data: bytes = b""
    layout: Layout | None = None
    tables: bytes = b""  # What a player needs before it, if it starts here.


def seconds_between(earlier: int, later: int) -> float:
    """From one timestamp to another, the short way round the wrap."""
    return ((later - earlier + PTS_WRAP // 2) % PTS_WRAP - PTS_WRAP // 2) / PTS_RATE


class Framer:
    """Bytes in, frames out, with only the programme map changed."""

    def __init__(self, program: int | None) -> None:
        self._aligner, self._tables = Aligner(), Tables(program)
        self._frame = Frame(0.0, 0.0, 0.0)
        self._parts: list[bytes] = []
        self._size = 0
        self._last: tuple[int, float, float] | None = None  # A frame's DTS, time and arrival.
        self._step: float | None = None

    def push(self, more: bytes, arrived: float = 0.0) -> Iterator[Frame]:
        """`arrived` is the wall time on a feed, by which an outage is measured."""
        data, tables = self._aligner.push(more), self._tables
        rows, pids = as_rows(data)
        tables.pids_seen[pids] = True
        taken = 0
        for index in self._of_interest(rows, pids):
            at = index * PACKET
            packet = data[at : at + PACKET]
            if pids[index] == 0:
                tables.read_association(packet)
            elif pids[index] == tables.map_pid:
                self._hold(data[taken:at] + tables.rewrite_map(packet))
                taken = at + PACKET
            elif starts_unit(packet) and (stamps := _timestamps(payload_of(packet))):
                self._hold(data[taken:at])
                taken = at
                yield from self._begin_frame(packet, *stamps, arrived)
        self._hold(data[taken:])
        if self._size > _MOST_BYTES:
            yield from self.flush()

    def flush(self) -> Iterator[Frame]:
        """Hand on what is held, without waiting for the next frame."""
        frame = self._frame
        if self._size:
            frame.data, frame.layout = b"".join(self._parts), self._tables.layout
            self._frame = Frame(frame.end, frame.end, frame.end, since=frame.since)
            self._parts, self._size = [], 0
            yield frame

    def _hold(self, data: bytes) -> None:
        self._parts += [data] if data else []
        self._size += len(data)

    def _watched(self) -> tuple[int, int]:
        layout = self._tables.layout
        return self._tables.map_pid or 0, (layout.leader_pid if layout else None) or 0

    def _of_interest(self, rows: np.ndarray, pids: np.ndarray) -> Iterator[int]:
        """The packets of tables, and those that start a frame. Any table may change which."""
        start, starts = 0, rows[:, 1] & 0xC0 == 0x40  # And are not flagged as damaged.
        while True:
            map_pid, leader_pid = watched = self._watched()
            wanted = (pids == 0) | (pids == map_pid) | (starts & (pids == leader_pid))
            for index in (start + np.flatnonzero(wanted[start:])).tolist():
                yield index
                if self._watched() != watched:
                    start = index + 1
                    break
            else:
                return

    def _begin_frame(self, packet: bytes, pts: int, dts: int, arrived: float) -> Iterator[Frame]:
        time, since, after_gap = 0.0, self._frame.since, False
        if self._last:
            last_dts, last_time, last_arrived = self._last
            step, away = seconds_between(last_dts, dts), arrived - last_arrived
            if not -_JITTER <= step <= _LONGEST_LOSS:
                time = since = self._frame.end + (away if away > _NOTICED_GAP else 0)
                after_gap = True
            else:
                time = last_time + step
                after_gap = step > max(_NOTICED_GAP, 3 * (self._step or step))
                self._step = step if step > 0 else self._step
                if not after_gap:
                    self._frame.end = max(time, self._frame.time)
        yield from self.flush()
        self._last = dts, time, arrived
        length = _USUAL_STEP if after_gap else self._step or _USUAL_STEP
        shown = time + seconds_between(dts, pts)
        self._frame = Frame(time, time + length, shown, pts, self._is_key(packet), after_gap, since)
        self._frame.tables = self._tables.packets

    def _is_key(self, packet: bytes) -> bool:
        layout = self._tables.layout
        if not layout or not layout.has_picture or is_random_access(packet):
            return True
        header, payload = _KEY_HEADERS.get(layout.leader_type or 0), payload_of(packet)
        return bool(header and header.search(payload, 9 + payload[8]))


def read_frames(chunks: Iterable[bytes], program: int | None) -> Iterator[Frame]:
    framer = Framer(program)
    for chunk in chunks:
        yield from framer.push(chunk)
    yield from framer.flush()


def _timestamps(header: bytes) -> tuple[int, int] | None:
    """The PTS and DTS in a PES header."""
    if len(header) < 14 or header[:3] != b"\0\0\x01" or not header[7] & 0x80:
        return None
    pts = _timestamp(header[9:14])
    return pts, _timestamp(header[14:19]) if header[7] & 0x40 and len(header) >= 19 else pts


def _timestamp(field: bytes) -> int:
    bits = int.from_bytes(field)  # Three parts, each followed by a marker bit.
    return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
