"""The choice of a programme and its tracks."""

import re
from fractions import Fraction
from threading import Lock
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.settings import InputSettings
from streamsal.ingest.sound_tracks import SoundTracks, is_named, no_such_track, track_names

MAX_PIXELS = 8192 * 4608

_USUAL_RATES = [Fraction(rate * 1000, 1001) for rate in (24, 30, 48, 60, 120)]
_USUAL_RATES += map(Fraction, (10, 12, 15, 24, 25, 30, 48, 50, 60, 100, 120))
_LOGGING = Lock()
_TEXT_AS_VIDEO = ("tty", "bin", "xbin", "adf", "idf")


class Tracks:
    """The picture, sound and splice messages of one programme, as the settings choose them."""

    def __init__(self, container: InputContainer, settings: InputSettings) -> None:
        if container.format.name in _TEXT_AS_VIDEO:
            raise StreamsalError("it is text, not video or sound")
        self._container, self._channels = container, settings.channels
        self._programs = _programs(container)
        self._renditions: dict[int, str | None] = {}  # Their languages, by index.
        self._rendition: int | None = None  # The one in use.
        self.program = self._choose_program(settings)
        self.streams = [
            stream
            for stream in container.streams
            if self.program is None or stream.index in self._programs[self.program]
        ]
        videos = [stream for stream in self.streams if _is_moving_picture(stream)]
        sounds = [s for s in self.streams if s.type == "audio" and s.codec_context]
        videos.sort(key=lambda video: not _pixels(video))
        self.video: VideoStream | None = _choose_video(videos, settings.video)
        self.sound = SoundTracks(sounds, settings.audio, settings.channels)
        self.frame_rate = _frame_rate(self.video) if self.video else None
        self.splices = [s for s in self.streams if s.type == "data" and s.name == "scte_35"]
        if not (self.video or self.audio):
            raise StreamsalError("it has no picture or sound that can be decoded")
        if self.video and _pixels(self.video) > MAX_PIXELS:
            size = f"{self.video.width}x{self.video.height}"
            raise StreamsalError(f"its picture of {size} is over the limit of 8192x4608")

    @property
    def audio(self) -> AudioStream | None:
        """The sound track that the clock follows."""
        return self.sound.streams[0] if self.sound.streams else None

    @property
    def start_timecode(self) -> str | None:
        tags = [*(stream.metadata for stream in self.streams), self._container.metadata]
        found = (tag.get("timecode") or tag.get("TIMECODE") or "" for tag in tags)
        return next((t for t in found if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d{2,3}", t)), None)

    @property
    def pixel_aspect(self) -> str | None:
        aspect = self.video and self.video.sample_aspect_ratio
        return f"{aspect.numerator}/{aspect.denominator}" if aspect and aspect != 1 else None

    @property
    def start(self) -> float | None:
        """The timestamp, in seconds, from which players and FFmpeg count."""
        if self._programs:  # In a transport stream they go by the tracks that they take.
            starts = map(_first_timestamp, (self.video, self.audio))
            return min((start for start in starts if start is not None), default=None)
        start = self._container.start_time
        return None if start is None else start / av.time_base

    @property
    def picture_start(self) -> float | None:
        return _first_timestamp(self.video)

    @property
    def count(self) -> int:
        return max([len(self._container.streams), *(index + 1 for index in self._renditions)])

    def set_variant(self, number: int) -> None:
        """In HLS, the programme is the variant."""
        self.program, self._programs = number, {number: list(range(self.count))}

    def set_renditions(
        self, languages: dict[int, str | None], used: int | None, sound: Any
    ) -> None:
        """Take the sound from an HLS rendition, whose stream is in another container."""
        self._renditions, self._rendition = languages, used
        self.sound = SoundTracks([sound] if sound else [], None, self._channels)

    def describe(self) -> list[dict[str, Any]]:
        """Every picture and sound track, and whether it is the one in use."""
        owners = {index: number for number, held in self._programs.items() for index in held}
        kinds = ("video",) if self._renditions else ("video", "audio")
        listed = [
            self._describe(stream, stream.index, stream.language, owners.get(stream.index))
            for stream in self._container.streams
            if stream.type in kinds and stream.codec_context
        ]
        for index, language in self._renditions.items():
            sound = self.audio if index == self._rendition else None
            listed.append(self._describe(sound, index, language, self.program))
        return listed

    def _describe(
        self, stream: Any, index: int, language: str | None, program: int | None
    ) -> dict[str, Any]:
        """A rendition that is not fetched has no stream."""
        heard = self.sound.heard().get(stream)
        used = stream is not None and (stream is self.video or heard is not None)
        return {
            "kind": stream.type if stream else "audio",
            "index": index,
            "codec": stream and stream.codec_context.codec.canonical_name,
            "language": language,
            "program": program,
            "used": used,
        } | (_sound_format(stream, heard) if stream and stream.type == "audio" else {})

    def _choose_program(self, settings: InputSettings) -> int | None:
        if settings.program is not None:
            if settings.program not in self._programs:
                known = ", ".join(map(str, self._programs)) or "none"
                raise UsageError(f"it has no programme {settings.program} (it has: {known})")
            return settings.program
        streams = self._container.streams

        def merit(number: int) -> tuple[bool, ...]:
            held = [streams[index] for index in self._programs[number] if index < len(streams)]
            names = [settings.video, *track_names(settings.audio)]
            named = any(is_named(stream, name) for stream in held for name in names)
            videos = list(filter(_is_moving_picture, held))
            return named, any(map(_pixels, videos)), bool(videos), bool(held)

        return max(self._programs, key=merit, default=None)


def usual_rate(stated: Any) -> Fraction:
    """The standard frame rate that a container with a coarse clock only comes near."""
    rate = Fraction(stated.numerator, stated.denominator)
    usual = min(_USUAL_RATES, key=lambda usual: abs(usual - rate))
    return usual if abs(usual - rate) < rate / 2000 else rate


def _frame_rate(video: VideoStream) -> Fraction | None:
    rates = [rate for rate in (video.guessed_rate, video.average_rate) if rate and rate <= 300]
    if not rates:
        return None
    # A guess far above the average counts fields, or the finest step of a variable rate.
    return usual_rate(rates[-1] if rates[0] > 1.9 * rates[-1] else rates[0])


def _first_timestamp(stream: Any) -> float | None:
    """In seconds, if there is such a stream and its container tells."""
    if stream is None or stream.start_time is None or not stream.time_base:
        return None
    return float(stream.start_time * stream.time_base)


def _programs(container: Any) -> dict[int, list[int]]:
    """Each programme's stream indices, which PyAV shows only in FFmpeg's printed summary."""
    if container.format.name not in ("mpegts", "rtp"):
        return {}
    with _LOGGING, av.logging.Capture(local=False):  # Other threads' messages go nowhere.
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            listed = container.dumps_format().partition("No Program")[0]
        finally:
            av.logging.set_level(level)
    parts = re.split(r"^  Program (\d+)", listed, flags=re.MULTILINE)[1:]
    return {
        int(number): [int(i) for i in re.findall(r"^  Stream #\d+:(\d+)", text, re.MULTILINE)]
        for number, text in zip(parts[::2], parts[1::2], strict=True)
    }


def _choose_video(streams: list[Any], wanted: int | None) -> Any:
    named = [stream for stream in streams if wanted is None or is_named(stream, wanted)]
    if wanted is not None and not named:
        raise no_such_track(streams, wanted, "video")
    return named[0] if named else None


def _sound_format(stream: Any, heard: list[int] | None) -> dict[str, Any]:
    context = stream.codec_context
    some = {"used_channels": heard} if heard and len(heard) < context.channels else {}
    return {"sample_rate": context.sample_rate, "channels": context.channels, **some}


def _is_moving_picture(stream: Stream) -> bool:
    cover = stream.disposition & Disposition.attached_pic
    return stream.type == "video" and bool(stream.codec_context) and not cover


def _pixels(video: Any) -> int:
    return video.codec_context.width * video.codec_context.height
