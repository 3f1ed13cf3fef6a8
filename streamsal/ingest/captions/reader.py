"""One source's captions, from the best place that has them."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.ingest.captions.closed import ClosedCaptions
from streamsal.ingest.captions.sidecar import Sidecar, find_sidecar
from streamsal.ingest.captions.timeline import Timeline
from streamsal.ingest.source import public_name
from streamsal.stream.block import Caption
from streamsal.text.settings import TextSettings

if TYPE_CHECKING:
    from streamsal.ingest.captions.embedded import Choice, Embedded
    from streamsal.ingest.captions.rendition import RenditionReader
    from streamsal.ingest.captions.teletext import Teletext
    from streamsal.ingest.hls.variants import Subtitles
    from streamsal.ingest.parts import Part

log = logging.getLogger(__name__)


class CaptionReader:
    """Reads a sidecar, else a subtitle track or HLS rendition, else the captions in the pictures.

    Call `attach` for each container and `begin` at the first frame, then `packet`, `closed` and
    `stamp` as the media passes, and `take` once a tick. `track` describes the sidecar, track or
    rendition in use.
    """

    def __init__(self, source: str, subtitles: str | None, settings: TextSettings) -> None:
        self.track: dict[str, Any] | None = None
        self._settings = settings
        self._sidecar: Sidecar | None = None
        self._embedded: Embedded | None = None
        self._teletext: Teletext | None = None
        self._rendition: RenditionReader | None = None
        self._offered: Subtitles | None = None
        self._closed = ClosedCaptions(settings)
        self._timeline: Timeline | None = None  # The first container's.
        self._elapsed = 0.0  # How far into it media time zero lies.
        self._offset = 0.0
        self._taken = self._attached = -1.0
        self._warned = self._has_text = False
        if subtitles:
            self._open(Path(subtitles))
        elif not settings.names_a_track and (found := find_sidecar(source, settings.language)):
            try:
                self._open(found)
            except StreamsalError as error:
                log.warning("%s; going on without it", error)

    def attach(self, part: "Part") -> Any:
        """The stream whose packets should go to `packet`; or None."""
        settings, offered = self._settings, part.subtitles
        self._timeline = self._timeline or Timeline.of(part)
        if self._sidecar or (self._rendition and offered is self._offered):
            return None
        self.close()
        self.track, self._attached, self._offered = None, self._taken, offered
        if settings.service is not None:
            return None
        if offered and offered.renditions and settings.page is None:
            from streamsal.ingest.captions.rendition import RenditionReader

            reader = self._rendition = RenditionReader(offered, settings)
            self.track = _describe("webvtt", reader.language, index=reader.index)
            return None
        tracks = [stream for stream in part.tracks.streams if stream.type == "subtitle"]
        if not tracks and not settings.names_a_track:
            return None
        from streamsal.ingest.captions.embedded import choose_track, codec_name

        if choice := choose_track(tracks, part.descriptors, settings):
            self._follow(choice, part)
            return choice.stream
        if not self._warned:
            log.warning(
                "%s subtitles cannot be read as text; closed captions are used if there are"
                " any, else only picture and sound (or give --subtitles FILE)",
                ", ".join(sorted({codec_name(track, part.descriptors) for track in tracks})),
            )
        self._warned = True
        return None

    def begin(self, first: float, skipped: float) -> None:
        """The source's first frame has the timestamp `first`; time zero is `skipped` s after it."""
        assert self._timeline
        self._elapsed = self._timeline.elapsed(first) + skipped
        if self._sidecar:
            self._sidecar.align(self._timeline, self._elapsed)

    def packet(self, packet: Any, time: float) -> None:
        """Take a packet of an attached stream, with the media time of its pts."""
        if self._teletext and not packet.stream.codec_context:
            self._teletext.feed(bytes(packet), time)
        elif self._embedded:
            self._embedded.feed(packet, time)
        else:
            self._closed.feed(bytes(packet), time)

    def closed(self, a53: bytes, time: float) -> None:
        """Take a picture's closed captions, in display order."""
        if self.track is None:
            self._closed.feed(a53, time)

    def stamp(self, raw: float, time: float) -> None:
        """Note that the picture at media time `time` had the timestamp `raw`, in seconds."""
        self._offset = raw - time

    def take(self, now: float, last: bool = False) -> list[Caption]:
        """The captions that have become known by `now`."""
        captions = self._closed.take(now, last)
        if self._sidecar:
            captions += self._sidecar.take(now, last)
        if self._teletext:
            captions += self._teletext.take(now, last)
        if self._embedded:
            captions += self._embedded.take(now)
        if self._rendition:
            # After a reconnection, the playlist still lists cues that were taken before it.
            cues = self._rendition.take(now, self._offset, self._elapsed, last)
            captions += [cue for cue in cues if cue.start > self._attached]
        self._has_text |= bool(captions)
        if last and not self._has_text and not self._sidecar:
            self._report_silence()
        taken, self._taken = self._taken, now
        return [
            replace(
                cue,
                known=max(cue.known, 0.0) if cue.known > taken else now,
                start=max(cue.start, 0.0),
            )
            for cue in captions
            if cue.start > 0 or cue.end > 0
        ]

    def close(self) -> None:
        if self._rendition:
            self._rendition.close()
        self._rendition = None

    def _open(self, path: Path) -> None:
        self._sidecar = Sidecar(path, self._settings)
        name = public_name(path.name)
        self.track = _describe(path.suffix[1:].lower(), self._sidecar.language, file=name)

    def _follow(self, choice: "Choice", part: "Part") -> None:
        from streamsal.ingest.captions.embedded import LINE21, TELETEXT, Embedded
        from streamsal.ingest.captions.teletext import Teletext, declared_pages

        codec = choice.codec
        track = _describe(codec, choice.language, index=choice.stream.index)
        if codec != TELETEXT:
            self.track = track
            self._embedded = None if codec == LINE21 else self._embedded or Embedded()
            return
        if not self._teletext or self._teletext.pages != choice.pages:
            self._teletext = Teletext(choice.pages)
        if choice.pages:  # Else subtitles may begin at any time or never, as closed captions do.
            offered = [page for data in part.descriptors.values() for page in declared_pages(data)]
            pages = dict.fromkeys([*offered, *choice.pages])
            listed = [page._asdict() | {"used": page in choice.pages} for page in pages]
            self.track = track | {"pages": listed}

    def _report_silence(self) -> None:
        settings = self._settings
        if settings.page is not None:
            log.warning("teletext page %d had no subtitles", settings.page)
        elif settings.service is not None:
            log.warning("CEA-708 service %d had no captions", settings.service)
        elif settings.channel != 1:
            log.warning("CEA-608 channel %d had no captions", settings.channel)


def _describe(codec: str, language: str | None, **place: Any) -> dict[str, Any]:
    return {"kind": "subtitles", "codec": codec, "language": language, **place}
