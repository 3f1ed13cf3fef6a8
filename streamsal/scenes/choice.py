"""From the chances of boundaries to those worth reporting, live and with hindsight."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from streamsal.scenes.chain import OPEN, move_chances

# All were chosen by cross-validation: `python -m benchmarks.scene_accuracy sets`.
BAR = 0.25  # The worth of a boundary that is reported, at a granularity of 1.
CONTEXT = 50  # Shots to each side over which the usual chance of a boundary is taken.
_USUAL_CHANCE = 0.12
_EXACTNESS = 0.45  # The share of the worth that comes from being on the very shot.
_FALL_WITH_RATE = 0.7
_RISE_WITH_ROOM, _USUAL_ROOM = 0.15, 3.0
_ODDS_FACTOR, _ODDS_POWER = 1.17, 0.75


class Boundary(NamedTuple):
    position: int
    worth: float
    confidence: float  # That a scene starts within one shot, which no better boundary stands for.


def bar_at(granularity: float) -> float:
    """The worth that a boundary must have. It stays below 1, about that of a certain one."""
    bar = BAR / granularity
    return bar if bar <= 0.5 else 1 - 0.25 / bar


def boundary_chances(scores: np.ndarray) -> np.ndarray:
    """For each position, the chances that a scene starts there, and within one shot of there.

    `scores` are those of the moves of the shots from position 1 on.
    """
    opens = np.pad(move_chances(scores)[:, :, OPEN], ((2, 1), (0, 0)))
    exact = opens.sum(axis=1)
    # The first boundary among three shots is one whose scene reaches back past the others.
    near = exact[:-2] + opens[1:-1, 1:].sum(axis=1) + opens[2:, 2:].sum(axis=1)
    return np.minimum([exact[1:-1], near], 1)


def best_first(
    chances: np.ndarray, taken: Iterable[int] = (), first: int = 1
) -> Iterator[Boundary]:
    """Every boundary from position `first` on, each the best given those before it and `taken`.

    Where a change is spread over neighbouring cuts, their chances count together, and one boundary
    uses them up.
    """
    exact, near = chances
    unclaimed = np.pad(exact, 1)
    claim = near / np.maximum(_threes(unclaimed), 1e-30)
    context = np.full(2 * CONTEXT + 1, 1 / (2 * CONTEXT + 1))
    rate = np.convolve(np.pad(exact, CONTEXT, constant_values=_USUAL_CHANCE), context, "valid")
    weight = (np.maximum(rate / _USUAL_CHANCE, 0.5)) ** -_FALL_WITH_RATE

    positions = np.arange(len(exact))
    behind, ahead = positions.copy(), len(exact) - positions  # Shots to the nearest boundaries.
    hit, worth = np.empty((2, len(exact)))

    def appraise(start: int, stop: int) -> None:
        part = slice(start, stop)
        room = behind[part] * ahead[part] / (behind[part] + ahead[part])
        hit[part] = claim[part] * _threes(unclaimed[start : stop + 2])
        value = (1 - _EXACTNESS) * hit[part] + _EXACTNESS * exact[part]
        value *= weight[part] * (room / _USUAL_ROOM) ** _RISE_WITH_ROOM
        worth[part] = np.where((room > 0) & (positions[part] >= first), value, -1)

    def take(position: int) -> None:
        start, stop = position - behind[position], position + ahead[position]
        ahead[start:position] = position - positions[start:position]
        behind[position:stop] = positions[position:stop] - position
        unclaimed[position : position + 3] *= max(1 - claim[position], 0)
        appraise(max(start - 1, 0), min(stop + 2, len(exact)))

    appraise(0, len(exact))
    for position in taken:
        take(position)
    while worth[position := int(worth.argmax())] >= 0:
        yield Boundary(position, float(worth[position]), _calibrated(float(hit[position])))
        take(position)


def _calibrated(chance: float) -> float:
    """On programmes that it has not seen, the network is too sure either way."""
    chance = min(chance, 1)
    right, wrong = _ODDS_FACTOR * chance**_ODDS_POWER, (1 - chance) ** _ODDS_POWER
    return float(right / (right + wrong))


def _threes(values: np.ndarray) -> np.ndarray:
    return values[:-2] + values[1:-1] + values[2:]
