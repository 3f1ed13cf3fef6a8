"""`streamsal split`."""

from typing import Annotated

import typer

from streamsal.cli.cutting import Analyses, Sources, Template, cut, unit_of
from streamsal.cli.options import (
    Aspect,
    Assignments,
    By,
    Config,
    Crf,
    Directory,
    Edit,
    Force,
    Jobs,
    Prefix,
    SceneCount,
    Speed,
    Subtitles,
    Width,
    gather_settings,
    length_option,
    require_positive,
)
from streamsal.errors import UsageError


def command(
    sources: Sources,
    output: Directory,
    by: By = None,
    scenes: SceneCount = None,
    copy: Annotated[
        bool, typer.Option("--copy", help="Copy the streams instead of encoding: fast, lossless.")
    ] = False,
    trim: Annotated[
        bool, typer.Option("--trim", help="Leave dissolves, fades and wipes out.")
    ] = False,
    min_length: Annotated[float | None, length_option("Join shorter clips to a neighbour.")] = None,
    max_length: Annotated[float | None, length_option("Divide longer clips evenly.")] = None,
    analysis: Analyses = None,
    edit: Edit = None,
    subtitles: Subtitles = None,
    name: Prefix = None,
    template: Template = None,
    aspect: Aspect = None,
    width: Width = None,
    crf: Crf = None,
    speed: Speed = None,
    jobs: Jobs = None,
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
    if edit and (trim or min_length):
        raise UsageError(
            "--edit gives the clips as they are, so it takes no --trim or --min-length"
        )
    clips = {"aspect": aspect, "width": width, "crf": crf, "speed": speed}
    unit = unit_of(by, scenes, edit)
    settings = gather_settings(
        config, assignments, subtitles=subtitles, name=name, clips=clips, scenes={"count": scenes}
    )
    from streamsal.pipeline.tasks import Paths, Split

    task = Split(by=unit, template=template, copy=copy, trim=trim, max_length=max_length)
    task.min_length = min_length or 0.0
    cut(sources, settings, task, Paths(output, analysis, edit), "clip", jobs, force)
