"""The likeliest kind of content at every step of the history, by the Viterbi algorithm."""

import math
from typing import NamedTuple

import numpy as np

from streamsal.content.adverts import logo_is_on, weigh_adverts
from streamsal.content.cards import weigh_bars, weigh_credits, weigh_slate
from streamsal.content.channel import Channel
from streamsal.content.history import JUNCTION, SEEN_AS_ADVERT, History
from streamsal.stream.kernels import kernel

KINDS = ("programme", "advert", "credits", "bars", "slate")
PROGRAMME, ADVERT = 0, 1
CUE = "an SCTE-35 cue"

# Log odds against going from a row's kind to a column's at a plain cut. No detour is cheaper.
_CHANGE = np.array(
    [
        [0, 9, 7, 5, 6],
        [9, 0, 9, 5, 6],
        [6, 7, 0, 5, 6],
        [5, 5, 7, 0, 2],
        [5, 5, 7, 2, 0],
    ],
    np.float64,
)
_NO_CUT, _SEPARATOR = 1.5, 0.25  # That cost is scaled by these, from no junction to the strongest.
_AT_A_CUE = 1e-3  # Not quite free, so that nothing else begins there without evidence.
_NOT_TELEVISION = 4.0  # Added to the way into an advert until a logo or a block has been seen.
# The cost of being in each kind at either end of the history, as if it had begun or ended there.
_AT_THE_ENDS = np.array([0, 2.25, 4, 1, 3])
# Added to the strength of a cut where the logo or a known advert starts or ends.
_COINCIDENCE = 0.35
_SEPARATOR_STRENGTH = 0.6  # Silence alone reaches it, and black alone does not.
_ROUNDING = 1e-5  # Seconds.
_SETTLED = 100.0  # The log odds of a cue.
_AFTER_CUE = 5.0  # Seconds for which the end of a cued block rules out an advert.
_REASON_SECONDS = 60  # Of a stretch's start, from which its reasons and confidence come.
_LEAST_REASON = 0.02  # Mean log odds a second.
_CONFIDENCE_SCALE = 5.0  # Seconds are not independent, so their sum overstates the odds.


class Verdict(NamedTuple):
    confidence: float
    reasons: list[str]


