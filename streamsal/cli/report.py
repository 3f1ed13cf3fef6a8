"""`streamsal report`."""

import logging
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from streamsal.cli.display import progress_bar
from streamsal.cli.options import (
    Analysis,
    Assignments,
    Config,
    Edit,
    Force,
    Ratio,
    SceneCount,
    Source,
    Subtitles,
    gather_settings,
    input_files,
    input_path,
    refuse_existing,
)
from streamsal.files import whole_file

log = logging.getLogger(__name__)


def command(
    source: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page.")],
    analysis: Analysis = None,
    edit: Edit = None,
    subtitles: Subtitles = None,
    ratio: Ratio = None,
    scenes: SceneCount = None,
    name: Annotated[str | None, typer.Option(help="The page's title.")] = None,
    playable: Annotated[
        bool, typer.Option("--playable", help="Also write a small copy that browsers can play.")
    ] = False,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write a timeline page of a programme, as one HTML file."""
    from streamsal.outputs.page import report
    from streamsal.outputs.page.playable import browsers_play, write_playable
    from streamsal.outputs.video.spool import open_footage, spooled
    from streamsal.outputs.video.stills import thumbnails
    from streamsal.pipeline.survey import survey
    from streamsal.programme.edits import check_edits

    settings = gather_settings(
        config, assignments, subtitles=subtitles, ratio=ratio, name=name, scenes={"count": scenes}
    )
    copy = output.parent / f"{output.stem}.playable.mp4"
    outputs = [output, copy] if playable else [output]
    for path in outputs:
        refuse_existing(path, force)
    check_edits(edit)
    inputs = input_files(source, settings.subtitles, config, analysis, edit)
    video = source if source == "-" else input_path(source)
    with ExitStack() as stack:
        partial = {path: stack.enter_context(whole_file(path, inputs)) for path in outputs}
        settings = stack.enter_context(spooled(source, settings))
        with progress_bar("analysing") as progress:
            programme = survey(source, settings, progress, analysis)
        values = report.page_values(programme, edit)
        times = report.shot_middles(values) if programme.has_picture else []
        with (
            progress_bar("thumbnails", media=False) as progress,
            open_footage(source, settings, programme, sound=False) as footage,
        ):
            images = thumbnails(footage, times, report.thumbnail_width(len(times)), progress)
        if playable:
            with (
                progress_bar("copying") as progress,
                open_footage(source, settings, programme) as footage,
            ):
                write_playable(footage, programme, partial[copy], progress)
        link = quote(os.fsencode(copy.name)) if playable else report.video_link(video, output)
        frames, is_part = report.uneven_frames(programme), settings.input.is_excerpt
        page = report.render_report(values, images, link, frames, is_part=is_part)
        partial[output].write_bytes(page)
    log.info("wrote %s", " and ".join(map(str, outputs)))
    if not playable and not (link and browsers_play(video, programme)):
        log.info("a browser may not play this source; --playable writes a small copy that it can")
    programme.require_whole()
