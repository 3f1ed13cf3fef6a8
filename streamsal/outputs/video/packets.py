"""The compressed picture and sound of a source or a recording, on the engine's clock."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import av

from streamsal.errors import StreamsalError
from streamsal.ingest.clock import MediaClock
from streamsal.ingest.connection import Connection
from streamsal.ingest.damage.holes import CutShort
from streamsal.ingest.failures import describe, explain
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import (
    KEY_FRAME_WAIT,
    Missed,
    TimedPacket,
    clocked_parts,
    timed_packets,
)
from streamsal.ingest.parts import Part
from streamsal.ingest.recording import (
    Recording,
    TrackFormat,
    clone_stream,
    copy_packet,
    read_chunk,
    track_formats,
)
from streamsal.settings import Settings


@dataclass(eq=False)
class CodedTrack:
    """One track in one format, and the decoder for its packets."""

    decoder: Any
    format: TrackFormat
    template: Any = None  # A stream to model copies on; recordings have none.
    place: int = 0  # Among the tracks of its kind.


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
                formats = track_formats(tracks.video, tracks.sound, tracks.frame_rate)
                feeds = {
                    stream: CodedTrack(stream.codec_context, format, clone_stream(stream))
                    for stream, format in formats.items()
                }
                yield from _placed(list(feeds.values()))
                for timed in _decodable(timed_packets(part, clock)):
                    if timed.packet is not None and (feed := feeds.get(timed.packet.stream)):
                        yield FootagePacket((timed.time - origin) / SECOND, timed.packet, feed)
    except CutShort:
        return  # The analysis has found that too, and tells of it.
    except (av.FFmpegError, OSError, EOFError) as error:
        raise StreamsalError(f"cannot read {describe(source)}: {explain(error)}") from None


def _decodable(packets: Iterator[TimedPacket | Missed]) -> Iterator[TimedPacket]:
    """After a hole, pictures resume at a key frame, as they do for the analysis."""
    resume_by = None
    for timed in packets:
        if isinstance(timed, Missed):
            resume_by = timed.end + KEY_FRAME_WAIT if timed.is_hole else resume_by
        elif timed.role != "video":
            yield timed
        elif resume_by is None or timed.packet.is_keyframe or timed.clock > resume_by:
            resume_by = None
            yield timed


def recorded_packets(recording: Recording, start: float = 0.0) -> Packets:
    """A recording from a little before `start`, as far as it has been written."""
    known, feeds = None, []
    for path in recording.chunks_from(start):
        for header, track, time, key, data in read_chunk(path):
            if (header.origin, header.attachment) != known:
                known = header.origin, header.attachment
                feeds = _placed([CodedTrack(format.decoder(), format) for format in header.tracks])
                yield from feeds
            yield FootagePacket(time, copy_packet(data, key=key), feeds[track])


def _placed(feeds: list[CodedTrack]) -> list[CodedTrack]:
    for place, feed in enumerate(feed for feed in feeds if feed.decoder.type == "audio"):
        feed.place = place
    return feeds
