"""Follows a stream's programme tables, and gives the programme's map a track for cues."""

from functools import lru_cache

import numpy as np
from msgspec import Struct

from streamsal.errors import StreamsalError
from streamsal.ingest.protocols.program_map import (
    CUE_REGISTRATION,
    CUE_TYPE,
    Entry,
    ProgramMap,
    pid_of,
)
from streamsal.outputs.marking.packets import (
    PACKET,
    PID_COUNT,
    SectionReader,
    counter_of,
    pack_section,
    pcr_of,
    without_payload,
)
from streamsal.scte35 import crc32

_ASSOCIATION_TABLE, _MAP_TABLE = 0x00, 0x02
_LONGEST_MAP = 1024
# Far from the low numbers that multiplexers hand out, and below those that standards reserve.
_FIRST_CUE_PID = 0x1F35
# MPEG-1, -2 and -4 video, H.264, HEVC, VVC and VC-1.
_VIDEO_TYPES = (0x01, 0x02, 0x10, 0x1B, 0x24, 0x33, 0xEA)
# MPEG audio, AAC, AC-3, E-AC-3, and last the private type that DVB uses for other sound.
_AUDIO_TYPES = (0x03, 0x04, 0x0F, 0x11, 0x81, 0x87, 0x06)

_checksum = lru_cache(64)(crc32)  # A table repeats many times a second.


class Layout(Struct, frozen=True):
    """A programme's tracks. The leader keeps its time: the picture, or else the sound."""

    leader_pid: int | None
    leader_type: int | None
    pcr_pid: int
    cue_pid: int
    shares_cue_pid: bool  # With the source's own cues.

    @property
    def has_picture(self) -> bool:
        return self.leader_type in _VIDEO_TYPES


class Tables:
    """`layout` is None until the map has come. `packets` are the latest tables, as they go out."""

    def __init__(self, program: int | None) -> None:
        self.layout: Layout | None = None
        self.map_pid: int | None = None
        self.pids_seen = np.zeros(PID_COUNT, bool)
        self._program = program
        self._association_reader, self._map_reader = SectionReader(), SectionReader()
        self._association_packets = self._map_packets = b""
        self._map = self._marked_map = b""
        self._counter: int | None = None  # The next on the map's PID.
        self._added_pid: int | None = None

    @property
    def packets(self) -> bytes:
        return self._association_packets + self._map_packets

    def read_association(self, packet: bytes) -> None:
        for section in self._association_reader.push(packet):
            if section[0] != _ASSOCIATION_TABLE or not _is_in_force(section):
                continue
            entries = (section[at : at + 4] for at in range(8, len(section) - 4, 4))
            maps = {int.from_bytes(entry[:2]): pid_of(entry[2:]) for entry in entries}
            maps.pop(0, None)  # The network's table.
            if len(maps) == 1 or self._program is None:  # A feed's service may be replaced.
                self._program = next(iter(maps), None)
            if self._program in maps:
                if maps[self._program] != self.map_pid:
                    self.map_pid, self._counter = maps[self._program], None
                self._association_packets = pack_section(section, 0, counter_of(packet))

    def rewrite_map(self, packet: bytes) -> bytes:
        """What stands for a packet of the map's PID: each section goes out once it is whole."""
        assert self.map_pid is not None
        if self._counter is None:
            self._counter = counter_of(packet)
        out = b"" if pcr_of(packet) is None else without_payload(packet, self._counter - 1)
        for section in self._map_reader.push(packet):
            is_ours = section[0] == _MAP_TABLE and int.from_bytes(section[3:5]) == self._program
            is_ours = is_ours and _is_in_force(section)
            if is_ours and section != self._map:
                self._map, self._marked_map = section, self._mark(section)
            packed = pack_section(
                self._marked_map if is_ours else section, self.map_pid, self._counter
            )
            self._counter += len(packed) // PACKET
            self._map_packets = packed if is_ours else self._map_packets
            out += packed
        return out

    def _mark(self, section: bytes) -> bytes:
        """Note a new map's layout, and return the map with a registered cue track."""
        table = ProgramMap.parse(section)
        tracks, cues = {entry.pid: entry.stream_type for entry in table.entries}, table.cue_pids
        cue_pid = cues[0] if cues else self._free_pid(tracks)
        leaders = [pid for pid, kind in tracks.items() if kind in _VIDEO_TYPES]
        leaders += [pid for kind in _AUDIO_TYPES for pid in tracks if tracks[pid] == kind]
        leader = leaders[0] if leaders else None
        self.layout = Layout(
            leader, tracks.get(leader or 0), pid_of(section[8:10]), cue_pid, bool(cues)
        )

        # FFmpeg heeds only the last registration. Losing a track is worse than a missed cue.
        others = table.descriptors.replace(CUE_REGISTRATION, b"")
        descriptors = CUE_REGISTRATION + others if table.is_blu_ray else others + CUE_REGISTRATION
        entries = table.entries if cues else (*table.entries, Entry(CUE_TYPE, cue_pid))
        marked = ProgramMap(table.header, descriptors, entries).section()
        if len(marked) > _LONGEST_MAP:
            raise StreamsalError("the programme map has no room for a cue track")
        return marked

    def _free_pid(self, tracks: dict[int, int]) -> int:
        if self._added_pid is None or self._added_pid in tracks:
            free = (pid for pid in range(_FIRST_CUE_PID, 0, -1) if not self.pids_seen[pid])
            self._added_pid = next((pid for pid in free if pid not in tracks), _FIRST_CUE_PID)
        return self._added_pid


def _is_in_force(section: bytes) -> bool:
    return len(section) >= 12 and bool(section[5] & 1) and not _checksum(section)
