"""`streamsal skim`."""

import logging
import re
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import clock, progress_bar, show
from streamsal.cli.options import (
    CLIP_ENDINGS,
    Analysis,
    Aspect,
    Assignments,
    Config,
    Crf,
    Edit,
    Force,
    Name,
    Ratio,
    Source,
    Speed,
    Subtitles,
    Width,
    gather_settings,
    input_files,
    length_option,
    parse_length,
    refuse_existing,
    require_positive,
)
from streamsal.errors import UsageError
from streamsal.events import AnyEvent, Keywords, Skim
from streamsal.files import whole_file

if TYPE_CHECKING:
    from streamsal.programme import Programme
    from streamsal.settings import Settings

log = logging.getLogger(__name__)


def command(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A clip (.mp4) or an edit list (.edl, .otio, .fcpxml, .csv and the rest of "
            "export's). Without it, the segments are only printed.",
        ),
    ] = None,
    ratio: Ratio = None,
    duration: Annotated[float | None, length_option("The skim's length, instead.")] = None,
    shortest: Annotated[float | None, length_option("The shortest segment.")] = None,
    about: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Favour speech on this topic.")
    ] = None,
    analysis: Analysis = None,
    edit: Edit = None,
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
    name: Name = None,
    aspect: Aspect = None,
    width: Width = None,
    crf: Crf = None,
    speed: Speed = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Cut a programme down to its most salient parts, as one MP4 clip or an edit list."""
    if ratio is not None and duration is not None:
        raise UsageError("give --ratio or --duration, not both")
    require_positive("--duration", duration)
    if edit and any(
        given is not None for given in (ratio, duration, shortest, about, preset, pin, exclude)
    ):
        raise UsageError("--edit gives the segments, so no option that selects them goes with it")
    list_format = _list_format(output) if output else None
    renders = bool(output and not list_format)
    if not renders and (aspect or width or speed or crf is not None):
        raise UsageError("--aspect, --width, --crf and --speed are for a clip, such as -o skim.mp4")
    settings = gather_settings(
        config,
        assignments,
        ratio=ratio,
        subtitles=subtitles,
        name=name,
        only="shots,signals,saliency,scenes,content" + (",keywords" if list_format else ""),
        skim={
            "pin": parse_ranges(pin),
            "exclude": parse_ranges(exclude),
            "preset": preset,
            "about": about,
            "shortest": shortest,
        },
        clips={"aspect": aspect, "width": width, "crf": crf, "speed": speed},
    )
    from streamsal.ingest.captions.sidecar import find_sidecar
    from streamsal.outputs.video.spool import spooled
    from streamsal.pipeline.survey import survey
    from streamsal.programme.edits import check_edits

    with ExitStack() as stack:
        if output:
            beside = find_sidecar(source, settings.text.language)  # A list may end in .vtt too.
            inputs = input_files(source, settings.subtitles, beside, config, analysis, edit)
            unfinished = stack.enter_context(whole_file(output, inputs))
            refuse_existing(output, force)
        check_edits(edit)
        # Only a clip needs the source a second time.
        settings = stack.enter_context(spooled(source, settings, reread=not renders))
        with progress_bar("analysing") as progress:
            programme = survey(source, settings, progress, analysis)
        segments = _listed(programme, edit) if edit else programme.select_skim(duration)
        events = _events(programme, segments)
        if list_format:
            unfinished.write_bytes(_edit_list(programme, events, list_format))
        elif renders:
            _render(source, settings, programme, segments, unfinished)
    for event in events:
        show(event)
    length = sum(segment.end - segment.time for segment in segments)
    done = f"wrote {output}:" if output else "selected"
    log.info("%s %s of %s", done, clock(length), clock(programme.duration))
    programme.require_whole()


def parse_ranges(texts: list[str] | None) -> list[list[float]] | None:
    """Seconds from ranges such as 90-105 or 1:30-1:45."""
    ranges = []
    for text in texts or ():
        try:
            start, end = map(parse_length, re.split("[-\N{EN DASH}]", text))
        except (ValueError, typer.BadParameter):
            message = f"a range is START-END, such as 90-105 or 1:30-1:45, not {text!r}"
            raise UsageError(message) from None
        ranges.append([start, end])
    return ranges or None


def _list_format(output: Path) -> str | None:
    """The export format that the output's ending stands for, or None for a clip."""
    if output.suffix.lower() in CLIP_ENDINGS:
        return None
    from streamsal.outputs.exports.formats import FORMATS, format_for

    try:
        return format_for(output)
    except UsageError:
        endings = ", ".join(known.endings[0] for known in FORMATS.values() if known.endings)
        raise UsageError(f"{output} must end in .mp4, or for a list in one of {endings}") from None


def _listed(programme: "Programme", path: Path) -> list[Skim]:
    from streamsal.programme.edits import read_edits

    zero, now = programme.start, programme.duration
    return [
        programme.stamp(Skim(time=part.start - zero, decided=now, end=part.end - zero, score=1.0))
        for part in read_edits(path, programme, "skim")
    ]


def _events(programme: "Programme", segments: list[Skim]) -> list[AnyEvent]:
    from streamsal.bus.numbering import Numbering

    # These events hold a skim alone, which waited for the whole programme.
    programme.started.analyses = ["skim"]
    programme.started.delays = {"skim": programme.duration}
    events: list[AnyEvent] = [programme.started, *segments, programme.ended]
    return list(map(Numbering().stamp, events))


def _edit_list(programme: "Programme", events: list[AnyEvent], to: str) -> bytes:
    from msgspec.structs import replace

    from streamsal.outputs.exports.cutlist import Choices
    from streamsal.outputs.exports.formats import export

    keywords = [
        replace(event, run=events[0].run)
        for event in programme.events
        if isinstance(event, Keywords)
    ]
    started = replace(programme.started, run=events[0].run, analyses=["skim", "keywords"])
    choices = Choices(rate=programme.rate)  # Sound alone has none in its events.
    return export([started, *events[1:], *keywords], "skim", to, choices).encode(errors="replace")


def _render(
    source: str, settings: "Settings", programme: "Programme", segments: list[Skim], path: Path
) -> None:
    from streamsal.outputs.video.reframing.reframer import hard_cuts
    from streamsal.outputs.video.render import render_skim
    from streamsal.outputs.video.spool import open_footage

    with progress_bar("rendering") as progress:
        render_skim(
            partial(open_footage, source, settings, programme),
            path,
            [(segment.time, segment.end) for segment in segments],
            settings.clips,
            overlap=settings.skim.overlap,
            cuts=programme.edges,
            jumps=hard_cuts(programme.transitions),
            walls=[edge for span in settings.skim.exclude for edge in span],
            captions=programme.captions,
            progress=progress,
        )
