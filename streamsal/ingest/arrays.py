"""Pictures and sound that a program supplies as arrays."""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from heapq import merge
from itertools import chain
from typing import Any

import av
import numpy as np

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.containers import Opener
from streamsal.ingest.images import make_packet
from streamsal.ingest.parts import Part
from streamsal.ingest.source import Arrays

_PIXEL_FORMATS = {(): "gray", (1,): "gray", (3,): "rgb24", (4,): "rgba"}
_MOST_CHANNELS = 16
_PACKETS_PER_SECOND = 10  # Of sound.


def array_parts(source: Arrays, opener: Opener) -> Iterator[Part]:
    """An empty container declares the tracks, and the arrays follow as their packets."""
    rate, sample_rate = opener.settings.frame_rate, source.sample_rate or 0
    if (source.sound is None) != (source.sample_rate is None):
        raise UsageError("give sound and sample_rate together")
    if source.sound is not None and not 1000 <= sample_rate <= 768_000:
        raise UsageError(f"a sample_rate of {sample_rate} is not from 1,000 to 768,000")
    pictures, sound = _pictures(source.frames), _sound(source.sound, sample_rate)
    if (picture := next(pictures, None)) is None:
        raise StreamsalError("there are none")
    samples = next(sound, None)
    with opener.open(_declare(picture, rate, samples, sample_rate), "nut") as container:
        part = opener.part(container)
        part.tracks.frame_rate, video, audio = rate, part.tracks.video, part.tracks.audio
        if isinstance(source.frames, list | tuple | np.ndarray):
            part.duration = float(len(source.frames) / rate)
        shown = _packets(video, chain([picture], pictures), lambda _: 1 / rate)
        heard = () if samples is None else chain([samples], sound)
        played = _packets(audio, heard, lambda piece: Fraction(len(piece), sample_rate))
        part.packets = merge(shown, played, key=lambda packet: packet.pts * packet.time_base)
        yield part


def _packets(stream: Any, arrays: Iterable[np.ndarray], seconds: Any) -> Iterator[Any]:
    time = Fraction()
    for array in arrays:
        yield make_packet(stream, array.reshape(-1).view(np.uint8), time, length := seconds(array))
        time += length


def _pictures(frames: Iterable[Any]) -> Iterator[np.ndarray]:
    shape = None
    for number, frame in enumerate(map(np.ascontiguousarray, frames)):
        shaped = frame.ndim > 1 and frame.shape[2:] in _PIXEL_FORMATS and min(frame.shape[:2]) > 4
        if frame.dtype != np.uint8 or not shaped:
            raise UsageError(
                f"frame {number} is {frame.dtype} of shape {frame.shape},"
                " not uint8 RGB of shape (height, width, 3)"
            )
        if frame.shape != (shape := shape or frame.shape):
            raise UsageError(f"frame {number} has the shape {frame.shape}, and the first {shape}")
        yield frame


def _sound(sound: Any, sample_rate: int) -> Iterator[np.ndarray]:
    """Short pieces of float32, of shape (samples, channels)."""
    shape, length = None, sample_rate // _PACKETS_PER_SECOND
    pieces = () if sound is None else [sound] if isinstance(sound, np.ndarray) else sound
    for piece in map(np.asarray, pieces):
        rows = piece[:, None] if piece.ndim == 1 else piece
        shape = shape or rows.shape[1:]
        known = piece.dtype.kind == "f" or piece.dtype in (np.int16, np.int32)
        if not (known and rows.ndim == 2 and rows.shape[1:] == shape <= (_MOST_CHANNELS,)):
            raise UsageError(
                f"the sound is {piece.dtype} of shape {piece.shape},"
                " not float, int16 or int32 of shape (samples,) or (samples, channels)"
            )
        scale = 1 if piece.dtype.kind == "f" else -1 / np.iinfo(piece.dtype).min
        for at in range(0, len(rows), length):
            yield np.ascontiguousarray(rows[at : at + length] * scale, "<f4")


def _declare(
    picture: np.ndarray, rate: Fraction, samples: np.ndarray | None, sample_rate: int
) -> io.BytesIO:
    file = io.BytesIO()
    with av.open(file, "w", "nut") as container:
        video: Any = container.add_stream("rawvideo", rate)
        video.height, video.width = picture.shape[:2]
        video.pix_fmt = _PIXEL_FORMATS[picture.shape[2:]]
        if samples is not None:
            container.add_stream("pcm_f32le", sample_rate, layout=f"{samples.shape[1]}c")
        container.start_encoding()
        container.mux(make_packet(video, picture.reshape(-1), Fraction(), 1 / rate))
    file.seek(0)
    return file
