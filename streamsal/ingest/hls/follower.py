"""Following one media playlist: its segments in order, and what is lost between them."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Event
from typing import TypeVar

from msgspec import Struct

from streamsal.errors import StreamsalError
from streamsal.ingest.failures import explain
from streamsal.ingest.hls.download import MAX_SEGMENT_BYTES, Downloader
from streamsal.ingest.hls.playlist import MediaPlaylist, Segment, load_playlist
from streamsal.ingest.hls.tags import DatedCue
from streamsal.ingest.hls.window import LEFT_THE_PLAYLIST, Entry, Window
from streamsal.ingest.liveness import NO_MEDIA
from streamsal.ingest.parts import Skip, TaggedCue
from streamsal.ingest.protocols.web import WebClient
from streamsal.ingest.settings import InputSettings

log = logging.getLogger(__name__)

T = TypeVar("T")

FAILURES = (OSError, StreamsalError)

_PAUSES = (0.1, 0.3, 0.8)  # Seconds between the tries at a segment.
_HOPELESS = 12  # Timeouts without a segment, after which the rest of a finished playlist is lost.
_SHORTEST_RELOAD, _LONGEST_RELOAD = 0.1, 2.0


class Addresses(Struct):
    """Where the same content may be had, the preferred first."""

    named_by: str
    urls: list[str]


class Fetched(Struct):
    segment: Segment
    init: bytes
    data: bytes
    skip: Skip | None  # What is lost before it.
    restarts: bool  # Its timestamps and coding need not follow on.
    cues: list[TaggedCue]


class Follower:
    """Call `start`, then iterate. `locate` gives fresh addresses, for when the present one dies.

    `find_flaw` tells a segment from an error page, padding or a piece of one. `idle` is called
    before a wait.
    """

    def __init__(
        self,
        client: WebClient,
        locate: Callable[[], Addresses],
        settings: InputSettings,
        stop: Event,
        *,
        find_flaw: Callable[[bytes, bytes, float], str | None] = lambda *_: None,
        idle: Callable[[], None] = lambda: None,
        limit: int = MAX_SEGMENT_BYTES,
    ) -> None:
        self.playlist: MediaPlaylist
        self.url = self._named_by = ""
        self.finished = False  # The playlist had its end from the start.
        self.skip: Skip | None = None  # What is lost since the last segment.
        self.lost: Skip | None = None  # All that is lost.
        self.failure: BaseException | None = None  # The latest, since the last segment.
        self.required = True  # Then it fails if it cannot begin, rather than trying for ever.
        self.on_failure: Callable[[BaseException], None] = lambda _: None
        self._client, self._locate, self._settings, self._stop = client, locate, settings, stop
        self._find_flaw, self._idle = find_flaw, idle
        self._downloader, self._window = Downloader(client, limit), Window(settings.timeout)
        self._pending: deque[Entry] = deque()
        self._restarts = self._begun = False
        self._cues: list[TaggedCue] = []  # Of lost segments, counted from the next one.
        self._dated: list[DatedCue] = []
        self._dated_known: set[tuple[str, str]] = set()
        self._loaded_at = self._fed_at = 0.0

    def start(self, addresses: Addresses, playlist: MediaPlaylist | None = None) -> None:
        """Take the first address that is alive, or else the first that has a playlist."""
        self._named_by, urls = addresses.named_by, addresses.urls
        loaded = {urls[0]: playlist} if playlist else {}
        failures = []
        for url in urls:
            try:
                loaded[url] = loaded.get(url) or self._again(self._load, url)
            except FAILURES as error:
                failures.append(error)
                continue
            if len(urls) == 1 or self._serves(loaded[url], 0) or self._serves(loaded[url], -1):
                loaded = {url: loaded[url]}
                break
        if not loaded:
            raise failures[0]
        self.url, playlist = next(iter(loaded.items()))
        self.finished = playlist.ended
        self._take(playlist)

    def __iter__(self) -> Iterator[Fetched]:
        self._fed_at = time.monotonic()
        while not self._stop.is_set() and (self._pending or not self.playlist.ended):
            if not self._pending:
                self._reload()
            elif fetched := self._next():
                yield fetched
                self._begun, self.failure, self._fed_at = True, None, time.monotonic()
        if not self._begun and self.failure and not self._stop.is_set():
            raise self.failure

    def _next(self) -> Fetched | None:
        """Fetch the oldest pending segment, or give it up, or leave it for another try."""
        segment = self._pending[0].segment
        starved = time.monotonic() - self._fed_at
        if self.playlist.ended and self.failure and starved > _HOPELESS * self._settings.timeout:
            self._give_up(self.failure)
            return None
        last_try = self.playlist.ended or segment.absent
        if self.failure and not last_try:
            # While nothing newer can be had either, the server is away and may come back with it.
            last_try = len(self._pending) > 1 and self._serves(self.playlist, -1)
        try:
            init, data = self._again(self._download, segment)
        except FAILURES as error:
            self._note(error)
            if last_try:
                self._give_up(error)
            else:
                self._reload()
            return None
        self._advance()
        cues = self._cues + self._due_cues(segment) + segment.cues
        cues.sort(key=lambda cue: not cue.fields["scte35"])  # The fuller statement comes first.
        fetched = Fetched(segment, init, data, self.skip, self._restarts, cues)
        self.skip, self._restarts, self._cues = None, False, []
        return fetched

    def _advance(self) -> Segment:
        segment, skip = self._pending.popleft()
        self._restarts |= segment.discontinuity
        if skip:
            self._lose(skip)
        return segment

    def _give_up(self, error: BaseException | None) -> None:
        segment = self._advance()
        self._cues += segment.cues
        reason = f"a segment is lost: {explain(error)}" if error else LEFT_THE_PLAYLIST
        self._lose(Skip(segment.seconds, reason))

    def _lose(self, skip: Skip) -> None:
        self._cues = [TaggedCue(cue.offset - skip.seconds, cue.fields) for cue in self._cues[-16:]]
        if self._begun or self.finished:  # A feed begins wherever it first can.
            self.skip, self.lost = _add(self.skip, skip), _add(self.lost, skip)

    def _due_cues(self, segment: Segment) -> list[TaggedCue]:
        """The dated cues up to its end. At a feed's newest segment, also those still to come."""
        if segment.date is None:
            return []
        earliest = -math.inf if self._begun else -0.5 - (self.skip.seconds if self.skip else 0)
        end = segment.date + segment.seconds if self._pending else math.inf
        due = [TaggedCue(c.date - segment.date, c.fields) for c in self._dated if c.date < end]
        self._dated = [cue for cue in self._dated if cue.date >= end]
        return [cue for cue in due if cue.offset >= earliest]

    def _reload(self) -> None:
        cadence = self.playlist.cadence
        pause = min(max(cadence / 2, _SHORTEST_RELOAD), _LONGEST_RELOAD)
        self._idle()
        if self._stop.wait(self._loaded_at + pause - time.monotonic()):
            return
        self._loaded_at, waiting = time.monotonic(), len(self._pending)
        try:
            self._take(self._load(self.url))
        except FAILURES as error:
            self._note(error)
        has_news = bool(self._pending) and not waiting
        if not has_news and time.monotonic() - self._fed_at > self._settings.timeout + cadence:
            self._fail_over()
            self._fed_at = time.monotonic()

    def _take(self, playlist: MediaPlaylist) -> None:
        self.playlist, self._loaded_at = playlist, time.monotonic()
        entries = self._window.update(playlist)
        if entries:
            listed = {
                s.number: s for s in playlist.segments if s.number < entries[0].segment.number
            }
            while self._pending and self._pending[0].segment.number not in listed:
                self._give_up(self.failure)
            self._pending += entries
            self._dated += [c for c in playlist.dated_cues if c.identity not in self._dated_known]
            self._dated_known = {cue.identity for cue in playlist.dated_cues}
            del self._dated[: -len(playlist.dated_cues) - 16]

    def _fail_over(self) -> None:
        """Change to an address that has what this one lacks, or raise if there is no hope."""
        failure = self.failure or ConnectionError(NO_MEDIA)
        try:
            addresses = self._locate()
        except FAILURES as error:
            addresses, failure = Addresses(self._named_by, []), error
        self._named_by = addresses.named_by
        for url in addresses.urls:
            if url != self.url and (playlist := self._with_news(url)):
                if self._with_news(self.url):  # The whole server was away.
                    return
                log.warning("changing to another HLS playlist: %s", explain(failure))
                listed = {segment.number: segment for segment in playlist.segments}
                self._pending = deque(
                    Entry(listed.get(segment.number, segment), skip)
                    for segment, skip in self._pending
                )
                self.url, self._restarts = url, True
                self._take(playlist)
                return
        if not self._settings.reconnect or (self.required and not self._begun):
            raise failure

    def _with_news(self, url: str) -> MediaPlaylist | None:
        with suppress(*FAILURES):
            playlist = self._load(url)
            if (self._pending or self._window.is_news(playlist)) and self._serves(playlist, -1):
                return playlist
        return None

    def _serves(self, playlist: MediaPlaylist, at: int) -> bool:
        with suppress(*FAILURES, IndexError):
            self._download(playlist.segments[at], playlist)
            return True
        return False

    def _load(self, url: str) -> MediaPlaylist:
        playlist = load_playlist(self._client, url, self._named_by)
        if not isinstance(playlist, MediaPlaylist):
            raise StreamsalError("a master playlist names another")
        return playlist

    def _download(
        self, segment: Segment, playlist: MediaPlaylist | None = None
    ) -> tuple[bytes, bytes]:
        self._idle()
        try:
            init, data = self._downloader.download(segment, (playlist or self.playlist).url)
            if flaw := self._find_flaw(init, data, segment.seconds):
                raise ConnectionError(flaw)
        except FAILURES:
            self._downloader.forget()
            raise
        return init, data

    def _again(self, fetch: Callable[..., T], wanted: str | Segment) -> T:
        # Each wait of a feed that is already failing would leave it further behind.
        hurried = self.failure and self._begun and not self.finished
        for pause in _PAUSES[:1] if hurried else _PAUSES:
            try:
                return fetch(wanted)
            except FAILURES as error:
                if not self._is_worth_repeating(wanted, error) or self._stop.wait(pause):
                    raise
        return fetch(wanted)

    def _is_worth_repeating(self, wanted: str | Segment, error: BaseException) -> bool:
        """Even a 403 may be one cache's only. But a feed moves on while a request times out."""
        if isinstance(wanted, Segment) and wanted.absent:
            return False
        if isinstance(error, TimeoutError):
            return self.finished or not self._begun
        return not isinstance(error, FileNotFoundError | PermissionError)

    def _note(self, error: BaseException) -> None:
        if not self.failure:
            self.on_failure(error)
        self.failure = error


def _add(total: Skip | None, more: Skip) -> Skip:
    return Skip(total.seconds + more.seconds, total.reason) if total else more
