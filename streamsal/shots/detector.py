"""The shot detector."""

import math
from collections import deque
from collections.abc import Callable
from copy import deepcopy

import numpy as np

from streamsal.events import Shot
from streamsal.shots.network import Network
from streamsal.shots.observer import Observation, Observer
from streamsal.shots.settings import ShotSettings
from streamsal.shots.transitions import PAST, TransitionDecider
from streamsal.stream.block import Block, Pictures

_HELD_BACK = 0.5  # Seconds of pictures that a demuxer and a decoder may hold.

# After a loss the networks lack the motion before, so for a second only a sure verdict counts.
_WARM_UP, _SURE = 1.0, 0.95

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
        self._now, self._reported = 0.0, -math.inf
        self._found: list[Shot] = []
        self._after_loss = False
        self._held_back: list[Pictures] | None = None  # In a stall, until pictures flow again.
        self._restart()

    def push(self, block: Block) -> Block:
        for missing in block.missing:
            before, block = block.split(missing.known)
            self._advance(before, stalled=missing.stalled)
            if not missing.stalled and self._since <= missing.known:
                # No transition spans missing input, so what follows is a new stream. After a stall,
                # it is too late to decide on the few pictures that the decoder had held back.
                if self._held_back is None:
                    self._finish()
                self._restart()
                self._after_loss = True
        self._advance(block)
        return self._events()

    def flush(self) -> Block:
        if self._held_back:
            pictures, self._held_back = Pictures.join(self._held_back), None
            self._advance(Block(now=float(pictures.times[-1]), pictures=pictures))
        self._finish()
        return self._events()

    def _restart(self) -> None:
        self._observer, self._decider = Observer(), TransitionDecider(self._settings)
        self._cuts, self._steps = Network("cuts"), Network("steps")
        self._since = math.inf  # The time of the first picture since then.
        self._held_back = None

    def _advance(self, block: Block, *, stalled: bool = False) -> None:
        """In a stall, time stands at the last picture, and what is pending is decided on a copy."""
        pictures = block.pictures
        if self._held_back is not None:
            self._held_back += [pictures] if pictures else []
            if not pictures or pictures.times[-1] < self._now + _HELD_BACK:
                return
            pictures, self._held_back = Pictures.join(self._held_back), None
        if pictures:
            self._since = min(self._since, pictures.times[0])
        if pictures or not stalled:
            self._now = float(pictures.times[-1]) if pictures and stalled else block.now
        self._weigh(self._observer.push(Block(now=self._now, pictures=pictures)))
        self._take(self._decider.events)
        if stalled:
            self._held_back = []
            self._take(deepcopy(self, {id(self._found): []}).flush().select(Shot))

    def _finish(self) -> None:
        self._weigh(self._observer.flush(self._now))
        self._decider.finish(self._now)
        self._take(self._decider.events)

    def _take(self, shots: list[Shot]) -> None:
        """Each transition once, though one may be decided in a stall and again after it."""
        for shot in shots:
            unsure = self._after_loss and shot.time < self._since + _WARM_UP
            if shot.time > self._reported and not (unsure and shot.confidence < _SURE):
                self._found.append(shot)
                self._reported = shot.time if self._held_back is None else shot.end
        shots.clear()

    def _weigh(self, seen: Observation) -> None:
        decider = self._decider
        decider.frames(seen.times)
        probabilities = [
            cut.probability(float(self._cuts.push(cut.features[None])[0, 0]))
            for cut in seen.candidates
        ]
        beliefs = self._steps.push(seen.features)
        cuts = deque(zip(seen.candidates, probabilities, strict=True))
        peaks, blanks = beliefs[:, :PAST].max(axis=1).tolist(), beliefs[:, PAST].tolist()
        for step in zip(seen.steps, beliefs, peaks, blanks, strict=True):
            while cuts and cuts[0][0].decided < step[0]:
                decider.cut(*cuts.popleft())
            decider.step(*step)
        for cut, probability in cuts:
            decider.cut(cut, probability)
        if self._callback:
            self._callback(seen, probabilities, beliefs)

    def _events(self) -> Block:
        found, self._found = self._found, []
        return Block(events=found)
