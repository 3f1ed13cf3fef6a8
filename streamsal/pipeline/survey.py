"""Analysing a whole source into a `Programme`."""

from msgspec.structs import replace

from streamsal.errors import UsageError
from streamsal.events import AnyEvent, Content, Stream
from streamsal.pipeline.engine import Engine
from streamsal.pipeline.health import Progress
from streamsal.programme import Programme
from streamsal.settings import Settings
from streamsal.stream.block import Block


def survey(source: str, settings: Settings, progress: Progress | None = None) -> Programme:
    engine = Engine(source, replace(settings, realtime=False), progress)
    events: list[AnyEvent] = []
    ticks: list[Block] = []

    def emit(event: AnyEvent) -> None:
        if isinstance(event, Stream) and event.live and settings.input.reconnect:
            raise UsageError(
                "this is a live feed; --set input.reconnect=false reads it until it stops"
            )
        events.append(event)

    decider = engine.run(emit, ticks.append)
    programme = Programme(Block.join([*ticks, Block(events=events)]), decider.index, decider.origin)
    return _with_hindsight(programme) if "content" in engine.plan.needed else programme


def _with_hindsight(programme: Programme) -> Programme:
    """The programme with its live content events replaced. `ended` stays the last event."""
    from streamsal.content.detector import review

    *others, ended = (event for event in programme.values.events if not isinstance(event, Content))
    reviewed = map(programme.stamp, review(programme.values))
    values = replace(programme.values, events=[*others, *reviewed, ended])
    return Programme(values, programme.index, programme.origin)
