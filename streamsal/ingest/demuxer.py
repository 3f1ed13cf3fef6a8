"""The thread that reads a source: it paces, reconnects and sheds, and feeds the decoders."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from itertools import count
from threading import Event, Lock

from msgspec import Struct, field

from streamsal.errors import StreamsalError
from streamsal.ingest.backlog import Backlog
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.clock import MediaClock
from streamsal.ingest.connection import Connection
from streamsal.ingest.decoding.pool import DecoderPool
from streamsal.ingest.decoding.video import Wants
from streamsal.ingest.excerpt import Excerpt
from streamsal.ingest.failures import READ_ERRORS, describe, explain, may_pass
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import (
    KEY_FRAME_WAIT,
    Missed,
    TimedPacket,
    clocked_parts,
    timed_packets,
)
from streamsal.ingest.parts import Outage, Part, Seek, Skip
from streamsal.ingest.settings import IngestOptions
from streamsal.ingest.source import DEVICE_SCHEMES, Source, scheme
from streamsal.ingest.tracks import Tracks

log = logging.getLogger(__name__)

_BATCH_PACKETS = 256
_BATCH_BYTES, _SOUND_ROOM = 2 << 20, 16 << 20
_PACKET_OVERHEAD = 4096  # What its small picture or samples will take, roughly.
_OVERLOAD_BYTES, _OVERLOAD_SECONDS = 128 << 20, 10.0
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 2.0
_TRIES = 5  # At a source that is not known to be a feed.


class Opened(Struct):
    """A container begins. It stays open until `done` is set."""

    tracks: Tracks
    pool: DecoderPool | None
    live: bool
    paced: bool
    duration: float | None
    clock: MediaClock
    failure: Callable[[], BaseException | None]  # What keeps media from coming just now, if known.
    cadence: float = 0.0  # Seconds from one delivery to the next, where media comes in segments.
    segment_length: float = 0.0
    segmented: bool = False
    lost_before: Skip | None = None  # The source's own beginning, from which time counts.
    decoded_at: float = field(default_factory=time.monotonic)  # The assembler keeps it current.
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


class Ended(Struct):
    error: BaseException | None = None


class Demuxer:
    """`run` fills `backlog` with the messages above. Whoever reads packets holds `reading`."""

    def __init__(
        self,
        source: Source,
        options: IngestOptions,
        wants: Wants,
        captions: CaptionReader | None,
        stop: Event,
    ) -> None:
        self.backlog = Backlog(stop)
        self.reading = Lock()
        self._source, self._options, self._wants = str(source), options, wants
        self._supplied, settings = source, options.input
        self.excerpt = Excerpt(settings.start, settings.end) if settings.is_excerpt else None
        self._captions, self._stop = captions, stop
        self._clock = MediaClock(options.input.timeout)
        self._pool: DecoderPool | None = None
        self._batch: list[TimedPacket] = []
        self._batch_size = 0
        self._leader = "video"
        self._newest: TimedPacket | None = None  # The last that went to the decoders.
        self._reached: int | None = None  # The end of the leading track so far.
        self._missed: Missed | None = None  # While it lasts.
        self._skip: Skip | None = None  # What the source has said is lost before the next packet.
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
        settings, live, pause, said = self._options.input, False, _FIRST_RETRY, None
        for tries in count(1):
            connection = Connection(
                self._supplied, settings, self._stop, self._send, seen=self._ever_read
            )
            began = time.monotonic()
            failure = self._attempt(connection)
            live = connection.live or (live and not self._connected)
            if self._stop.is_set() or (failure is None and not self._returns(connection, live)):
                return
            reason = explain(failure) if failure else "the sender stopped"
            if failure and not self._may_retry(connection, failure, live, tries):
                kind = type(failure) if isinstance(failure, StreamsalError) else StreamsalError
                raise kind(f"cannot read {describe(self._source)}: {reason}")
            if self._connected:
                self._lose(reason)
                self._clock.interrupt()
            elif reason != said and live:
                log.warning("waiting for %s: %s", describe(self._source), reason)
            said, lasted = reason, time.monotonic() - began
            pause = _FIRST_RETRY if lasted > 1 else min(2 * pause, _LONGEST_RETRY)
            self._stop.wait(pause)

    def _attempt(self, connection: Connection) -> Exception | None:
        try:
            with closing(clocked_parts(connection, self._clock)) as items:
                for item in items:
                    match item:
                        case Part():
                            self._read(item, connection.liveness)
                        case Outage(reason):
                            self._lose(reason)
                        case Skip(seconds, reason):
                            before = self._skip or Skip(0.0, reason)
                            self._skip = Skip(before.seconds + seconds, before.reason)
                        case Seek() if self.excerpt:
                            self.excerpt.note_seek(item)
                    if self._stop.is_set() or (self.excerpt and self.excerpt.is_over):
                        return None
            if self.excerpt and not self._returns(connection, connection.live):
                self.excerpt.check()
        except READ_ERRORS as error:
            return error
        finally:
            self._report_lost_end()
        return None

    def _lose(self, reason: str) -> None:
        if self._connected:
            self.backlog.put(Lost(reason))
        self._connected = False

    def _report_lost_end(self) -> None:
        if self._skip and self._reached is not None:
            end = self._reached + round(self._skip.seconds * SECOND)
            self.backlog.put(Interrupted())
            self.backlog.put(Missed(self._reached, end, reason=self._skip.reason))
        self._skip = None

    def _returns(self, connection: Connection, live: bool) -> bool:
        """Whether a source that has ended is expected back."""
        over = self.excerpt and self.excerpt.is_over
        return live and self._options.input.reconnect and connection.reopens and not over

    def _may_retry(
        self, connection: Connection, failure: Exception, live: bool, tries: int
    ) -> bool:
        kind = scheme(self._source)
        if not self._options.input.reconnect or kind in ("", "file"):
            return False
        if self._ever_read:
            return self._returns(connection, live)
        passes = may_pass(failure, is_feed=live) and kind not in DEVICE_SCHEMES
        return passes and (live or tries < _TRIES)

    def _read(self, part: Part, liveness: Liveness) -> None:
        tracks, live, paced = part.tracks, part.live, self._options.realtime
        captions = self._captions
        subtitles = captions.attach(part) if captions else None
        pool = self._pool = (
            DecoderPool(tracks.video, self._wants, live=live, paced=paced) if tracks.video else None
        )
        self._leader = "video" if pool else "audio"
        opened = Opened(tracks, pool, live, paced, part.duration, self._clock, part.failure)
        opened.cadence, opened.segment_length = part.cadence, part.segment_length
        opened.segmented = part.segmented
        if self.excerpt:
            opened.duration, self._skip = self.excerpt.length(part.duration), None
        if not self._ever_read:
            opened.lost_before, self._skip = self._skip, None
        self.backlog.put(opened)
        self._ever_read = self._connected = True
        try:
            packets = timed_packets(part, self._clock, subtitles)
            if self.excerpt:
                packets = self.excerpt.select(part, packets, pool)
            self._pump(self._watch(packets, opened, liveness) if live else packets, live or paced)
        finally:
            self.backlog.put(Closed())
            while not opened.done.wait(0.05) and not self._stop.is_set():
                pass
            with self.reading:  # Packets point into the container, which is about to close.
                if pool:
                    pool.close()

    def _watch(
        self, packets: Iterator[TimedPacket | Missed], opened: Opened, liveness: Liveness
    ) -> Iterator[TimedPacket | Missed]:
        """Give the connection up once its packets have long been of no use to the decoders."""
        patience = self._options.input.timeout + opened.cadence + KEY_FRAME_WAIT / SECOND
        decoded_at, since, last = opened.decoded_at, time.monotonic(), time.monotonic()
        for timed in packets:
            now = time.monotonic()
            # Neither a pause in the packets nor a decoder that is behind says anything of them.
            if opened.decoded_at != decoded_at or self.backlog.age > 1 or now - last > patience / 2:
                decoded_at, since = opened.decoded_at, now
            elif now - since > patience:
                liveness.fault = "nothing in it decodes"
            last = now
            yield timed

    def _pump(self, packets: Iterator[TimedPacket | Missed], is_feed: bool) -> None:
        pool = self._pool
        try:
            for timed in packets:
                if isinstance(timed, Missed) and timed.is_hole:
                    self._note_hole(timed)
                    continue
                if isinstance(timed, Missed):
                    self._send()
                    self.backlog.put(timed)
                    continue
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
                self._batch_size += _PACKET_OVERHEAD + (0 if timed.cue else timed.packet.size)
                if is_feed or len(self._batch) >= _BATCH_PACKETS or self._batch_size > _BATCH_BYTES:
                    self._send()
                room = pool.room if pool else _SOUND_ROOM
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
            if self._skip:
                self._missed.reason, self._skip = self._skip.reason, None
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

    def _note_hole(self, hole: Missed) -> None:
        """One that comes before the pictures have resumed belongs to the same loss."""
        if self._missed:
            hole.start, hole.frames = self._missed.start, self._missed.frames
        else:
            self._drain()
            self.backlog.put(Interrupted())
        self._missed, self._resume_by = hole, None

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
