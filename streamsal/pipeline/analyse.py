"""The analyse stage: pictures and sound in; shots, signals, curves and shot features out.

Heavy analysis has a thread of its own, so on a feed it delays no other event. From a file all
results queue behind it, which gives the events one fixed order.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.events import Stream
from streamsal.ingest.message import Begin, Data, End, StageMessage, StatusUpdate, Tick
from streamsal.pipeline.background import Background
from streamsal.pipeline.plan import Plan
from streamsal.stream.block import TICK, Block, Missing
from streamsal.stream.operator import Chain, Ticker

Send = Callable[[Sequence[StageMessage]], None]

_FILE_TICKS = 16
_OVERLOAD_TICKS, _OVERLOAD_SECONDS = 240, 20.0  # More than a first compilation takes.
_STUCK_SECONDS = 300.0


def analyse(batches: Iterable[list[StageMessage]], send: Send, plan: Plan) -> None:
    with ExitStack() as resources:
        for batch in batches:
            for message in batch:
                match message:
                    case Begin():
                        stage = resources.enter_context(closing(_Stage(message, send, plan)))
                    case End(ended=None):
                        return send([message])
                    case _:
                        stage.take(message)
            stage.forward()
    return None


class _Stage:
    def __init__(self, begin: Begin, send: Send, plan: Plan) -> None:
        self._frames, self._ticks, heavy = (
            plan.build(place, begin.started, begin.lookaheads, begin.start)
            for place in ("frames", "ticks", "background")
        )
        self._send = send
        self._ticker = Ticker()
        self._ticker.hold(Block(events=[begin.started]))
        self._results: list[StageMessage] = []
        send([begin])
        self._heavy = BackgroundAnalysis(heavy, send, begin.started.is_feed) if heavy else None

    def take(self, message: StageMessage) -> None:
        match message:
            case Data(block, stamps):
                block = Block.join([block, self._frames.push(block)])
                self._ticker.hold(block)
                events = sorted(block.events, key=lambda event: event.decided)
                self._results.append(Data(replace(block.without_media(), events=events), stamps))
            case Tick(now, last):
                self._tick(now, last)
            case StatusUpdate(status):
                if self._heavy is not None:
                    status.queue, status.delay = len(self._heavy), status.delay + self._heavy.age()
                self._send([message])
            case End():
                self.forward()
                if self._heavy is not None:
                    self._heavy.finish()
                self._send([message])

    def forward(self, tick: Block | None = None, last: bool = False) -> None:
        results, self._results = self._results, []
        if self._heavy is not None:
            self._heavy.add(results, tick, last)
        elif results or tick:
            self._send([*results, Tick(tick.now, last)] if tick else results)

    def close(self) -> None:
        if self._heavy is not None:
            self._heavy.close()

    def _tick(self, now: float, last: bool) -> None:
        if last:
            self._ticker.hold(self._note(self._frames.push(Block(now=now), last=True)))
        for tick in self._ticker.close(now, last):
            self.forward(Block.join([tick, self._note(self._ticks.push(tick, last=last))]), last)

    def _note(self, added: Block) -> Block:
        if not added.is_empty:
            self._results.append(Data(added.without_media()))
        return added


class _Job(NamedTuple):
    results: list[StageMessage]  # Of the lighter analyses, to go out first.
    tick: Block | None
    last: bool = False


class BackgroundAnalysis(Background[_Job]):
    """Runs the heavy operators. On a feed it sheds the ticks that have waited too long."""

    def __init__(self, chain: Chain, send: Send, is_feed: bool) -> None:
        self._chain, self._send, self._is_feed = chain, send, is_feed
        self._shed_until = 0.0
        super().__init__("heavy", self._process, _OVERLOAD_TICKS if is_feed else _FILE_TICKS)

    def add(self, results: list[StageMessage], tick: Block | None, last: bool) -> None:
        if self._is_feed and results:
            self._send(results)
            results = []
        if self._is_feed and (
            len(self) >= _OVERLOAD_TICKS or self.age(waiting_only=True) > _OVERLOAD_SECONDS
        ):
            self._shed()
        if results or tick:
            self.put(_Job(results, tick, last))

    def _shed(self) -> None:
        """Merge the waiting ticks into one without media, and let the decisions go on."""
        if self.age() > _STUCK_SECONDS:
            raise StreamsalError(f"an analysis has been stuck for {_STUCK_SECONDS:.0f} s")
        if not (ticks := [job.tick for job in self.take_back() if job.tick]):
            return
        now, start = ticks[-1].now, max(ticks[0].now - TICK, self._shed_until)
        merged = Block.join(tick.without_media() for tick in ticks)
        missing = [Missing(tick.now - TICK) for tick in ticks]
        self.put(_Job([], replace(merged, missing=missing)))
        dropped = Stream(time=start, decided=now, state="dropped", duration=now - start)
        dropped.frames = sum(len(tick.pictures or ()) for tick in ticks)
        dropped.reason = "saliency and scene analysis fell behind"
        self._shed_until = now
        self._send([Data(Block(now=now, events=[dropped])), Tick(now)])

    def _process(self, job: _Job) -> None:
        results, tick, last = job
        if tick:
            added = self._chain.push(tick, last=last).without_media()
            results = [*results, Data(added), Tick(tick.now, last)]
        self._send(results)
