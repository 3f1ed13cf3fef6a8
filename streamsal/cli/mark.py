"""`streamsal mark`."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, dropwhile
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace
from typer import Option

from streamsal.cli.breaks import Count, Every, find_breaks, show_breaks
from streamsal.cli.display import show
from streamsal.cli.options import (
    Assignments,
    Config,
    Force,
    Name,
    Program,
    Source,
    Subtitles,
    gather_settings,
    input_files,
    input_path,
    length_option,
    refuse_existing,
)
from streamsal.cli.run import on_signal
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Break, Shot, Stream

if TYPE_CHECKING:
    from streamsal.outputs.marking.delay import DelayLine
    from streamsal.outputs.marking.destination import Destination
    from streamsal.outputs.marking.receiver import Receiver
    from streamsal.settings import Settings

log = logging.getLogger(__name__)

Chunks = Iterator[tuple[bytes, float]]

# As for any feed: 1.5 s of probing, since the delay does not allow for a file's five.
_FEED_PROBING = {"analyzeduration": "1500000", "fpsprobesize": "8"}


def command(
    source: Source,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="OUT.ts, udp://HOST:PORT or OUT.m3u8.")
    ],
    count: Count = None,
    every: Every = None,
    realtime: Annotated[bool, Option("--realtime", help="Pace a file like a feed.")] = False,
    deadline: Annotated[float | None, length_option("The delay of breaks. [default: 30]")] = None,
    fast_breaks: Annotated[bool, Option("--fast-breaks", help="Decide breaks in 2 s.")] = False,
    subtitles: Subtitles = None,
    name: Name = None,
    program: Program = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Pass a source through untouched, with SCTE-35 cues at its breaks."""
    from streamsal.ingest.source import FEED_SCHEMES, default_name, scheme
    from streamsal.outputs.marking.destination import Destination
    from streamsal.outputs.marking.receiver import Receiver

    settings = gather_settings(
        config,
        assignments,
        only="breaks",
        realtime=realtime or None,
        subtitles=subtitles,
        name=name,
        scenes={"deadline": deadline},
        input={"program": program},
        breaks={"count": count, "every": every, "fast": fast_breaks or None},
    )
    settings = replace(settings, name=settings.name or default_name(source))
    destination = Destination(output, input_files(source, settings.subtitles, config))
    for path in destination.files():
        refuse_existing(path, force)
    if settings.realtime or scheme(source) in FEED_SCHEMES:  # Before a sender is waited for.
        settings.breaks.refuse_hindsight()
    stop = Event()
    with closing(Receiver(source, settings.input, stop)) as receiver:
        chunks: Chunks = dropwhile(lambda chunk: not chunk[0], receiver)
        chunks = chain([next(chunks, (b"", 0.0))], chunks)  # The first tell what the source is.
        if not receiver.is_verbatim:  # The choice has been made, and its numbers mean nothing now.
            reading = replace(settings.input, program=None, video=None, audio=None)
            text = replace(settings.text, timecode=settings.text.timecode or receiver.timecode)
            settings = replace(settings, input=reading, text=text)
        is_file = source != "-" and os.path.isfile(input_path(source))
        # A pipe may never end, and a UDP receiver is waiting now.
        flows = destination.is_udp and not (is_file or settings.breaks.needs_hindsight)
        if receiver.live or settings.realtime or flows:
            settings.breaks.refuse_hindsight()
            _mark_feed(source, chunks, settings, destination, stop, receiver)
        else:
            in_place = is_file and receiver.is_verbatim
            if in_place:
                receiver.close()
            _mark_recording(source, None if in_place else chunks, settings, destination)


