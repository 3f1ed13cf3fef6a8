"""`streamsal catchup`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from streamsal.cli.display import clock, progress_bar
from streamsal.cli.options import (
    Aspect,
    Assignments,
    Clip,
    Config,
    Crf,
    Force,
    Speed,
    Width,
    check_clip,
    gather_settings,
    length_option,
    require_positive,
)
from streamsal.files import whole_file

log = logging.getLogger(__name__)


def command(
    folder: Annotated[Path, typer.Argument(help="A channel's folder under clips.folder.")],
    output: Clip,
    minutes: Annotated[float, typer.Option(metavar="N", help="How far to look back.")] = 10,
    duration: Annotated[float | None, length_option("Keep only the best this much of it.")] = None,
    aspect: Aspect = None,
    width: Width = None,
    crf: Crf = None,
    speed: Speed = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Make a skim of a live channel's last minutes, while it runs."""
    require_positive("--minutes", minutes)
    require_positive("--duration", duration)
    clips = {"aspect": aspect, "width": width, "crf": crf, "speed": speed}
    settings = gather_settings(config, assignments, clips=clips)
    from streamsal.outputs.video.catchup import catch_up

    with whole_file(output) as partial, progress_bar("rendering") as progress:
        check_clip(output, force)
        spans, covered = catch_up(folder, partial, settings, minutes, duration, progress)
    length = sum(end - start for start, end in spans)
    log.info("wrote %s: %s of the last %s", output, clock(length), clock(covered))
