"""The thread that reads a source: it paces, reconnects and sheds, and feeds the decoders."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from threading import Event, Lock

import av
from av.container import InputContainer
from msgspec import Struct, field

from streamsal.errors import StreamsalError
from streamsal.ingest.backlog import Backlog
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.clock import MediaClock
from streamsal.ingest.connection import Connection, describe, explain
from streamsal.ingest.decoding.pool import DecoderPool
from streamsal.ingest.decoding.video import Wants
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import Repeats, TimedPacket, timed_packets
from streamsal.ingest.settings import IngestOptions
from streamsal.ingest.source import DEVICE_SCHEMES, scheme
from streamsal.ingest.tracks import Tracks

log = logging.getLogger(__name__)

_BATCH_PACKETS = 96
_BYTES_PER_DECODER = 16 << 20
_PACKET_OVERHEAD = 4096  # What its small picture or samples will take, roughly.
_OVERLOAD_BYTES, _OVERLOAD_SECONDS = 128 << 20, 10.0
KEY_FRAME_WAIT = 12 * SECOND  # Longer than any usual group of pictures.
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 2.0
_REFUSALS = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError, PermissionError)


class Opened(Struct):
    """A container begins. It stays open until `done` is set."""

    tracks: Tracks
    pool: DecoderPool | None
    live: bool
    paced: bool
    duration: float | None
    clock: MediaClock
    cadence: float = 0.0  # Seconds from one delivery to the next, where media comes in segments.
    done: Event = field(default_factory=Event)


class Batch(Struct):
    packets: list[TimedPacket]
    decoding: list[Future]


class Closed(Struct):
    pass


class Lost(Struct):
    """A feed went away; the next `Opened` is a reconnection."""

    reason: str


class Interrupted(Struct):
    """The pictures before this and after it do not join."""


class Missed(Struct):
    """A stretch of input was lost or shed. It comes before what follows the stretch."""

    start: int
    end: int
    frames: int = 0  # That were read, and not decoded.
    shed: bool = False
    reason: str = "input was lost"


class Ended(Struct):
    error: BaseException | None = None


class Demuxer:
    """`run` fills `backlog` with the messages above. Whoever reads packets holds `reading`."""

    def __init__(
        self,
        source: str,
        options: IngestOptions,
        wants: Wants,
        captions: CaptionReader | None,
        stop: Event,
    ) -> None:
        self.backlog = Backlog(stop)
        self.reading = Lock()
        self._source, self._options, self._wants = source, options, wants
        self._captions, self._stop = captions, stop
        self._clock, self._repeats = MediaClock(options.input.timeout), Repeats()
        self._pool: DecoderPool | None = None
        self._batch: list[TimedPacket] = []
        self._batch_size = 0
        self._leader = "video"
        self._newest: TimedPacket | None = None  # The last that went to the decoders.
        self._reached: int | None = None  # The end of the leading track so far.
        self._missed: Missed | None = None  # While it lasts.
        self._resume_by: int | None = None  # When to stop waiting for a key frame.
        self._shedding = False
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
            connection = Connection(self._source, self._options.input, self._stop, self._send)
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
                self._clock.interrupt()
            elif reason != said:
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
        return live and self._options.input.reconnect and connection.reopens

    def _may_retry(self, failure: Exception, live: bool) -> bool:
        if not self._options.input.reconnect or scheme(self._source) in ("", "file"):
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
        tracks = Tracks(container, self._options.input)
        if connection.transport:
            connection.transport.program = tracks.program
        subtitles = self._captions.attach(container, tracks.streams) if self._captions else None
        live, paced = connection.live, self._options.realtime
        pool = self._pool = (
            DecoderPool(tracks.video, self._wants, live=live, paced=paced) if tracks.video else None
        )
        self._leader = "video" if pool else "audio"
        self._clock.connect(
            container, tracks.frame_rate, live, live and container.format.name != "hls"
        )
        opened = Opened(tracks, pool, live, paced, connection.duration, self._clock)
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

    def _pump(self, packets: Iterator[TimedPacket], is_feed: bool) -> None:
        pool = self._pool
        room = _BYTES_PER_DECODER * (len(pool) if pool else 1)
        try:
            for timed in packets:
                self._pace(timed)
                if self._stop.is_set():
                    return
                timed.arrived = time.time()
                if (is_feed or timed.after_loss or self._missed) and not self._admit(
                    timed, is_feed
                ):
                    continue
                if pool and timed.role == "video":
                    self._newest = timed
                    self._batch += pool.add(timed)
                else:
                    self._batch.append(timed)
                if timed.role == self._leader:
                    self._reached = max(self._reached or 0, timed.time + self._clock.step)
                self._batch_size += timed.packet.size + _PACKET_OVERHEAD
                if is_feed or len(self._batch) >= _BATCH_PACKETS or self._batch_size > room // 16:
                    self._send()
                if not is_feed and self.backlog.size > room:
                    self.backlog.wait_below(room)
        finally:
            self._drain()
            self._report_missed()

    def _admit(self, timed: TimedPacket, is_feed: bool) -> bool:
        """Whether a packet goes on. After a loss or overload, pictures resume at a key frame."""
        if timed.role == "splice":
            return True
        leads = timed.role == self._leader
        shedding = is_feed and self._is_behind(0.5 if self._shedding else 1)
        if not self._missed and (shedding or (timed.after_loss and (leads or self._clock.resumed))):
            self._drain()
            self.backlog.put(Interrupted())
            start = self._reached or timed.time
            self._missed = Missed(start, start)
        self._shedding = shedding
        if not (missed := self._missed):
            return True
        missed.shed |= shedding
        if shedding or (timed.after_loss and leads) or self._resume_by is None:
            self._resume_by = timed.clock + KEY_FRAME_WAIT
        timed.after_loss = True
        decodable = leads and (timed.packet.is_keyframe or not self._pool)
        if not shedding and (decodable or timed.clock > self._resume_by):
            missed.end = max(missed.end, timed.time)
            self._report_missed()
            return True
        if leads:
            missed.end = max(missed.end, timed.time + self._clock.step)
            missed.frames += timed.role == "video"
        return not (shedding or leads)

    def _report_missed(self) -> None:
        if self._missed:
            self._send()
            self.backlog.put(self._missed)
            self._reached = self._missed.end
        self._missed = self._resume_by = None

    def _drain(self) -> None:
        """Take the frames that the decoders still hold. They can then start at any key frame."""
        if self._pool and self._newest:
            self._batch += self._pool.finish(self._newest)
        self._newest = None
        self._send()

    def _is_behind(self, share: float) -> bool:
        backlog = self.backlog
        return backlog.size > share * _OVERLOAD_BYTES or backlog.age > share * _OVERLOAD_SECONDS

    def _pace(self, timed: TimedPacket) -> None:
        if self._options.realtime:
            if self._epoch is None:
                self._epoch = time.monotonic() - timed.clock / SECOND
            self._stop.wait(self._epoch + timed.clock / SECOND - time.monotonic())

    def _send(self) -> None:
        if self._batch:
            decoding = self._pool.submit() if self._pool else []
            self.backlog.put(Batch(self._batch, decoding), self._batch_size)
            self._batch, self._batch_size = [], 0
