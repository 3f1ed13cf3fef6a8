"""A conditional random field over shots, whose state is the length of the running scene.

For each shot and each length that the scene before it may have, a small network scores two moves:
the shot joins that scene, or it opens a new one. Summing over all paths gives the chance of a
boundary, in which later shots have their say: one that resembles an old scene pulls it forward.

There is no kernel here: loading one takes longer than deciding all the scenes of an hour.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from streamsal.scenes.history import SeenShot
from streamsal.scenes.similarity import neighbourliness

LENGTHS = 14  # The last state stands for any longer scene.
JOIN, OPEN = 0, 1
WEIGHTS_FILE = Path(__file__).with_name("affinity.npz")
WEIGHTS_VERSION = 2
_DEPTH = 20  # How many earlier shots each one is compared with.
_PACE_SHOTS = 30
_NOTHING = -1.5  # The likeness to shots before the first.
_STATES = np.arange(LENGTHS)
_LONGER = np.minimum(_STATES + 1, LENGTHS - 1)


class Network(Struct, frozen=True):
    """One hidden layer, from cues to the log scores of the two moves."""

    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    outer_bias: np.ndarray

    def hidden(self, cues: np.ndarray) -> np.ndarray:
        return np.maximum(cues @ self.inner + self.inner_bias, 0)

    def scores(self, hidden: np.ndarray) -> np.ndarray:
        return hidden @ self.outer + self.outer_bias


@cache
def shipped_network() -> Network:
    with np.load(WEIGHTS_FILE) as arrays:
        return Network(*(arrays[name] for name in Network.__struct_fields__))


def measure(shots: Sequence[SeenShot], likeness: np.ndarray, positions: range) -> np.ndarray:
    """The cues of the shots at `positions`, as (shot, length of the scene - 1, cue)."""
    own = np.array(positions)[:, None]
    length = np.arange(1, _DEPTH + 1)
    earlier = np.maximum(own - length, 0)
    exists = own >= length
    back = np.where(exists, likeness[own, earlier], _NOTHING)
    sums = (back * exists).cumsum(axis=1)
    beyond = np.full((len(back), _DEPTH + 3), _NOTHING)
    beyond[:, : _DEPTH - 1] = back[:, 1:]
    within = np.tril(likeness[earlier[:, :, None], earlier[:, None]], -1).sum(axis=2) * exists

    starts = np.array([shot.start for shot in shots])
    durations = np.log(np.clip(np.diff(starts), 0, 30) + 0.3)
    totals, since = np.append(0, durations.cumsum()), np.maximum(own - _PACE_SHOTS, 0)
    pace = (totals[own] - totals[since]) / (own - since)
    cues = (
        # The shot against the scene that it would join,
        np.maximum.accumulate(back, axis=1),
        np.log(np.exp(back).cumsum(axis=1)),
        sums / length,
        # and against what came before that scene.
        np.maximum.accumulate(beyond[:, ::-1], axis=1)[:, :2:-1],
        np.maximum(np.maximum(beyond[:, :-3], beyond[:, 1:-2]), beyond[:, 2:-1]),
        (sums[:, -1:] - sums) / (_DEPTH + 2 - length),
        # How well that scene holds together.
        within.cumsum(axis=1) / np.maximum(length * (length - 1) / 2, 1),
        # Editing: scenes have their usual lengths, and tend to close on a long shot.
        np.log(length),
        length == 1,
        np.log1p(np.clip(starts[own] - starts[earlier], 0, 300)),
        durations[own - 1] - pace,
        # With no structure so far, likeness is measured against the noise within one scene.
        neighbourliness(likeness),
        np.log1p(np.minimum(own, _DEPTH)),
        np.log(min(len(shots), 2 * _DEPTH)),
    )
    table = np.empty((len(back), _DEPTH, len(cues)), np.float32)
    for column, cue in enumerate(cues):
        table[:, :, column] = cue
    return table[:, :LENGTHS]


def move_chances(scores: np.ndarray) -> np.ndarray:
    """The chance of each move given all the shots, of which the first follows a scene's first.

    `scores` are (shot, ..., length of the scene - 1, move), with any axes for separate chains.
    """
    moves = np.exp(np.clip(scores, -30, 30), dtype=float)
    steps = np.zeros((*moves.shape[:-1], LENGTHS))
    steps[..., _STATES, _LONGER] = moves[..., JOIN]
    steps[..., 0] = moves[..., OPEN]
    before = _propagate(steps.swapaxes(-1, -2), _STATES == 0)
    after = _propagate(steps[::-1], np.ones(LENGTHS))[::-1]
    moves[..., JOIN] *= before * after[..., _LONGER]
    moves[..., OPEN] *= before * after[..., :1]
    return moves / moves.sum(axis=(-1, -2), keepdims=True)


def _propagate(steps: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The weight of each state before each of the `steps`, which are matrices."""
    weights = np.empty((len(steps) + 1, *steps.shape[1:-1], 1))
    weights[0] = first[:, None]
    summing = np.ones((1, LENGTHS))
    for step, old, new in zip(steps, weights, weights[1:], strict=False):
        np.matmul(step, old, out=new)
        new /= summing @ new
    return weights[:-1, ..., 0]
