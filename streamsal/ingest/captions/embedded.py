"""Subtitle tracks inside a container."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from av.stream import Disposition

from streamsal.errors import UsageError
from streamsal.ingest.captions.markup import from_ass, from_html, tidy
from streamsal.ingest.captions.teletext import DeclaredPage, declared_pages, is_teletext
from streamsal.ingest.captions.timed_text import split_long
from streamsal.stream.block import Caption
from streamsal.text.languages import language_code
from streamsal.text.settings import TextSettings

LINE21, TELETEXT = "eia_608", "dvb_teletext"
_BROADCAST_FORMATS = ("mpegts", "rtp", "rtsp", "sdp", "wtv")
_UNTIMED = 3.0  # How long a cue without a duration lasts.
_MOST_WAITING = 20_000


def _utf8(data: bytes) -> str:
    return data.decode(errors="replace")


_READERS: dict[str, Callable[[bytes], str]] = {
    "ass": lambda data: from_ass(_utf8(data).split(",", 8)[-1]),
    "mov_text": lambda data: from_html(_utf8(data[2 : 2 + int.from_bytes(data[:2])])),
    "subrip": lambda data: from_html(_utf8(data)),
    "text": lambda data: tidy(_utf8(data)),
    "webvtt": lambda data: from_html(_utf8(data)),
}


def codec_name(stream: Any, descriptors: Mapping[int, bytes]) -> str:
    """FFmpeg's name for the format, which PyAV tells only if it has a decoder."""
    if stream.codec_context:
        return stream.codec_context.codec.canonical_name
    if stream.id in descriptors:
        return TELETEXT if is_teletext(descriptors[stream.id]) else "unknown"
    return TELETEXT if stream.container.format.name in _BROADCAST_FORMATS else "unknown"


class Choice(NamedTuple):
    """A track; of teletext, those of its pages that are in one language."""

    stream: Any
    codec: str
    language: str | None
    pages: Sequence[DeclaredPage] = ()


def choose_track(
    tracks: Sequence[Any], descriptors: Mapping[int, bytes], settings: TextSettings
) -> Choice | None:
    """The text track that was asked for, or else the fullest one in the wanted language."""
    readable = (*_READERS, LINE21, TELETEXT)
    usable = [track for track in tracks if codec_name(track, descriptors) in readable]
    if settings.track is not None:
        indexes = ", ".join(str(track.index) for track in usable) or "none"
        usable = [track for track in usable if track.index == settings.track]
        if not usable:
            raise UsageError(
                f"text.track: {settings.track} is no text track (there are: {indexes})"
            )
    choices = [choice for track in usable for choice in _choices(track, descriptors)]
    if settings.page is not None:
        return _choose_page(choices, settings.page)

    def rank(choice: Choice) -> tuple[bool, ...]:
        disposition = choice.stream.disposition
        return (
            choice.codec == TELETEXT and not choice.pages,
            bool(disposition & (Disposition.forced | Disposition.comment)),
            choice.language != language_code(settings.language),
            choice.language is not None,
            not disposition & Disposition.default,
        )

    return min(choices, key=rank, default=None)


def _choices(track: Any, descriptors: Mapping[int, bytes]) -> list[Choice]:
    if (codec := codec_name(track, descriptors)) != TELETEXT:
        return [Choice(track, codec, language_code(track.language))]
    pages = declared_pages(descriptors.get(track.id, b""))
    return [
        Choice(track, codec, language, [page for page in pages if page.language == language])
        for language in dict.fromkeys([page.language for page in pages] or [None])
    ]


def _choose_page(choices: Sequence[Choice], number: int) -> Choice:
    """A page may well be sent without being declared."""
    teletext = [choice for choice in choices if choice.codec == TELETEXT]
    if not teletext:
        raise UsageError("text.page: it has no teletext")
    for choice in teletext:
        if pages := [page for page in choice.pages if page.page == number]:
            return choice._replace(pages=pages)
    return Choice(teletext[0].stream, TELETEXT, None, [DeclaredPage(number, None, False)])


class Embedded:
    """Holds a track's cues from when they are demultiplexed until they start."""

    def __init__(self) -> None:
        self._waiting: list[Caption] = []

    def feed(self, packet: Any, time: float) -> None:
        text = _READERS[codec_name(packet.stream, {})](bytes(packet))
        if text and len(self._waiting) < _MOST_WAITING:
            length = float(packet.duration * packet.time_base) if packet.duration else _UNTIMED
            language = language_code(packet.stream.language)
            cues = split_long((time, time + length, text))
            self._waiting += [Caption(cue[0], *cue, language) for cue in cues]

    def take(self, now: float) -> list[Caption]:
        started = [caption for caption in self._waiting if caption.start <= now]
        self._waiting = [caption for caption in self._waiting if caption.start > now]
        return started
