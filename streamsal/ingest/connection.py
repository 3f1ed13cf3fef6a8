"""One attempt to read a source of any kind."""

import math
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

import av

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.containers import Opener, watch
from streamsal.ingest.damage.boxes import mend_boxes
from streamsal.ingest.failures import explain
from streamsal.ingest.images import image_parts
from streamsal.ingest.interrupt import interruptible
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.parts import Outage, Part, Seek, Skip
from streamsal.ingest.protocols.bytestream import CHUNK, ByteStream
from streamsal.ingest.protocols.dash import (
    MANIFEST_BYTES,
    dash_bridge,
    is_manifest,
    read_manifest,
    with_true_decoding_times,
)
from streamsal.ingest.protocols.pipes import microphone, needs_seeking, read_descriptor
from streamsal.ingest.protocols.rtp import rtp_payloads
from streamsal.ingest.protocols.transport import is_transport_stream
from streamsal.ingest.seeking import ContainerSeek, can_seek, read_range, seek_transport
from streamsal.ingest.settings import InputSettings
from streamsal.ingest.source import (
    DEVICE_SCHEMES,
    FEED_SCHEMES,
    Arrays,
    OpenFile,
    Source,
    is_sequence,
    scheme,
)
from streamsal.ingest.tracks import Tracks
from streamsal.stream.block import SAMPLE_RATE

if TYPE_CHECKING:
    from streamsal.ingest.protocols.web import WebClient

Parts = Iterator[Part | Outage | Skip | Seek]

