"""What selection knows of the programme: its saliency, and where a cut would jar."""

import math
from bisect import bisect_left, bisect_right, insort
from enum import Enum, auto

import numpy as np

from streamsal.events import Scene, Shot, Signal, Skim
from streamsal.saliency.curves import LOOK, LOOK_SIZE
from streamsal.skim.content import LeftOut
from streamsal.skim.history import History
from streamsal.skim.settings import SkimSettings
from streamsal.skim.speech import CLEAN, Speech
from streamsal.skim.topic import Embedder, Topic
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
_VIEWS = 300  # The least seconds for which a view is remembered.
_SPLIT_REACH = 12.0  # How far the split of a long segment may move to find a pause.


class Zone(Enum):
    FREE = auto()
    BLACK = auto()  # Or with no input at all.
    PINNED = auto()
    EXCLUDED = auto()  # By the settings, or because it is not programme.


class SkimContext:
    """The last `seconds` of the programme. Words later than `wait` are not in its fused curve."""

    def __init__(
        self,
        settings: SkimSettings,
        seconds: float,
        wait: float = math.inf,
        embed: Embedder | None = None,
    ) -> None:
        self.settings = settings
        self.now = 0.0
        self.has_ended = False
        self.inset = settings.overlap / 2  # What rendering borrows from outside a segment.
        self.pinned, self.excluded = Spans(settings.pin), Spans(settings.exclude)
        self.speech = Speech(seconds, self.inset)
        self.topic = Topic(settings.about, embed) if settings.about else None
        self.views = Ring(max(math.ceil(seconds), _VIEWS), (LOOK_SIZE,))  # One look a second.
        self._seconds, self._wait = seconds, wait
        self._tidy = settings.preset != "paper"
        self._fused, self._looks = History(seconds), History(seconds, (LOOK_SIZE,))
        self._left_out = LeftOut(settings.left_out, self.inset)
        self._black, self._gradual = Spans(), Spans()
        self._late_words: list[Word] = []
        self._cuts: list[float] = []
        self._scenes = [0.0]
        self._black_since: float | None = None

    def add(self, block: Block, *, last: bool = False) -> None:
        self.now, self.has_ended = block.now, last
        if fused := block.curves.get("fused"):
            self._fused.add(fused)
            self._blank(fused, np.isnan(fused.values))
        if looks := block.curves.get(LOOK):
            self._add_looks(looks)
        self.speech.add(block)
        if self.topic:
            self.topic.add(block)
        if self._left_out.add(block):
            self._exclude()
        self._late_words += (word for word in block.words if word.known > word.start + self._wait)
        for event in block.events:
            self._note(event)
        if self._black_since is not None:
            self._black.add(self._black_since, self.now - _SIGNAL_DELAY)
        if self.now % 10 == 0:
            self._forget(self.now - self._seconds)

    @property
    def programme_seconds(self) -> float:
        """The time that earns a skim its length."""
        return self.now - self._left_out.seconds(self.now)

    @property
    def bounds(self) -> Span:
        """Where the programme proper starts, and where it ends if that is known."""
        first, last = self._left_out.bounds
        return first, min(last, self.now) if self.has_ended else math.inf

    def saliency(self, start: float, end: float) -> np.ndarray:
        """The fused curve in that range, with 0 where it is absent."""
        first = round(start * STEP_RATE)
        values = self._fused.steps(first, max(round(end * STEP_RATE), first + 1))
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

    @property
    def settled(self) -> float:
        """The time up to which an edge can be judged."""
        return self.now if self.has_ended else self.measured - self.speech.reach

    def looks(self, start: float, end: float, count: int) -> np.ndarray:
        """The picture at `count` even times in that range; NaN where there is none."""
        rows = self._looks.view(round(start * STEP_RATE), round(end * STEP_RATE))
        if not len(rows):
            return np.full((count, LOOK_SIZE), np.nan, np.float32)
        return rows[np.arange(count) * len(rows) // count]

    def scene(self, time: float) -> Span:
        at = max(bisect_right(self._scenes, time), 1)
        return self._scenes[at - 1], self._scenes[at] if at < len(self._scenes) else math.inf

    def cuts(self, low: float, high: float) -> list[float]:
        """The changes of shot that bear on an edge from `low` to `high`."""
        cuts = self._cuts
        return cuts[bisect_left(cuts, low - SLIVER) : bisect_right(cuts, high + SLIVER)]

    def shot_length(self, time: float) -> float:
        """The length so far of the shot at that time."""
        cuts, at = self._cuts, bisect_right(self._cuts, time)
        return (cuts[at] if at < len(cuts) else self.now) - (cuts[at - 1] if at else 0)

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
        marks = [low, high, *self.speech.edges(low, high)]
        shifts = (-self.inset, 0, self.inset)
        marks += [cut + shift for cut in self.cuts(low, high) for shift in shifts]
        return np.sort(np.concatenate([steps, [mark for mark in marks if low <= mark <= high]]))

    def picture_flaws(self, times: np.ndarray, side: int) -> np.ndarray:
        """How badly it would show a sliver or ghost of a shot, or half a transition."""
        flaws = 1.0 * self._gradual.inside(times)
        for cut in self.cuts(times[0], times[-1]):
            ahead = side * (cut - times)
            flaws += np.where((ahead > INSTANT) & (ahead < SLIVER), 2 - ahead / SLIVER, 0)
            flaws += 0.2 * ((ahead <= INSTANT) & (ahead > INSTANT - self.inset))
        return flaws

    def cleanest(
        self, near: float, low: float, high: float, side: int, worst: float = math.inf
    ) -> float | None:
        """The best place for an edge between `low` and `high`, and of equals the nearest.

        None if each has a flaw of speech above `worst`.
        """
        near = min(max(near, low), high)
        if not self._tidy:
            return near
        low = min(low, high)
        times = np.sort(np.append(self.places(low, high), near))
        flaws = self.speech.flaws(times)
        if flaws.min() > worst + INSTANT:
            return None
        flaws[flaws > worst + INSTANT] = np.inf
        flaws += self.picture_flaws(times, side)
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
        low, worst = max(low, earliest), self.tolerance(start)
        near = max(start - self.settings.lead_in, low)
        high = min(high, max(min(start + REACH, end - self.settings.shortest), near))
        # A lead-in that would open inside speech is shortened to the next pause.
        for latest in (min(near + REACH, high), high):
            place = self.cleanest(near, max(near - REACH, low), latest, START, worst)
            if place is not None:
                return place
        return max(start, low)

    def closing(self, start: float, end: float) -> float:
        """Where it should end."""
        zone, low, high = self.zone(end, END)
        if zone is Zone.PINNED:
            return end
        low = max(end - REACH, min(start + self.settings.shortest, end), low)
        high = min(end + REACH, high, max(self.settled, end))
        return self.cleanest(end, low, high, END, self.tolerance(end)) or end

    def tolerance(self, edge: float) -> float:
        """The worst flaw of speech that an edge may have after a move."""
        return max(self.speech.flaw(edge), CLEAN)

    def segments(self, start: float, end: float) -> list[Skim]:
        """That range as events: one, or several in a row where it is too long."""
        events = []
        while end - start > INSTANT:
            stop, parts = end, math.ceil((end - start - INSTANT) / LONGEST_SEGMENT)
            if parts > 1:
                even, latest = start + (end - start) / parts, start + LONGEST_SEGMENT - INSTANT
                low = max(even - _SPLIT_REACH, min(start + self.settings.shortest, even))
                high = min(even + _SPLIT_REACH, max(end - self.settings.shortest, even), latest)
                stop = self.cleanest(even, low, high, END) or even
            score = round(float(self.saliency(start, stop).mean()), 4)
            times = round(float(start), 6), round(float(stop), 6)
            events.append(Skim(time=times[0], end=times[1], decided=self.now, score=score))
            start = stop
        return events

    def _blank(self, curve: Track, empty: np.ndarray) -> None:
        for step in (empty.nonzero()[0] + curve.start).tolist():
            self._black.add(step / STEP_RATE, (step + 1) / STEP_RATE)

    def _add_looks(self, looks: Track) -> None:
        self._looks.add(looks)
        self._blank(looks, looks.values.max(axis=1) < _DARK_LUMA)
        if (first := self.views.stop * STEP_RATE) < self._looks.start:
            self.views.restart(math.ceil(self._looks.start / STEP_RATE))
            first = self.views.stop * STEP_RATE
        if first < self._looks.stop:
            self.views.push(self._looks.view(first)[::STEP_RATE])

    def _exclude(self) -> None:
        """Add what is not programme to the exclusions, except where it is pinned."""
        unpinned = (part for span in self._left_out.spans for part in self.pinned.gaps(*span))
        self.excluded = Spans([*self.settings.exclude, *unpinned])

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
        for past in (self._black, self._gradual, self._left_out, self.speech, self.topic):
            if past:
                past.forget(before)
        del self._cuts[: bisect_left(self._cuts, before)]
        del self._scenes[: max(bisect_left(self._scenes, before) - 1, 0)]
        self._late_words = [word for word in self._late_words if word.end > before]
