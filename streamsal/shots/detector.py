"""The shot detector."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from streamsal.events import AnyEvent
from streamsal.shots.network import Network
from streamsal.shots.observer import Observation, Observer
from streamsal.shots.settings import ShotSettings
from streamsal.shots.transitions import PAST, TransitionDecider
from streamsal.stream.block import Block

# Shown each observation, with the probabilities of its candidates and the beliefs of its steps.
ScoreCallback = Callable[[Observation, list[float], np.ndarray], None]


class ShotDetector:
    """Finds cuts within 0.25 s, and fades, dissolves and wipes within 1 s of their end.

    >>> from streamsal.stream.conformance import sample_stream
    >>> from streamsal.stream.operator import run
    >>> [shot.time for shot in run(ShotDetector(), [sample_stream(8)]).events]
    [3.0, 6.0]
    """

    lookahead = 1.0

    def __init__(
        self,
        settings: ShotSettings = ShotSettings(),  # noqa: B008
        callback: ScoreCallback | None = None,
    ) -> None:
        self._settings, self._callback = settings, callback
        self._now = 0.0
        self._restart()

    def push(self, block: Block) -> Block:
        found: list[AnyEvent] = []
        for missing in block.missing:
            before, block = block.split(missing.known)
            if before.pictures or self._since <= missing.known:
                # No transition spans missing input, so what follows is a new stream.
                found += [*self._advance(before).events, *self.flush().events]
                self._restart()
        return Block(events=[*found, *self._advance(block).events])

    def flush(self) -> Block:
        self._weigh(self._observer.flush(self._now))
        self._decider.finish(self._now)
        return self._events()

    def _restart(self) -> None:
        self._observer, self._decider = Observer(), TransitionDecider(self._settings)
        self._cuts, self._steps = Network("cuts"), Network("steps")
        self._since = math.inf  # The time of the first picture since then.

    def _advance(self, block: Block) -> Block:
        self._now = block.now
        if block.pictures:
            self._since = min(self._since, block.pictures.times[0])
        self._weigh(self._observer.push(block))
        return self._events()

    def _weigh(self, seen: Observation) -> None:
        decider = self._decider
        decider.frames(seen.times)
        probabilities = [
            float(self._cuts.push(cut.features[None])[0, 0]) for cut in seen.candidates
        ]
        beliefs = self._steps.push(seen.features)
        cuts = deque(zip(seen.candidates, probabilities, strict=True))
        peaks, blanks = beliefs[:, :PAST].max(axis=1).tolist(), beliefs[:, PAST].tolist()
        for step in zip(seen.steps, beliefs, peaks, blanks, strict=True):
            while cuts and cuts[0][0].decided < step[0]:
                cut, probability = cuts.popleft()
                decider.cut(cut.time, cut.decided, cut.interval, probability)
            decider.step(*step)
        for cut, probability in cuts:
            decider.cut(cut.time, cut.decided, cut.interval, probability)
        if self._callback:
            self._callback(seen, probabilities, beliefs)

    def _events(self) -> Block:
        events, self._decider.events = self._decider.events, []
        return Block(events=events)
