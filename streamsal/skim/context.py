"""What selection knows of the programme: its saliency, and where a cut would jar."""

import math
from bisect import bisect_left, bisect_right, insort
from enum import Enum, auto

import numpy as np

from streamsal.events import Scene, Shot, Signal, Skim
from streamsal.saliency.curves import LOOK, LOOK_SIZE
from streamsal.skim.settings import SkimSettings
from streamsal.speech.curve import spoken_spans
from streamsal.stream.block import STEP_RATE, Block, Track, Word
from streamsal.stream.ring import Ring
from streamsal.stream.spans import INSTANT, Span, Spans

LONGEST_SEGMENT = 30.0
SLIVER = 1.0  # Less of a shot than this, at a segment's edge, is a flash.
REACH = 1.2  # How far an edge may move to be clean.
START, END = 1, -1  # An edge's side: the direction in which its segment lies.

_DARK_LUMA = 21
_SIGNAL_DELAY = 1.5  # The end of black can be announced this late.
_LATE_WORD_GAIN = 0.7  # About what a word adds under the default fusion.
_SHORTEST_PAUSE = 0.15
_BREATH = 0.12  # Speech this near an edge makes it abrupt.


class Zone(Enum):
    FREE = auto()
    BLACK = auto()  # Or with no input at all.
    PINNED = auto()
    EXCLUDED = auto()


