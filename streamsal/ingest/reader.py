"""The way into ingest: a source in, batches of stage messages out."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from threading import Event, Thread

from streamsal.errors import StreamsalError
from streamsal.ingest.assembler import Assembler
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.crop import parse_region
from streamsal.ingest.decoding.video import Wants
from streamsal.ingest.demuxer import Demuxer, Ended
from streamsal.ingest.failures import describe
from streamsal.ingest.message import StageMessage
from streamsal.ingest.settings import IngestOptions
from streamsal.ingest.source import Source, scheme


def read_messages(
    supplied: Source, options: IngestOptions, stop: Event
) -> Generator[list[StageMessage]]:
    """Messages until the source ends or fails, or `stop` is set; `End` says which."""
    source = str(supplied)
    wants = Wants(
        sound="sound" in options.reads,
        stills="stills" in options.reads,
        greys="greys" in options.reads,
        captions="captions" in options.reads,
        previews=bool(options.realtime or source == "-" or scheme(source)),
        region=parse_region(options.input.crop) if options.input.crop else None,
        briefest=options.briefest,
    )
    with ExitStack() as resources:
        captions = recorder = None
        if wants.captions or options.subtitles:
            captions = CaptionReader(source, options.subtitles, options.text)
            resources.callback(captions.close)
        if options.record_in:
            from streamsal.ingest.recorder import Recorder

            recorder = Recorder(options.record_in, options.record_for)
            resources.enter_context(closing(recorder))
        demuxer = Demuxer(supplied, options, wants, captions, stop)
        # A request to a web server cannot be interrupted: the thread then ends at its timeout.
        thread = Thread(target=demuxer.run, name="streamsal-demux", daemon=True)
        thread.start()
        resources.callback(thread.join, 0.3)
        resources.callback(stop.set)
        assembler = Assembler(
            source, options.input.timeout, wants, captions, recorder, demuxer.excerpt
        )
        for messages in _assemble(source, demuxer, assembler, stop):
            if recorder:
                recorder.captions(messages)
            yield messages


def _assemble(
    source: str, demuxer: Demuxer, assembler: Assembler, stop: Event
) -> Iterator[list[StageMessage]]:
    backlog, error = demuxer.backlog, None
    while not stop.is_set():
        if isinstance(message := backlog.get(), Ended):
            error = message.error
            break
        with demuxer.reading:
            if message and not stop.is_set():
                yield from assembler.take(message)
        if not backlog.size:
            yield from assembler.wait()
        yield from assembler.report(backlog.age)
    if error is not None and not isinstance(error, StreamsalError):
        raise error
    if not (error or stop.is_set() or assembler.begun):
        error = StreamsalError(f"cannot read {describe(source)}: no picture or sound in it decodes")
    yield from assembler.finish(error, stopped=stop.is_set())
