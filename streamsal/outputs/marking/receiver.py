"""Receives a source once, as the bytes of a transport stream."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from threading import Event, Thread

from streamsal.errors import UsageError
from streamsal.ingest.connection import Connection
from streamsal.ingest.decoding.video import Wants
from streamsal.ingest.demuxer import Demuxer, Ended, Lost
from streamsal.ingest.failures import describe
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.packets import TimedPacket, timed_packets
from streamsal.ingest.parts import Part
from streamsal.ingest.settings import IngestOptions, InputSettings
from streamsal.ingest.source import DEVICE_SCHEMES, scheme
from streamsal.outputs.marking.packets import Aligner
from streamsal.outputs.marking.remux import Remuxer
from streamsal.text.settings import TextSettings

log = logging.getLogger(__name__)

_MOST_BYTES = 64 << 20  # That wait for the reader, or for the first picture or sound.
_LAST_READ = 0.5  # For how long a read that is under way is awaited, once stopped.


class Receiver(Demuxer):
    """Ingest's reading and reconnecting, with the packets passed on rather than decoded.

    Iterating gives each chunk with the time that it arrived, and an empty one now and then while
    nothing does. It ends with the source, or once `stop` is set and all that came has been given.
    """

    def __init__(self, source: str, settings: InputSettings, stop: Event) -> None:
        if scheme(source) in DEVICE_SCHEMES:
            raise UsageError("a capture device gives raw pictures, and mark encodes nothing")
        options = IngestOptions(
            input=settings.for_cutting(),
            reads=frozenset(),
            realtime=False,
            subtitles=None,
            text=TextSettings(),
            record_in=None,
            record_for=0,
        )
        super().__init__(source, options, Wants(False, False, False, False), None, stop)
        # These are known once the first bytes have been given.
        self.live = self.remuxed = self.in_segments = False
        self.program: int | None = None  # Of the bytes, where they are the source's own.
        self._aligner = Aligner()
        self._early: list[tuple[bytes, float]] = []  # Read while the source is being probed.
        self._early_size = 0
        self._is_tapped = self._told_of_cues = False
        self._thread = Thread(target=self.run, name="streamsal-receive", daemon=True)

    def __iter__(self) -> Iterator[tuple[bytes, float]]:
        self._thread.start()
        while True:
            if self._stop.is_set() and not self.backlog.size:
                self._thread.join(_LAST_READ)
            match self.backlog.get():
                case Ended(error):
                    if error:
                        raise error
                    return
                case Lost(reason):
                    log.warning("waiting for %s: %s", describe(self._source), reason)
                case None if self._stop.is_set():
                    return
                case chunk:
                    yield chunk or (b"", time.monotonic())

    def close(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(_LAST_READ)

    def _attempt(self, connection: Connection) -> Exception | None:
        # The last connection may have ended within a packet.
        self._aligner, self._is_tapped = Aligner(), False
        self._early, self._early_size = [], 0
        connection.opener.tap = self._tap
        return super()._attempt(connection)

    def _read(self, part: Part, liveness: Liveness) -> None:
        remuxer = None if self._is_tapped else Remuxer(part.tracks, self._put, self._ever_read)
        if not self._ever_read:
            self.live, self.remuxed, self.in_segments = part.live, bool(remuxer), part.segmented
            self.program = None if remuxer else part.tracks.program
        elif not self._connected:
            log.info("%s is back", describe(self._source))
        if self._skip:
            log.warning("%.1f s are missing: %s", self._skip.seconds, self._skip.reason)
        self._ever_read = self._connected = True
        early, self._early, self._skip = self._early, [], None
        for chunk in early:
            self.backlog.put(chunk, len(chunk[0]))
        if remuxer:
            with closing(remuxer):
                self._remux(part, remuxer)
        else:
            for _ in part.packets:  # Reading them taps their bytes, and keeps a feed alive.
                if self._stop.is_set():
                    break

    def _remux(self, part: Part, remuxer: Remuxer) -> None:
        part.packets = remuxer.copy(part.packets)
        for timed in timed_packets(part, self._clock):  # It notices a source that is cut short.
            if isinstance(timed, TimedPacket) and timed.role == "splice" and not self._told_of_cues:
                log.warning("the source's own cues are left out, since it must be remuxed")
                self._told_of_cues = True
            if self._stop.is_set():
                break

    def _tap(self, data: bytes) -> None:
        self._is_tapped, packets = True, self._aligner.push(data)
        if self._ever_read:
            self._put(packets)
        elif packets:
            if self._early_size > _MOST_BYTES:
                self._early, self._early_size = [], 0
            self._early.append((packets, time.monotonic()))
            self._early_size += len(packets)

    def _put(self, data: bytes) -> None:
        if data:
            self.backlog.put((data, time.monotonic()), len(data))
            self.backlog.wait_below(_MOST_BYTES)
