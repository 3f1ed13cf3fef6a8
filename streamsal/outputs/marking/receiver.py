"""Receives a source once, as the bytes of a transport stream."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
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
        if settings.is_excerpt or settings.rate:
            raise UsageError("mark passes on a whole stream, so it takes no start, end or rate")
        options = IngestOptions(
            input=settings.for_cutting(),
            reads=frozenset(),
            realtime=False,
            subtitles=None,
            text=TextSettings(),
            record_in=None,
            record_for=0,
        )
        super().__init__(source, options, Wants(), None, stop)
        # These are known once the first bytes have been given.
        self.live = self.in_segments = False
        self.is_verbatim = False  # The source is itself the one transport stream that is given,
        self.program: int | None = None  # and this is its programme.
        self.timecode: str | None = None  # Which a transport stream cannot carry.
        self._aligner = Aligner()
        self._early: list[tuple[bytes, float]] = []  # Read while the source is being probed.
        self._early_size = 0
        self._is_tapped = False
        self._warned: set[str] = set()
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
        is_tapped = self._is_tapped and part.container.format.name == "mpegts"
        remuxer = None if is_tapped else Remuxer(part.tracks, self._put, self._ever_read)
        if not self._ever_read:
            self.live, self.in_segments = part.live, part.segmented
            self.is_verbatim = is_tapped and not part.segmented
            self.program = part.tracks.program if self.is_verbatim else None
            self.timecode = part.tracks.start_timecode
        elif not self._connected:
            log.info("%s is back", describe(self._source))
        has_track = remuxer and any(track.type == "subtitle" for track in part.tracks.streams)
        if has_track or (part.subtitles and part.subtitles.renditions):
            self._warn_once("the source's subtitle tracks are left out; --subtitles gives words")
        if self._skip:
            log.warning("%.1f s are missing: %s", self._skip.seconds, self._skip.reason)
        self._ever_read = self._connected = True
        early, self._early, self._skip = self._early, [], None
        for chunk in early:
            self.backlog.put(chunk, len(chunk[0]))
        if remuxer:
            part.packets = remuxer.copy(part.packets)
        with closing(remuxer) if remuxer else nullcontext():
            self._drain_part(part, keeps_cue_track=is_tapped)

    def _drain_part(self, part: Part, *, keeps_cue_track: bool) -> None:
        """Reading packets passes them on. Timing them notices a source that is cut short."""
        for timed in timed_packets(part, self._clock):
            if isinstance(timed, TimedPacket) and timed.role == "splice":
                if timed.cue:
                    self._warn_once("the playlist's cue tags are left out")
                elif not keeps_cue_track:
                    self._warn_once("the source's own cues are left out, since it is remuxed")
            if self._stop.is_set():
                break

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)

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
