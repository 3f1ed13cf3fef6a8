"""Another container's picture and sound as a transport stream, without re-encoding."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from threading import Event
from types import SimpleNamespace
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from streamsal.errors import StreamsalError

log = logging.getLogger(__name__)

# FFmpeg writes any other codec too, but as private data that no player knows.
_CARRIED = {
    "video": ("h264", "hevc", "vvc", "mpeg1video", "mpeg2video", "mpeg4", "vc1"),
    "audio": ("aac", "aac_latm", "ac3", "eac3", "mp2", "mp3", "opus", "dts", "truehd"),
}
# In microseconds: the usual lead of the clock reference over decoding, which players need, and
# the longest that one track waits for another that has stopped.
_OPTIONS = {"max_delay": "700000", "max_interleave_delta": "1000000"}
_JITTER = 0.25  # A shorter step back is no jump.


def remux(source: InputContainer, stop: Event) -> Iterator[bytes]:
    """The stream, to the end of the source or up to where `stop` is set."""
    tracks, written = _choose_tracks(source), list[bytes]()
    file: Any = SimpleNamespace(write=written.append)
    with av.open(file, "w", "mpegts", container_options=_OPTIONS) as muxer:
        copies = {t.index: muxer.add_stream_from_template(t, opaque=True) for t in tracks}
        for track in tracks:
            if track.language:
                copies[track.index].metadata["language"] = track.language
        timestamps = _RisingTimestamps()
        for packet in source.demux(*tracks):
            if stop.is_set():
                break
            if packet.size:
                timestamps.repair(packet)
                packet.stream = copies[packet.stream.index]
                muxer.mux(packet)
                if written:
                    yield _take(written)
    yield _take(written)


class _RisingTimestamps:
    """A muxer refuses time that runs backwards, so every track is moved on alike past a jump."""

    def __init__(self) -> None:
        self._shift = Fraction(0)  # Seconds, as the first track to meet the latest jump set it.
        self._shifts: dict[int, Fraction] = {}
        self._latest: dict[int, int] = {}

    def repair(self, packet: av.Packet) -> None:
        if packet.dts is None:
            return  # The muxer works it out.
        index, base = packet.stream.index, packet.time_base
        shift, last = self._shifts.setdefault(index, self._shift), self._latest.get(index)
        if last is not None and (last - packet.dts) * base - shift > _JITTER:
            if shift == self._shift:
                self._shift = (last + (packet.duration or 1) - packet.dts) * base
            shift = self._shifts[index] = self._shift
        ticks = round(shift / base) if shift else 0
        dts = packet.dts + ticks if last is None else max(packet.dts + ticks, last + 1)
        packet.pts = dts if packet.pts is None else max(packet.pts + ticks, dts)
        packet.dts = self._latest[index] = dts


def _take(written: list[bytes]) -> bytes:
    data = b"".join(written)
    written.clear()
    return data


def _choose_tracks(source: InputContainer) -> list[Stream]:
    chosen: list[Stream] = []
    for kind, codecs in _CARRIED.items():
        tracks = [
            track
            for track in source.streams
            if track.type == kind
            and track.codec_context
            and not track.disposition & Disposition.attached_pic
        ]
        if source.format.name == "hls" and tracks:  # The others are the same at other rates.
            tracks = [source.streams.best(kind) or tracks[0]]  # type: ignore[arg-type]
        names = [track.codec_context.codec.canonical_name for track in tracks]
        refused = ", ".join(sorted({*names} - {*codecs}))
        carried = [track for track, name in zip(tracks, names, strict=True) if name in codecs]
        if tracks and not carried:
            raise StreamsalError(f"a transport stream cannot carry its {refused}; encode it anew")
        if refused:
            log.warning("leaving out the %s, which a transport stream cannot carry", refused)
        chosen += carried
    if not chosen:
        raise StreamsalError("it has no picture or sound")
    return chosen
