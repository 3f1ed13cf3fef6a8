"""The one MP4 writer: H.264, AAC and timed text."""

import math
import struct
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Disposition
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from streamsal.errors import StreamsalError
from streamsal.ingest.mixes import LAYOUTS, SoundTrack
from streamsal.outputs.video.canvas import Canvas, Shape
from streamsal.outputs.video.edit_list import MOVIE_CLOCK
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.picture_reader import SAME_TIME, Picture
from streamsal.outputs.video.reframing.reframer import Reframer
from streamsal.outputs.video.settings import ClipSettings, parse_aspect
from streamsal.outputs.video.subtitles import Line

# The encoder's defaults for timed text come from an ASS header, though we bring the packets.
_TEXT_HEADER = b"""[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, BackColour, Alignment
Style: Default,Arial,16,&Hffffff,&Hff000000,2
"""
_MUXING = {"movflags": "+faststart", "movie_timescale": str(MOVIE_CLOCK)}
_MILLISECOND = Fraction(1, 1000)


@contextmanager
def open_mp4(path: Path) -> Iterator[OutputContainer]:
    """An MP4 that can start playing before it has all arrived."""
    # An absolute path is never taken for a protocol.
    container = av.open(str(path.absolute()), "w", "mp4", container_options=_MUXING)
    try:
        yield container
        container.close()
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise StreamsalError(f"cannot make the clip: {error.strerror}") from None
    finally:
        with suppress(av.FFmpegError):
            container.close()


def label_sound(stream: Any, source: SoundTrack, *, is_main: bool) -> None:
    """Players list a clip's sound tracks by these, and begin with the main one."""
    names = {"language": source.language, "title": source.title, "handler_name": source.title}
    stream.metadata.update({name: text for name, text in names.items() if text})
    stream.disposition = source.disposition | (Disposition.default if is_main else 0)


class ClipWriter:
    """Encodes into `container` the tracks that `footage` has. Call `finish` last."""

    def __init__(
        self,
        container: OutputContainer,
        footage: Footage,
        settings: ClipSettings,
        canvas: Canvas,
        lines: Sequence[Line],
        reframer: Reframer | None = None,
        *,
        in_band_captions: bool,
    ) -> None:
        self._container, self._canvas, self._lines = container, canvas, deque(lines)
        self.reframer, self._width, self._scaler = reframer, settings.width, VideoReformatter()
        self._aspect = parse_aspect(settings.aspect) if settings.aspect else None
        self._shape: Shape | None = None
        self._held: tuple[int, av.VideoFrame] | None = None  # Until its duration is known.
        self._durations: dict[int, int] = {}
        self._samples = 0
        self._video: Any = None
        self._audio: list[tuple[Any, list[int]]] = []  # Each stream, and its rows of samples.
        if footage.pictures:
            rate = footage.pictures.rate
            # Fine enough for a variable rate, and a whole number of ticks for a constant one.
            self._clock = rate.numerator * math.ceil(10_000 / rate.numerator)
            self._period = int(self._clock / rate)
            options = {"crf": str(settings.crf), "preset": settings.speed}
            options["a53cc"] = str(int(in_band_captions))  # A join would garble them.
            self._video = container.add_stream(
                "libx264", rate, options, time_base=Fraction(1, self._clock), thread_type="FRAME"
            )
        if sound := footage.sound:
            self._rate = sound.rate
            for rows, source in sound.clip_tracks:
                stream = container.add_stream("aac", sound.rate, layout=LAYOUTS[len(rows)])
                label_sound(stream, source, is_main=not self._audio)
                self._audio.append((stream, rows))
        if lines:
            self._text: Any = container.add_stream("mov_text", time_base=_MILLISECOND)
            self._text.codec_context.subtitle_header = _TEXT_HEADER

    def begin(self, start: float, end: float) -> None:
        """The pictures to be fitted next are those of this span of the source."""
        if self.reframer:
            self.reframer.begin(start, end)

    def fit(self, picture: Picture) -> av.VideoFrame:
        """The picture in the clip's shape, which the first one sets."""
        is_first = not self._shape
        self._shape = shape = self._shape or self._canvas.clip_shape(picture)
        frame = self._canvas.fit(picture, shape)
        final = self.reframer.shape(shape) if self.reframer else shape
        if self._width:  # A small crop's rounding must not grow with it.
            final = final.scaled(self._width, self._aspect)
        if is_first:
            self._describe_video(frame, final)
        if self.reframer:
            frame = self.reframer.crop(frame, shape, picture.time)
        if self._width:
            frame = self._scaler.reformat(frame, final.width, final.height, interpolation="BICUBIC")
        return frame

    def _describe_video(self, frame: av.VideoFrame, shape: Shape) -> None:
        encoder = self._video.codec_context
        encoder.width, encoder.height = shape.width, shape.height
        encoder.sample_aspect_ratio = shape.aspect
        encoder.colorspace, encoder.color_range = frame.colorspace, frame.color_range
        encoder.color_primaries, encoder.color_trc = frame.color_primaries, frame.color_trc

    def write(
        self, frames: Iterable[tuple[float, av.VideoFrame]], sound: Iterable[np.ndarray]
    ) -> None:
        """Add fitted frames at their times in the clip, and the sound that goes with them."""
        sound = iter(sound)
        for time, frame in frames:
            self._add_frame(time, frame)
            while self._audio and self._samples <= time * self._rate:
                if (samples := next(sound, None)) is None:
                    break
                self._add_samples(samples)
            self._add_lines(time)
        for samples in sound:
            self._add_samples(samples)

    def finish(self, duration: float) -> None:
        if self._held:
            self._release(self._ticks(duration))
            self._mux_video(None)
        for stream, _ in self._audio:
            self._container.mux(stream.encode(None))
        self._add_lines(math.inf)

    def _ticks(self, time: float) -> int:
        ticks = time * self._clock
        regular = round(ticks / self._period) * self._period
        return regular if abs(regular - ticks) < SAME_TIME * self._clock else round(ticks)

    def _add_frame(self, time: float, frame: av.VideoFrame) -> None:
        self._held = self._release(self._ticks(time)) if self._held else 0, frame

    def _release(self, end: int) -> int:
        assert self._held
        start, frame = self._held
        self._durations[start] = max(end - start, 1)
        frame.pts, frame.time_base = start, Fraction(1, self._clock)
        frame.pict_type = PictureType.NONE  # Or the encoder would copy the source's choice.
        self._mux_video(frame)
        return max(end, start + 1)

    def _mux_video(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)

    def _add_samples(self, samples: np.ndarray) -> None:
        if not samples.size:
            return
        for stream, rows in self._audio:
            packed = np.ascontiguousarray(samples[rows].T).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, "flt", stream.layout)
            frame.sample_rate, frame.pts = self._rate, self._samples
            self._container.mux(stream.encode(frame))
        self._samples += samples.shape[1]

    def _add_lines(self, until: float) -> None:
        while self._lines and self._lines[0].start <= until:
            line = self._lines.popleft()
            text = line.text[:4000].encode(errors="replace")
            packet = av.Packet(struct.pack(">H", len(text)) + text)
            packet.stream, packet.time_base = self._text, _MILLISECOND
            packet.pts = packet.dts = round(1000 * line.start)
            packet.duration = round(1000 * line.end) - packet.pts
            packet.is_keyframe = True
            self._container.mux(packet)