def _mark_recording(
    source: str, chunks: Chunks | None, settings: "Settings", destination: "Destination"
) -> None:
    """Without `chunks`, the source is a transport stream file, which needs no copy."""
    from streamsal.ingest.source import public_name
    from streamsal.outputs.marking.recording import mark_recording, spool

    with ExitStack() as resources:
        output, path = resources.enter_context(destination.open(live=False)), input_path(source)
        if chunks is not None:
            path = resources.enter_context(spool(chunk for chunk, _ in chunks))
            settings = _for_copy(settings, source, live=False)
        with _named_as(path, public_name(source)):
            programme, breaks = find_breaks(path, settings)
        mark_recording(path, programme.started.program, breaks, settings.breaks.preroll, output)
    programme.started.url, reason = public_name(source), programme.ended.reason
    programme.ended.reason = reason and reason.replace(path, public_name(source))
    show_breaks(programme, breaks)
    programme.require_whole()


@contextmanager
def _named_as(copy: str, name: str) -> Iterator[None]:
    """What is logged or raised of a source's copy speaks of the source."""

    def rename(record: logging.LogRecord) -> bool:
        record.msg, record.args = record.getMessage().replace(copy, name), ()
        return True

    with ExitStack() as filters:
        for handler in logging.getLogger().handlers:
            handler.addFilter(rename)
            filters.callback(handler.removeFilter, rename)
        try:
            yield
        except StreamsalError as error:
            raise type(error)(str(error).replace(copy, name)) from None


def _mark_feed(
    source: str,
    chunks: Chunks,
    settings: "Settings",
    destination: "Destination",
    stop: Event,
    receiver: "Receiver",
) -> None:
    from streamsal.outputs.marking.delay import DelayLine
    from streamsal.outputs.marking.relay import frames_as_they_arrive, in_real_time, relay

    breaks, program, live = settings.breaks, receiver.program, receiver.live
    deadline = breaks.deadline(settings.scenes.deadline)
    line = DelayLine(deadline, breaks.preroll, patient=not destination.is_udp)
    frames = frames_as_they_arrive(chunks, program, live=live)
    if receiver.in_segments or not live:  # Analysis would take each wait for a segment as a loss.
        frames = in_real_time(frames, stop, live=live)
    settings = _for_copy(settings, source, live=live)
    settings = replace(settings, input=replace(settings.input, options=_FEED_PROBING))

    def finish() -> None:
        stop.set()
        if destination.is_udp:
            log.info("sending the last %g s; press Ctrl-C again to drop them", line.delay)

    with destination.open(live=True) as output:
        interrupted = on_signal(finish)
        failure = relay(
            frames,
            lambda pipe: _analyse(pipe, source, settings, line),
            line,
            output,
            stop,
            live=live,
        )
        if failure and not line.was_analysed:
            raise failure
    if failure:  # What came before it has been kept.
        raise failure
    if interrupted and not live:  # Stopping a feed is its normal end; a file's is not.
        raise typer.Exit(128 + interrupted[0])


def _analyse(pipe: str, source: str, settings: "Settings", line: "DelayLine") -> None:
    from streamsal.bus.numbering import Numbering
    from streamsal.ingest.source import public_name
    from streamsal.pipeline.engine import Engine

    numbering = Numbering()

    def emit(event: AnyEvent) -> None:
        if isinstance(event, Break | Shot):
            line.note_event(event)
        if isinstance(event, Stream) and event.url:
            event.url = public_name(source)
            log.info("the output follows the source by %g s", line.delay)
        if isinstance(event, Break | Stream):
            printer.submit(show, numbering.stamp(event))

    for handler in logging.getLogger().handlers:  # The receiver tells of outages, by the true name.
        handler.addFilter(lambda record: pipe not in record.getMessage())
    # No cue waits for standard output, or is lost with it.
    with ThreadPoolExecutor(1, "streamsal-print") as printer, _named_as(pipe, public_name(source)):
        Engine(pipe, settings, line.note_progress).run(emit)


def _for_copy(settings: "Settings", source: str, *, live: bool) -> "Settings":
    """The settings for analysing the transport stream that was made of the source."""
    from streamsal.ingest.captions.sidecar import find_sidecar

    subtitles = settings.subtitles
    if not subtitles and not settings.text.names_a_track:  # None lies beside the copy.
        subtitles = str(find_sidecar(source, settings.text.language) or "") or None
    reading = replace(settings.input, live=live, format=None, options={})
    return replace(settings, realtime=False, subtitles=subtitles, input=reading)
