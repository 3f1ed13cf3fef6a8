"""`streamsal breaks`, and what `mark` shares with it."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from streamsal.cli.display import progress_bar, show
from streamsal.cli.options import (
    Assignments,
    Config,
    Name,
    Program,
    Source,
    Subtitles,
    gather_settings,
    length_option,
)

if TYPE_CHECKING:
    from streamsal.events import Break
    from streamsal.programme import Programme
    from streamsal.settings import Settings

log = logging.getLogger(__name__)

Count = Annotated[int | None, typer.Option(metavar="N", help="The best so many breaks.")]
Every = Annotated[float | None, length_option("One break about this often, such as 8:00.")]


def command(
    source: Source,
    count: Count = None,
    every: Every = None,
    subtitles: Subtitles = None,
    name: Name = None,
    program: Program = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Choose the best breaks of a whole file, and print them as events."""
    settings = gather_settings(
        config,
        assignments,
        only="breaks",
        subtitles=subtitles,
        name=name,
        input={"program": program},
        breaks={"count": count, "every": every},
    )
    programme, breaks = find_breaks(source, settings)
    show_breaks(programme, breaks)
    programme.require_whole()


def find_breaks(source: str, settings: "Settings") -> tuple["Programme", list["Break"]]:
    """Analyse a source to its end, and choose its breaks with hindsight."""
    from streamsal.breaks.whole import select_breaks
    from streamsal.pipeline.survey import survey

    wanted = settings.breaks
    # Nothing is in a hurry here, so even fast breaks get the words and the look of the picture.
    as_it_runs = replace(settings, breaks=replace(wanted, fast=False))
    with progress_bar("analysing") as progress:
        programme = survey(source, as_it_runs, progress)
    breaks = select_breaks(programme.values, wanted)
    if wanted.count and len(breaks) < wanted.count:
        log.warning(
            "only %d of the %d breaks asked for could be found, %g s apart and clear of speech",
            *(len(breaks), wanted.count, wanted.spacing),
        )
    return programme, [programme.stamp(found) for found in breaks]


def show_breaks(programme: "Programme", breaks: list["Break"]) -> None:
    from streamsal.bus.numbering import Numbering

    # These events hold breaks alone, which waited for the whole programme.
    started = replace(programme.started, analyses=["breaks"], delays={"break": programme.duration})
    numbering = Numbering()
    for event in (started, *breaks, programme.ended):
        show(numbering.stamp(event))
