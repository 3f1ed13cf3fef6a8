"""What is remembered of recent shots, and what a method of grouping them must offer."""

import logging
from bisect import bisect_left
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Protocol

import numpy as np
from msgspec import Struct

from streamsal.content.cues import CuedBlocks
from streamsal.events import Content, Cue, Scene, Shot, Signal
from streamsal.speech.curve import spoken_spans
from streamsal.stream.block import TICK, Block, Features
from streamsal.stream.spans import Spans

# Black or silence that ends this close to the start of a shot belongs to its boundary.
SIGNAL_REACH = 0.75
# A change of content may lie at the far end of the black between two items.
_CONTENT_REACH = 2.5
# Speech runs across a cut if it is unbroken for this long on both sides, which is known this late.
_SENTENCE_REACH, _SPEECH_DELAY = 0.3, 1.2
# A feature that was asked for and has not come after this many shots is probably misspelt.
_PATIENCE = 20

log = logging.getLogger(__name__)


class SeenShot(Struct):
    """A shot as far as it is known. `marks` names its transition, and what else is there."""

    index: int
    start: float
    marks: set[str] = set()
    vectors: dict[str, np.ndarray] = {}

    def open_scene(self, now: float, confidence: float) -> Scene:
        return Scene(time=self.start, decided=now, shot=self.index, confidence=round(confidence, 3))


class BoundaryClassifier(Protocol):
    """Says whether a shot opens a scene. Live, it is asked about each shot once, in order."""

    @property
    def behind(self) -> int:
        """How many earlier shots it wants to see."""

    @property
    def ahead(self) -> int:
        """How many later shots are enough to answer before the deadline."""

    def prepare(self, vector: np.ndarray) -> np.ndarray | None:
        """A feature in the form in which to keep it, or None if it says nothing."""

    def judge(self, shots: Sequence[SeenShot], due: range) -> list[float | None]:
        """For each position in `due`, the confidence that a scene starts there, or None."""

    def review(self, shots: Sequence[SeenShot], count: int | None) -> dict[int, float]:
        """The confidence by position of all boundaries, or of those that make `count` scenes."""


class ShotHistory:
    """Gathers the shots, with their features of the given `names` or of any, and their marks."""

    def __init__(self, classifier: BoundaryClassifier, names: Collection[str]) -> None:
        self.shots = [SeenShot(0, 0.0)]
        self._prepare = classifier.prepare
        self._names, self._unseen = names, set(names)
        self._speech = Spans()
        self._cues = CuedBlocks()
        self._signal_ends: list[Signal] = []
        self._content_changes: list[float] = []

    def add(self, item: Shot | Signal | Cue | Content | Features) -> None:
        match item:
            case Shot():
                self.shots.append(SeenShot(self.shots[-1].index + 1, item.time, {item.transition}))
            case Signal(state="end"):
                self._signal_ends.append(item)
            case Cue():
                self._cues.add(item, item.decided)
            case Content() if item.time:
                self._content_changes.append(item.time)
            case Features():
                self._add_features(item)

    def add_speech(self, block: Block) -> None:
        for span in spoken_spans(block):
            self._speech.add(*span)

    def mark(self, first: int, now: float) -> None:
        """Note on the shots from position `first` on what is known of their starts by `now`."""
        for signal in self._signal_ends:
            for shot in self._around(signal.time, SIGNAL_REACH, first):
                shot.marks.add(signal.kind)
        self._mark_content(first, now)
        heard = now // TICK * TICK
        for shot in self.shots[first:]:
            speaking, start, end = self._speech.around(shot.start)
            reach = min(shot.start - start, end - shot.start)
            if speaking and reach >= _SENTENCE_REACH and shot.start + _SPEECH_DELAY <= heard:
                shot.marks.add("speech")

    def forget(self, before: float) -> None:
        """Drop what can mark no shot that starts from `before` on."""
        before -= _CONTENT_REACH
        self._speech.forget(before)
        self._cues.forget(before)
        self._signal_ends = [signal for signal in self._signal_ends if signal.time > before]

    def _mark_content(self, first: int, now: float) -> None:
        """Give each change of content to one shot, and afresh, as a nearer one may have come."""
        for shot in self.shots[first:]:
            shot.marks.discard("content")
        cued = [time for span in self._cues.blocks() for time in span if time <= now]
        for time in self._content_changes + cued:
            near = self._around(time, _CONTENT_REACH, 0)
            # A shot with no features opens no scene, but the newest may yet get them.
            able = [shot for shot in near if shot.vectors or shot is self.shots[-1]]
            if able and not any("content" in shot.marks for shot in near):
                nearest = min(able, key=lambda shot: abs(shot.start - time))
                if nearest.index >= self.shots[0].index + first:
                    nearest.marks.add("content")

    def _around(self, time: float, reach: float, first: int) -> list[SeenShot]:
        start, stop = (
            bisect_left(self.shots, edge, first, key=attrgetter("start"))
            for edge in (time - reach, time + reach)
        )
        return self.shots[start:stop]

    def _add_features(self, features: Features) -> None:
        position = features.shot - self.shots[0].index
        if not 0 <= position < len(self.shots):
            return
        shot = self.shots[position]
        if features.shot == 0:  # No event gives its start, which in a user's table need not be 0.
            shot.start = features.start
        for name, vector in features.vectors.items():
            self._unseen.discard(name)
            wanted = name in self._names or not self._names
            usable = wanted and vector.size and np.isfinite(vector).all()
            if usable and (prepared := self._prepare(vector.ravel())) is not None:
                shot.vectors[name] = prepared
        if self._unseen and features.shot >= _PATIENCE:
            log.warning("scenes: nothing provides the feature %s", ", ".join(sorted(self._unseen)))
            self._unseen.clear()
