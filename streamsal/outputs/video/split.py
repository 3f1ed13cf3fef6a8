"""Encodes one part of the source as a clip, with every frame at its own time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import av

from streamsal.outputs.video.canvas import Canvas, progressive
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.parts import Part
from streamsal.outputs.video.picture_reader import SAME_TIME, Picture, PictureReader
from streamsal.outputs.video.reframing.reframer import Reframer
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.subtitles import retime
from streamsal.outputs.video.writer import ClipWriter, open_mp4
from streamsal.stream.block import Caption


def encode_clip(
    footage: Footage,
    path: Path,
    part: Part,
    settings: ClipSettings,
    canvas: Canvas,
    captions: Sequence[Caption] = (),
    progress: Callable[[float], None] = lambda time: None,
    reframer: Reframer | None = None,
) -> None:
    start, length = part.start, part.end - part.start

    def frames(reader: PictureReader) -> Iterator[tuple[float, av.VideoFrame]]:
        for picture in progressive(_own_pictures(reader, part)):
            progress(picture.time)
            yield picture.time - start, writer.fit(picture)

    footage.seek(start)
    with open_mp4(path) as container:
        lines = retime(captions, [(start, part.end)])
        writer = ClipWriter(
            container, footage, settings, canvas, lines, reframer, in_band_captions=True
        )
        writer.begin(start, part.end)
        sound = footage.sound
        writer.write(
            frames(footage.pictures) if footage.pictures else (),
            sound.samples(start, round(length * sound.rate)) if sound else (),
        )
        writer.finish(length)


def _own_pictures(reader: PictureReader, part: Part) -> Iterator[Picture]:
    """A picture that began before the part is its neighbour's, unless it stays for long."""
    pictures = reader.between(part.start, part.end)
    first, second = next(pictures), next(pictures, None)
    soon = second and second.time < part.start + 1.5 / reader.rate
    if first.time >= part.start - SAME_TIME or not soon:
        yield first
    if second:
        yield second
        yield from pictures
