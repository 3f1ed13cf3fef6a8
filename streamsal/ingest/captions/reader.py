"""One source's captions, from the best place that has them."""

import logging
import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.ingest.captions.line21 import Line21
from streamsal.ingest.captions.sidecar import find_sidecar, read_sidecar
from streamsal.ingest.source import public_name
from streamsal.stream.block import Caption
from streamsal.text.languages import language_code
from streamsal.text.settings import TextSettings

if TYPE_CHECKING:
    from streamsal.ingest.captions.embedded import Embedded
    from streamsal.ingest.captions.rendition import RenditionReader
    from streamsal.ingest.hls.variants import Subtitles

log = logging.getLogger(__name__)

# Chapters, our own exports among them, are often saved as `film.vtt` beside the video.
_CHAPTER = re.compile(r"(Chapter|Scene|Shot|Highlight|Part) \d+")


class CaptionReader:
    """Reads a sidecar, else a subtitle track or HLS rendition, else CEA-608 in the pictures.

    Call `attach` for each container, then `packet`, `closed` and `stamp` as the media passes, and
    `take` once a tick. `track` describes the sidecar, track or rendition in use.
    """

    def __init__(self, source: str, subtitles: str | None, settings: TextSettings) -> None:
        self.track: dict[str, Any] | None = None
        self._settings = settings
        self._sidecar: deque[Caption] | None = None
        self._embedded: Embedded | None = None
        self._rendition: RenditionReader | None = None
        self._offered: Subtitles | None = None
        self._line21 = Line21(settings.channel, settings.delay)
        self._offset = 0.0
        self._taken = self._attached = -1.0
        self._warned = False
        if subtitles:
            self._open(Path(subtitles))
        elif settings.track is None and (found := find_sidecar(source, settings.language)):
            try:
                self._open(found)
            except StreamsalError as error:
                log.warning("%s; going on without it", error)

    def attach(self, streams: Sequence[Any], offered: "Subtitles | None" = None) -> Any:
        """The stream, out of one programme's, whose packets should go to `packet`; or None."""
        tracks = [stream for stream in streams if stream.type == "subtitle"]
        if self._sidecar is not None or (self._rendition and offered is self._offered):
            return None
        self.close()
        self.track, self._attached, self._offered = None, self._taken, offered
        if offered and offered.renditions:
            from streamsal.ingest.captions.rendition import RenditionReader

            reader = self._rendition = RenditionReader(offered, self._settings)
            self.track = _describe("webvtt", reader.language, index=reader.index)
            return None
        if not tracks and self._settings.track is None:
            return None
        from streamsal.ingest.captions.embedded import LINE21, Embedded, choose_track, codec_name

        stream = choose_track(tracks, self._settings)
        if stream is None:
            if not self._warned:
                log.warning(
                    "%s subtitles cannot be read as text; CEA-608 captions are used if there are"
                    " any, else only picture and sound (or give --subtitles FILE)",
                    ", ".join(sorted(set(map(codec_name, tracks)))),
                )
            self._warned = True
            return None
        codec, language = codec_name(stream), language_code(stream.language)
        self.track = _describe(codec, language, index=stream.index)
        self._embedded = None if codec == LINE21 else self._embedded or Embedded()
        return stream

    def packet(self, packet: Any, time: float) -> None:
        """Take a packet of the attached stream, with the media time of its pts."""
        if self._embedded:
            self._embedded.feed(packet, time)
        else:
            self._line21.feed(bytes(packet), time)

    def closed(self, a53: bytes, time: float) -> None:
        """Take a picture's closed captions, in display order."""
        if self.track is None:
            self._line21.feed(a53, time)

    def stamp(self, raw: float, time: float) -> None:
        """Note that the picture at media time `time` had the timestamp `raw`, in seconds."""
        self._offset = raw - time

    def take(self, now: float, last: bool = False) -> list[Caption]:
        """The captions that have become known by `now`."""
        if last:
            self._line21.close(now)
        captions = self._line21.take(now)
        while self._sidecar and self._sidecar[0].known <= now:
            captions.append(self._sidecar.popleft())
        if self._embedded:
            captions += self._embedded.take(now)
        if self._rendition:
            # After a reconnection, the playlist still lists cues that were taken before it.
            cues = self._rendition.take(now, self._offset)
            captions += [cue for cue in cues if cue.start > self._attached]
        taken, self._taken = self._taken, now
        return [cue if cue.known > taken else replace(cue, known=now) for cue in captions]

    def close(self) -> None:
        if self._rendition:
            self._rendition.close()
        self._rendition = None

    def _open(self, path: Path) -> None:
        captions = read_sidecar(path, self._settings)
        if not captions:
            raise StreamsalError(f"{path} has no subtitles in it")
        if all(_CHAPTER.fullmatch(caption.text) for caption in captions):
            raise StreamsalError(f"{path} lists chapters, not subtitles")
        self._sidecar = deque(captions)
        name = public_name(path.name)
        self.track = _describe(path.suffix[1:].lower(), captions[0].language, file=name)


def _describe(codec: str, language: str | None, **place: Any) -> dict[str, Any]:
    return {"kind": "subtitles", "codec": codec, "language": language, **place}
