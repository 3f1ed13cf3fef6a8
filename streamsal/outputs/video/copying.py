"""A clip by stream copy: its own packets, and those they depend on, which an edit list hides."""

import heapq
import io
import logging
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.recording import copy_packet
from streamsal.ingest.source import scheme
from streamsal.outputs.video.edit_list import end_playback
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.packets import CodedTrack, FootagePacket, source_packets
from streamsal.outputs.video.picture_reader import SAME_TIME
from streamsal.outputs.video.spool import is_stream
from streamsal.outputs.video.writer import label_sound, open_mp4
from streamsal.programme.parts import Part
from streamsal.settings import Settings

log = logging.getLogger(__name__)


def check_copy(source: str, settings: Settings) -> None:
    """Fail before the analysis if the source cannot be copied."""
    if settings.clips.aspect:
        raise UsageError("--copy cannot crop, so it takes no --aspect or clips.aspect")
    if settings.clips.width:
        raise UsageError("--copy cannot scale, so it takes no --width or clips.width")
    if is_stream(source) and not scheme(source).startswith("http"):
        raise UsageError("--copy reads the source twice, so it needs a file or an HTTP address")
    with closing(source_packets(source, settings, origin=0)) as packets:
        for feed in takewhile(lambda item: isinstance(item, CodedTrack), packets):
            assert isinstance(feed, CodedTrack)
            if _is_left_out(feed):
                name = feed.decoder.codec.canonical_name
                log.warning("leaving out a sound track in %s, which only encoding can keep", name)
            else:
                _add_stream(av.open(io.BytesIO(), "w", "mp4"), feed)


def copy_clip(footage: Footage, path: Path, part: Part) -> None:
    footage.seek(part.start)
    with open_mp4(path) as container:
        tracks = []
        for reader in footage.readers:
            packets = reader.packets(part.start, part.end)
            if (first := next(packets, None)) and not _is_left_out(first.feed):
                stream = _add_stream(container, first.feed)
                tracks.append(_restamped(chain([first], packets), stream, stream.time_base, part))
        for packet in heapq.merge(*tracks, key=lambda p: p.dts * p.time_base):
            container.mux(packet)
    end_playback(path, part.end - part.start)


def _is_left_out(feed: CodedTrack) -> bool:
    """A further sound track that MP4 cannot hold need not cost the user the others."""
    if not feed.place:
        return False
    try:
        with av.open(io.BytesIO(), "w", "mp4") as container:
            _add_stream(container, feed)
            container.start_encoding()
    except (StreamsalError, av.FFmpegError):
        return True
    return False


def _add_stream(container: OutputContainer, feed: CodedTrack) -> Any:
    if feed.format.reordered:
        raise StreamsalError("the source does not store the order of its frames; leave out --copy")
    try:
        stream: Any = container.add_stream_from_template(feed.template, opaque=True)
    except ValueError:
        name = feed.decoder.codec.canonical_name
        raise StreamsalError(f"MP4 cannot hold {name}; leave out --copy") from None
    if sound := feed.format.sound:
        label_sound(stream, sound, is_main=not feed.place)
        if set(sound.speakers) == {"NONE"}:  # MP4 takes no channels without loudspeakers.
            stream.codec_context.layout = f"{len(sound.speakers)}c"
    if feed.format.aspect:
        stream.codec_context.sample_aspect_ratio = Fraction(*feed.format.aspect)
    stream.time_base = Fraction(1, feed.format.parameters.get("sample_rate") or 120_000)
    return stream


def _restamped(
    packets: Iterator[FootagePacket], stream: Any, tick: Fraction, part: Part
) -> Iterator[Any]:
    clock, last = tick.denominator, None
    for time, source, feed in packets:
        if feed.decoder.name != stream.codec_context.name:
            raise StreamsalError(f"the codec changes at {time:.1f} s; leave out --copy")
        scale = float(source.time_base * clock)
        packet = copy_packet(source, key=source.is_keyframe)
        packet.stream, packet.time_base = stream, tick
        # A frame must not slip over an edge because the container rounded its time.
        time = next((edge for edge in (part.start, part.end) if abs(time - edge) < SAME_TIME), time)
        pts = round((time - part.start) * clock)
        # Matroska gives its first few packets no decoding time.
        delay = (
            clock // 2 if None in (source.pts, source.dts) else (source.pts - source.dts) * scale
        )
        dts = pts - round(delay)
        packet.dts = last = dts if last is None else max(dts, last + 1)
        packet.pts = max(pts, last)
        packet.duration = round(
            (source.duration or 0) * scale or clock / Fraction(*feed.format.rate)
        )
        yield packet
