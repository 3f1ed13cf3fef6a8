"""What the ingest stage is asked to do, and a source's decoded blocks with no analysis."""

from collections.abc import Iterator
from contextlib import closing
from threading import Event

from streamsal.errors import StreamsalError
from streamsal.ingest.message import Begin, Data, End, Tick
from streamsal.ingest.reader import read_messages
from streamsal.ingest.settings import IngestOptions
from streamsal.ingest.source import source_name
from streamsal.outputs.video.settings import channel_folder
from streamsal.pipeline.plan import Plan
from streamsal.settings import Settings
from streamsal.stream.block import Block
from streamsal.stream.operator import Ticker


def ingest_options(source: str, settings: Settings, plan: Plan) -> IngestOptions:
    name = source_name(source, settings.name)
    return IngestOptions(
        input=settings.input.for_cutting() if settings.clips.folder else settings.input,
        reads=frozenset(plan.reads),
        realtime=settings.realtime,
        subtitles=settings.subtitles,
        text=settings.text,
        record_in=channel_folder(settings.clips, name) if settings.clips.folder else None,
        record_for=settings.clips.keep,
        briefest=min(settings.signals.black, settings.signals.freeze),
    )


def read_blocks(source: str, settings: Settings) -> Iterator[Block]:
    """The decoded source as it would reach the analysis, one tick at a time."""
    ticker, options = Ticker(), ingest_options(source, settings, Plan(settings))
    with closing(read_messages(source, options, Event())) as batches:
        for message in (message for batch in batches for message in batch):
            match message:
                case Begin(started):
                    ticker.hold(Block(events=[started]))
                case Data(block):
                    ticker.hold(block)
                case Tick(now, last):
                    yield from ticker.close(now, last)
                case End(error=str(error)):
                    raise StreamsalError(error)
