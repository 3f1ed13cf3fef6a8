"""`streamsal run`"""

import logging
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from streamsal.analyses import NAMES
from streamsal.cli.display import progress_bar, show
from streamsal.cli.options import (
    Assignments,
    Config,
    Program,
    Source,
    Subtitles,
    gather_settings,
    length_option,
)
from streamsal.errors import StreamsalError

if TYPE_CHECKING:
    from streamsal.settings import Settings

log = logging.getLogger(__name__)

_READER_GRACE = 2  # Seconds for which a run that was stopped waits for its output to be read.


def command(
    source: Source,
    only: Annotated[
        str | None,
        Option(metavar="LIST", help=f"Any of {', '.join(NAMES)}, or a plugin."),
    ] = None,
    subtitles: Subtitles = None,
    ratio: Annotated[
        float | None, Option(help="The skim's share of the time. [default: 0.2]")
    ] = None,
    realtime: Annotated[bool, Option("--realtime", help="Pace a file like a feed.")] = False,
    name: Annotated[str | None, Option(help="The events' source field.")] = None,
    publish: Annotated[
        str | None, Option(metavar="ENDPOINT", help="Such as tcp://127.0.0.1:5555.")
    ] = None,
    journal: Annotated[Path | None, Option(metavar="FILE", help="Keep events in SQLite.")] = None,
    sensitivity: Annotated[
        float | None, Option(help="From 0 to 1; higher finds more shots. [default: 0.5]")
    ] = None,
    min_shot: Annotated[float | None, length_option("The shortest shot.")] = None,
    deadline: Annotated[float | None, length_option("The delay of scenes. [default: 30]")] = None,
    fast_breaks: Annotated[bool, Option("--fast-breaks", help="Decide breaks in 2 s.")] = False,
    program: Program = None,
    hardware: Annotated[
        str | None, Option(metavar="KIND", help="Decode on hardware, such as cuda or vaapi.")
    ] = None,
    clips: Annotated[
        Path | None, Option(metavar="DIR", help="Write each skim segment there as a clip.")
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Analyse a source and print its events as they are decided."""
    settings = gather_settings(
        config,
        assignments,
        only=only,
        subtitles=subtitles,
        ratio=ratio,
        realtime=realtime or None,
        name=name,
        publish=publish,
        journal=journal,
        shots={"sensitivity": sensitivity, "min_length": min_shot},
        scenes={"deadline": deadline},
        breaks={"fast": fast_breaks or None},
        input={"program": program, "hardware": hardware},
        clips={"folder": clips},
    )
    follow(source, settings)


def follow(source: str | None, settings: "Settings") -> None:
    """Show a run's events. A signal ends it in good order."""
    from streamsal.ingest.source import default_name
    from streamsal.pipeline.run import Run
    from streamsal.plugins import sink_makers

    label = settings.name or default_name(source or "-")
    has_outlets = (
        settings.publish
        or settings.journal
        or settings.clips.folder
        or sink_makers(settings.plugins)
    )
    shown, failure = 0, None

    def stop_waiting_for_output(before: int) -> None:
        if run.finished and shown == before:
            _discard_output()
        elif hasattr(signal, "alarm"):
            before = shown if run.finished else -1
            signal.signal(signal.SIGALRM, lambda *_: stop_waiting_for_output(before))
            signal.alarm(_READER_GRACE)

    def stop() -> None:
        run.stop()
        stop_waiting_for_output(-1)

    with progress_bar(label) as progress, Run(source, settings, progress) as run:
        interrupted = on_signal(stop)
        for event in run:
            try:
                show(event)
            except OSError as error:
                if not has_outlets:
                    raise
                log.warning("cannot write standard output (%s); the run goes on", error.strerror)
                failure = None if isinstance(error, BrokenPipeError) else error
                _discard_output()
            shown += 1
    if interrupted and hasattr(signal, "alarm"):
        signal.alarm(0)
    if failure:
        raise StreamsalError(f"standard output is incomplete: {failure.strerror}")
    # Stopping a feed is its normal end; a file's is not.
    if interrupted and (run.status.duration or os.path.isfile(source or "")):
        raise typer.Exit(128 + interrupted[0])


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def on_signal(stop: Callable[[], None]) -> list[int]:
    """Call `stop` on Ctrl-C or SIGTERM and note it in the list returned. A second one kills."""
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return received
