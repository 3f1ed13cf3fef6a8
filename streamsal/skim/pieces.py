"""The programme as a row of whole units, called pieces: a phrase, a shot or an action."""

from typing import NamedTuple

import numpy as np

from streamsal.skim.context import END, START, SkimContext, Zone
from streamsal.skim.importance import importance
from streamsal.skim.speech import BROKEN, CLEAN
from streamsal.stream.block import STEP_RATE
from streamsal.stream.spans import INSTANT, Span

USUAL = 3.6  # Seconds; about the length of a piece in which nobody talks.
SURROUNDINGS = 15.0  # A piece stands out, or not, from this many seconds before it and half after.
LOOKS = 45  # The pictures kept of a piece.

_LEEWAY = 14.0  # The seconds that a piece may run over the shortest length, to reach a pause.
_LAST_RESORT = 3.0  # Speech is broken only in this many seconds before that limit.
_SMOOTHING = 11  # Steps.
_BREVITY = 0.16  # A piece is a second longer only to end where saliency is this much lower.
_ON_A_CUT = 0.04  # Or to end with its shot, which counts as this much.
_MENDABLE = 0.06  # A picture flaw counts this much here, since a segment's edge can still move.

_AVERAGED = 5.0  # Seconds. People's ratings follow saliency averaged over this long.
_MOMENT = STEP_RATE  # A piece's peak is its best steps, this many of them.
_ORDINARY = 1.3  # Times the usual saliency around it, up to which a peak adds nothing.
_CONTRAST = 3  # What it has beyond that counts this many times over.
_OUTSTANDING = 2.2  # Times the usual saliency.
_NOTICEABLE = 0.08
_RUN_UP = 0.4  # The calm that is kept before what stands out.


class Piece(NamedTuple):
    start: float
    onset: float  # Where a segment that opens with it would start.
    end: float
    zone: Zone
    is_watchable: bool
    value: float  # Its saliency.
    peak: float
    stands_out: bool
    importance: float
    relevance: float  # To the topic, from 0 to 1.
    flaws: tuple[float, float]  # How a segment would break into speech at its onset and end.
    looks: np.ndarray
    scene: Span

    @property
    def length(self) -> float:
        return self.end - self.start


def piece_end(context: SkimContext, start: float, earliest: float = 0.0) -> float:
    """Where the piece from `start` ends: in a pause, at a cut or where least is going on.

    It lies in one zone. In a stream, this is the best place so far, and a later one may be better.
    """
    shortest, settled = context.settings.shortest, context.settled
    limit, longest = context.zone(start)[2], start + shortest + _LEEWAY
    low, high = max(start + shortest, earliest), min(longest, limit - shortest, settled)
    times = context.places(low, high) if low <= high else np.empty(0)
    if limit <= min(longest + shortest, settled):
        if not len(times):
            return limit
        times = np.append(times, limit)
    elif not len(times):
        return min(max(low, settled), limit)
    flaws = context.speech.flaws(times)
    costs = _business(context, times) + flaws + _BREVITY * (times - low)
    costs[(flaws >= BROKEN) & (times < min(longest - _LAST_RESORT, limit))] = np.inf
    return float(times[costs.argmin() if costs.min() < np.inf else -1])


def measure(context: SkimContext, start: float, end: float) -> Piece:
    """The piece between those times."""
    zone, shortest, middle = context.zone(start)[0], context.settings.shortest, (start + end) / 2
    values = context.saliency(start, end)
    before, known = max(start - SURROUNDINGS, 0), max(context.measured, end)
    around = np.sort(context.saliency(before, min(end + SURROUNDINGS / 2, known)))
    peak, usual = float(np.sort(values)[-_MOMENT:].mean()), float(around[len(around) // 2])
    half = max(_AVERAGED, end - start) / 2
    average = float(context.saliency(max(middle - half, 0), min(middle + half, known)).mean())
    stands_out = peak > max(_OUTSTANDING * usual, usual + _NOTICEABLE)

    onset = start
    if stands_out and zone is Zone.FREE:
        rise = start + int((values > usual + (peak - usual) / 4).argmax()) / STEP_RATE
        onset = _last_pause(context, start, min(rise - _RUN_UP, end - shortest))
    opening, closing = context.speech.flaws(np.array([onset, end])).tolist()
    return Piece(
        start=start,
        onset=onset,
        end=end,
        zone=zone,
        is_watchable=zone is Zone.FREE and end - start >= shortest - INSTANT,
        value=average + _CONTRAST * max(peak - _ORDINARY * usual, 0),
        peak=peak,
        stands_out=stands_out,
        importance=importance(context, start, end, stands_out),
        relevance=context.topic.relevance(start, end) if context.topic else 0.0,
        flaws=(opening, closing),
        looks=context.looks(onset, end, LOOKS),
        scene=context.scene(middle),
    )


def _business(context: SkimContext, times: np.ndarray) -> np.ndarray:
    """How much would be interrupted at each of the rising `times`, apart from speech."""
    margin = _SMOOTHING // 2 / STEP_RATE
    values = context.saliency(times[0] - margin, times[-1] + margin + 2 / STEP_RATE)
    smooth = np.convolve(values, np.full(_SMOOTHING, 1 / _SMOOTHING), "valid")
    costs = smooth[((times - times[0]) * STEP_RATE).astype(int)]
    if cuts := context.cuts(times[0], times[-1]):
        costs -= _ON_A_CUT * (times[:, None] == cuts).any(axis=1)
        # Segments draw back from a cut by the overlap, so a piece may end right on it.
        costs += _MENDABLE * context.picture_flaws(times + context.inset, START)
        costs += _MENDABLE * context.picture_flaws(times - context.inset, END)
    return costs


def _last_pause(context: SkimContext, start: float, latest: float) -> float:
    """The last clean place up to `latest`, or else `start`."""
    times = context.places(start, max(latest, start))
    return float(times[context.speech.flaws(times) <= CLEAN].max(initial=start))
