"""The programme as a row of short pieces with clean edges, and what each is worth to a skim."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamsal.skim.context import END, START, SkimContext, Zone
from streamsal.stream.block import STEP_RATE
from streamsal.stream.spans import INSTANT, Span

SHORTEST, LONGEST = 1.8, 3.6
SURROUNDINGS = 15.0  # A piece stands out, or not, from this many seconds before it and half after.

_MOMENT = STEP_RATE  # A piece is as salient as its best steps, this many of them.
_SMOOTHING = 11  # Steps.
_BREVITY = 0.05  # A piece is a second longer only to end where saliency is this much lower.
_CONTRAST = 2  # What it stands out by counts this many times over.
_MENDABLE = 0.06  # A picture flaw counts this much here, since a segment's edge can still move.
_OUTSTANDING = 2.2  # Times the usual saliency around it.
_NOTICEABLE = 0.08
_RUN_UP = 0.4  # The calm that is kept before what stands out.
_LOOKS, _PROBES = 45, slice(7, None, 15)  # Three of a piece's looks are sought in all of another's.
_SAME, _DIFFERENT = 3.0, 8.0  # Root mean square luma distance between two looks.
# All that a fixed camera shows looks alike, so what stands out loses little unless it is a replay.
_ALIKE_LOSS, _EVENTFUL_LOSS = 0.8, 0.2
_EQUAL = 0.08  # A replay's value is this close to the original's.
_NEW_SCENE, _REMOTE, _ADJOINING = 0.5, 0.2, 0.15  # What each adds to a piece's worth.


class Piece(NamedTuple):
    start: float
    onset: float  # Where a segment that opens with it would start.
    end: float
    zone: Zone
    value: float
    stands_out: bool
    looks: np.ndarray
    scene: Span

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def is_watchable(self) -> bool:
        return self.zone is Zone.FREE and self.length >= 0.75 * SHORTEST


def next_piece(context: SkimContext, start: float) -> Piece:
    """The piece from `start`. It lies in one zone, and ends where least is going on."""
    zone, _, end = context.zone(start)
    if end - start > LONGEST:
        end = _quietest(context, start + SHORTEST, min(start + LONGEST, end - SHORTEST))
    values = context.saliency(start, end)
    best = np.sort(values)[-_MOMENT:]
    after = min(end + SURROUNDINGS / 2, max(context.measured, end))
    around = np.sort(context.saliency(max(start - SURROUNDINGS, 0), after))
    peak, usual = float(best.mean()), float(around[len(around) // 2])
    value = peak + _CONTRAST * max(peak - usual, 0)
    stands_out = peak > max(_OUTSTANDING * usual, usual + _NOTICEABLE)
    onset = start
    if stands_out and zone is Zone.FREE:
        rise = start + int((values > usual + (peak - usual) / 4).argmax()) / STEP_RATE
        onset = max(min(rise - _RUN_UP, end - SHORTEST), start)
    scene = context.scene((start + end) / 2)
    return Piece(
        start, onset, end, zone, value, stands_out, context.looks(start, end, _LOOKS), scene
    )


def _quietest(context: SkimContext, low: float, high: float) -> float:
    times = context.places(low, high)
    margin = _SMOOTHING // 2 / STEP_RATE
    values = context.saliency(low - margin, high + margin + 2 / STEP_RATE)
    smooth = np.convolve(values, np.full(_SMOOTHING, 1 / _SMOOTHING), "valid")
    costs = smooth[((times - low) * STEP_RATE).astype(int)] + context.speech_flaws(times)
    # Segments draw back from a cut by the overlap, so a piece may end right on it.
    inset = context.settings.overlap / 2
    costs += _MENDABLE * context.picture_flaws(times + inset, START)
    costs += _MENDABLE * context.picture_flaws(times - inset, END)
    return float(times[(costs + _BREVITY * (times - low)).argmin()])


class Offers:
    """The worth of pieces to a skim of `ratio`, given those that it holds already.

    A piece is worth less if it looks like one of them, and more if it continues one, lies far
    from all, or is in a scene that has none.
    """

    def __init__(self, pieces: Sequence[Piece], ratio: float) -> None:
        self._values = np.array([piece.value for piece in pieces])
        self._spans = np.array([(piece.start, piece.end, *piece.scene) for piece in pieces])
        self._looks = np.array([piece.looks[_PROBES] for piece in pieces], float)
        changes = np.nan_to_num(_distances(self._looks, self._looks)).max(axis=(1, 2))
        eventful = [piece.stands_out for piece in pieces]
        self._alike_loss = np.where(eventful, _EVENTFUL_LOSS, _ALIKE_LOSS)
        changing = np.interp(changes, (_DIFFERENT, 2 * _DIFFERENT), (0, 1))
        self._replay_loss = self._alike_loss + changing * (_ALIKE_LOSS - self._alike_loss)
        self._far = 2 * LONGEST / ratio
        self._gaps = self._spans[:, 0] + LONGEST  # The programme's start is no gap to fill.
        self._losses = np.zeros(self._looks.shape[:2])
        self._new_scene = self._spans[:, 2] > 0  # Or any stream's first piece would be taken.

    def note(self, taken: Sequence[Piece]) -> None:
        if not taken:
            return
        starts, ends, scene_starts, scene_ends = self._spans.T[:, :, None]
        first, last, values = np.array([(piece.start, piece.end, piece.value) for piece in taken]).T
        gaps = np.maximum(first - ends, starts - last)
        self._gaps = np.minimum(self._gaps, gaps.min(axis=1))
        middles = (first + last) / 2
        self._new_scene &= ~((scene_starts <= middles) & (middles < scene_ends)).any(axis=1)

        looks = np.concatenate([piece.looks for piece in taken], dtype=float)
        distances = _distances(self._looks, looks).reshape(*self._losses.shape, len(taken), -1)
        nearest = np.fmin.reduce(distances, axis=3, initial=_DIFFERENT)
        equal = abs(self._values[:, None] - values) < _EQUAL * values
        losses = np.where(equal, self._replay_loss[:, None], self._alike_loss[:, None])
        losses[gaps <= 2 * LONGEST] = 0  # The pieces of one segment may well look alike.
        losses = losses[:, None] * np.interp(nearest, (_SAME, _DIFFERENT), (1, 0))
        self._losses = np.maximum(self._losses, losses.max(axis=2))

    def worth(self) -> np.ndarray:
        spread = _REMOTE * np.minimum(self._gaps / self._far, 2) + _NEW_SCENE * self._new_scene
        worth = self._values * (1 + _ADJOINING * (self._gaps < INSTANT)) + spread
        return worth * (1 - self._losses.mean(axis=1))


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The root mean square distance from each row of `first` to each row of `second`."""
    squares = (first**2).sum(axis=-1)[..., None] + (second**2).sum(axis=-1)[..., None, :]
    return np.sqrt(abs(squares - 2 * first @ second.swapaxes(-1, -2)) / first.shape[-1])
