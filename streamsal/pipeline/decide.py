"""The decide stage: curves and features in; saliency, scenes, skims and breaks out."""

import time
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import AnyEvent, Cue, Shot, Stream
from streamsal.ingest.message import StageMessage
from streamsal.pipeline import plan
from streamsal.pipeline.stamps import Stamper
from streamsal.settings import Settings
from streamsal.status import Status
from streamsal.stream.block import Block
from streamsal.stream.operator import Chain

_EXTRA_MEMORY = 150.0  # A skim segment's length, and the longest that a tick can queue.


class Decider:
    def __init__(self, name: str, settings: Settings) -> None:
        self.status = Status()
        self._name, self._settings = name, settings
        self._chain = Chain([])
        self._stamper: Stamper | None = None
        self._shed = 0
        self._arrived = 0.0

    def decide(self, messages: Iterable[StageMessage]) -> Iterator[Block]:
        """Blocks whose events are stamped and in their final order."""
        now, ended = 0.0, False
        try:
            for message in messages:
                block = self._decide(message)
                now = max(now, block.now)
                if message.tick or block.events:
                    yield block
                if message.error:
                    ended = any(map(_is_the_end, block.events))
                    raise (UsageError if message.exit_status == 2 else StreamsalError)(
                        message.error
                    )
        except StreamsalError as error:
            if self._stamper and not ended:  # Subscribers learn of a dead stage too.
                end = Stream(time=now, decided=now, state="ended", reason=str(error))
                end.frames = self.status.frames
                yield Block(now=now, events=[self._stamper.stamp(end)])
            raise
        finally:
            self.status = replace(self.status, connected=False)

    def _decide(self, message: StageMessage) -> Block:
        for event in message.urgent_events:
            if isinstance(event, Stream) and event.state == "started":
                self._begin(event)
            elif isinstance(event, Stream) and event.state == "dropped":
                self._shed += event.frames or 0
        if self._stamper is None:
            return Block()
        if message.marks:
            self._stamper.remember(message.marks)
            self._arrived = float(message.marks.wall[-1])
        block = self._chain.push(message.block, last=message.last) if message.tick else Block()
        decided = [event for event in block.events if not isinstance(event, Shot | Cue | Stream)]
        events = sorted([*message.urgent_events, *decided], key=_is_the_end)
        if message.status:
            self._note(message.status)
        return replace(block, events=[self._stamper.stamp(event) for event in events])

    def _begin(self, started: Stream) -> None:
        delays = started.delays = started.delays or {}
        self._chain = Chain(plan.deciding_operators(self._settings, delays))
        self._stamper = Stamper(self._name, started, max([0, *delays.values()]) + _EXTRA_MEMORY)

    def _note(self, status: Status) -> None:
        known = self.status
        if status.now >= known.now:
            preview, delay = status.preview or known.preview, time.time() - self._arrived
            known = replace(status, preview=preview, delay=delay if self._arrived else 0.0)
        self.status = replace(known, dropped=self._shed, queue=status.queue)


def _is_the_end(event: AnyEvent) -> bool:
    return isinstance(event, Stream) and event.state == "ended"
