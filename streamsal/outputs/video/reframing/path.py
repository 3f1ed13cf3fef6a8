"""The path of a crop along one axis: it holds still unless a move is worth making.

A place runs from 0, where the crop touches one side of the picture, to 1 at the other.
"""

from collections.abc import Sequence

import numpy as np

SAMPLE_RATE = 5  # Places a second.

_PLACES = np.linspace(0, 1, 101)
# Costs are in seconds of having all of the attention in the middle of the crop, and distances in
# lengths of the crop.
_START_COST = 0.12  # Of setting off, so that the crop never fidgets.
_DISTANCE_COST = 0.15
_SPEED_COST = 0.05  # Times the squared speed, each second: an even pace is the cheapest.
_MOVING_COST = 0.02  # Each second, so that a pause becomes a hold.
_FASTEST = 1.5  # Lengths a second.
_OFF_CENTRE_COST = 0.005  # Only decides where nothing draws the eye.
_FAINT = 0.001  # Mean attention below which a picture counts for less, as in a fade.
_EASING = np.hanning(SAMPLE_RATE + 4)[1:-1]  # Starts and stops take about a second.


def coverage(attention: np.ndarray, share: float) -> np.ndarray:
    """For each place, how much of the attention along the axis a crop of this `share` holds."""
    attention = attention - attention.min()
    spots = (np.arange(len(attention)) + 0.5) / len(attention)
    offsets = (spots - _PLACES[:, None] * (1 - share)) / share * 2 - 1
    # The middle counts most, which keeps a subject clear of the edges.
    return (1 - offsets**2).clip(0) @ attention / (attention.sum() + _FAINT * len(attention))


def best_places(coverages: Sequence[np.ndarray], share: float, start: float | None) -> list[float]:
    """The places that hold the most for the least movement, by Viterbi's algorithm.

    They go on from `start`, if one is given.
    """
    count = len(_PLACES)
    speeds = abs(_PLACES[:, None] - _PLACES) * (1 - share) / share * SAMPLE_RATE
    move = (_DISTANCE_COST * speeds + _SPEED_COST * speeds**2 + _MOVING_COST) / SAMPLE_RATE
    move[speeds > _FASTEST] = np.inf
    stay = np.where(np.eye(count), 0, np.inf)
    # The states are each place when holding, then each when moving. Rows are where to go.
    steps = np.block([[stay, stay], [move + _START_COST, move]])
    totals = np.repeat([0, _START_COST], count)
    if start is not None:
        totals = np.tile(np.where(abs(_PLACES - start) < _PLACES[1] / 2, 0, np.inf), 2)
    origins = []
    for held in coverages:
        options = steps + totals
        origins.append(options.argmin(axis=1))
        cost = (_OFF_CENTRE_COST * abs(_PLACES - 0.5) - held) / SAMPLE_RATE
        totals = options[np.arange(2 * count), origins[-1]] + np.tile(cost, 2)
    states = [int(totals.argmin())]
    for origin in reversed(origins[1:]):
        states.append(origin[states[-1]])
    return _PLACES[np.array(states[::-1]) % count].tolist()


def eased(places: Sequence[float]) -> np.ndarray:
    """The places with gentle starts and stops. A move that meets a cut keeps its pace."""
    padded = np.pad(places, len(_EASING) // 2, "reflect", reflect_type="odd")
    return np.convolve(padded, _EASING / _EASING.sum(), "valid").clip(0, 1)
