"""Opening a source of any kind with PyAV."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from threading import Event
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote, urlsplit

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.pipes import Pipe, microphone, needs_seeking, srt_bridge
from streamsal.ingest.settings import InputSettings
from streamsal.ingest.source import DEVICE_SCHEMES, FEED_SCHEMES, public_name, scheme
from streamsal.ingest.transport import TransportStream, is_transport_stream
from streamsal.redaction import redact
from streamsal.stream.block import SAMPLE_RATE

# No "file" among them: a remote playlist must not reach this machine's files.
_NETWORK = "http,https,httpproxy,tcp,tls,crypto,data,udp,rtp,rtmp,rtmps"
_CAMERAS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_HEAD = 2048
_RELOADS = "7"  # Two a segment: a playlist is frozen once about three segments are overdue.
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Connection:
    """One attempt to read a source. Iterate it for its containers: usually one."""

    def __init__(
        self, source: str, settings: InputSettings, stop: Event, idle: Callable[[], None]
    ) -> None:
        self._source, self._settings, self._stop, self._idle = source, settings, stop, idle
        self._scheme = scheme(source)
        self._feed = self._scheme in FEED_SCHEMES + DEVICE_SCHEMES
        self.live = self._feed if settings.live is None else settings.live
        self.duration: float | None = None
        self.transport: TransportStream | None = None
        # Whether the source may come back after it ends.
        self.reopens = self._scheme not in ("", "file")

    def __iter__(self) -> Generator[InputContainer]:
        with ExitStack() as resources:
            try:
                yield from self._containers(resources)
            except av.FFmpegError:
                raise
            except ValueError as error:  # A malformed URL, or an unknown format.
                raise UsageError(explain(error)) from None

    def _containers(self, resources: ExitStack) -> Iterator[InputContainer]:
        name = self._source.removeprefix(f"{self._scheme}:")
        if self._scheme == "camera":
            yield from self._open(name, _CAMERAS.get(sys.platform))
        elif self._scheme == "mic":
            sound = SimpleNamespace(read=resources.enter_context(microphone(name)))
            yield from self._open(sound, "s16le", sample_rate=str(SAMPLE_RATE), probesize="32")
        elif self._scheme == "srt":
            descriptor = resources.enter_context(srt_bridge(self._source))
            pipe = Pipe(descriptor, self._stop, self._idle, self._settings.timeout)
            if not pipe.peek(1):
                raise ConnectionError("no SRT connection was made")
            yield from self._open_transport(pipe.read)
        elif self._scheme == "udp":
            for raw in self._open(self._source, "data", raw_packet_size="65536"):
                datagrams = map(bytes, raw.demux())
                yield from self._open_transport(lambda _: next(datagrams, b""))  # noqa: B023
        elif self._scheme == "file":
            yield from self._open_local(unquote(urlsplit(self._source).path), resources)
        elif self._settings.format and os.path.isfile(self._source):
            yield from self._open(f"file:{self._source}")
        elif self._scheme or self._settings.format:
            yield from self._open("pipe:" if self._source == "-" else self._source)
        else:
            yield from self._open_local(self._source, resources)

    def _open_local(self, path: str, resources: ExitStack) -> Iterator[InputContainer]:
        if path == "-" and sys.stdin is None:  # Descriptor 0 is then some other file of ours.
            raise StreamsalError("it is closed")
        descriptor = os.dup(0) if path == "-" else os.open(path, _READ)
        resources.callback(os.close, descriptor)
        pipe = Pipe(descriptor, self._stop, self._idle)
        head = pipe.peek(_HEAD)
        regular = path != "-" and stat.S_ISREG(os.fstat(descriptor).st_mode)
        if not head:
            raise StreamsalError("it is empty")
        if is_transport_stream(head):
            if regular:  # Only a demuxer that may seek can tell the length.
                with suppress(av.FFmpegError):
                    list(self._open(f"file:{path}", "mpegts", fpsprobesize="0"))
            yield from self._open_transport(pipe.read)
        elif regular:
            yield from self._open(f"file:{path}", protocol_whitelist=f"file,{_NETWORK}")
        elif needs_seeking(head):
            spool = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(pipe, spool)
            spool.seek(0)
            yield from self._open(spool)
        else:
            yield from self._open(pipe)

    def _open_transport(self, read: Callable[[int], bytes]) -> Iterator[InputContainer]:
        self.transport = TransportStream(read)
        yield from self._open(self.transport, "mpegts")
        while self.transport.resume():
            yield from self._open(self.transport, "mpegts")

    def _open(
        self, target: Any, format: str | None = None, **options: str
    ) -> Iterator[InputContainer]:
        remote = isinstance(target, str) and self._scheme not in ("", "file")
        if self._scheme:
            options = {"protocol_whitelist": _NETWORK, "rtsp_transport": "tcp"} | options
        if self._feed:
            options |= {"analyzeduration": "1500000", "overrun_nonfatal": "1"}
            options |= {"buffer_size": str(8 << 20), "fpsprobesize": "8"}
        if self._scheme in ("udp", "rtp") and "//127." in self._source.replace("@", ""):
            options["localaddr"] = urlsplit(self._source).hostname or ""  # Else it binds to all.
        timeout = self._settings.timeout
        limits: Any = (timeout + 2, timeout) if remote else None
        if self._scheme.startswith("http") or str(target).endswith(".m3u8"):
            # One read of a playlist waits for a whole segment, so only the socket is timed.
            options |= {"rw_timeout": str(round(timeout * 1e6)), "m3u8_hold_counters": _RELOADS}
            limits = (timeout + 2, None)
        with av.open(
            target,
            "r",
            format=format or self._settings.format,
            container_options=options | self._settings.options,
            metadata_errors="replace",
            hwaccel=_hardware(self._settings.hardware),
            buffer_size=256 << 10,
            timeout=limits,
        ) as container:
            if container.duration and not self._feed:
                self.duration = container.duration / av.time_base
            elif self._settings.live is None and self._has_no_end(container):
                self.live = True
            yield container

    def _has_no_end(self, container: InputContainer) -> bool:
        if container.format.name in ("hls", "sdp"):
            return True
        return self._scheme.startswith("http") and not container.size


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


def describe(source: str) -> str:
    return "standard input" if source == "-" else public_name(source)


def explain(error: Exception) -> str:
    """Why reading failed, in words that hold no secret."""
    if isinstance(error, TimeoutError | av.error.ExitError):
        return "no data arrived in time"
    if isinstance(error, av.error.InvalidDataError | EOFError):
        return "it is not video or sound in a known format, or it is damaged or cut short"
    reason = redact(getattr(error, "strerror", None) or str(error))
    return reason[:1].lower() + reason[1:]
