"""An HLS source as parts: one variant, with its sound and the offer of its subtitles."""

import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from threading import Event
from typing import Any

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.ingest.containers import Opener
from streamsal.ingest.failures import explain
from streamsal.ingest.hls.follower import Addresses, Follower
from streamsal.ingest.hls.integrity import find_flaw
from streamsal.ingest.hls.playlist import (
    MAX_PLAYLIST_BYTES,
    MasterPlaylist,
    MediaPlaylist,
    Rendition,
    Variant,
    load_playlist,
    parse_playlist,
)
from streamsal.ingest.hls.segments import SegmentReader
from streamsal.ingest.hls.sound import SoundRendition
from streamsal.ingest.hls.variants import Subtitles, choose_sound, rank_variants, renditions
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.parts import Outage, Part, Skip
from streamsal.ingest.protocols.bytestream import ByteStream
from streamsal.ingest.protocols.web import WebClient, gather

log = logging.getLogger(__name__)

_MAX_SUBTITLE_BYTES = 8 << 20


class HlsReader:
    """`body` is that of the source's own playlist, which redirects led to at `address`."""

    def __init__(
        self,
        client: WebClient,
        address: str,
        body: ByteStream,
        opener: Opener,
        stop: Event,
        idle: Callable[[], None],
    ) -> None:
        self._client, self._settings, self._stop, self._idle = client, opener.settings, stop, idle
        self._seen, self._tap = opener.seen, opener.tap
        data = gather(iter(body.read, b""), MAX_PLAYLIST_BYTES)
        body.check()
        top = parse_playlist(data, address)
        self._master = self._as_master(top)
        self._picture = self._follower(self._variant_urls, stop, find_flaw=find_flaw, idle=idle)
        self._picture.start(
            self._variant_urls(self._master), top if isinstance(top, MediaPlaylist) else None
        )
        self._variant = self._variant_in_use()
        segments = self._picture.playlist.segments
        # None for a live playlist.
        self.duration = (
            round(sum(s.seconds for s in segments), 6) if self._picture.finished else None
        )

    def parts(self, liveness: Liveness) -> Iterator[Part | Outage | Skip]:
        """After the last, a finished playlist that lost anything raises an error."""
        closed, finished = Event(), self._picture.finished
        offered = dict(enumerate(renditions(self._master, "AUDIO", self._variant.audio), 1))
        chosen = choose_sound(offered, self._settings.audio) if offered else None
        followers, sound = [self._picture], None
        readers = [SegmentReader(self._picture, self._opener(by_rendition=bool(offered)))]
        try:
            if chosen and offered[chosen].url and self._variant.has_picture:
                follower = self._follow(offered[chosen], closed, find_flaw=find_flaw)
                opener = self._opener(by_rendition=True, video=None)
                follower.required = False
                followers.append(follower)
                readers.append(SegmentReader(follower, opener, only_sound=True))
                patience = math.inf if finished else follower.playlist.cadence + 1
                sound = SoundRendition(readers[1], patience, closed, self._stop, self._idle)
            skipped, subtitles = 0.0, None
            for item in readers[0].parts(liveness):
                if isinstance(item, Part):
                    cadence = self._picture.playlist.cadence
                    item.segmented, item.follows_wall = True, False
                    item.failure = lambda: self._picture.failure
                    item.segment_length, item.cadence = cadence, 0.0 if finished else cadence
                    stream = sound and sound.join(item, readers[0], skipped + 4 * cadence)
                    languages = {index: sound.language for index, sound in offered.items()}
                    self._variant = self._variant_in_use()
                    item.tracks.set_variant(self._variant.number)
                    if sound:
                        item.tracks.set_renditions(languages, chosen, stream)
                    subtitles = item.subtitles = subtitles or self._subtitles(item)
                skipped = skipped + item.seconds if isinstance(item, Skip) else 0.0
                yield item
        finally:
            closed.set()
        losses = [*(f.lost for f in followers), *(reader.unreadable for reader in readers)]
        if finished and not self._stop.is_set() and (lost := next(filter(None, losses), None)):
            raise StreamsalError(f"{lost.seconds:.1f} s of it are missing: {lost.reason}")

    def _opener(self, *, by_rendition: bool, **changes: Any) -> Opener:
        """The playlist has made the choices of programme, and perhaps of sound."""
        audio = None if by_rendition else self._settings.audio
        settings = replace(self._settings, program=None, format=None, audio=audio, **changes)
        opener = Opener(settings, seen=self._seen)
        opener.is_feed, opener.may_jump = not self._picture.finished, True
        opener.tap = opener.tap if by_rendition else self._tap  # Only segments that hold it all.
        return opener

    def _subtitles(self, part: Part) -> Subtitles:
        offered = renditions(self._master, "SUBTITLES", self._variant.subtitles)
        numbered = enumerate((r for r in offered if r.url), part.tracks.count)
        follow = partial(self._follow, limit=_MAX_SUBTITLE_BYTES)
        return Subtitles(dict(numbered), not self._picture.finished, follow)

    def _follow(self, rendition: Rendition, stop: Event, **options: Any) -> Follower:
        def urls(master: MasterPlaylist) -> Addresses:
            """Its own, and then those of its namesakes in other groups."""
            same = [r for r in master.renditions if replace(r, url="", group="") == wanted]
            same.sort(key=lambda other: other.group != rendition.group)
            return Addresses(master.url, [other.url for other in same if other.url])

        wanted = replace(rendition, url="", group="")
        follower = self._follower(urls, stop, **options)
        follower.start(urls(self._master))
        return follower

    def _follower(
        self, urls: Callable[[MasterPlaylist], Addresses], stop: Event, **options: Any
    ) -> Follower:
        def locate() -> Addresses:
            source = self._client.source  # Its redirects and addresses may have expired.
            self._master = self._as_master(load_playlist(self._client, source, source))
            return urls(self._master)

        follower = Follower(self._client, locate, self._settings, stop, **options)
        follower.on_failure = lambda error: log.info("an HLS request failed: %s", explain(error))
        return follower

    def _as_master(self, playlist: MasterPlaylist | MediaPlaylist) -> MasterPlaylist:
        if isinstance(playlist, MasterPlaylist):
            return playlist
        source = self._client.source
        return MasterPlaylist(source, [Variant(0, source, 0, None, None, True, None, None)], [])

    def _variant_urls(self, master: MasterPlaylist) -> Addresses:
        urls: list[str] = []
        for variant in rank_variants(master, self._settings):
            sounds = dict(enumerate(renditions(master, "AUDIO", variant.audio), 1))
            alone = sounds and not variant.has_picture  # The rendition is then all there is.
            url = sounds[choose_sound(sounds, self._settings.audio)].url if alone else None
            urls.append(url or variant.url)
        return Addresses(master.url, list(dict.fromkeys(urls)))

    def _variant_in_use(self) -> Variant:
        ranked = rank_variants(self._master, self._settings)
        return next((variant for variant in ranked if variant.url == self._picture.url), ranked[0])