# No "file" among them: a remote playlist must not reach this machine's files.
_NETWORK = "http,https,httpproxy,tcp,tls,crypto,data,udp,rtp,rtmp,rtmps"
_CAMERAS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_KNOWN_BY_CONTENT = (None, "hls", "dash", "mpegts")  # Values of `input.format`.
_HEAD = 2048
_PROBING = 2.0  # Seconds, on top of the timeout, for FFmpeg to open a feed.
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Connection:
    """Iterate it for its parts: usually one. `seen` says that an earlier attempt had media."""

    def __init__(
        self,
        source: Source,
        settings: InputSettings,
        stop: Event,
        idle: Callable[[], None] = lambda: None,
        *,
        seen: bool = False,
    ) -> None:
        self._source, self._settings, self._stop, self._idle = str(source), settings, stop, idle
        self._supplied, self._scheme = source, scheme(self._source)
        self._feed = self._scheme in FEED_SCHEMES + DEVICE_SCHEMES
        self.live = self._feed if settings.live is None else settings.live
        self.liveness = Liveness()
        # Whether the source may come back after it ends.
        self.reopens = self._scheme not in ("", "file")
        self._duration: float | None = None
        self._head = b""
        self._endless = False  # It states no length, so it is a feed unless its container does.
        self._resources = ExitStack()
        self.opener = Opener(settings, seen=seen)
        self.opener.is_feed = self._feed or self.live
        self.opener.may_jump = self.live
        if self._scheme:
            self.opener.options = {"protocol_whitelist": _NETWORK, "rtsp_transport": "tcp"}
        if self._feed:
            self.opener.options |= {"overrun_nonfatal": "1", "buffer_size": str(8 << 20)}
            self.liveness.timeout = settings.timeout

    def __iter__(self) -> Generator[Part | Outage | Skip | Seek]:
        with interruptible(self._stop), self._resources:
            try:
                for item in self._parts():
                    if isinstance(item, Part):
                        self.live |= self._endless and self._settings.live is None
                        item.live, item.duration = self.live, item.duration or self._duration
                        item.head = self._head
                    yield item
            except av.FFmpegError:
                raise
            except ValueError as error:  # A malformed URL, or an unknown format.
                raise UsageError(explain(error)) from None

    def _parts(self) -> Parts:
        name, format = self._source.removeprefix(f"{self._scheme}:"), self._settings.format
        if isinstance(self._supplied, Arrays):
            from streamsal.ingest.arrays import array_parts

            return array_parts(self._supplied, self.opener)
        if not (self._scheme or format) and is_sequence(self._source):
            return image_parts(self._source, self.opener)
        if self._settings.rate is not None and os.path.lexists(self._source) | bool(self._scheme):
            raise UsageError("it has times of its own; a rate is for images and arrays")
        if isinstance(self._supplied, OpenFile):
            return self._open_file(self._supplied.file)
        if self._scheme == "camera":
            return self._by_ffmpeg(name, _CAMERAS.get(sys.platform))
        if self._scheme == "mic":
            sound = SimpleNamespace(read=self._resources.enter_context(microphone(name)))
            return self._by_ffmpeg(sound, "s16le", sample_rate=str(SAMPLE_RATE), probesize="32")
        if self._scheme == "srt":
            return self._srt()
        if self._scheme == "udp" or (self._scheme in ("rtp", "tcp") and format in (None, "mpegts")):
            return self._socket()
        if self._scheme == "file":
            return self._local(unquote(urlsplit(self._source).path))
        if self._scheme in ("http", "https") and format in _KNOWN_BY_CONTENT:
            return self._web()
        if not self._scheme and format in _KNOWN_BY_CONTENT:
            return self._local(self._source)
        if os.path.isfile(self._source):
            return self._seekable(f"file:{self._source}")
        return self._by_ffmpeg("pipe:" if self._source == "-" else self._source)

    def _local(self, path: str) -> Parts:
        if path == "-" and sys.stdin is None:  # Descriptor 0 is then some other file of ours.
            raise StreamsalError("it is closed")
        descriptor = os.dup(0) if path == "-" else os.open(path, _READ)
        self._resources.callback(os.close, descriptor)
        stream = self._stream(read_descriptor(descriptor, self._stop, self._idle))
        head = self._head = stream.peek(_HEAD)
        regular = path != "-" and stat.S_ISREG(os.fstat(descriptor).st_mode)
        if not regular or not head:
            yield from self._pipe(stream)
        elif self._is_transport(head):
            yield from self._transport_file(f"file:{path}", descriptor, stream)
        elif _is_playlist(head):
            address = Path(path).absolute().as_uri()
            yield from self._hls(self._client(address), address, stream)
        elif is_manifest(head):
            yield from self._dash(f"file:{os.path.abspath(path)}", stream.peek(MANIFEST_BYTES))
        elif head[4:8] == b"ftyp" and (mended := mend_boxes(descriptor)):
            for item in self._seekable(mended):
                if isinstance(item, Part):
                    item.bridges = list(mended.patches)
                yield item
        else:
            yield from self._seekable(f"file:{path}", protocol_whitelist=f"file,{_NETWORK}")

    def _open_file(self, file: Any) -> Parts:
        if not isinstance(file.read(0), bytes):
            raise UsageError("it is open for text; open it with 'rb'")
        if getattr(file, "seekable", bool)() and not file.tell():
            head = self._head = file.read(_HEAD)
            file.seek(0)
            if head and not self._is_transport(head):
                return self._seekable(file)
        read = getattr(file, "read1", file.read)
        return self._pipe(self._stream(iter(lambda: read(CHUNK), b"")))

    def _pipe(self, stream: ByteStream) -> Parts:
        head = self._head = stream.peek(_HEAD)
        if not head:
            raise StreamsalError("it is empty")
        if self._is_transport(head):
            if self.live:
                self.liveness.timeout = self._settings.timeout
            yield from self.opener.transport_parts(stream, stays=self._settings.reconnect)
        elif needs_seeking(head):
            spool = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stream, spool)
            stream.check()
            yield from self._seekable(spool)
        else:
            yield from self._from_bytes(stream)

    def _is_transport(self, head: bytes) -> bool:
        return is_transport_stream(head) or self._settings.format == "mpegts"

    def _transport_file(self, target: str, descriptor: int, stream: ByteStream) -> Parts:
        settings, pid, rate = self._settings, self._measure(target), None
        if pid and (found := seek_transport(descriptor, pid, settings.start)):
            head, landing, seek = found
            first = self._stream(read_range(descriptor, 0, head))
            for item in self.opener.transport_parts(first, stays=False):
                rate = item.tracks.frame_rate if isinstance(item, Part) else rate
                yield item
            yield seek
            stream = self._stream(read_range(descriptor, landing))
        for item in self.opener.transport_parts(stream, stays=settings.reconnect):
            if rate and isinstance(item, Part):  # Frames are numbered at the rate of the first.
                item.tracks.frame_rate, rate = rate, None
            yield item

    def _seekable(self, target: Any, **options: str) -> Parts:
        def opened() -> Iterator[Part]:
            if not isinstance(target, str):
                target.seek(0)
            return self._by_ffmpeg(target, **options)

        seek = None
        for part in opened():
            if can_seek(part, self._settings.start):
                seek = ContainerSeek(part, self._settings.start)
                part.packets = seek.head(part)
            yield part
        for part in opened() if seek and seek.is_cut else ():
            assert seek
            yield seek.land(part)
            yield part

    def _socket(self) -> Parts:
        """As bytes, since PyAV passes over the packets of a service that it does not know."""
        with self._open(self._source, "data", raw_packet_size="65536") as raw:
            chunks: Iterator[bytes] = map(bytes, raw.demux())
            stream = self._stream(rtp_payloads(chunks) if self._scheme == "rtp" else chunks)
            known = self._scheme == "udp" or self._settings.format
            if known or is_transport_stream(stream.peek(_HEAD)):
                yield from self.opener.transport_parts(stream, stays=False)
                return
            if self._scheme == "tcp":
                yield from self._from_bytes(stream)
                return
        self.liveness.reset()
        yield from self._by_ffmpeg(self._source)  # RTP with another payload.

    def _srt(self) -> Parts:
        from streamsal.ingest.protocols.srt import receive_srt

        settings = self._settings
        with receive_srt(self._source, settings.options, settings.timeout, self._stop) as chunks:
            yield from self.opener.transport_parts(self._stream(chunks), stays=False)

    def _web(self) -> Parts:
        from streamsal.ingest.protocols.web import read_body

        client = self._client(self._source)
        response = self._resources.enter_context(closing(client.open(self._source)))
        stream = self._stream(read_body(response))
        sized = "content-length" in response.headers
        if not (head := stream.peek(_HEAD)):
            raise ConnectionError("the server sent nothing")
        if _is_playlist(head):
            yield from self._hls(client, response.url, stream)
            return
        if is_manifest(head):
            manifest = stream.peek(MANIFEST_BYTES)
            response.close()
            yield from self._dash(self._source, manifest)
            return
        self._endless = not sized
        if self._endless or self.live:
            self.opener.is_feed, self.liveness.timeout = True, self._settings.timeout
        if self._is_transport(head):
            if sized and response.headers.get("accept-ranges") == "bytes":
                self._measure(self._source)
            yield from self.opener.transport_parts(stream, stays=False)
        elif sized:  # Its index may be anywhere, and FFmpeg's own client can seek.
            response.close()
            ranged = response.headers.get("accept-ranges") == "bytes"
            yield from (self._seekable if ranged else self._by_ffmpeg)(self._source)
        else:
            yield from self._from_bytes(stream)

    def _hls(self, client: "WebClient", address: str, playlist: ByteStream) -> Parts:
        from streamsal.ingest.hls.reader import HlsReader

        reader = HlsReader(client, address, playlist, self.opener, self._stop, self._idle)
        self._duration, self._endless = reader.duration, reader.duration is None
        self.reopens &= self._endless
        self.live |= self._endless and self._settings.live is None  # Even if no segment comes.
        if self._endless or not self.opener.seen:  # Else the feed has ended since it was read.
            yield from reader.parts(self.liveness)
        self.reopens = False  # The playlist has been declared complete.

    def _dash(self, address: str, head: bytes) -> Parts:
        manifest = read_manifest(head)
        self._duration, self._endless = manifest.duration, manifest.dynamic
        self.opener.is_feed, self.opener.may_jump = manifest.dynamic, True
        self.reopens &= manifest.dynamic
        if manifest.dynamic:
            self.liveness.timeout = self._settings.timeout + _PROBING + 2 * manifest.cadence
        ends = not manifest.dynamic
        with dash_bridge(address, self._settings, self._stop, self._idle, ends=ends) as bridge:
            for part in self._from_bytes(self._stream(bridge.chunks), "nut"):
                part.segmented, part.cadence, part.failure = True, manifest.cadence, bridge.failure
                part.packets = with_true_decoding_times(part.packets, part.tracks.video)
                yield part

    def _from_bytes(self, stream: ByteStream, format: str | None = None) -> Iterator[Part]:
        stream.probing = True
        try:
            for part in self._by_ffmpeg(stream, format):
                stream.probing = False
                yield part
        except (av.FFmpegError, EOFError):
            stream.check()
            raise
        stream.check()

    def _by_ffmpeg(self, target: Any, format: str | None = None, **options: str) -> Iterator[Part]:
        with self._open(target, format, **options) as container:
            if container.duration and not self._feed and format != "nut":
                self._duration, self._endless = container.duration / av.time_base, False
            elif isinstance(target, str):
                unsized = self._scheme.startswith("http") and not container.size
                self._endless = unsized or container.format.name == "sdp"
            self.opener.may_jump |= self._endless
            part = self.opener.part(container)
            if self._endless and isinstance(target, str):
                self.liveness.timeout = self._settings.timeout
            if self.liveness.timeout < math.inf:
                part.packets = self._while_alive(watch(part, self.liveness))
            elif isinstance(target, ByteStream):
                target.liveness = Liveness()  # A pipe's container cannot be opened again.
            yield part

    def _while_alive(self, packets: Iterator[Any]) -> Iterator[Any]:
        for packet in packets:
            yield packet
            if self.liveness.has_failed():
                raise ConnectionError(self.liveness.fault)

    def _open(self, target: Any, format: str | None, **options: str) -> av.container.InputContainer:
        if self._scheme in ("udp", "rtp") and "//127." in self._source.replace("@", ""):
            options["localaddr"] = urlsplit(self._source).hostname or ""  # Else it binds to all.
        remote = isinstance(target, str) and self._scheme not in ("", "file")
        timeout = self._settings.timeout
        limits: Any = (timeout + _PROBING, timeout) if remote else None
        if self._scheme.startswith("http"):  # A seek is a whole request, so time the socket.
            from streamsal.ingest.protocols.web import tls_options

            options |= tls_options(self._settings.options)
            options["rw_timeout"] = str(round(timeout * 1e6))
            limits = limits and (timeout + _PROBING, None)
        return self.opener.open(target, format, limits, **options)

    def _measure(self, target: str) -> int | None:
        """Find a transport stream's length, which only a demuxer that may seek can tell.

        Returns the packet identifier to seek by, if there is a start to seek.
        """
        with suppress(av.FFmpegError), self._open(target, "mpegts", fpsprobesize="0") as container:
            self._duration = container.duration / av.time_base if container.duration else None
            if self._settings.start:
                tracks = Tracks(container, self._settings)
                return leader.id if (leader := tracks.video or tracks.audio) else None
        return None

    def _stream(self, chunks: Iterator[bytes]) -> ByteStream:
        return ByteStream(chunks, self.liveness)

    def _client(self, address: str) -> "WebClient":
        from streamsal.ingest.protocols.web import WebClient

        return self._resources.enter_context(closing(WebClient(address, self._settings)))


def _is_playlist(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"#EXTM3U")
