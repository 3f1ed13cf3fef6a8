"""Opening containers with PyAV, and making parts of them."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import Any

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.damage.recent import RecentBytes
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.outliers import repair_timestamp_outliers
from streamsal.ingest.parts import Outage, Part
from streamsal.ingest.protocols.bytestream import CHUNK, ByteStream
from streamsal.ingest.protocols.transport import TransportStream, carries_media
from streamsal.ingest.settings import InputSettings
from streamsal.ingest.sound import auditioned
from streamsal.ingest.tracks import Tracks, usual_rate

log = logging.getLogger(__name__)

_DISCONTINUOUS = 0x200  # AVFMT_TS_DISCONT
_QUICK_PROBE = {"analyzeduration": "1500000", "fpsprobesize": "8"}
_MOST_RESYNCS = 1 << 15  # Some demuxers give up after each 64 kB of junk.
_UNANNOUNCED = ("flv", "live_flv", "mpeg")  # A track may begin anywhere in these.
_MOST_BEFORE_MEDIA = 256  # Packets of subtitles and splice messages.


class Opener:
    """Opens the containers of one source."""

    def __init__(self, settings: InputSettings, *, seen: bool = False) -> None:
        self.settings = settings
        self.seen = seen  # Whether the source has ever had the tracks that were asked for.
        self.is_feed = False  # Then it is probed briefly, and may have no media for a while.
        self.may_jump = False  # Timestamps may, whatever the format.
        self.options: dict[str, str] = {}
        self.tap: Callable[[bytes], None] = lambda _: None  # Sees a transport stream's bytes.
        self._recent: RecentBytes | None = None
        self._media_since: float | None = None  # When the first of this part arrived.

    def open(
        self, target: Any, format: str | None = None, timeout: Any = None, **options: str
    ) -> InputContainer:
        options = self.options | (_QUICK_PROBE if self.is_feed else {}) | options
        return av.open(
            target,
            "r",
            format=format or self.settings.format,
            container_options=options | self.settings.options,
            metadata_errors="replace",
            hwaccel=_hardware(self.settings.hardware),
            buffer_size=CHUNK,
            timeout=timeout,
        )

    def part(self, container: InputContainer) -> Part:
        tracks = Tracks(container, self.settings)
        if container.format.name == "mxf" and tracks.video and tracks.video.time_base:
            tracks.frame_rate = usual_rate(1 / tracks.video.time_base)  # Its index may be damaged.
        may_jump = self.may_jump or bool(container.format.flags & _DISCONTINUOUS)
        packets = _packets(container, 0 if self.is_feed else _MOST_RESYNCS)
        if container.format.name == "mxf" and tracks.video:
            packets = _without_reordering_delay(packets, tracks.video)
        if container.format.name in _UNANNOUNCED and not (tracks.video and tracks.audio):
            packets = _noticing_late(packets, container, "audio" if tracks.video else "video")
        if may_jump:
            chosen = {stream.index for stream in (tracks.video, tracks.audio) if stream}
            packets = repair_timestamp_outliers(packets, chosen)
        if tracks.sound.listens:
            packets = auditioned(packets, tracks.sound, is_feed=self.is_feed)
        return Part(container, tracks, packets, may_jump)

    def transport_parts(self, source: ByteStream, *, stays: bool) -> Iterator[Part | Outage]:
        """A source that `stays`, as a pipe does, outlasts a stall."""
        self._recent = None if self.is_feed else RecentBytes()
        stream, liveness = TransportStream(source, self._note_bytes), source.liveness
        while True:
            failure = yield from self._transport_part(stream, liveness)
            goes_on = stream.changed or not source.ended
            if failure and not self.seen and not stream.changed:
                source.check()
                raise failure
            if not goes_on or (liveness.fault and not stays):
                source.check()
                return
            if stream.replaced or liveness.fault:
                yield Outage(liveness.fault or "the service changed")
                liveness.reset()
            stream.resume()

    def _note_bytes(self, chunk: bytes) -> None:
        self.tap(chunk)
        if self._recent:
            self._recent.add(chunk)
        if self._media_since is None and carries_media(chunk):
            self._media_since = time.monotonic()

    def _transport_part(
        self, stream: TransportStream, liveness: Liveness
    ) -> Generator[Part, None, Exception | None]:
        """Yields the part, unless it is a feed's and empty. Returns what is wrong with it."""
        self._media_since = None
        try:
            container = self.open(stream, "mpegts")
        except (av.error.InvalidDataError, EOFError) as error:
            return None if self.is_feed else error
        with container:
            try:
                part = self.part(container)
            except StreamsalError as error:
                return None if self.is_feed and not container.streams else error
            stream.choose(part.tracks.program)
            part.descriptors = stream.descriptors()
            part.offset, part.packets = stream.offset, watch(part, liveness)
            part.recent = self._recent
            first = _until_media(part) if self.is_feed else []
            if first or not self.is_feed:
                self.seen, part.packets = True, chain(first, part.packets)
                part.probing = self._media_since and time.monotonic() - self._media_since
                yield part
        return None


