"""The thread that reads a source: it paces, reconnects and sheds, and feeds the decoders."""

import logging
import time
from concurrent.futures import Future
from contextlib import closing
from threading import Event, Lock
from typing import Any

import av
from av.container import InputContainer
from msgspec import Struct, field

from streamsal.errors import StreamsalError
from streamsal.ingest.backlog import Backlog
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.clock import SECOND, MediaClock
from streamsal.ingest.connection import Connection, describe, explain
from streamsal.ingest.decoding.pool import DecoderPool
from streamsal.ingest.decoding.video import Wants
from streamsal.ingest.packets import Repeats, TimedPacket, timed_packets
from streamsal.ingest.source import DEVICE_SCHEMES, scheme
from streamsal.ingest.tracks import Tracks
from streamsal.settings import Settings

log = logging.getLogger(__name__)

_BATCH_PACKETS = 96
_BYTES_PER_DECODER = 16 << 20
_PACKET_OVERHEAD = 4096  # What its small picture or samples will take, roughly.
_OVERLOAD_BYTES, _OVERLOAD_SECONDS = 128 << 20, 10.0
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 2.0
_REFUSALS = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError, PermissionError)


class Opened(Struct):
    """A container begins. It stays open until `done` is set."""

    tracks: Tracks
    pool: DecoderPool | None
    live: bool
    paced: bool
    duration: float | None
    may_jump: bool
    done: Event = field(default_factory=Event)


class Batch(Struct):
    packets: list[TimedPacket]
    decoding: list[Future]


class Closed(Struct):
    pass


class Lost(Struct):
    """A feed went away; the next `Opened` is a reconnection."""

    reason: str


class Shed(Struct):
    frames: int


class Ended(Struct):
    error: BaseException | None = None


class Demuxer:
    """`run` fills `backlog` with the messages above. Whoever reads packets holds `reading`."""

    def __init__(
        self,
        source: str,
        settings: Settings,
        wants: Wants,
        captions: CaptionReader | None,
        stop: Event,
    ) -> None:
        self.backlog = Backlog(stop)
        self.reading = Lock()
        self._source, self._settings, self._wants = source, settings, wants
        self._captions, self._stop = captions, stop
        self._clock, self._repeats = MediaClock(), Repeats()
        self._pool: DecoderPool | None = None
        self._batch: list[TimedPacket] = []
        self._batch_size = 0
        self._epoch: float | None = None  # The wall time of the clock's zero, when pacing.
        self._ever_read = self._connected = False

    def run(self) -> None:
        try:
            self._read_until_the_end()
            self.backlog.put(Ended())
        except BaseException as error:
            self.backlog.put(Ended(error))

    def _read_until_the_end(self) -> None:
        live, pause, said = False, _FIRST_RETRY, None
        while True:
            connection = Connection(self._source, self._settings.input, self._stop, self._send)
            began, self._connected = time.monotonic(), False
            failure = self._attempt(connection)
            live = connection.live or (live and not self._connected)
            if self._stop.is_set() or (failure is None and not self._returns(connection, live)):
                return
            reason = explain(failure) if failure else "the sender stopped"
            if failure and not self._may_retry(failure, live):
                kind = type(failure) if isinstance(failure, StreamsalError) else StreamsalError
                raise kind(f"cannot read {describe(self._source)}: {reason}")
            if self._connected:
                self.backlog.put(Lost(reason))
            if self._connected or reason != said:
                log.warning("waiting for %s: %s", describe(self._source), reason)
            said, lasted = reason, time.monotonic() - began
            pause = _FIRST_RETRY if lasted > 1 else min(2 * pause, _LONGEST_RETRY)
            self._stop.wait(pause)

    def _attempt(self, connection: Connection) -> Exception | None:
        try:
            with closing(iter(connection)) as containers:
                for container in containers:
                    if self._ever_read and container.format.name == "hls" and connection.duration:
                        connection.reopens = False  # A live playlist has been declared complete.
                        break
                    self._read(container, connection)
        except (av.FFmpegError, OSError, EOFError, StreamsalError) as error:
            return error
        return None

    def _returns(self, connection: Connection, live: bool) -> bool:
        """Whether a source that ended in good order is expected back."""
        return live and self._settings.input.reconnect and connection.reopens

    def _may_retry(self, failure: Exception, live: bool) -> bool:
        if not self._settings.input.reconnect or scheme(self._source) in ("", "file"):
            return False
        if self._ever_read:
            return live
        if (
            isinstance(failure, (StreamsalError, *_REFUSALS))
            or scheme(self._source) in DEVICE_SCHEMES
        ):
            return False
        return live or isinstance(failure, av.error.ExitError)

    def _read(self, container: InputContainer, connection: Connection) -> None:
        tracks = Tracks(container, self._settings.input)
        if connection.transport:
            connection.transport.program = tracks.program
        subtitles = self._captions.attach(container, tracks.streams) if self._captions else None
        live, paced = connection.live, self._settings.realtime
        pool = self._pool = (
            DecoderPool(tracks.video, self._wants, live=live, paced=paced) if tracks.video else None
        )
        self._clock.connect(container, tracks.frame_rate, live)
        opened = Opened(tracks, pool, live, paced, connection.duration, self._clock.may_jump)
        self.backlog.put(opened)
        self._ever_read = self._connected = True
        try:
            repeats = self._repeats if container.format.name == "hls" else None
            packets = timed_packets(container, tracks, self._clock, subtitles, repeats)
            self._pump(packets, live or paced)
        finally:
            self.backlog.put(Closed())
            while not opened.done.wait(0.05) and not self._stop.is_set():
                pass
            with self.reading:  # Packets point into the container, which is about to close.
                if pool:
                    pool.close()

    def _pump(self, packets: Any, urgent: bool) -> None:
        pool, newest, shed = self._pool, None, 0
        room = _BYTES_PER_DECODER * (len(pool) if pool else 1)
        try:
            for timed in packets:
                self._pace(timed)
                if self._stop.is_set():
                    return
                timed.arrived = time.time()
                is_video = timed.role == "video"
                if urgent and timed.role != "splice" and (shed or self._is_behind(1)):
                    resumes = not self._is_behind(0.5) and (
                        not pool or (is_video and timed.packet.is_keyframe)
                    )
                    if not resumes:
                        shed += is_video or not shed
                        continue
                    self.backlog.put(Shed(shed))
                    shed = 0
                if pool and is_video:
                    newest = timed
                    self._batch += pool.add(timed)
                else:
                    self._batch.append(timed)
                self._batch_size += timed.packet.size + _PACKET_OVERHEAD
                if urgent or len(self._batch) >= _BATCH_PACKETS or self._batch_size > room // 16:
                    self._send()
                if not urgent and self.backlog.size > room:
                    self.backlog.wait_below(room)
        finally:
            if pool and newest:
                self._batch += pool.finish(newest)
            self._send()
            if shed:
                self.backlog.put(Shed(shed))

    def _is_behind(self, share: float) -> bool:
        backlog = self.backlog
        return backlog.size > share * _OVERLOAD_BYTES or backlog.age > share * _OVERLOAD_SECONDS

    def _pace(self, timed: TimedPacket) -> None:
        if self._settings.realtime:
            if self._epoch is None:
                self._epoch = time.monotonic() - timed.clock / SECOND
            self._stop.wait(self._epoch + timed.clock / SECOND - time.monotonic())

    def _send(self) -> None:
        if self._batch:
            decoding = self._pool.submit() if self._pool else []
            self.backlog.put(Batch(self._batch, decoding), self._batch_size)
            self._batch, self._batch_size = [], 0
