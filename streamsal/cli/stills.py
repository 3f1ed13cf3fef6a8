"""`streamsal stills`."""

from typing import Annotated

import typer

from streamsal.cli.cutting import Analyses, Sources, Template, cut, unit_of
from streamsal.cli.options import (
    Assignments,
    By,
    Config,
    Directory,
    Edit,
    Force,
    Jobs,
    Prefix,
    SceneCount,
    Width,
    gather_settings,
)
from streamsal.outputs.video.settings import StillFormat


def command(
    sources: Sources,
    output: Directory,
    by: By = None,
    scenes: SceneCount = None,
    count: Annotated[
        int, typer.Option(min=1, metavar="N", help="Stills of each shot or scene, spread over it.")
    ] = 1,
    format: Annotated[StillFormat, typer.Option(help="The kind of image.")] = "jpg",
    width: Width = None,
    sheet: Annotated[bool, typer.Option(help="Also write a contact sheet.")] = True,
    heat: Annotated[
        bool, typer.Option("--heat", help="Also write each still under its saliency heat map.")
    ] = False,
    analysis: Analyses = None,
    edit: Edit = None,
    name: Prefix = None,
    template: Template = None,
    jobs: Jobs = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Save the best frame of each shot or scene, a contact sheet and heat maps."""
    unit = unit_of(by, scenes, edit)
    settings = gather_settings(config, assignments, name=name, scenes={"count": scenes})
    from streamsal.pipeline.tasks import Paths, Stills

    task = Stills(by=unit, template=template, count=count, format=format, width=width)
    task.sheet, task.heat = sheet, heat
    cut(sources, settings, task, Paths(output, analysis, edit), "still", jobs, force)
