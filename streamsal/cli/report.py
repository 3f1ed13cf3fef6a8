"""`streamsal report`."""

import logging
from pathlib import Path
from typing import Annotated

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
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write a timeline page of a programme, as one HTML file."""
    from streamsal.outputs.page import report
    from streamsal.outputs.video.spool import open_footage, spooled
    from streamsal.outputs.video.stills import thumbnails
    from streamsal.pipeline.survey import survey
    from streamsal.programme.edits import check_edits, read_edits

    settings = gather_settings(
        config, assignments, subtitles=subtitles, ratio=ratio, name=name, scenes={"count": scenes}
    )
    refuse_existing(output, force)
    check_edits(edit)
    inputs = input_files(source, settings.subtitles, config, analysis, edit)
    with whole_file(output, inputs) as partial, spooled(source, settings) as settings:
        with progress_bar("analysing") as progress:
            programme = survey(source, settings, progress, analysis)
        listed = read_edits(edit, programme, "shots") if edit else None
        values = report.page_values(programme, listed)
        times = report.shot_middles(values) if programme.has_picture else []
        with (
            progress_bar("thumbnails", media=False) as progress,
            open_footage(source, settings, programme, sound=False) as footage,
        ):
            images = thumbnails(footage, times, report.thumbnail_width(len(times)), progress)
        link = report.video_link(source if source == "-" else input_path(source), output)
        partial.write_bytes(report.render_report(values, images, link))
    log.info("wrote %s", output)
    programme.require_whole()
