"""The recording of a feed on disk: a folder of short chunks of its compressed packets.

A chunk is a run of MessagePack values, a `Header` and then `[track, time, key, bytes]` for each
packet and a map for each caption, so it can be read while it grows. Times are the Unix time at
which the run began plus media time, which puts every run of a channel on one line.
"""

import io
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import msgpack
import msgspec
from msgspec import Struct

from streamsal.errors import StreamsalError
from streamsal.ingest.mixes import SoundTrack
from streamsal.ingest.sound_tracks import SoundTracks
from streamsal.stream.block import Caption

VERSION = 1


_PARAMETERS = {
    "video": ("codec_tag", "width", "height", "pix_fmt", "bits_per_coded_sample"),
    "audio": ("codec_tag", "sample_rate"),
}
_WITHOUT_PTS = ("avi", "h264", "hevc")
_LATEST_CAPTION = 30.0  # Seconds by which a caption may become known after its end.

_Record = tuple[int, float, bool, bytes]


class TrackFormat(Struct):
    """What it takes to decode a track and show it."""

    codec: str
    parameters: dict[str, Any]
    extradata: bytes | None
    rate: tuple[int, int] = (25, 1)
    aspect: tuple[int, int] | None = None  # Of a pixel, where the container overrules the codec.
    matrix: bytes | None = None  # How to turn the picture, where the decoder will not know.
    reordered: bool = False  # Times are in the order of decoding, which is not that of display.
    sound: SoundTrack | None = None

    @classmethod
    def of(cls, stream: Any, rate: Fraction | None, sound: SoundTrack | None = None) -> Self:
        decoder = stream.codec_context
        parameters = {name: getattr(decoder, name) for name in _PARAMETERS[stream.type]}
        format = cls(decoder.name, parameters, decoder.extradata, sound=sound)
        if stream.type == "audio":
            parameters["layout"] = decoder.layout.name if decoder.channels else None
            return format
        format.rate = (rate or Fraction(25)).as_integer_ratio()
        if (aspect := stream.sample_aspect_ratio) and aspect != decoder.sample_aspect_ratio:
            format.aspect = aspect.numerator, aspect.denominator
        format.reordered = decoder.has_b_frames and stream.container.format.name in _WITHOUT_PTS
        return format

    def decoder(self) -> Any:
        decoder = av.CodecContext.create(self.codec, "r")
        decoder.extradata = self.extradata
        for name in (*_PARAMETERS[decoder.type], "layout"):
            if value := self.parameters.get(name):
                setattr(decoder, name, value)
        return decoder


class Header(Struct):
    v: int
    origin: float  # The time of the run's media time zero.
    attachment: int  # Counts the run's connections and changes of format.
    tracks: list[TrackFormat]


class Recording:
    def __init__(self, channel: Path) -> None:
        self.folder = channel / "feed"
        self._holds = self.folder / "holds"

    def chunk_path(self, time: float) -> Path:
        return self.folder / f"{_stamp(time)}.chunk"

    def chunks(self) -> list[tuple[float, Path]]:
        """Each chunk with the time at which it starts, oldest first."""
        return _timed(self.folder.glob("*.chunk"))

    def holds(self) -> list[tuple[float, Path]]:
        return _timed(self._holds.glob("*"))

    @contextmanager
    def hold(self, time: float) -> Iterator[None]:
        """Ask the recorder to keep everything from `time` on, for now."""
        path = self._holds / f"{_stamp(time)}.{os.urandom(4).hex()}"
        with suppress(OSError):  # A reader that may not write takes its chances.
            self._holds.mkdir(exist_ok=True)
            path.touch()
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()

    def chunks_from(self, time: float) -> list[Path]:
        """From a chunk early, for the pictures that those at `time` depend on."""
        chunks = self.chunks()
        first = bisect_right(chunks, time, key=lambda chunk: chunk[0]) - 2
        return [path for _, path in chunks[max(first, 0) :]]

    def captions(self, start: float, end: float) -> list[Caption]:
        """Those that have been recorded so far, and show between these times."""
        last = self.chunk_path(end + _LATEST_CAPTION)
        paths = (path for path in self.chunks_from(start) if path <= last)
        values = (value for path in paths for _, value in _values(path))
        return [v for v in values if isinstance(v, Caption) and v.start < end and v.end > start]

    def latest(self) -> tuple[float, float] | None:
        """The origin of the newest run and the time of its newest packet."""
        for _, path in reversed(self.chunks()):
            if ends := [(header.origin, time) for header, _, time, _, _ in read_chunk(path)]:
                return max(ends)
        return None


def read_chunk(path: Path) -> Iterator[tuple[Header, int, float, bool, bytes]]:
    """The packets of a chunk as far as it is whole: header, track, time, key flag and bytes."""
    for header, value in _values(path):
        if not isinstance(value, Caption):
            yield header, *value


def _values(path: Path) -> Iterator[tuple[Header, Caption | _Record]]:
    try:
        with path.open("rb") as file:
            values = msgpack.Unpacker(file, max_buffer_size=2**30)
            if not isinstance(first := next(values, None), dict):
                return
            if first.get("v") != VERSION:
                raise StreamsalError(f"{path} is not a recording of version {VERSION}")
            header = msgspec.convert(first, Header)
            for value in values:
                yield header, msgspec.convert(value, Caption | _Record)
    except OSError as error:
        raise StreamsalError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError, msgspec.ValidationError):
        return  # A power cut leaves zeros at the end of a file.


def track_formats(video: Any, sound: SoundTracks, rate: Fraction | None) -> dict[Any, TrackFormat]:
    """By stream: the picture, if there is one, and then the sound tracks that clips keep."""
    formats = {video: TrackFormat.of(video, rate)} if video else {}
    pairs = zip(sound.streams, sound.tracks, strict=True)
    return formats | {stream: TrackFormat.of(stream, rate, track) for stream, track in pairs}


def clone_stream(stream: Any) -> Any:
    """A stream with the same parameters and a decoder of its own, which outlives the container."""
    return av.open(io.BytesIO(), "w", "null").add_stream_from_template(stream, opaque=True)


def copy_packet(data: Any, *, key: bool) -> av.Packet:
    """A packet with no times that owns its bytes, padded as decoders need."""
    packet = av.Packet(len(memoryview(data)))
    packet.update(data)
    packet.is_keyframe = key
    return packet


def display_matrix(frame: av.VideoFrame) -> bytes | None:
    side_data = frame.side_data.get("DISPLAYMATRIX")
    return bytes(side_data) if side_data else None


def _timed(paths: Iterable[Path]) -> list[tuple[float, Path]]:
    stamps = ((path.name.partition(".")[0], path) for path in paths)
    return sorted((int(stamp) / 1000, path) for stamp, path in stamps if stamp.isdecimal())


def _stamp(time: float) -> str:
    return f"{max(round(1000 * time), 0):014}"
