"""The analyse stage: pictures and sound in; shots, signals, cue curves and shot features out.

Shots and signals are found on the receiving thread. The costly rest has a thread of its own, so on
a feed it neither delays a shot event nor, when it falls behind, costs one.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from msgspec.structs import replace

from streamsal.events import Stream
from streamsal.ingest.message import StageMessage
from streamsal.pipeline import plan
from streamsal.settings import Settings
from streamsal.stream.block import Block
from streamsal.stream.operator import Chain

Send = Callable[[StageMessage], None]

_FILE_TICKS = 16
_OVERLOAD_TICKS, _OVERLOAD_SECONDS = 240, 20.0  # More than a first compilation takes.


def analyse(messages: Iterable[StageMessage], send: Send, settings: Settings) -> None:
    stage = None
    try:
        for message in messages:
            started = [e for e in message.block.select(Stream) if e.state == "started"]
            if started:
                stage = _Analysis(started[0], send, settings)
            if stage:
                stage.take(message)
            else:
                send(message)  # The news that the source failed.
    finally:
        if stage:
            stage.close()


class _Analysis:
    def __init__(self, started: Stream, send: Send, settings: Settings) -> None:
        delays = started.delays = {}
        self._shots = Chain(plan.shot_operators(settings, started, delays))
        self._signals = Chain(plan.signal_operators(settings, delays))
        costly = plan.costly_operators(settings, started, delays)
        self._send = send
        self._urgent = bool(started.live or started.realtime)
        self._costly = BackgroundAnalysis(Chain(costly), send, self._urgent) if costly else None
        self._held: list[Block] = []  # What has come ahead of its tick.

    def take(self, message: StageMessage) -> None:
        seen = self._shots.push(message.block, last=message.last)
        self._held.append(seen)
        urgent_events = sorted(seen.events, key=lambda event: event.decided)
        onward = replace(message, block=Block(), urgent_events=urgent_events)
        if message.tick:
            tick, self._held = Block.join(self._held), []
            if not message.last and tick.now > message.block.now:
                tick, ahead = tick.split(message.block.now)
                self._held = [ahead]
            onward.block = self._signals.push(tick, last=message.last)
        if self._costly is None:
            self._send(replace(onward, block=_without_media(onward.block)))
        elif self._urgent and not message.last:
            self._send(
                StageMessage(
                    block=Block(),
                    urgent_events=urgent_events,
                    marks=message.marks,
                    status=message.status,
                )
            )
            if message.tick:
                self._costly.put(replace(onward, urgent_events=[], marks=None))
        else:
            self._costly.put(onward)

    def close(self) -> None:
        if self._costly:
            self._costly.close()


class BackgroundAnalysis:
    def __init__(self, chain: Chain, send: Send, may_shed: bool) -> None:
        self._chain, self._send, self._may_shed = chain, send, may_shed
        self._thread = ThreadPoolExecutor(1, "streamsal-costly")
        self._waiting: deque[tuple[Future, StageMessage, float]] = deque()
        self._lock = threading.Lock()

    def put(self, message: StageMessage) -> None:
        waiting, now = self._waiting, time.monotonic()
        room = len(waiting) if self._may_shed else _FILE_TICKS
        while waiting and (waiting[0][0].done() or len(waiting) > room):
            waiting.popleft()[0].result()
        waited = now - waiting[0][2] if waiting else 0
        if self._may_shed and (len(waiting) > _OVERLOAD_TICKS or waited > _OVERLOAD_SECONDS):
            self._shed(message)
        if message.status:
            message.status.queue = len(waiting)
        waiting.append((self._thread.submit(self._process, message), message, now))
        while message.last and waiting:
            waiting.popleft()[0].result()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _shed(self, newest: StageMessage) -> None:
        """Empty every waiting tick. Time and shots still pass, so the decisions go on."""
        frames = 0
        with self._lock:
            for _, message, _ in self._waiting:
                frames += len(message.block.pictures or ())
                message.block = _without_media(message.block)
        if frames:
            now, reason = newest.block.now, "saliency and scene analysis fell behind"
            event = Stream(time=now, decided=now, state="dropped", frames=frames, reason=reason)
            self._send(StageMessage(block=Block(), urgent_events=[event]))

    def _process(self, message: StageMessage) -> None:
        with self._lock:
            block, message.block = message.block, Block()
        if message.tick:
            block = _without_media(self._chain.push(block, last=message.last))
        self._send(replace(message, block=block))


def _without_media(block: Block) -> Block:
    return replace(block, pictures=None, sound=None, stills=())
