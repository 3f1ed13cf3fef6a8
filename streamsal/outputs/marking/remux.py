"""Another container's picture and sound as a transport stream, without re-encoding."""

import logging
from collections.abc import Callable, Iterator
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import av
from av.stream import Disposition, Stream

from streamsal.errors import StreamsalError
from streamsal.ingest.recorder import probe_matrix
from streamsal.ingest.tracks import Tracks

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


class Remuxer:
    """Gives the stream's bytes to `write`. If it `follows` another, its packets say so."""

    def __init__(self, tracks: Tracks, write: Callable[[bytes], None], follows: bool) -> None:
        carried = _carried_tracks(tracks)
        options = _OPTIONS | ({"mpegts_flags": "initial_discontinuity"} if follows else {})
        file: Any = SimpleNamespace(write=write)
        self._muxer = av.open(file, "w", "mpegts", container_options=options)
        self._unprobed = None if follows else tracks.video
        self._timestamps = _RisingTimestamps()
        self._copies: dict[int, Stream] = {}  # By identity: sound may have a container of its own.
        for track in carried:
            copy = self._copies[id(track)] = self._muxer.add_stream_from_template(track, True)
            copy.disposition = track.disposition
            if track.language:
                copy.metadata["language"] = track.language

    def copy(self, packets: Iterator[Any]) -> Iterator[Any]:
        """A part's packets as they were, each once it has been written."""
        for packet in packets:
            if isinstance(packet, av.Packet) and (copy := self._copies.get(id(packet.stream))):
                if packet.stream is self._unprobed:
                    self._unprobed = None
                    if probe_matrix(packet):
                        log.warning("a transport stream has no rotation tag: it will play unturned")
                was = packet.stream, packet.time_base, packet.pts, packet.dts, packet.duration
                packet.stream = copy
                self._timestamps.repair(packet)
                self._muxer.mux(packet)
                packet.stream, packet.time_base, packet.pts, packet.dts, packet.duration = was
            yield packet

    def close(self) -> None:
        self._muxer.close()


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


def _carried_tracks(tracks: Tracks) -> list[Stream]:
    """Those that the settings chose come first, where players and the analysis will look."""
    chosen: list[Stream] = []
    for kind, first in (("video", tracks.video), ("audio", tracks.audio)):
        if not first:
            continue
        offered: list[Stream] = [first]
        offered += [
            track
            for track in tracks.streams
            if track.type == kind
            and track is not first
            and track.codec_context
            and not track.disposition & Disposition.attached_pic
        ]
        codecs, names = _CARRIED[kind], [t.codec_context.codec.canonical_name for t in offered]
        refused = ", ".join(sorted({*names} - {*codecs}))
        carried = [track for track, name in zip(offered, names, strict=True) if name in codecs]
        if not carried:
            raise StreamsalError(f"a transport stream cannot carry its {refused}; encode it anew")
        if refused:
            log.warning("leaving out the %s, which a transport stream cannot carry", refused)
        chosen += carried
    return chosen
