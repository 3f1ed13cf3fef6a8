"""From fetched segments to parts: one container for as many as follow on from each other."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av

from streamsal.errors import StreamsalError
from streamsal.ingest.containers import Opener
from streamsal.ingest.failures import explain
from streamsal.ingest.hls.follower import Fetched, Follower
from streamsal.ingest.hls.integrity import Coverage, without_id3
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.parts import Outage, Part, SegmentStart, Skip, SoundLoss
from streamsal.ingest.protocols.bytestream import CHUNK, ByteStream
from streamsal.ingest.protocols.transport import carries_media, is_transport_stream
from streamsal.scte35 import PTS_RATE

# A segment must not be taken for a playlist, which could name any file.
_FORMATS = "mov,aac,ac3,eac3,mp3,mpegts"
_MOST_BEFORE_LEADER = 512  # Packets.
_MOST_UNSTARTED = 64


class _Start(NamedTuple):
    position: int  # In the bytes of its container.
    fetched: Fetched  # Without its data.
    timestamp: int | None  # Packed sound has one only here.


class SegmentReader:
    """A lost segment ends the container, unless this is `only_sound` beside a picture."""

    def __init__(self, follower: Follower, opener: Opener, *, only_sound: bool = False) -> None:
        self.wants_cut = False  # End the container before the next segment.
        self.ended = False  # The last segment has been fetched.
        self.unreadable: Skip | None = None  # The last stretch that was fetched in vain.
        self._follower, self._opener, self._only_sound = follower, opener, only_sound
        self._segments = iter(follower)
        self._next: Fetched | None = None
        self._starts: deque[_Start] = deque(maxlen=_MOST_UNSTARTED)
        self._shortfall = 0.0  # Seconds that the last segment of a container lacks.

    def parts(self, liveness: Liveness) -> Iterator[Part | Outage | Skip]:
        """A fault of `liveness` ends the container too."""
        restarts = False
        while first := self._next or next(self._segments, None):
            self._next, self.wants_cut = None, False
            restarts |= first.restarts
            if liveness.fault:
                yield Outage(liveness.fault, 0.0)
                liveness.reset()
            if first.skip and not self._only_sound:
                yield first.skip
                first.skip = None
            self._starts.clear()
            stream = ByteStream(self._chunks(first, liveness), Liveness())
            try:
                for item in self._containers(stream, first):
                    if isinstance(item, Outage):
                        yield Outage(item.reason, 0.0)
                        continue
                    item.restarts, restarts = restarts, False
                    item.packets = self._with_starts(item, item.packets)
                    yield item
                if self._shortfall and self._follower.finished and not self._only_sound:
                    self.unreadable = Skip(self._shortfall, "a segment is cut short")
                    yield self.unreadable
            except (av.FFmpegError, EOFError, StreamsalError) as error:
                stream.check()
                if not self._opener.seen and not self._next:
                    raise
                seconds = sum(start.fetched.segment.seconds for start in self._starts)
                self.unreadable = Skip(seconds, f"a segment is lost: {explain(error)}")
                yield self.unreadable
            stream.check()
        if self._follower.skip and not self._only_sound:
            yield self._follower.skip

    def _containers(self, stream: ByteStream, first: Fetched) -> Iterator[Part | Outage]:
        head = stream.peek(1)
        if is_transport_stream(head) or (not first.init and carries_media(head)):
            yield from self._opener.transport_parts(stream, stays=False)
            return
        options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
        with self._opener.open(stream, **options) as container:
            part = self._opener.part(container)
            self._opener.seen = True
            yield part

    def _chunks(self, fetched: Fetched, liveness: Liveness) -> Iterator[bytes]:
        init = fetched.init
        position, before = 0, init
        while True:
            data, timestamp = without_id3(fetched.data)
            fetched.data = b""
            self._starts.append(_Start(position, fetched, timestamp))
            data, before = before + data, b""
            position += len(data)
            for at in range(0, len(data), CHUNK):
                yield data[at : at + CHUNK]
            if not (following := next(self._segments, None)):
                self.ended = True
                return
            fetched = following
            broken = fetched.restarts or (fetched.skip and not self._only_sound)
            if broken or fetched.init != init or self.wants_cut or liveness.fault:
                self._next = fetched
                return

    def _with_starts(self, part: Part, packets: Iterator[Any]) -> Iterator[Any]:
        """The packets, with a notice before the first of each segment."""
        leader, starts, shift = part.tracks.video or part.tracks.audio, self._starts, 0
        stated, coverage, self._shortfall = 0.0, Coverage(), 0.0
        for packet in _leader_first(packets, leader):
            if packet.stream is leader and packet.pos is not None:
                cues, start = [], None
                while starts and packet.pos + part.offset >= starts[0].position:
                    start = starts.popleft()
                    cues += start.fetched.cues
                    yield from self._sound_loss(start.fetched)
                if start:
                    if start.timestamp is not None and packet.pts is not None:
                        shift = round(start.timestamp / (PTS_RATE * packet.time_base)) - packet.pts
                    stated, coverage = start.fetched.segment.seconds, Coverage()
                    yield SegmentStart(start.fetched.segment.date, cues)
            if shift and packet.pts is not None:
                packet.pts = packet.dts = packet.pts + shift
            if packet.stream is leader:
                coverage.add(packet)
            yield packet
        if not starts:
            self._shortfall = coverage.shortfall(stated)
            yield from self._sound_loss(self._next or self._follower)

    def _sound_loss(self, before: Fetched | Follower) -> Iterator[SoundLoss]:
        if self._only_sound and before.skip:
            skip, before.skip = before.skip, None
            yield SoundLoss(skip.seconds, f"only the sound: {skip.reason}")


def _leader_first(packets: Iterator[Any], leader: Any) -> Iterator[Any]:
    """The clock joins parts by their pictures, so one must come first. Damage ends the part."""
    early: list[Any] = []
    with suppress(av.error.InvalidDataError):
        for packet in packets:
            if packet.stream is leader or len(early) == _MOST_BEFORE_LEADER:
                early.insert(0, packet)
                break
            early.append(packet)
        yield from early
        yield from packets
