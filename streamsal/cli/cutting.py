"""What `split` and `stills` share: one source is cut here, and several as a batch."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import progress_bar
from streamsal.errors import UsageError

if TYPE_CHECKING:
    from streamsal.pipeline.tasks import Paths, Split, Stills
    from streamsal.programme.parts import Unit
    from streamsal.settings import Settings

log = logging.getLogger(__name__)

Sources = Annotated[
    list[str],
    typer.Argument(help="A file, a URL or - for standard input; or several files, or a folder."),
]
Template = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="How files are named.  [default: {name}-{by}-{number}]"),
]
Analyses = Annotated[
    Path | None,
    typer.Option(
        "--analysis",
        metavar="FILE",
        help="Read the analysis from here if it fits, else save it here. For several, a folder.",
    ),
]


def unit_of(by: "Unit | None", scenes: int | None, edit: Path | None) -> "Unit":
    if scenes and edit:
        raise UsageError("--edit gives the spans as they are, so it takes no --scenes")
    return by or ("scenes" if scenes else "shots")


def cut(
    sources: list[str],
    settings: "Settings",
    task: "Split | Stills",
    paths: "Paths",
    noun: str,
    jobs: int | None,
    force: bool,
) -> None:
    if len(sources) == 1 and not _names_several(sources[0], settings):
        count = task.perform(sources[0], settings, paths, progress_bar, force)
        log.info("wrote %d %s%s in %s", count, noun, "s" * (count != 1), paths.output)
        return
    from streamsal.cli.batch import work_through

    given = {"--edit": paths.edit, "--name": settings.name, "--subtitles": settings.subtitles}
    for option in filter(given.get, given):
        raise UsageError(f"{option} is for one source, not for several")
    if task.template and "{name}" not in task.template:
        raise UsageError("for several sources, the template needs {name}")
    task.folder(paths.output, "")  # Its template is checked once, not for each.
    work_through(sources, settings, paths, task, jobs, force)


def _names_several(source: str, settings: "Settings") -> bool:
    """A folder is an image sequence where there is a rate."""
    if os.path.isdir(source):
        return settings.input.rate is None
    return "://" not in source and not os.path.lexists(source) and bool({*"*?["} & {*source})