class Labelling:
    """`steps` are the seconds, junctions and cues in order, and `kinds` says what begins at each.

    A step that is only a second has a strength below 0.
    """

    def __init__(
        self,
        history: History,
        channel: Channel,
        cued: list[tuple[float, float]],
        now: float,
        *,
        last: bool,
    ) -> None:
        self._seconds, self._cued = history.seconds, cued
        junctions = history.junctions.copy()
        self._evidence = _weigh(self._seconds, junctions, channel.is_television)
        self._scores = np.zeros((len(self._seconds), len(KINDS)))
        for kind, evidence in enumerate(self._evidence):
            self._scores[:, kind] = sum(evidence.values())
        self.steps, scores = self._merge(junctions, now)
        self.kinds = np.zeros(len(scores), np.int64)
        if len(scores):
            self._search(scores, channel, last)

    def _merge(self, junctions: np.ndarray, now: float) -> tuple[np.ndarray, np.ndarray]:
        """The steps in order, and the log odds of each kind at each."""
        edges = [(t, t, math.inf, (CUE,)) for span in self._cued for t in span if t <= now]
        seconds = np.empty(len(self._seconds), JUNCTION)
        seconds["start"] = seconds["end"] = self._seconds["time"]
        seconds["strength"] = -1
        steps = np.concatenate([np.array(edges, JUNCTION), junctions, seconds])
        scores = np.concatenate([np.zeros((len(steps) - len(seconds), len(KINDS))), self._scores])
        # A frame's second comes after its junction, although a shot's time may be rounded.
        order = np.argsort(steps["start"] + _ROUNDING * (steps["strength"] < 0), kind="stable")
        steps, scores = steps[order], scores[order]
        for start, end in self._cued:
            edges_of_span = np.array((start, end, end + _AFTER_CUE)) - _ROUNDING
            first, stop, after = steps["start"].searchsorted(edges_of_span)
            scores[first:stop, ADVERT], scores[stop:after, ADVERT] = _SETTLED, -_SETTLED
        return steps, scores

    def _search(self, scores: np.ndarray, channel: Channel, last: bool) -> None:
        strength = self.steps["strength"]
        scale = np.where(strength < 0, _NO_CUT, 1 - (1 - _SEPARATOR) * np.minimum(strength, 1))
        scale[strength == math.inf] = _AT_A_CUE
        doubt = _NOT_TELEVISION * (np.arange(len(KINDS)) == ADVERT)
        entry = doubt * (not channel.is_television)
        # A clip's watermark often leaves its opening and closing titles alone.
        opening = _AT_THE_ENDS + doubt * (not channel.blocks)
        ends = np.array([opening, opening if last else _AT_THE_ENDS])
        totals, back = np.empty((2, len(KINDS))), np.empty(scores.shape, np.int64)
        _viterbi(scores, scale, _CHANGE, entry, ends, totals, back, self.kinds)

    def explain(self, index: int) -> Verdict:
        """For the stretch that begins at this step."""
        kind, start = self.kinds[index], self.steps["start"][index]
        junction = list(self.steps["reasons"][index] or ())
        if CUE in junction or any(first <= start < last for first, last in self._cued):
            return Verdict(1.0, [CUE])
        others = np.flatnonzero(self.kinds[index:] != kind)
        end = self.steps["start"][index + others[0]] if len(others) else math.inf
        rows = slice(
            *self._seconds["time"].searchsorted((start, min(end, start + _REASON_SECONDS)))
        )
        totals = self._scores[rows].sum(axis=0)
        margin = max(totals[kind] - np.delete(totals, kind).max(), 0)
        confidence = min(1 / (1 + math.exp(-margin / _CONFIDENCE_SCALE)), 0.99)
        least = _LEAST_REASON * max(rows.stop - rows.start, 1)
        if kind == PROGRAMME:
            has_logo = self._seconds["logo"][rows].sum() > least
            reasons = ["the channel logo" if has_logo else "no sign of anything else"]
        else:
            sums = {name: odds[rows].sum() for name, odds in self._evidence[kind].items() if name}
            reasons = sorted((n for n in sums if sums[n] > least), key=lambda name: -sums[name])
        return Verdict(round(confidence, 3), [*reasons, *junction] or ["what lies around it"])


def _weigh(
    seconds: np.ndarray, junctions: np.ndarray, is_television: bool
) -> list[dict[str, np.ndarray]]:
    """Each kind's log odds by reason. Also strengthens the junctions that the odds change at."""
    if not len(seconds):
        return [{} for _ in KINDS]
    separators = junctions["end"][is_television & (junctions["strength"] >= _SEPARATOR_STRENGTH)]
    after = seconds["time"].searchsorted(junctions["start"] - _ROUNDING).clip(max=len(seconds) - 1)
    for holds in (logo_is_on(seconds["logo"]), seconds["repeat"] == SEEN_AS_ADVERT):
        junctions["strength"] += _COINCIDENCE * (holds[after] != holds[(after - 1).clip(min=0)])
    others = (weigh(seconds) for weigh in (weigh_credits, weigh_bars, weigh_slate))
    return [{}, weigh_adverts(seconds, separators), *others]


@kernel
def _viterbi(
    scores: np.ndarray,
    scale: np.ndarray,
    change: np.ndarray,
    entry: np.ndarray,
    ends: np.ndarray,
    totals: np.ndarray,
    back: np.ndarray,
    path: np.ndarray,
) -> None:
    """`change` is paid between kinds, `entry` on the way into one, and `ends` at each end."""
    steps, kinds = scores.shape
    for kind in range(kinds):
        totals[0, kind] = -ends[0, kind]
    for step in range(steps):
        old, new = totals[step % 2], totals[1 - step % 2]
        for kind in range(kinds):
            best, back[step, kind] = old[kind], kind
            for other in range(kinds):
                total = old[other] - scale[step] * change[other, kind] - entry[kind]
                if total > best:
                    best, back[step, kind] = total, other
            new[kind] = best + scores[step, kind]
    last, kind = totals[steps % 2], 0
    for other in range(kinds):
        if last[other] - ends[1, other] > last[kind] - ends[1, kind]:
            kind = other
    for step in range(steps - 1, -1, -1):
        path[step] = kind
        kind = back[step, kind]
