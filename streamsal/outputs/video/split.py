"""A clip of each part of the source, with every frame at its own time."""

import gc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import av

from streamsal.events import Keywords
from streamsal.files import whole_file
from streamsal.outputs.video.canvas import Canvas, progressive
from streamsal.outputs.video.copying import copy_clip
from streamsal.outputs.video.folder import Folder
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.picture_reader import SAME_TIME, Picture, PictureReader
from streamsal.outputs.video.reframing.reframer import Reframer, hard_cuts, open_reframer
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.spool import open_footage
from streamsal.outputs.video.subtitles import retime
from streamsal.outputs.video.writer import ClipWriter, open_mp4
from streamsal.programme import Programme, Row
from streamsal.programme.parts import Part, in_passes, without_gaps
from streamsal.status import Progress
from streamsal.stream.block import Caption
from streamsal.text.titles import make_titles


def write_clips(
    programme: Programme,
    folder: Folder,
    parts: list[Part],
    *,
    copy: bool = False,
    progress: Progress = lambda done, total: None,
) -> list[Row]:
    """Writes the manifest last, and returns its rows."""
    source, settings, captions = programme.source or "", programme.settings, programme.captions
    parts = without_gaps(programme, parts)
    rows = programme.table.rows(parts)
    paths = [folder.file(row, number, len(rows), ".mp4") for number, row in enumerate(rows, 1)]
    reopen = partial(open_footage, source, settings, programme)

    def reached(time: float) -> None:
        progress(time - programme.start, programme.duration)

    for run in in_passes(parts):
        canvas, cuts = Canvas(), hard_cuts(programme.transitions)
        with reopen() as footage, open_reframer(settings.clips, reopen, cuts) as reframer:
            for part, path in ((parts[at], paths[at]) for at in run):
                with whole_file(path, [source]) as file:
                    if copy:
                        copy_clip(footage, file, part)
                    else:
                        clips = settings.clips
                        encode_clip(footage, file, part, clips, canvas, captions, reached, reframer)
                gc.collect(1)  # PyAV leaves each clip's encoders in cycles, at a megabyte a time.
                reached(part.end)
    titled = folder.unit == "scenes"
    keywords = [event for event in programme.events if titled and isinstance(event, Keywords)]
    titles = make_titles(keywords, [(part.start, part.end) for part in parts])
    entries = [
        Row({"file": folder.entry(path)} | row | ({"title": title} if title else {}))
        for path, row, title in zip(paths, rows, titles, strict=True)
    ]
    folder.write_manifest(programme, entries)
    return entries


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
