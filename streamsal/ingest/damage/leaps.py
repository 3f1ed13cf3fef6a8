"""Holes in streams whose timestamps may also jump, or pause, with nothing lost."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from av.packet import Packet

from streamsal.ingest.damage.lookahead import Lookahead
from streamsal.ingest.parts import Hole, Part, SoundLoss

_LEAST_LEAP, _LONGEST_LEAP = 0.15, 3600.0  # Seconds.
_SHORT_LEAP = 10.0  # The clock takes it that so much time has passed, whatever the cause.
_PACKS = 2 * 2048  # Bytes of MPEG-PS that may have been read, and are in no packet yet.
_OGG_PAGE_NUMBER = 18  # Where it stands in the page.
_LEAST_SHARE = 1 / 8  # Of the bytes that the time would have taken, at the rate so far.


class _Track:
    def __init__(self, stream: Any, least: float) -> None:
        self.stream, self._base = stream, float(stream.time_base)
        self.least = least / self._base
        self.first = self.due = 0  # Decoding times.
        self.last: Any = None
        self.positions: deque[int] = deque(maxlen=3)  # A parser's frames lag behind its bytes.
        self.totals: deque[int] = deque(maxlen=3)  # The bytes of all packets before each.

    def seconds(self, stamp: int) -> float:
        return stamp * self._base

    def find_leap(self, packets: Iterator[Any]) -> tuple[list[Any], Any, float]:
        """Its packets before its next leap, the one after it, and the leap's seconds."""
        before: list[Any] = []
        due = self.due
        for packet in packets:
            if isinstance(packet, Packet) and packet.stream is self.stream:
                if packet.dts is not None and packet.dts - due > self.least:
                    return before, packet, self.seconds(packet.dts - due)
                due = (due if packet.dts is None else packet.dts) + (packet.duration or 0)
                before.append(packet)
        return before, None, 0.0


class LeapFinder:
    """A leap is a hole if the sound shares it, and the bytes there show that some are lost."""

    def __init__(self, part: Part) -> None:
        self._part, self._packets = part, Lookahead(part.packets)
        video, audio = part.tracks.video, part.tracks.audio
        self._leader = _Track(video or audio, _LEAST_LEAP)
        beside = video and audio and audio.container is part.container
        self._sound = _Track(audio, _LEAST_LEAP / 2) if beside else None
        self._total = 0

    def __iter__(self) -> Iterator[Any]:
        tracks = {id(track.stream): track for track in (self._leader, self._sound) if track}
        for packet in self._packets:
            track = tracks.get(id(packet.stream)) if type(packet) is Packet else None
            if track and (dts := packet.dts) is not None:
                if track.last is None:
                    track.first = dts
                elif dts - track.due > track.least and self._has_lost_bytes(track, packet):
                    yield from self._up_to_hole(packet)
                track.due, track.last = dts + (packet.duration or 0), packet
                if packet.pos is not None:
                    track.positions.append(packet.pos)
                    track.totals.append(self._total)
            self._total += packet.size if type(packet) is Packet else 0
            yield packet

    def _up_to_hole(self, packet: Any) -> Iterator[Any]:
        """What each track still has from before its leap, and then the hole, if there is one."""
        leader, sound = self._leader, self._sound
        before, after, leap = leader.find_leap(chain([packet], self._packets.peek()))
        apart = self._part.kind == "nut"  # DASH has segments of its own for each track.
        if apart and sound and packet.stream is sound.stream and not leap:
            yield SoundLoss(sound.seconds(packet.dts - sound.due), "only the sound is lost")
        if not 0 < leap < _LONGEST_LEAP:
            return
        if sound and sound.last is not None:
            heard, resumed, _ = sound.find_leap(chain([packet], self._packets.peek()))
            if heard and not resumed and not apart:
                return
            before += heard if resumed else []
            sound.last = None
        self._packets.remove(before)
        yield from before
        end, leader.due = leader.seconds(after.dts), after.dts
        delay = leader.seconds((leader.stream.start_time or 0) - leader.first)
        delay = delay if 0 < delay < 1 else 0  # From decoding to showing.
        yield Hole(end - leap + delay, end + delay)

    def _has_lost_bytes(self, track: _Track, packet: Any) -> bool:
        part, leap = self._part, track.seconds(packet.dts - track.due)
        if part.kind == "flac":  # Its sound is numbered by the sample.
            return True
        if part.kind == "ogg":
            return track.stream.type == "audio" and self._lacks_pages(*track.positions, packet.pos)
        if part.kind == "nut":  # From DASH.
            return packet.is_keyframe and part.failure() is not None
        if part.bridges:
            return any(track.last.pos < at < packet.pos for at in part.bridges)
        placed = chain([packet], self._packets.peek())
        stop = next((p.pos for p in placed if isinstance(p, Packet) and p.pos is not None), None)
        if stop is None or not track.positions:
            return False
        if not (recent := part.recent):
            if self._sound and self._resumes_within_a_group(packet):
                return True
            rate = track.positions[-1] / max(track.seconds(track.due - track.first), 1)
            skipped = stop - track.positions[0] - (self._total - track.totals[0])
            return skipped > _PACKS + _LEAST_SHARE * rate * leap
        span = track.positions[0] + part.offset, stop + part.offset
        if leap <= _SHORT_LEAP or part.segmented:
            return recent.breaks(*span)
        broken = recent.breaks(*span, track.stream.id) and self._resumes_within_a_group(packet)
        return broken or recent.has_junk(*span)

    def _lacks_pages(self, *positions: int) -> bool:
        """Whether the Ogg pages there are not numbered one after another. A pipe's may not be."""
        if not self._part.path:
            return True
        numbers = []
        with self._part.open() as file:
            for position in positions:
                file.seek(position + _OGG_PAGE_NUMBER)
                numbers.append(int.from_bytes(file.read(4), "little"))
        return any(later > earlier + 1 for earlier, later in pairwise(numbers))

    def _resumes_within_a_group(self, packet: Any) -> bool:
        """Where two recordings were joined, the second begins with a key frame."""
        after = self._leader.find_leap(chain([packet], self._packets.peek()))[1]
        return after is not None and not after.is_keyframe