def watch(part: Part, liveness: Liveness) -> Iterator[Any]:
    """The part's packets, of which those of its chosen tracks keep the connection alive."""
    chosen = {stream.index for stream in (part.tracks.video, part.tracks.audio) if stream}

    def watched(packets: Iterator[Any]) -> Iterator[Any]:
        for packet in packets:
            if packet.stream_index in chosen:
                liveness.note()
            yield packet

    return watched(part.packets)


def _until_media(part: Part) -> list[Any]:
    """The packets up to the first of a chosen track; none if there is no such packet."""
    before: deque[Any] = deque(maxlen=_MOST_BEFORE_MEDIA)
    for packet in part.packets:
        if packet.stream is part.tracks.video or packet.stream is part.tracks.audio:
            return [*before, packet]
        if packet.stream.type not in ("video", "audio"):
            before.append(packet)
    return []


def _packets(container: InputContainer, resyncs: int) -> Iterator[Any]:
    while True:
        try:
            yield from (packet for packet in container.demux() if packet.size)
        except (av.error.InvalidDataError, av.error.BlockingIOError):
            if (resyncs := resyncs - 1) < 0:
                raise
        except IndexError:  # PyAV's last flush trips over a stream that appeared after the opening.
            return
        else:
            return


def _noticing_late(packets: Iterator[Any], container: InputContainer, kind: Any) -> Iterator[Any]:
    """PyAV passes over a track that appears after the opening, and trips when asked for it."""
    for packet in packets:
        yield packet
        try:
            container.streams.best(kind)
        except IndexError:
            log.warning("a late %s track is not read; remux the source to read it", kind)
            break
    yield from packets


def _without_reordering_delay(packets: Iterator[Any], video: Any) -> Iterator[Any]:
    """From a pipe an MXF file has no index, so FFmpeg counts its pictures from their decoding."""
    delay = None
    for packet in packets:
        if packet.stream is video and None not in (packet.pts, packet.dts):
            if delay is None:
                delay = min(packet.pts, video.codec_context.reorder_depth) if packet.dts == 0 else 0
            packet.pts, packet.dts = packet.pts - delay, packet.dts - delay
        yield packet


def _hardware(kind: str | None) -> HWAccel | None:
    if kind is None:
        return None
    if kind not in hwdevices_available():
        known = ", ".join(hwdevices_available()) or "none"
        raise UsageError(f"this PyAV has no {kind} hardware decoding (it has: {known})")
    try:
        HWAccel(kind).create(av.Codec("h264", "r"))
    except (av.FFmpegError, NotImplementedError):
        raise StreamsalError(f"this machine has no {kind} device that can decode") from None
    return HWAccel(kind, allow_software_fallback=True)  # For the codecs that the device lacks.
