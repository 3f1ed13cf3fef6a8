"""Leaving out most of what lies before `input.start`, where that changes no time or frame number.

The source's head is still read, since its first picture is time zero.
"""

import os
from collections.abc import Iterator
from itertools import chain, pairwise, takewhile
from typing import Any

import numpy as np

from streamsal.ingest.parts import Part, Seek
from streamsal.ingest.protocols.bytestream import CHUNK
from streamsal.ingest.protocols.transport import read_timestamp
from streamsal.scte35 import PTS_RATE, PTS_WRAP

_SEEKABLE = ("mov", "matroska", "avi", "flv", "mxf", "wav", "flac")
_RUN_UP = 5.0  # Seconds for sound and subtitles; FFmpeg goes back to a key frame itself.
_HEAD_PACKETS = 64
_REORDERED = 16
_LEAST_START = 20.0  # Up to here, reading on is as quick.

_PACKET = 188
_HEAD_SECONDS, _TRANSPORT_RUN_UP = 15.0, 30.0  # Both outlast a group of pictures.
_HOP_SECONDS, _LONGEST_HOP = 1.0, 10.0  # The clock bridges a leap of more.
_PROBE = 64 * _PACKET


def can_seek(part: Part, start: float) -> bool:
    kind = part.container.format.name
    return (
        start > _LEAST_START
        and kind.startswith(_SEEKABLE)
        and not (part.may_jump or part.counts_frames)
    )


class ContainerSeek:
    """Give `head` in place of the part's packets. If that `is_cut`, `land` in a new container."""

    def __init__(self, part: Part, start: float) -> None:
        self.is_cut = False
        self._tracks, self._packets, self._seconds = part.tracks, part.packets, start - _RUN_UP
        leader: Any = part.tracks.video or part.tracks.audio
        self._leader, self._stamps = leader.index, list[int]()
        # Only MP4 lists every frame. Elsewhere numbers follow from time, if the rate is constant.
        self._lists_frames = part.container.format.name.startswith("mov") and leader.frames > 0

    def head(self, part: Part) -> Iterator[Any]:
        for packet in self._packets:
            yield packet
            if packet.stream_index == self._leader and (self._stamps or packet.is_keyframe):
                self._stamps.append((packet.dts if packet.pts is None else packet.pts) or 0)
            if len(self._stamps) == _HEAD_PACKETS:
                break
        if len(self._stamps) == _HEAD_PACKETS and (self._lists_frames or self._is_steady()):
            self.is_cut = part.is_head = True
        else:
            yield from self._packets

    def land(self, part: Part) -> Seek:
        leader = part.container.streams[self._leader]
        target = min(self._stamps) + round(self._seconds / (leader.time_base or 1))
        part.container.seek(target, stream=leader)
        read = []
        for packet in part.packets:
            read.append(packet)
            if packet.stream is leader:
                break
        part.packets = chain(read, part.packets)
        if not (read and self._lists_frames):
            return Seek(self._seconds)
        entries: Any = leader.index_entries
        before = takewhile(lambda entry: entry.pos != read[-1].pos, entries)
        return Seek(self._seconds, sum(1 for _ in before))

    def _is_steady(self) -> bool:
        video, rate = self._tracks.video, self._tracks.frame_rate
        if not (video and video.time_base and rate):
            return not video
        steps = pairwise(sorted(self._stamps)[:-_REORDERED])
        return all(abs((late - early) * video.time_base * rate - 1) < 0.25 for early, late in steps)


def seek_transport(descriptor: int, pid: int, start: float) -> tuple[int, int, Seek] | None:
    """Where a transport stream's head ends and where to go on, short of any jump in time."""
    head, landing = None, (0, 0.0)
    for position, seconds in _hops(descriptor, pid):
        if seconds > start - _TRANSPORT_RUN_UP:
            break
        if head is None and seconds >= _HEAD_SECONDS:
            head = position
        landing = position, seconds
    return (head, landing[0], Seek(landing[1])) if head and landing[0] > head else None


def read_range(descriptor: int, start: int, stop: int | None = None) -> Iterator[bytes]:
    while chunk := os.pread(descriptor, min(CHUNK, stop - start) if stop else CHUNK, start):
        start += len(chunk)
        yield chunk


def _hops(descriptor: int, pid: int) -> Iterator[tuple[int, float]]:
    """Positions about a second apart, with the seconds so far, for as long as time runs evenly."""
    position, length, seconds = max(os.pread(descriptor, _PACKET, 0).find(b"\x47"), 0), 1, 0.0
    last = None
    while found := _next_frame(descriptor, pid, position):
        position, stamp = found
        step = 0 if last is None else (stamp - last) % PTS_WRAP / PTS_RATE
        if step > _LONGEST_HOP:
            return
        seconds, last = seconds + step, stamp
        yield position, seconds
        length = max(round(length * min(_HOP_SECONDS / max(step, 1e-3), 2)), 2)
        position += length * _PACKET


def _next_frame(descriptor: int, pid: int, position: int) -> tuple[int, int] | None:
    """The position and decoding time of the track's next frame."""
    wanted = np.frombuffer((0x4000 | pid).to_bytes(2), ">u2")[0]
    size = _PROBE
    while len(data := os.pread(descriptor, size, position)) >= _PACKET:
        count = len(data) // _PACKET
        if data[: count * _PACKET : _PACKET].strip(b"\x47"):
            return None
        heads = np.ndarray(count, ">u2", data, 1, (_PACKET,))
        for at in (np.flatnonzero(heads & 0x5FFF == wanted) * _PACKET).tolist():
            packet = data[at : at + _PACKET]
            header = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
            if len(header) >= 19 and header.startswith(b"\0\0\1") and header[7] & 0x80:
                field = header[14:19] if header[7] & 0x40 else header[9:14]
                return position + at, read_timestamp(field)
        position, size = position + count * _PACKET, min(2 * size, 64 * _PROBE)
    return None
