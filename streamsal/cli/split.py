"""`streamsal split`."""

import functools
import logging
from typing import Annotated

import typer

from streamsal.cli.display import progress_bar
from streamsal.cli.options import (
    Aspect,
    Assignments,
    By,
    Config,
    Crf,
    Directory,
    Force,
    Prefix,
    Source,
    Speed,
    Subtitles,
    gather_settings,
    input_files,
    length_option,
    require_positive,
)
from streamsal.errors import UsageError
from streamsal.files import whole_file

log = logging.getLogger(__name__)


def command(
    source: Source,
    output: Directory,
    by: By = "shots",
    copy: Annotated[
        bool, typer.Option("--copy", help="Copy the streams instead of encoding: fast, lossless.")
    ] = False,
    trim: Annotated[
        bool, typer.Option("--trim", help="Leave dissolves, fades and wipes out.")
    ] = False,
    min_length: Annotated[float | None, length_option("Join shorter clips to a neighbour.")] = None,
    max_length: Annotated[float | None, length_option("Divide longer clips evenly.")] = None,
    subtitles: Subtitles = None,
    name: Prefix = None,
    aspect: Aspect = None,
    crf: Crf = None,
    speed: Speed = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write one MP4 clip per shot or scene, exact to the frame, and a manifest."""
    require_positive("--min-length", min_length or None)
    require_positive("--max-length", max_length)
    if min_length and max_length and max_length < min_length:
        raise UsageError("--max-length must be at least --min-length")
    if copy and (subtitles or speed or crf is not None):
        raise UsageError("--copy takes no --crf, --speed or --subtitles")
    clips = {"aspect": aspect, "crf": crf, "speed": speed}
    only = "scenes,keywords" if by == "scenes" else by
    settings = gather_settings(
        config, assignments, only=only, subtitles=subtitles, name=name, clips=clips
    )
    if copy and settings.clips.aspect:
        raise UsageError("--copy cannot crop, so it takes no --aspect or clips.aspect")
    from streamsal.events import Keywords
    from streamsal.ingest.source import default_name
    from streamsal.outputs.video.canvas import Canvas
    from streamsal.outputs.video.copying import check_copy, copy_clip
    from streamsal.outputs.video.parts import Folder, bound, describe, list_parts
    from streamsal.outputs.video.reframing.reframer import hard_cuts, open_reframer
    from streamsal.outputs.video.split import encode_clip
    from streamsal.outputs.video.spool import open_footage, spooled
    from streamsal.pipeline.survey import survey
    from streamsal.text.titles import make_titles

    if copy:
        check_copy(source, settings)
    folder = Folder(output, settings.name or default_name(source), by, "clips")
    with folder.ready([".mp4"], force), spooled(source, settings, reread=copy) as settings:
        with progress_bar("analysing") as progress:
            programme = survey(source, settings, progress)
        parts = list_parts(programme, by, trim=trim)
        parts = bound(parts, programme.rate, min_length or 0, max_length)
        spans = [(part.start, part.end) for part in parts]
        titles = make_titles(programme.values.select(Keywords), spans)
        canvas, entries = Canvas(), []
        reopen = functools.partial(open_footage, source, settings, programme)
        with (
            progress_bar("splitting") as progress,
            reopen() as footage,
            open_reframer(settings.clips, reopen, hard_cuts(programme.transitions)) as reframer,
        ):

            def reached(time: float) -> None:
                progress(time, programme.duration)

            for number, part in enumerate(parts, 1):
                path = folder.file(number, len(parts), ".mp4")
                with whole_file(path, input_files(source)) as partial:
                    if copy:
                        copy_clip(footage, partial, part)
                    else:
                        captions = programme.values.captions
                        encode_clip(
                            footage,
                            partial,
                            part,
                            settings.clips,
                            canvas,
                            captions,
                            reached,
                            reframer,
                        )
                reached(part.end)
                entries.append({"file": path.name, **describe(part, programme)})
                if title := titles[number - 1]:
                    entries[-1]["title"] = title
        folder.write_manifest(programme, entries)
    log.info("wrote %d clip%s in %s", len(parts), "s" * (len(parts) != 1), output)
