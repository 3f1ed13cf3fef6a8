"""True timestamps after a hole in AVI, MXF and MP3, where FFmpeg counts what it has read."""

from bisect import bisect_right
from functools import cached_property
from typing import Any

import av

from streamsal.ingest.damage.length import StatedEnd, unread_tail
from streamsal.ingest.damage.skips import with_skips
from streamsal.ingest.parts import Part


class Recount:
    """A hole's length comes from the index, else from the stated length, else from its bytes."""

    def __init__(self, part: Part) -> None:
        self._part, self._stated = part, StatedEnd(part)
        self._leader: Any = part.tracks.video or part.tracks.audio
        self._lost = 0.0  # Seconds so far.
        self._skipped = 0
        self._renumbers = part.kind != "avi"  # Elsewhere FFmpeg counts junk, or tries to catch up.
        self.is_jumbled = False  # An MXF's index has lost a piece, and tells the wrong order.
        self._due: dict[int, int] = {}  # Each track's next timestamp, had nothing been lost.

    def add_hole(self, following: Any, skipped: int, reached: float) -> float:
        """The seconds that are lost before the leader's `following` packet, if any."""
        base = self._leader.time_base
        if self._stated.is_indexed(following):
            entries = self._leader.index_entries
            entry = entries[max(bisect_right(entries, following.pos, key=_position) - 1, 0)]
            lost = float((entry.timestamp - following.dts) * base) - self._lost
        else:
            lost = skipped * self._seconds_per_byte(following, skipped, reached)
        frame = float((following.duration or 1) * base)
        lost = max(round(lost / frame), 0) * frame
        self._lost, self._skipped = self._lost + lost, self._skipped + skipped
        return lost

    def stamp(self, packet: Any) -> None:
        if self._renumbers and packet.duration:
            stream = packet.stream
            if (due := self._due.get(stream.index)) is None:
                due = (packet.dts or 0) + getattr(stream.codec_context, "reorder_depth", 0)
            self._due[stream.index] = due + packet.duration
            if self._lost or self.is_jumbled:  # The decoder then tells the order of showing.
                packet.dts, packet.pts = due, None if stream.type == "video" else due
        if self._lost and packet.dts is not None:
            shift = round(self._lost / packet.time_base)
            packet.dts += shift
            packet.pts = None if packet.pts is None else packet.pts + shift

    def _seconds_per_byte(self, following: Any, skipped: int, reached: float) -> float:
        if self._surveyed is not None:
            return self._surveyed
        if not (self._part.path or self._part.kind == "mp3"):
            return 0  # In a pipe, what was skipped may as well be a piece of the index.
        if self._part.kind == "mp3" and (rate := self._leader.bit_rate):
            return 8 / rate
        return (reached - self._lost) / max((following.pos or 0) - self._skipped - skipped, 1)

    @cached_property
    def _surveyed(self) -> float | None:
        """Read the file once more: all that it lacks of its stated length lies in its holes."""
        part, leader = self._part, self._leader
        if not (part.path and (stated := self._stated.seconds())):
            return None
        lost, found, last = 0, -(leader.start_time or 0), None
        with av.open(part.path, metadata_errors="replace") as container:
            for skipped, last in with_skips(part.kind, filter(_size, container.demux())):
                lost += skipped
                if last.stream_index == leader.index and part.kind == "avi":
                    found = last.dts + 1  # It counts the empty chunks too.
                elif last.stream_index == leader.index:
                    found += last.duration or 0
        if last is None or last.is_corrupt:  # It is cut short too, by nobody knows how much.
            return None
        lost += unread_tail(part, (last.pos or part.size) + last.size)
        return max(stated - float(found * leader.time_base), 0) / max(lost, 1)


def _position(entry: Any) -> int:
    return entry.pos


def _size(packet: Any) -> int:
    return packet.size
