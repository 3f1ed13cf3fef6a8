"""Turns shots and their features into scene events, each within a deadline."""

import logging
import math
from collections import deque
from collections.abc import Collection
from operator import itemgetter

import numpy as np

from streamsal.events import Scene, Shot, Signal
from streamsal.scenes.affinity import AffinityClassifier
from streamsal.scenes.graph import GraphClassifier
from streamsal.scenes.history import BoundaryClassifier, SeenShot
from streamsal.scenes.settings import SceneSettings
from streamsal.speech.curve import spoken_spans
from streamsal.stream.block import TICK, Block, Features
from streamsal.stream.spans import Spans

# Black or silence that ends this close to the start of a shot belongs to its boundary.
SIGNAL_REACH = 0.75
# Speech runs across a cut if it is unbroken for this long on both sides, which is known this late.
_SENTENCE_REACH, _SPEECH_DELAY = 0.3, 1.2
# A feature that was asked for and has not come after this many shots is probably misspelt.
_PATIENCE = 20

log = logging.getLogger(__name__)


def make_grouper(settings: SceneSettings, *, ticked: bool = True) -> "Grouper":
    """The grouper that `settings` name. See `Grouper` for `ticked`."""
    by_graph = settings.method == "stg"
    classifier = GraphClassifier(settings) if by_graph else AffinityClassifier(settings.granularity)
    return Grouper(classifier, settings.deadline, settings.features, ticked=ticked)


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
        self._names = names
        self._unseen = set(names)
        self._ticked = ticked
        self._shots = [SeenShot(0, 0.0)]
        self._dues: deque[float] = deque()  # Of the newest shots, which are not judged yet.
        self._speech = Spans()
        self._signal_ends: dict[str, float] = {}
        self._now = 0.0

    def push(self, block: Block) -> Block:
        news: list[tuple[float, Shot | Signal | Features]] = [
            (event.decided, event) for event in block.events if isinstance(event, Shot | Signal)
        ]
        news += [(features.known, features) for features in block.features]
        for span in spoken_spans(block):
            self._speech.add(*span)
        scenes: list[Scene] = []
        for known, item in sorted(news, key=itemgetter(0)):  # Stable: a shot before its features.
            scenes += self._decide_until(math.nextafter(known, 0))
            if isinstance(item, Shot):
                self._add_shot(item)
                if len(self._dues) > self._classifier.ahead + 1:
                    scenes += self._decide(1, min(known, self._dues[0]))
            elif isinstance(item, Signal):
                self._add_signal(item)
            else:
                self._add_features(item)
        self._now = max(self._now, block.now)
        scenes += self._decide_until(block.now)
        self._speech.forget(self._now - self.lookahead - 2 * _SPEECH_DELAY)
        return Block(now=block.now, events=scenes)

    def flush(self) -> Block:
        return Block(now=self._now, events=self._decide(len(self._dues), self._now))

    def _add_shot(self, event: Shot) -> None:
        marks = {kind for kind, end in self._signal_ends.items() if end > event.time - SIGNAL_REACH}
        self._shots.append(SeenShot(self._shots[-1].index + 1, event.time, {event.transition}))
        self._shots[-1].marks |= marks
        due = latest(event.time, self.lookahead)
        if self._ticked:
            due = due // TICK * TICK
        self._dues.append(max(due, event.decided))

    def _add_signal(self, event: Signal) -> None:
        if event.state == "end":
            self._signal_ends[event.kind] = event.time
            for shot in self._shots[len(self._shots) - len(self._dues) :]:
                if abs(shot.start - event.time) < SIGNAL_REACH:
                    shot.marks.add(event.kind)

    def _add_features(self, features: Features) -> None:
        position = features.shot - self._shots[0].index
        if not 0 <= position < len(self._shots):
            return
        if features.shot == 0:  # No event gives its start, which in a user's table need not be 0.
            self._shots[0].start = features.start
        for name, vector in features.vectors.items():
            self._unseen.discard(name)
            wanted = name in self._names or not self._names
            if wanted and vector.size and np.isfinite(vector).all():
                prepared = self._classifier.prepare(vector.ravel())
                if prepared is not None:
                    self._shots[position].vectors[name] = prepared
        if self._unseen and features.shot >= _PATIENCE:
            log.warning("scenes: nothing provides the feature %s", ", ".join(sorted(self._unseen)))
            self._unseen.clear()

    def _decide_until(self, time: float) -> list[Scene]:
        scenes: list[Scene] = []
        while self._dues and self._dues[0] <= time:
            scenes += self._decide(1, self._dues[0])
        return scenes

    def _decide(self, count: int, now: float) -> list[Scene]:
        """BoundaryClassifier the `count` oldest shots that wait."""
        if not count:
            return []
        first = len(self._shots) - len(self._dues)
        for shot in self._shots[first:]:
            speaking, start, end = self._speech.around(shot.start)
            reach = min(shot.start - start, end - shot.start)
            known = now // TICK * TICK >= shot.start + _SPEECH_DELAY
            if speaking and known and reach >= _SENTENCE_REACH:
                shot.marks.add("speech")
        verdicts = self._classifier.judge(self._shots, range(first, first + count))
        scenes = [
            Scene(time=shot.start, decided=now, shot=shot.index, confidence=round(confidence, 3))
            for shot, confidence in zip(self._shots[first:], verdicts, strict=False)
            # A long transition may be reported only after the deadline of its middle.
            if confidence is not None and now - shot.start <= self.lookahead
        ]
        for _ in range(count):
            self._dues.popleft()
        del self._shots[: max(first + count - self._classifier.behind, 0)]
        return scenes
