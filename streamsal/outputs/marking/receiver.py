"""Receives a source once, as the bytes of a transport stream."""

import errno
import logging
import os
import queue
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from threading import Event, Thread
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote, urlsplit

import av
from av.container import InputContainer

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.connection import describe, explain
from streamsal.ingest.protocols.pipes import srt_bridge
from streamsal.ingest.settings import InputSettings
from streamsal.ingest.source import DEVICE_SCHEMES, FEED_SCHEMES, scheme
from streamsal.outputs.marking.packets import SNIFF_BYTES, starts_with_packets
from streamsal.outputs.marking.remux import remux

log = logging.getLogger(__name__)

CHUNK = 1 << 18
_QUEUE_CHUNKS = 256
_POLL = 0.1
_LAST_READ = 0.5  # For how long a read that is under way is awaited, once stopped.
_RETRY = 0.5  # The least time from one attempt to connect to the next.
_BYTE_SCHEMES = ("udp", "tcp", "http", "https")  # Others have a container of their own.
# No "file" among them: a remote playlist must not reach this machine's files.
_PROTOCOLS = "http,https,httpproxy,tcp,tls,crypto,data,udp,rtp,rtmp,rtmps"
_OWN_TIMEOUT_SCHEMES = ("udp", "rtp", "rtsp", "rtsps")  # To RTMP, that option means listening.
_NETWORK_OPTIONS = {
    "rtsp_transport": "tcp",
    "raw_packet_size": "65536",  # The largest datagram.
    "buffer_size": str(8 << 20),
    "overrun_nonfatal": "1",
    "analyzeduration": "1500000",
}
_REFUSALS = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError, StreamsalError)


def _local_path(source: str) -> str | None:
    if scheme(source) == "file":
        return unquote(urlsplit(source).path)
    return None if scheme(source) or source == "-" else source


