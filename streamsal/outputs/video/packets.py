"""The compressed picture and sound of a source or a recording, on the engine's clock."""

from bisect import bisect_right
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import av

from streamsal.errors import StreamsalError
from streamsal.ingest.clock import MediaClock
from streamsal.ingest.connection import Connection
from streamsal.ingest.failures import describe, explain
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import TimedPacket, clocked_parts, timed_packets
from streamsal.ingest.parts import Part
from streamsal.ingest.recording import Recording, TrackFormat, clone_stream, copy_packet, read_chunk
from streamsal.settings import Settings


@dataclass(eq=False)
class CodedTrack:
    """One track in one format, and the decoder for its packets."""

    decoder: Any
    format: TrackFormat
    template: Any = None  # A stream to model copies on; recordings have none.


class FootagePacket(NamedTuple):
    time: float
    packet: Any
    feed: CodedTrack


# Each feed is announced before its packets.
Packets = Generator[CodedTrack | FootagePacket, None, None]


def source_packets(source: str, settings: Settings, origin: int) -> Packets:
    """A source that ends, read once more the way that ingest read it."""
    clock = MediaClock()
    connection = Connection(source, settings.input.for_cutting(), Event())
    try:
        with closing(clocked_parts(connection, clock)) as items:
            for part in (item for item in items if isinstance(item, Part)):
                tracks = part.tracks
                streams: dict[str, Any] = {"video": tracks.video, "audio": tracks.audio}
                feeds = {
                    role: CodedTrack(
                        s.codec_context, TrackFormat.of(s, tracks.frame_rate), clone_stream(s)
                    )
                    for role, s in streams.items()
                    if s
                }
                yield from feeds.values()
                for timed in timed_packets(part, clock):
                    if isinstance(timed, TimedPacket) and (feed := feeds.get(timed.role)):
                        yield FootagePacket((timed.time - origin) / SECOND, timed.packet, feed)
    except (av.FFmpegError, OSError, EOFError) as error:
        raise StreamsalError(f"cannot read {describe(source)}: {explain(error)}") from None


def recorded_packets(recording: Recording, start: float = 0.0) -> Packets:
    """A recording from a little before `start`, as far as it has been written."""
    chunks = recording.chunks()
    first = bisect_right(chunks, start, key=lambda chunk: chunk[0]) - 2
    known, feeds = None, []
    for _, path in chunks[max(first, 0) :]:
        for header, track, time, key, data in read_chunk(path):
            if (header.origin, header.attachment) != known:
                known = header.origin, header.attachment
                feeds = [CodedTrack(format.decoder(), format) for format in header.tracks]
                yield from feeds
            yield FootagePacket(time, copy_packet(data, key=key), feeds[track])
