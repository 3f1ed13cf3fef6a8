"""Subtitle files: finding the one beside a video, reading it, and giving its cues in time."""

import logging
import math
import os
import re
from collections import deque
from itertools import pairwise
from pathlib import Path

from streamsal.errors import StreamsalError
from streamsal.files import decode_text, read_bytes
from streamsal.ingest.captions.timed_text import MAX_CUE_CHARACTERS, Document, TimedText
from streamsal.ingest.captions.timeline import Timeline
from streamsal.stream.block import Caption
from streamsal.text.languages import language_code
from streamsal.text.settings import TextSettings

log = logging.getLogger(__name__)

SUFFIXES = ("srt", "vtt", "ass", "ssa", "ttml", "dfxp", "scc", "stl")
_QUALIFIERS = ("captions", "subtitles", "subs", "sdh", "cc", "default", "forced")
_STL = re.compile(rb"...STL\d\d\.01", re.DOTALL)
# Chapters, our own exports among them, are often saved as `film.vtt` beside the video.
_CHAPTER = re.compile(r"(Chapter|Scene|Shot|Highlight|Part) \d+")
_LONGEST_TITLE = 60
_SHORTEST_CHAPTERS = 15.0  # Seconds, on average.


def find_sidecar(video: str | Path, language: str = "en") -> Path | None:
    """`film.en.srt` for `film.mp4` in the wanted language, else `film.srt`, else any language."""
    if not os.path.isfile(video):
        return None
    video = Path(video)
    try:
        names = [name for name in os.listdir(video.parent) if name.startswith(f"{video.stem}.")]
    except OSError:
        return None
    ranked = []
    for name in names:
        *tags, suffix = name[len(video.stem) + 1 :].lower().split(".")
        # Any other tag means something else: chapters, descriptions, another video's subtitles.
        if suffix in SUFFIXES and all(tag in _QUALIFIERS or _language(tag) for tag in tags):
            named = next(filter(None, map(_language, tags)), None)
            fit = (named != language_code(language), named is not None)
            ranked.append(("forced" in tags, fit, SUFFIXES.index(suffix), name))
    return video.with_name(min(ranked)[-1]) if ranked else None


class Sidecar:
    """A file's cues, each given when it starts."""

    def __init__(self, path: Path, settings: TextSettings) -> None:
        self._path, self._timecode = path, settings.timecode
        self._document = read_sidecar(path, settings)
        self.language = self._document.language
        self._waiting = deque(self._document.cues)
        self._zero = 0.0  # The file's time at media time zero.
        self._fits = False  # Whether any cue is known to fall in the programme.
        if not self._waiting:
            raise StreamsalError(f"{path} has no subtitles in it")
        if _are_chapters(self._document.cues):
            raise StreamsalError(f"{path} lists chapters, not subtitles")

    def align(self, timeline: Timeline, elapsed: float) -> None:
        """Media time zero lies `elapsed` seconds into the container's timeline."""
        origin = timeline.origin_in(self._document, self._timecode)
        self._zero, last = origin + elapsed, origin + (timeline.duration or -math.inf)
        # Only a part of the programme may be read.
        self._fits = any(origin < end and start < last for start, end, _ in self._document.cues)

    def take(self, now: float, last: bool = False) -> list[Caption]:
        captions = []
        while self._waiting and round(self._waiting[0][0] - self._zero, 6) <= now:
            first, final, text = self._waiting.popleft()
            start, end = round(first - self._zero, 6), round(final - self._zero, 6)
            captions.append(Caption(start, start, end, text, self.language))
        self._fits |= any(caption.end > 0 for caption in captions)
        if last and not self._fits:
            cues = self._document.cues
            log.warning(
                "none of the subtitles in %s falls in the programme: they run from %s to %s, and"
                " it from %s to %s (text.timecode can give the first picture's time)",
                self._path,
                *map(_clock, (cues[0][0], cues[-1][1], self._zero, self._zero + now)),
            )
        return captions


def read_sidecar(path: str | Path, settings: TextSettings) -> Document:
    """The file's cues in order, with its own times."""
    from streamsal.ingest.captions.formats import parse_document

    data = read_bytes(path)
    try:
        if _STL.match(data):
            from streamsal.ingest.captions.documents import parse_stl

            document = parse_stl(data)
        else:
            document = parse_document(decode_text(data, path, settings.encoding), settings.channel)
    except ValueError as error:
        raise StreamsalError(f"cannot read the subtitles in {path}: {error}") from None
    for start, _, text in document.cues:
        if len(text) > MAX_CUE_CHARACTERS:
            raise StreamsalError(
                f"{path}: the cue at {start:g} s is over the limit"
                f" of {MAX_CUE_CHARACTERS} characters"
            )
    # A short part with a capital belongs to the title, as in This.Is.Us.srt.
    tags = [tag for tag in Path(path).stem.split(".")[1:][-2:] if tag.islower() or len(tag) > 3]
    language = next(filter(None, map(_language, [*tags, document.language or ""])), None)
    return document._replace(cues=document.in_order(), language=language)


def _are_chapters(cues: list[TimedText]) -> bool:
    """They are numbered, or else titles of long stretches that leave no moment out."""
    numbered = [bool(_CHAPTER.fullmatch(text)) for _, _, text in cues]
    is_tiled = cues[0][0] == 0 and all(a[1] == b[0] for a, b in pairwise(cues))
    are_titles = all(len(text) <= _LONGEST_TITLE and "\n" not in text for _, _, text in cues)
    are_long = len(cues) > 1 and cues[-1][1] >= _SHORTEST_CHAPTERS * len(cues)
    return all(numbered) or (is_tiled and are_titles and (are_long or any(numbered)))


def _clock(seconds: float) -> str:
    minutes, whole = divmod(round(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole:02}"


def _language(tag: str) -> str | None:
    code = language_code(tag)
    return code if code and len(code) == 2 and code.isalpha() and code not in _QUALIFIERS else None
