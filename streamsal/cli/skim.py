"""`streamsal skim`."""

import logging
import re
from typing import Annotated

import typer

from streamsal.cli.display import clock, progress_bar, show
from streamsal.cli.options import (
    Assignments,
    Clip,
    Config,
    Crf,
    Force,
    Ratio,
    Source,
    Speed,
    Subtitles,
    check_clip,
    gather_settings,
    input_files,
    require_positive,
)
from streamsal.errors import UsageError
from streamsal.files import whole_file

log = logging.getLogger(__name__)

_TIME = r"\s*((?:\d+:){0,2}(?:\d+\.?\d*|\.\d+))\s*"


def command(
    source: Source,
    output: Clip,
    ratio: Ratio = None,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The skim's length, instead.")
    ] = None,
    subtitles: Subtitles = None,
    pin: Annotated[
        list[str] | None, typer.Option(metavar="START-END", help="Keep this, such as 1:30-1:45.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="START-END", help="Leave this out.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="How to select: smooth, or paper.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The source's name in events.")] = None,
    crf: Crf = None,
    speed: Speed = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Cut a programme down to its most salient parts, as one MP4 clip."""
    if ratio is not None and duration is not None:
        raise UsageError("give --ratio or --duration, not both")
    require_positive("--duration", duration)
    settings = gather_settings(
        config,
        assignments,
        ratio=ratio,
        subtitles=subtitles,
        name=name,
        only="shots,signals,saliency,scenes",
        skim={"pin": parse_ranges(pin), "exclude": parse_ranges(exclude), "preset": preset},
        clips={"crf": crf, "speed": speed},
    )
    from streamsal.bus.numbering import Numbering
    from streamsal.outputs.video.render import render_skim
    from streamsal.outputs.video.spool import open_footage, spooled
    from streamsal.pipeline.survey import survey
    from streamsal.skim.whole import select_skim

    inputs = input_files(source, settings.subtitles, config)
    with whole_file(output, inputs) as partial, spooled(source, settings) as settings:
        check_clip(output, force)
        with progress_bar("analysing") as progress:
            programme = survey(source, settings, progress)
        segments = select_skim(
            programme.values,
            settings.saliency,
            settings.skim,
            ratio=settings.ratio,
            duration=duration,
        )
        with (
            progress_bar("rendering") as progress,
            open_footage(source, settings, programme) as footage,
        ):
            render_skim(
                footage,
                partial,
                [(segment.time, segment.end) for segment in segments],
                settings.clips,
                overlap=settings.skim.overlap,
                cuts=[edge for shot in programme.transitions for edge in (shot.start, shot.end)],
                walls=[edge for span in settings.skim.exclude for edge in span],
                captions=programme.values.captions,
                progress=progress,
            )
    # These events hold a skim alone, which waited for the whole programme.
    programme.started.analyses = ["skim"]
    programme.started.delays = {"skim": programme.duration}
    numbering = Numbering()
    for event in (programme.started, *map(programme.stamp, segments), programme.ended):
        show(numbering.stamp(event))
    length = sum(segment.end - segment.time for segment in segments)
    log.info("wrote %s: %s of %s", output, clock(length), clock(programme.duration))


def parse_ranges(texts: list[str] | None) -> list[list[float]] | None:
    """Seconds from ranges such as 90-105 or 1:30-1:45."""
    ranges = []
    for text in texts or ():
        if not (match := re.fullmatch(f"{_TIME}[-\N{EN DASH}]{_TIME}", text)):
            raise UsageError(f"a range is START-END, such as 90-105 or 1:30-1:45, not {text!r}")
        fields = (reversed(time.split(":")) for time in match.groups())
        ranges.append([sum(float(n) * 60**i for i, n in enumerate(time)) for time in fields])
    return ranges or None