class SkimContext:
    """The last `seconds` of the programme. Words later than `wait` are not in its fused curve."""

    def __init__(self, settings: SkimSettings, seconds: float, wait: float = math.inf) -> None:
        self.settings = settings
        self.now = 0.0
        self.pinned, self.excluded = Spans(settings.pin), Spans(settings.exclude)
        self._seconds, self._wait = seconds, wait
        self._tidy = settings.preset != "paper"
        self._inset = settings.overlap / 2  # What rendering borrows from outside a segment.
        steps = math.ceil(seconds * STEP_RATE)
        self._fused, self._looks = Ring(steps), Ring(steps, (LOOK_SIZE,))
        self._black, self._gradual = Spans(), Spans()
        self._words = Spans(reach=-INSTANT)  # Between two words that touch, a cut is clean.
        self._speech = Spans(reach=_SHORTEST_PAUSE)
        self._late_words: list[Word] = []
        self._cuts: list[float] = []
        self._scenes = [0.0]
        self._black_since: float | None = None

    def add(self, block: Block) -> None:
        self.now = block.now
        if fused := block.curves.get("fused"):
            _extend(self._fused, fused)
            self._blank(fused, np.isnan(fused.values))
        if looks := block.curves.get(LOOK):
            _extend(self._looks, looks)
            self._blank(looks, looks.values.max(axis=1) < _DARK_LUMA)
        for span in spoken_spans(block):
            self._speech.add(*span)
        for word in block.words:
            self._words.add(word.start, word.end)
            if word.known > word.start + self._wait:
                self._late_words.append(word)
        for event in block.events:
            self._note(event)
        if self._black_since is not None:
            self._black.add(self._black_since, self.now - _SIGNAL_DELAY)
        if self.now % 10 == 0:
            self._forget(self.now - self._seconds)

    def saliency(self, start: float, end: float) -> np.ndarray:
        """The fused curve in that range, with 0 where it is absent."""
        first = round(start * STEP_RATE)
        values = np.zeros(max(round(end * STEP_RATE) - first, 1), np.float32)
        known = self._fused.view(first, first + len(values))
        offset = max(self._fused.start - first, 0)
        values[offset : offset + len(known)] = np.fmax(known, 0)
        for word in self._late_words:
            if word.end > start and word.start < end:
                steps = (max(round(t * STEP_RATE) - first, 0) for t in (word.start, word.end))
                spoken = values[slice(*steps)]
                np.maximum(spoken, _LATE_WORD_GAIN * word.weight, out=spoken)
        return values

    @property
    def measured(self) -> float:
        """The time that the fused curve has reached."""
        return self._fused.stop / STEP_RATE

    def looks(self, start: float, end: float, count: int) -> np.ndarray:
        """The picture at `count` even times in that range; NaN where there is none."""
        rows = self._looks.view(round(start * STEP_RATE), round(end * STEP_RATE))
        if not len(rows):
            return np.full((count, LOOK_SIZE), np.nan, np.float32)
        return rows[np.arange(count) * len(rows) // count]

    def scene(self, time: float) -> Span:
        at = max(bisect_right(self._scenes, time), 1)
        return self._scenes[at - 1], self._scenes[at] if at < len(self._scenes) else math.inf

    def zone(self, time: float, side: int = START) -> tuple[Zone, float, float]:
        """The zone that lies just on `side` of `time`, with its start and end."""
        start, end = 0.0, self.now
        zones = [(Zone.EXCLUDED, self.excluded), (Zone.PINNED, self.pinned)]
        for zone, spans in zones + [(Zone.BLACK, self._black)] * self._tidy:
            within, before, after = spans.around(time + side * INSTANT)
            start, end = max(start, before), min(end, after)
            if within:
                return zone, start, end
        return Zone.FREE, start, end

    def places(self, low: float, high: float) -> np.ndarray:
        """The times worth trying for an edge, from `low` to `high`."""
        steps = np.arange(math.ceil(low * STEP_RATE), high * STEP_RATE) / STEP_RATE
        cuts = self._near(low, high)
        marks = [low, high, *self._words.edges(low, high), *self._speech.edges(low, high)]
        marks += [cut + shift for cut in cuts for shift in (-self._inset, 0, self._inset)]
        return np.sort(np.concatenate([steps, [mark for mark in marks if low <= mark <= high]]))

    def speech_flaws(self, times: np.ndarray) -> np.ndarray:
        """How badly an edge at each of the rising `times` would break into speech."""
        words, heard = self._words, 2.0 * self._speech.inside(times)
        if not words.edges(times[0] - _BREATH, times[-1] + _BREATH):
            return heard
        abrupt = words.inside(times - _BREATH) | words.inside(times + _BREATH)
        return heard + 4.0 * words.inside(times) + 0.05 * abrupt

    def picture_flaws(self, times: np.ndarray, side: int) -> np.ndarray:
        """How badly it would show a sliver or ghost of a shot, or half a transition."""
        flaws = 1.0 * self._gradual.inside(times)
        for cut in self._near(times[0], times[-1]):
            ahead = side * (cut - times)
            flaws += np.where((ahead > INSTANT) & (ahead < SLIVER), 2 - ahead / SLIVER, 0)
            flaws += 0.2 * ((ahead <= INSTANT) & (ahead > INSTANT - self._inset))
        return flaws

    def cleanest(self, near: float, low: float, high: float, side: int) -> float:
        """The best place for an edge between `low` and `high`, and of equals the nearest."""
        near = min(max(near, low), high)
        if not self._tidy or high <= low:
            return near
        times = np.sort(np.append(self.places(low, high), near))
        flaws = self.speech_flaws(times) + self.picture_flaws(times, side)
        # Giving up a salient moment is worse than adding a dull one.
        values = self.saliency(low, high + 2 / STEP_RATE)
        totals = values.cumsum()[((times - low) * STEP_RATE).astype(int)] / STEP_RATE
        lost = np.maximum(side * (totals - totals[times.searchsorted(near)]), 0)
        return float(times[(flaws + 0.15 * abs(times - near) + 0.3 * lost).argmin()])

    def opening(self, start: float, end: float, earliest: float = 0.0) -> float:
        """Where a segment chosen from `start` to `end` should start: clean, with its lead-in."""
        zone, low, high = self.zone(start, START)
        if zone is Zone.PINNED:
            return max(start, earliest)
        near = max(start - self.settings.lead_in, low, earliest)
        high = min(near + REACH, high, max(start + (end - start) / 3, near))
        return self.cleanest(near, max(near - REACH, low, earliest), high, START)

    def closing(self, start: float, end: float) -> float:
        """Where it should end."""
        zone, low, high = self.zone(end, END)
        if zone is Zone.PINNED:
            return end
        low = max(end - min(REACH, (end - start) / 3), low)
        return self.cleanest(end, low, min(end + REACH, high), END)

    def segments(self, start: float, end: float) -> list[Skim]:
        """That range as events: one, or several in a row where it is too long."""
        events = []
        while end - start > INSTANT:
            stop, parts = end, math.ceil((end - start - INSTANT) / LONGEST_SEGMENT)
            if parts > 1:
                even, latest = start + (end - start) / parts, start + LONGEST_SEGMENT - INSTANT
                stop = self.cleanest(even, even - 2 * REACH, min(even + REACH, latest), END)
            score = round(float(self.saliency(start, stop).mean()), 4)
            times = round(float(start), 6), round(float(stop), 6)
            events.append(Skim(time=times[0], end=times[1], decided=self.now, score=score))
            start = stop
        return events

    def _blank(self, curve: Track, empty: np.ndarray) -> None:
        for step in (empty.nonzero()[0] + curve.start).tolist():
            self._black.add(step / STEP_RATE, (step + 1) / STEP_RATE)

    def _near(self, low: float, high: float) -> list[float]:
        cuts = self._cuts
        return cuts[bisect_left(cuts, low - SLIVER) : bisect_right(cuts, high + SLIVER)]

    def _note(self, event: object) -> None:
        match event:
            case Shot():
                insort(self._cuts, event.time)
                self._gradual.add(event.start, event.end)
            case Scene():
                insort(self._scenes, event.time)
            case Signal(kind="black", state="start"):
                self._black_since = event.time
            case Signal(kind="black") if self._black_since is not None:
                self._black.add(self._black_since, event.time)
                self._black_since = None

    def _forget(self, before: float) -> None:
        for spans in (self._black, self._gradual, self._words, self._speech):
            spans.forget(before)
        del self._cuts[: bisect_left(self._cuts, before)]
        del self._scenes[: max(bisect_left(self._scenes, before) - 1, 0)]
        self._late_words = [word for word in self._late_words if word.end > before]


def _extend(ring: Ring, curve: Track) -> None:
    if (missing := curve.start - ring.stop) > 0:
        ring.push(np.broadcast_to(np.nan, (missing, *curve.values.shape[1:])))
    ring.push(curve.values)
