"""The way into ingest: a source in, messages out."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from threading import Event, Thread

from streamsal.errors import StreamsalError
from streamsal.ingest.assembler import Assembler
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.connection import describe
from streamsal.ingest.decoding.video import Wants
from streamsal.ingest.demuxer import Demuxer, Ended
from streamsal.ingest.message import StageMessage
from streamsal.ingest.source import default_name, scheme
from streamsal.outputs.video.settings import channel_folder
from streamsal.settings import Settings
from streamsal.stream.block import Block


def read_messages(source: str, settings: Settings, stop: Event) -> Generator[StageMessage]:
    """Messages until the source ends or fails, or `stop` is set; the last one says which.

    A source that fails before its first frame raises `StreamsalError` instead.
    """
    wants = _wants(source, settings)
    with ExitStack() as resources:
        captions = recorder = None
        if wants.captions or settings.subtitles:
            captions = CaptionReader(source, settings.subtitles, settings.text)
            resources.callback(captions.close)
        if settings.clips.folder:
            from streamsal.ingest.recorder import Recorder

            folder = channel_folder(settings.clips, settings.name or default_name(source))
            recorder = resources.enter_context(closing(Recorder(folder, settings.clips.keep)))
        demuxer = Demuxer(source, settings, wants, captions, stop)
        # A read from the network cannot be interrupted: the thread ends at its timeout.
        thread = Thread(target=demuxer.run, name="streamsal-demux", daemon=True)
        thread.start()
        resources.callback(thread.join, 0.3)
        resources.callback(stop.set)
        yield from _assemble(source, demuxer, Assembler(source, wants, captions, recorder), stop)


def read_blocks(source: str, settings: Settings) -> Iterator[Block]:
    """The decoded source as it would reach the analysis, one tick at a time."""
    held: list[Block] = []
    with closing(read_messages(source, settings, Event())) as messages:
        for message in messages:
            held.append(message.block)
            if message.tick:
                yield Block.join(held)
                held = []
            if message.error:
                raise StreamsalError(message.error)


def _assemble(
    source: str, demuxer: Demuxer, assembler: Assembler, stop: Event
) -> Iterator[StageMessage]:
    while not isinstance(message := demuxer.backlog.get(), Ended | None):
        with demuxer.reading:
            if not stop.is_set():
                yield from assembler.take(message)
        if not demuxer.backlog.size and (early := assembler.early()):
            yield early
    error = message.error if message else None
    if error is not None and not isinstance(error, StreamsalError):
        raise error
    if message and not error and not stop.is_set() and not assembler.begun:
        error = StreamsalError(f"cannot read {describe(source)}: no picture or sound in it decodes")
    yield from assembler.finish(error)


def _wants(source: str, settings: Settings) -> Wants:
    needed = settings.needed
    return Wants(
        sound=bool(needed & {"signals", "saliency", "scenes"}),
        stills="scenes" in needed and bool("sift" in settings.scenes.computed or settings.plugins),
        captions=bool(needed & {"saliency", "scenes"}),
        previews=bool(settings.realtime or source == "-" or scheme(source)),
    )
