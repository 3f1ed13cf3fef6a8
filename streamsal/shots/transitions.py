"""From the networks' probabilities to final events: one per transition, in time order."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from streamsal.events import Shot
from streamsal.shots.cuts import Candidate
from streamsal.shots.network import scale_odds
from streamsal.shots.settings import ShotSettings
from streamsal.shots.steps import STEP

Kind = Literal["cut", "fade", "dissolve", "wipe"]
KINDS: tuple[Kind, ...] = ("fade", "dissolve", "wipe")

# A belief is what the step network holds at one step: for each of the last PAST steps, newest
# first, that it lay in a ramp (a dissolve, a wipe, or half a fade); then that the picture of
# BLANK_LAG steps ago was plain black or white; then the kind of the latest ramp.
PAST = 52
BLANK_LAG = 2
BELIEFS = PAST + 1 + len(KINDS)

DEADLINE = 0.99  # Seconds from a transition's end to its event.
LONGEST_BLANK = 2.5  # Black or white that lasts longer is a shot, not the middle of a fade.
_SHORTEST_BLANK = 0.5  # Between two cuts, a shorter one is not a shot.
SETTLED = 0.75  # Seconds of pictures after a ramp that its verdict waits for.
_TOUCHING = 0.15
_FAINT = 0.1  # Beliefs below this need no attention.
# The previous step's share in a belief: about half, so the last two or three steps are averaged.
_BELIEF_INERTIA = np.float32(0.55)
_FAINT_CUT = 0.02
# The confidence that the default sensitivity asks for. A transition with less is doubtful.
_LIKELY: dict[Kind, float] = {"cut": 0.6, "fade": 0.6, "dissolve": 0.8, "wipe": 0.8}
_BRIEF = 0.4  # Seconds. The length of ramp whose belief can be taken as it is.


class _Span(NamedTuple):
    kind: Kind
    start: float
    end: float
    confidence: float

    @property
    def odds_factor(self) -> float:
        """A brief ramp's rival is a cut, so it is doubted too much. A long one may be a shadow."""
        if self.kind in ("cut", "fade"):
            return 1
        return min(max((_BRIEF / max(self.end - self.start, STEP)) ** 2, 1 / 4), 6)

    @property
    def reported_confidence(self) -> float:
        """A brief ramp gains only here, so that the gain never makes it displace a cut."""
        return scale_odds(self.confidence, max(self.odds_factor, 1))


