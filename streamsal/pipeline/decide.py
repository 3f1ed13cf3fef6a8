"""The decide stage: curves and features in; saliency, scenes, skims and breaks out.

Every final event passes through here once, is stamped, and goes straight to `emit`.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from threading import Lock

from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import AnyEvent, Stream
from streamsal.frame_index import FrameIndex
from streamsal.ingest.message import Begin, Data, End, StageMessage, StatusUpdate, Tick
from streamsal.pipeline.background import Background
from streamsal.pipeline.health import HealthTracker
from streamsal.pipeline.plan import Plan
from streamsal.stream.block import Block
from streamsal.stream.operator import Ticker

Emit = Callable[[AnyEvent], None]

_EXTRA_MEMORY = 150.0  # A skim segment's length, and the longest that a tick can queue.
_FEED_TICKS = 240


class Decider:
    """With `keep`, every tick's values go there too, and `index` holds all frames.

    What is kept of a source that fails on the way is of use, so only `ended` then tells of that.
    """

    def __init__(
        self,
        name: str,
        plan: Plan,
        health: HealthTracker,
        emit: Emit,
        keep: Callable[[Block], None] | None = None,
    ) -> None:
        self._name, self._plan, self._health = name, plan, health
        self._emit, self._keep = emit, keep
        self._ticker = Ticker()
        self._lock = Lock()
        self._background: Background[tuple[Block, bool]] | None = None
        self._stream_time = 0.0
        self._open = False  # `started` has gone out, and `ended` has not.
        self.origin = 0

    def run(self, batches: Iterable[list[StageMessage]]) -> None:
        """Once `started` has gone out, `ended` follows, whatever fails."""
        try:
            with ExitStack() as self._resources:
                for batch in batches:
                    for message in batch:
                        self._take(message)
        except BaseException as error:
            if self._open:
                status = self._health.status
                reason = str(error) if isinstance(error, StreamsalError) else "it was cut off"
                end = Stream(time=status.now, decided=status.now, state="ended", reason=reason)
                self._send([replace(end, frames=status.frames)])
            raise

    def _take(self, message: StageMessage) -> None:
        match message:
            case Begin():
                self._begin(message)
            case Data(block, stamps):
                if stamps:
                    self._health.note_arrival(stamps)
                    with self._lock:
                        self.index.add(stamps)
                self._send(block.events)
                self._ticker.hold(block)
            case Tick(now, last):
                for tick in self._ticker.close(now, last):
                    (self._decide if self._background is None else self._background.put)(
                        (tick, last)
                    )
            case StatusUpdate(status):
                self._health.update(status)
            case End(ended, error, exit_status):
                if self._background is not None:
                    self._background.finish()
                self._send([ended] if ended else [])
                if error and not (self._keep and ended and exit_status == 1):
                    raise (UsageError if exit_status == 2 else StreamsalError)(error)

    def _begin(self, begin: Begin) -> None:
        started, self.origin = replace(begin.started, source=self._name), begin.origin
        self._chain = self._plan.build("decide", started, begin.lookaheads, begin.start)
        started.analyses = self._plan.asked
        started.delays = self._plan.delays(started, begin.lookaheads)
        memory = max([0, *started.delays.values()]) + _EXTRA_MEMORY
        self.index = FrameIndex(started, math.inf if self._keep else memory, begin.start)
        if begin.stamps:
            self.index.add(begin.stamps)
        if started.is_feed and self._chain:  # So that no other event waits for these decisions.
            self._background = Background("decide", self._decide, _FEED_TICKS)
            self._resources.enter_context(closing(self._background))
        self._ticker.hold(Block(events=[started]))
        self._send([started])

    def _decide(self, job: tuple[Block, bool]) -> None:
        tick, last = job
        added = self._chain.push(tick, last=last)
        self._send(added.events)
        self._health.note_decided(tick.now)
        if self._keep:
            self._keep(replace(Block.join([tick, added]), events=()))

    def _send(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            with self._lock:
                if isinstance(event, Stream):  # They come from several threads.
                    if event.state in ("gap", "dropped"):
                        event = replace(event, start=event.time)
                    time = self._stream_time = max(event.time, self._stream_time)
                    event = replace(event, time=time, decided=max(event.decided, time))
                    self._open = event.state != "ended"
                self._health.note_event(event)
                self._emit(self.index.stamp(event))