class Receiver:
    """Reads on a thread of its own, since a read from the network cannot be interrupted.

    Iterating gives each chunk with the time that it arrived, and an empty one now and then while
    nothing does. It ends with the source, or once `stop` is set and all that came has been given.
    """

    def __init__(self, source: str, settings: InputSettings, stop: Event) -> None:
        self._source, self._scheme = source, scheme(source)
        self._settings, self._stop = settings, stop
        if self._scheme in DEVICE_SCHEMES:
            raise UsageError("a capture device gives raw pictures, and mark encodes nothing")
        # These are certain once the first bytes have come.
        self.live = self._scheme in FEED_SCHEMES if settings.live is None else settings.live
        self.remuxed = self.in_segments = False
        self._chunks: queue.Queue[tuple[bytes, float] | Exception | None]
        self._chunks = queue.Queue(_QUEUE_CHUNKS)
        self._thread = Thread(target=self._run, name="streamsal-receive", daemon=True)

    def __iter__(self) -> Iterator[tuple[bytes, float]]:
        self._thread.start()
        while True:
            stopped = self._stop.is_set()
            try:
                item = self._chunks.get(timeout=_LAST_READ if stopped else _POLL)
            except queue.Empty:
                if stopped:
                    return
                item = b"", time.monotonic()
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item

    def close(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(_LAST_READ)

    def _run(self) -> None:
        try:
            self._read_until_the_end()
            self._put(None)
        except Exception as error:
            self._put(error)

    def _put(self, item: tuple[bytes, float] | Exception | None) -> None:
        while True:
            try:
                return self._chunks.put(item, timeout=_POLL)
            except queue.Full:
                if self._stop.is_set():
                    return None

    def _read_until_the_end(self) -> None:
        ever_read = away = False
        while not self._stop.is_set():
            failure: Exception | None = None
            began = time.monotonic()
            try:
                with ExitStack() as resources:
                    for chunk in self._connect(resources):
                        if away and ever_read:
                            log.info("%s is back", describe(self._source))
                        ever_read, away = True, False
                        self._put((chunk, time.monotonic()))
                        if self._stop.is_set() and not self.remuxed:  # A remux ends by itself.
                            return
            except (av.FFmpegError, OSError, EOFError, ValueError, StreamsalError) as error:
                failure = error
            if self._stop.is_set():
                return
            if self._scheme == "udp" and getattr(failure, "errno", None) == errno.EIO:
                failure = TimeoutError()  # As FFmpeg reports one.
            reason = explain(failure) if failure else "the sender stopped"
            returns = self.live and self._settings.reconnect and self._scheme not in ("", "file")
            if failure and not (returns and (ever_read or _may_pass(failure))):
                raise StreamsalError(f"cannot read {describe(self._source)}: {reason}")
            if not returns:
                return
            if not away:
                log.warning("waiting for %s: %s", describe(self._source), reason)
            away = True
            self._stop.wait(began + _RETRY - time.monotonic())

    def _connect(self, resources: ExitStack) -> Iterator[bytes]:
        path = _local_path(self._source)
        whole = None  # What a demuxer can open again and seek in.
        if self._scheme == "srt":
            chunks = _read(resources.enter_context(srt_bridge(self._source)))
        elif path is not None or self._source == "-":
            if path is None and sys.stdin is None:
                raise StreamsalError("it is closed")
            descriptor = os.dup(0) if path is None else os.open(path, os.O_RDONLY)
            resources.callback(os.close, descriptor)
            if path is not None and stat.S_ISREG(os.fstat(descriptor).st_mode):
                whole = f"file:{path}"
            chunks = _read(descriptor)
        elif self._scheme in _BYTE_SCHEMES and not urlsplit(self._source).path.endswith(".m3u8"):
            raw = self._open(resources, self._source, "data")
            chunks = (bytes(packet) for packet in raw.demux() if packet.size)
            if self._scheme.startswith("http"):
                whole = self._source if (raw.size or 0) > 0 else None
                self._note_length(whole is not None)
        else:
            return self._remux(resources, self._source)
        head = b""
        while len(head) < SNIFF_BYTES and (more := next(chunks, b"")):
            head += more
        if not head:
            raise EOFError if self.live else StreamsalError("it is empty")
        chunks = chain([head], chunks)
        if self._scheme == "udp" or starts_with_packets(head):
            return chunks
        if head.startswith(b"#EXTM3U") and self._scheme.startswith("http"):
            whole = whole or self._source
        return self._remux(resources, whole or self._as_file(resources, head, chunks))

    def _remux(self, resources: ExitStack, target: Any) -> Iterator[bytes]:
        container = self._open(resources, target, self._settings.format)
        if container.format.name in ("hls", "sdp"):
            was_live = self.remuxed and self.live
            self._note_length(bool(container.duration))
            if was_live and not self.live:  # The playlist has been declared complete.
                return iter(())
        self.remuxed, self.in_segments = True, container.format.name == "hls"
        return remux(container, self._stop)

    def _note_length(self, is_known: bool) -> None:
        if self._settings.live is None:
            self.live = not is_known

    def _as_file(self, resources: ExitStack, head: bytes, chunks: Iterator[bytes]) -> Any:
        if head[4:8] == b"ftyp" and b"moov" not in head:  # An MP4 whose index follows its media.
            spool = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            spool.writelines(chunks)
            spool.seek(0)
            return spool
        held = bytearray()

        def read(size: int) -> bytes:
            held.extend(b"" if held else next(chunks, b""))
            data = bytes(held[:size])
            del held[:size]
            return data

        return SimpleNamespace(read=read)

    def _open(self, resources: ExitStack, target: Any, format: str | None) -> InputContainer:
        is_local = self._scheme in ("", "file")
        options = {"protocol_whitelist": f"file,{_PROTOCOLS}" if is_local else _PROTOCOLS}
        if target is self._source:
            # FFmpeg times the reads. PyAV's timer calls into Python, and crashes a process that
            # exits while this thread waits.
            timeout = str(round(self._settings.timeout * 1e6))
            options |= _NETWORK_OPTIONS | {"rw_timeout": timeout}
            if self._scheme in _OWN_TIMEOUT_SCHEMES:
                options["timeout"] = timeout
            if (host := urlsplit(target).hostname or "").startswith("127."):
                options["localaddr"] = host  # Or UDP would listen on every interface.
        options |= self._settings.options
        container = av.open(
            target, "r", format, container_options=options, metadata_errors="replace"
        )
        return resources.enter_context(container)


def _may_pass(failure: Exception) -> bool:
    """Whether a feed that has yet to send anything is worth waiting for."""
    is_malformed = isinstance(failure, ValueError) and not isinstance(failure, av.FFmpegError)
    return not (is_malformed or isinstance(failure, _REFUSALS))


def _read(descriptor: int) -> Iterator[bytes]:
    return iter(lambda: os.read(descriptor, CHUNK), b"")
