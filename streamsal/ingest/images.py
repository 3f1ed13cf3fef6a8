"""Image sequences: `frames/%04d.png`, or the images in a folder."""

import os
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import av

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.containers import Opener
from streamsal.ingest.parts import Part, Seek
from streamsal.ingest.source import FRAME_NUMBER

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".dpx", ".exr", ".tga")


def list_images(source: str) -> list[tuple[int, Path]]:
    """The files in order, each with its frame's place. A pattern's numbers may have holes."""
    pattern = Path(source)
    if pattern.is_dir():
        names = [name for name in os.listdir(pattern) if name.lower().endswith(SUFFIXES)]
        paths = sorted((pattern / name for name in names if name[0] != "."), key=_natural)
        if len(kinds := {path.suffix.lower().replace("jpeg", "jpg") for path in paths}) > 1:
            found = " and ".join(sorted(kinds))
            raise UsageError(f"it holds {found} images; name one kind, as in %04d{min(kinds)}")
        images = list(enumerate(paths))
    else:
        before, after = map(re.escape, FRAME_NUMBER.split(pattern.name, 1))
        named = re.compile(rf"{before}(\d+){after}").fullmatch
        matches = filter(None, map(named, os.listdir(pattern.parent)))
        numbered = sorted({int(match[1]): match[0] for match in matches}.items())
        images = [(number - numbered[0][0], pattern.with_name(name)) for number, name in numbered]
    if not images:
        fault = "is a directory with no images" if pattern.is_dir() else "matches no image"
        raise StreamsalError(f"it {fault}")
    return images


def image_parts(source: str, opener: Opener) -> Iterator[Part | Seek]:
    """FFmpeg opens the first image, and the others follow as packets of its track."""
    images, start = list_images(source), opener.settings.start
    rate = opener.settings.frame_rate

    def part_of(chosen: list[tuple[int, Path]]) -> Iterator[Part]:
        options = {"pattern_type": "none", "framerate": str(rate)}
        with opener.open(f"file:{images[0][1]}", "image2", **options) as container:
            part = opener.part(container)
            part.duration = float((images[-1][0] + 1) / rate)
            video = part.tracks.video
            part.packets = (_packet(video, path, place, rate) for place, path in chosen)
            yield part

    first = next(i for i in count() if i + 1 == len(images) or images[i + 1][0] > start * rate)
    if first > 1:
        yield from part_of(images[:1])
        yield Seek(float(images[first][0] / rate), first)
    yield from part_of(images[first if first > 1 else 0 :])


def make_packet(stream: Any, data: Any, start: Fraction, length: Fraction) -> av.Packet:
    """A key frame of `stream`, with a copy of `data`."""
    packet = av.Packet(memoryview(data).nbytes)
    packet.update(data)
    packet.stream, packet.time_base, packet.is_keyframe = stream, stream.time_base, True
    packet.pts = packet.dts = round(start / stream.time_base)
    packet.duration = round(length / stream.time_base)
    return packet


def _packet(stream: Any, path: Path, place: int, rate: Fraction) -> av.Packet:
    if not (data := path.read_bytes()):
        raise StreamsalError(f"{path.name} is empty")
    return make_packet(stream, data, place / rate, 1 / rate)


def _natural(path: Path) -> list[Any]:
    """Puts 9.png before 10.png."""
    pieces = re.split(r"([0-9]+)", path.name.lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
