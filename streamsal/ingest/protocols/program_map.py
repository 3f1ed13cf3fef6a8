"""A transport stream's programme map: the table that lists one programme's tracks."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from streamsal.scte35 import crc32

CUE_TYPE = 0x86
CUE_REGISTRATION = b"\x05\x04CUEI"
_BLU_RAY_REGISTRATIONS = (b"HDMV", b"HDPR")
# Sound and subtitles that are known only under that registration. The cue type is among them.
_BLU_RAY_TYPES = (0x80, *range(0x82, 0x87), 0x90, 0x92, 0xA1, 0xA2)
_REGISTRATION_TAG = 0x05


class Entry(NamedTuple):
    """One track."""

    stream_type: int
    pid: int
    descriptors: bytes = b""


class ProgramMap(NamedTuple):
    header: bytes  # From the programme's number to the PID of its clock reference.
    descriptors: bytes
    entries: tuple[Entry, ...]

    @classmethod
    def parse(cls, section: bytes) -> Self:
        at = first = 12 + length_at(section, 10)
        entries = []
        while at + 5 <= len(section) - 4:
            end = at + 5 + length_at(section, at + 3)
            entries.append(
                Entry(section[at], pid_of(section[at + 1 : at + 3]), section[at + 5 : end])
            )
            at = end
        return cls(section[3:10], section[12:first], tuple(entries))

    def section(self) -> bytes:
        body = self.header + _with_length(self.descriptors)
        for stream_type, pid, descriptors in self.entries:
            body += bytes([stream_type]) + (0xE000 | pid).to_bytes(2) + _with_length(descriptors)
        section = b"\x02" + (0xB000 | len(body) + 4).to_bytes(2) + body
        return section + crc32(section).to_bytes(4)

    @property
    def is_blu_ray(self) -> bool:
        return any(name in self.descriptors for name in _BLU_RAY_REGISTRATIONS) and any(
            entry.stream_type in _BLU_RAY_TYPES for entry in self.entries
        )

    @property
    def cue_pids(self) -> list[int]:
        pids = [entry.pid for entry in self.entries if entry.stream_type == CUE_TYPE]
        return [] if self.is_blu_ray else pids

    @property
    def registers_cues(self) -> bool:
        """Whether it does so in the eyes of FFmpeg, which heeds only the last registration."""
        names = [
            body for tag, body in split_descriptors(self.descriptors) if tag == _REGISTRATION_TAG
        ]
        return bool(names) and names[-1].startswith(b"CUEI")


def split_descriptors(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The tag and body of each."""
    at = 0
    while at + 2 <= len(data):
        end = at + 2 + data[at + 1]
        yield data[at], data[at + 2 : end]
        at = end


def pid_of(field: bytes) -> int:
    return int.from_bytes(field) & 0x1FFF


def length_at(data: bytes, at: int) -> int:
    """One of the 12-bit lengths that tables are built from."""
    return int.from_bytes(data[at : at + 2]) & 0xFFF


def _with_length(descriptors: bytes) -> bytes:
    return (0xF000 | len(descriptors)).to_bytes(2) + descriptors