class TransitionDecider:
    """Call `frames`, then `step` and `cut` in the order of their decisions; collect `events`.

    It finds the same transitions whatever the settings, which only choose among them, so a higher
    sensitivity loses none but to `min_length`. Doubtful ones fill the gaps between likely ones.
    """

    def __init__(self, settings: ShotSettings) -> None:
        self.events: list[Shot] = []
        caution = math.exp(8 * (0.5 - settings.sensitivity))
        self._asked = {kind: scale_odds(p, caution) for kind, p in _LIKELY.items()}
        self._min_length = settings.min_length
        self._times: list[float] = []
        self._now = 0.0
        self._belief = np.zeros(BELIEFS, np.float32)
        self._blanks: deque[bool] = deque(maxlen=PAST + 8)  # Newest first.
        self._blank = (-math.inf, -math.inf)  # The latest stretch of it.
        self._fade: _Span | None = None  # Gone out, and not yet come in.
        self._rival: _Span | None = None  # The latest ramp that a cut gave way to.
        self._done = -math.inf  # The end of the latest likely transition, reported or not.
        self._doubted = -math.inf  # The end of the latest doubtful one.
        self._latest = -math.inf  # The time of the latest of either.
        self._opening = self._shot = self._cut = -math.inf

    def frames(self, times: list[float]) -> None:
        """Note where frames are, so that events fall on them."""
        if times and not self._times:
            self._opening = self._shot = self._latest = times[0]
        del self._times[: max(bisect_left(self._times, self._now - 30) - 1, 0)]
        self._times += times

    def step(self, now: float, belief: np.ndarray, peak: float, blank: float) -> None:
        if peak > _FAINT:
            # Successive steps judge the same past, and their mean errs less than either.
            belief[1:PAST] += _BELIEF_INERTIA * (self._belief[: PAST - 1] - belief[1:PAST])
        self._now, self._belief = now, belief
        self._blanks.appendleft(blank > 0.5)
        if self._blanks[0]:
            seen, (since, until) = now - BLANK_LAG * STEP, self._blank
            self._blank = (since if seen - until < 3.5 * STEP else seen, seen)
        ramps = self._ramps() if peak > _FAINT else self._owed()
        for ramp in ramps:
            if ramp.end <= now - SETTLED:
                self._take(ramp, now)
        if peak > _FAINT and not ramps:
            self._report_doubtful_ramps(now - DEADLINE + STEP, now)
        if self._fade and not any(ramp.end > self._done for ramp in ramps):
            over = now - self._blank[1] > SETTLED + STEP
            if over or now - self._fade.end > LONGEST_BLANK + 0.5:
                self._close(self._fade, min(self._blank[1], now - DEADLINE), now)

    def cut(self, candidate: Candidate, probability: float) -> None:
        time, decided = candidate.time, candidate.decided
        if probability < _FAINT_CUT or time <= self._done:
            return
        rest = min(2.5 * candidate.interval, _TOUCHING)  # Of a cut that takes two frames.
        if time - self._cut < rest:
            return
        if probability < _LIKELY["cut"]:
            # It may be part of something likelier, which it would then double.
            partial = candidate.outdone or self._fade or self._ramps(_FAINT)
            if not partial and time - self._doubted >= rest:
                self._doubted = time
                self._report(_Span("cut", time, time, probability), decided)
            return
        if not self._ramps():
            self._report_doubtful_ramps(time - _TOUCHING, decided)
        after_blank, ends_ramp = self._was_blank(time - 1.5 * STEP, time - STEP / 2), False
        # Whatever came before the cut cannot be reported after it, so it is decided now.
        for ramp in self._ramps():
            wins = (
                ramp.start < time - STEP if ramp.kind == "fade" else ramp.confidence > probability
            )
            if ramp.end < time - STEP:
                self._take(ramp, decided)
            elif ramp.start < time + STEP and wins:
                if ramp.end > time + STEP:
                    self._rival = ramp
                    return
                self._take(ramp._replace(end=min(ramp.end, time)), decided)
                ends_ramp = True
        brief = after_blank and time - max(self._cut, self._opening) < _SHORTEST_BLANK
        if self._fade and (after_blank or ends_ramp):
            self._close(self._fade, time, decided)
        elif not brief and not ends_ramp:
            if self._fade:
                self._close(self._fade, self._blank[1], decided)
            self._report(_Span("cut", time, time, probability), decided)
        self._cut = self._done = time

    def finish(self, now: float) -> None:
        """Decide the last ramp. A fade to the end of the stream starts no shot."""
        for ramp in self._ramps():
            if ramp.end < now - _TOUCHING:
                self._take(ramp, now)
        if not self._ramps():
            self._report_doubtful_ramps(now - _TOUCHING, now)
        if self._fade and self._blank[1] < now - SETTLED:
            self._close(self._fade, self._blank[1], now)

    def _report_doubtful_ramps(self, before: float, decided: float) -> None:
        """Report the doubtful ramps that ended by then and touch nothing else."""
        for ramp in self._ramps(_FAINT):
            apart = ramp.start - max(self._done, self._doubted, self._opening, self._blank[1])
            if ramp.end <= before and apart > _TOUCHING and not self._fade:
                self._doubted, span = ramp.end, self._on_frames(ramp, ramp.end, decided)
                self._report(span, decided)
                if span.reported_confidence >= _LIKELY[span.kind]:
                    self._done = span.end  # Or it would come again if belief in it grew.

    def _ramps(self, least: float | None = None) -> list[_Span]:
        """The ramps that can still be reported, oldest first: likely, or of this confidence."""
        count = int(min((self._now - self._done) / STEP, PAST))
        belief = [*self._belief[: max(count, 0)].tolist(), 0.0]
        kind = KINDS[int(self._belief[PAST + 1 :].argmax())]
        threshold = least or _LIKELY[kind]
        ramps, lag = [], 0
        while lag < min(count, DEADLINE / STEP):
            stop = lag
            while belief[stop] > 0.4 * threshold:
                stop += 1
            peak = max(belief[lag : stop + 1])
            if peak >= threshold:
                high = [i for i in range(lag, stop) if belief[i] > peak / 2]
                # A step counts as far as it is believed, which places the ends between steps.
                end = high[0] + 1 - sum(belief[max(high[0] - 1, 0) : high[0] + 1]) / peak
                start = high[-1] + sum(belief[high[-1] : high[-1] + 2]) / peak
                ramp = _Span(kind, self._now - start * STEP, self._now - end * STEP, peak)
                if (confidence := scale_odds(peak, min(ramp.odds_factor, 1))) >= threshold:
                    ramps.append(ramp._replace(confidence=confidence))
            lag = stop + 1
        return ramps[::-1] or self._owed()

    def _owed(self) -> list[_Span]:
        """A ramp that displaced a cut stands even if belief in it wanes, or both would be lost."""
        ramp = self._rival
        return [ramp] if ramp and (ramp.start + ramp.end) / 2 > self._done else []

    def _was_blank(self, start: float, end: float) -> bool:
        """Whether any step in this span was; the newest verdict stands in for those to come."""
        newest, oldest = (max(round((self._now - at) / STEP) - BLANK_LAG, 0) for at in (end, start))
        return any(islice(self._blanks, newest, oldest + 1))

    def _take(self, ramp: _Span, decided: float) -> None:
        """Join a ramp to the fade that it ends, hold it if it starts one, or report it."""
        since, until = self._blank
        from_blank = self._was_blank(ramp.start - 2 * STEP, ramp.start + STEP)
        to_blank = self._was_blank(ramp.end + STEP, ramp.end + 3 * STEP)
        if from_blank or to_blank or ramp.start < until < ramp.end:
            ramp = ramp._replace(kind="fade")
        # Do not report a fade in after a cut to black, or at the start of the stream.
        opens = ramp.kind == "fade" and ramp.start - self._opening < 2 * _TOUCHING
        follows = abs(since - self._cut) < 2 * _TOUCHING and until - since < LONGEST_BLANK
        told = opens or (from_blank and not to_blank and (follows or since - self._opening < STEP))
        if self._fade:
            self._close(self._fade, ramp.end, decided, ramp.confidence)
        elif told or (ramp.start - self._done < _TOUCHING and not to_blank):
            self._done = ramp.end
        elif to_blank:
            self._fade, self._done = ramp, ramp.end
        else:
            self._close(ramp, ramp.end, decided)

    def _close(self, span: _Span, end: float, decided: float, confidence: float = 0) -> None:
        span = self._on_frames(span, end, decided)
        self._report(span._replace(confidence=max(span.confidence, confidence)), decided)
        self._fade, self._done = None, span.end

    def _on_frames(self, span: _Span, end: float, decided: float) -> _Span:
        """The span up to `end`, or to as much later as keeps the deadline."""
        earliest = decided - DEADLINE
        end = self._frame_near(max(end, span.end, earliest), decided)
        if end < earliest:
            later = self._times[bisect_left(self._times, earliest) :][:1]
            end = later[0] if later and later[0] <= decided else earliest
        return span._replace(start=min(self._frame_near(span.start, decided), end), end=end)

    def _report(self, span: _Span, decided: float) -> None:
        time = self._frame_near((span.start + span.end) / 2, decided)
        if time <= self._latest:  # A doubtful one came first, and events keep their order.
            later = self._times[bisect_right(self._times, self._latest) :][:1]
            if self._doubted < self._latest or not later or later[0] > decided:
                return
            time, span = later[0], span._replace(end=max(span.end, later[0]))
        self._latest = time
        confidence = span.reported_confidence
        if confidence >= self._asked[span.kind] and time - self._shot >= self._min_length - 1e-6:
            self._shot = time
            self.events.append(
                Shot(
                    time=time,
                    decided=decided,
                    transition=span.kind,
                    start=span.start,
                    end=span.end,
                    confidence=round(confidence, 3),
                )
            )

    def _frame_near(self, time: float, latest: float) -> float:
        at = bisect_left(self._times, time)
        around = (frame for frame in self._times[max(at - 1, 0) : at + 1] if frame <= latest)
        return min(around, key=lambda frame: abs(frame - time))
