"""`streamsal export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from streamsal.cli.options import (
    Assignments,
    Config,
    Force,
    input_files,
    length_option,
    refuse_existing,
)
from streamsal.errors import UsageError
from streamsal.files import whole_file
from streamsal.ingest.source import is_sequence


def command(
    events: Annotated[
        str,
        typer.Argument(
            help="Saved events (- for standard input), a journal, an analysis or a video."
        ),
    ],
    what: Annotated[
        str, typer.Option(metavar="KIND", help="shots, scenes, skim, breaks or adverts.")
    ] = "shots",
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="csv, table (CSV with every measure), otio, edl, "
            "fcpxml (Final Cut Pro 10 and later), fcp7 (Premiere's XML), vtt, "
            "ffmetadata, youtube, keyframes (FFmpeg), qp (x264), aegisub or "
            "kodi (a player's EDL). "
            "By default the ending decides.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, standard output."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which source, where there are several.")
    ] = None,
    run: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Which run; by default the last.")
    ] = None,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out boundaries that are less sure, 0 to 1.")
    ] = 0,
    handles: Annotated[float, length_option("Add this much to both ends of each clip.")] = 0,
    reel: Annotated[str | None, typer.Option(metavar="NAME", help="The clips' reel.")] = None,
    start_timecode: Annotated[
        str | None, typer.Option(metavar="HH:MM:SS:FF", help="In place of the source's own.")
    ] = None,
    rate: Annotated[
        str | None,
        typer.Option(metavar="FPS", help="The frame rate, of images or where events lack it."),
    ] = None,
    media: Annotated[
        str | None, typer.Option(metavar="FILE", help="Where an editor will find the video.")
    ] = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Turn saved results or a video into a scene list, edit list or chapters."""
    from streamsal.cli.results import events_in, events_of, is_media, programme_of
    from streamsal.outputs.exports.cutlist import Choices
    from streamsal.outputs.exports.formats import TABLE, check_request, export, format_for
    from streamsal.outputs.exports.saved import KINDS
    from streamsal.timecode import parse_rate

    output = None if output == Path("-") else output
    what = what.lower()
    to = to.lower() if to else format_for(output, what)
    if output:
        refuse_existing(output, force)
    choices = Choices(
        handles=handles,
        reel=reel,
        start_timecode=start_timecode,
        rate=parse_rate(rate) if rate else None,
        media=media,
        min_confidence=min_confidence,
    )
    check_request(what, to, choices)
    if choices.rate and is_sequence(events):
        assignments = [*(assignments or ()), f"input.rate='{choices.rate}'"]
    analysis = KINDS[what].analysis
    only = {} if to == TABLE else {"only": [analysis]}
    programme = programme_of(events, config, assignments, **only) if is_media(events) else None
    if to != TABLE:
        found = (
            events_in(programme, analysis)
            if programme
            else events_of(events, analysis, config, assignments)
        )
        text = export(found, what, to, choices, source=source, run=run)
    elif programme:
        from streamsal.outputs.exports.table import write_table

        text = write_table(programme, what, choices)
    else:
        raise UsageError("events hold no measures, so a table needs the video or its analysis")
    content = text.encode(errors="replace")
    if output:
        with whole_file(output, input_files(events)) as partial:
            partial.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    if programme:
        programme.require_whole()
