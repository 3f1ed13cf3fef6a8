"""Turns shots and their features into scene events, each within a deadline."""

import math
from collections import deque
from collections.abc import Collection
from operator import itemgetter

from streamsal.events import Cue, Scene, Shot, Signal
from streamsal.scenes.affinity import AffinityClassifier
from streamsal.scenes.graph import GraphClassifier
from streamsal.scenes.history import BoundaryClassifier, ShotHistory
from streamsal.scenes.settings import SceneSettings
from streamsal.stream.block import TICK, Block, Features


def make_classifier(settings: SceneSettings) -> BoundaryClassifier:
    if settings.method == "stg":
        return GraphClassifier(settings)
    return AffinityClassifier(settings.granularity)


def make_grouper(settings: SceneSettings, *, ticked: bool = True) -> "Grouper":
    """The grouper that `settings` name. See `Grouper` for `ticked`."""
    return Grouper(make_classifier(settings), settings.deadline, settings.features, ticked=ticked)


def latest(time: float, delay: float) -> float:
    """`time + delay`, rounded so that taking `time` away again never gives more than `delay`."""
    late = time + delay
    return late if late - time <= delay else math.nextafter(late, 0)


class Grouper:
    """Keeps recent shots, and asks a classifier about each boundary as late as its deadline allows.

    A pipeline delivers input once a tick, so there a decision falls on the last tick before the
    deadline. Without `ticked` it falls on the deadline itself.
    """

    def __init__(
        self,
        classifier: BoundaryClassifier,
        deadline: float,
        names: Collection[str] = (),
        *,
        ticked: bool = True,
    ) -> None:
        self.lookahead = deadline
        self._classifier = classifier
        self._history = ShotHistory(classifier, names)
        self._ticked = ticked
        self._dues: deque[float] = deque()  # Of the newest shots, which are not judged yet.
        self._now = 0.0

    def push(self, block: Block) -> Block:
        news: list[tuple[float, Shot | Signal | Cue | Features]] = [
            (event.decided, event)
            for event in block.events
            if isinstance(event, Shot | Signal | Cue)
        ]
        news += [(features.known, features) for features in block.features]
        self._history.add_speech(block)
        scenes: list[Scene] = []
        for known, item in sorted(news, key=itemgetter(0)):  # Stable: a shot before its features.
            scenes += self._decide_until(math.nextafter(known, 0))
            self._history.add(item)
            if isinstance(item, Shot):
                due = latest(item.time, self.lookahead)
                self._dues.append(max(due // TICK * TICK if self._ticked else due, known))
                if len(self._dues) > self._classifier.ahead + 1:
                    scenes += self._decide(1, min(known, self._dues[0]))
        self._now = max(self._now, block.now)
        scenes += self._decide_until(block.now)
        self._history.forget(self._now - self.lookahead)
        return Block(now=block.now, events=scenes)

    def flush(self) -> Block:
        return Block(now=self._now, events=self._decide(len(self._dues), self._now))

    def _decide_until(self, time: float) -> list[Scene]:
        scenes: list[Scene] = []
        while self._dues and self._dues[0] <= time:
            scenes += self._decide(1, self._dues[0])
        return scenes

    def _decide(self, count: int, now: float) -> list[Scene]:
        """Judge the `count` oldest shots that wait."""
        if not count:
            return []
        shots = self._history.shots
        first = len(shots) - len(self._dues)
        self._history.mark(first, now)
        verdicts = self._classifier.judge(shots, range(first, first + count))
        scenes = [
            shot.open_scene(now, confidence)
            for shot, confidence in zip(shots[first:], verdicts, strict=False)
            # A long transition may be reported only after the deadline of its middle.
            if confidence is not None and now - shot.start <= self.lookahead
        ]
        for _ in range(count):
            self._dues.popleft()
        del shots[: max(first + count - self._classifier.behind, 0)]
        return scenes
