"""`streamsal stills`."""

import logging
from typing import Annotated, Literal

import typer

from streamsal.cli.display import progress_bar
from streamsal.cli.options import (
    Assignments,
    By,
    Config,
    Directory,
    Force,
    Prefix,
    Source,
    gather_settings,
)
from streamsal.errors import StreamsalError

log = logging.getLogger(__name__)


def command(
    source: Source,
    output: Directory,
    by: By = "shots",
    count: Annotated[
        int, typer.Option(min=1, metavar="N", help="Stills of each shot or scene, spread over it.")
    ] = 1,
    format: Annotated[Literal["jpg", "png"], typer.Option(help="The kind of image.")] = "jpg",
    width: Annotated[
        int | None, typer.Option(min=16, max=8192, metavar="PIXELS", help="By default, full size.")
    ] = None,
    sheet: Annotated[bool, typer.Option(help="Also write a contact sheet.")] = True,
    heat: Annotated[
        bool, typer.Option("--heat", help="Also write each still under its saliency heat map.")
    ] = False,
    name: Prefix = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Save the best frame of each shot or scene, a contact sheet and heat maps."""
    text = {"align": False} if by == "shots" else None  # Only scenes depend on the words' times.
    settings = gather_settings(config, assignments, only=("saliency", by), name=name, text=text)
    from streamsal.ingest.source import default_name
    from streamsal.outputs.video.best_frame import FrameChooser
    from streamsal.outputs.video.gallery import Gallery
    from streamsal.outputs.video.parts import Folder, divide, list_parts
    from streamsal.outputs.video.spool import open_footage, spooled
    from streamsal.pipeline.survey import survey

    folder = Folder(output, settings.name or default_name(source), by, "stills")
    gallery = Gallery(folder, f".{format}", width, heat, sheet)
    with folder.ready(gallery.endings, force), spooled(source, settings) as settings:
        with progress_bar("analysing") as progress:
            programme = survey(source, settings, progress)
        parts = [
            piece
            for part in list_parts(programme, by, trim=True)
            for piece in divide(part, programme.rate, count)
        ]
        with open_footage(source, settings, programme, sound=False) as footage:
            if not footage.pictures:
                raise StreamsalError(f"{programme.started.url} has no picture")
            with progress_bar("stills", media=False) as progress:
                gallery.write(FrameChooser(footage.pictures, programme), programme, parts, progress)
    log.info("wrote %d still%s in %s", len(parts), "s" * (len(parts) != 1), output)
