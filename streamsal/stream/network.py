"""A small residual network, run one row at a time. `training.fit` makes its weights.

Each hidden layer may also look back at its own input, twice as far as the layer below: a dilated
causal convolution (van den Oord et al., WaveNet, 2016). With one tap it is a plain perceptron.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from streamsal.stream.kernels import kernel

PARTS = ("first", "first_bias", "hidden", "hidden_bias", "last", "last_bias")
_MEMORY = 128  # More rows than the deepest layer looks back.


class Network:
    """The network `name` from a file of weights, which must be of this `version`.

    Its matrices are (width, inputs), (layers, width, taps * width) and (outputs, width).
    """

    def __init__(self, path: Path, version: int, name: str) -> None:
        self._weights = _load(path, version, name)
        layers, width, inputs = self._weights[2].shape
        self._history = np.zeros((layers + 1, _MEMORY, width), np.float32)
        self._taps = np.zeros(inputs, np.float32)
        self._count = 0

    def push(self, rows: np.ndarray) -> np.ndarray:
        """The probabilities for the next rows of features."""
        out = np.empty((len(rows), len(self._weights[-1])), np.float32)
        _forward(rows, self._count, self._history, self._taps, out, *self._weights)
        self._count += len(rows)
        return out


@cache
def _load(path: Path, version: int, name: str) -> tuple[np.ndarray, ...]:
    with np.load(path) as saved:
        assert saved["version"] == version, "the weights belong to another version: retrain them"
        return tuple(saved[f"{name}.{part}"].astype(np.float32) for part in PARTS)


@kernel
def _dense(weights: np.ndarray, bias: np.ndarray, row: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        total = bias[i]
        for j in range(len(row)):
            total += weights[i, j] * row[j]
        out[i] = total


@kernel
def _forward(
    rows: np.ndarray,
    count: int,
    history: np.ndarray,
    taps: np.ndarray,
    out: np.ndarray,
    first: np.ndarray,
    first_bias: np.ndarray,
    hidden: np.ndarray,
    hidden_bias: np.ndarray,
    last: np.ndarray,
    last_bias: np.ndarray,
) -> None:
    width = len(first)
    for i in range(len(rows)):
        now = (count + i) % _MEMORY
        state = history[0, now]
        _dense(first, first_bias, rows[i], state)
        for c in range(width):
            state[c] = max(state[c], 0)
        for layer in range(len(hidden)):
            for tap in range(len(taps) // width):
                past, part = history[layer, (now - (tap << layer)) % _MEMORY], taps[tap * width :]
                for c in range(width):
                    part[c] = past[c]
            state = history[layer + 1, now]
            _dense(hidden[layer], hidden_bias[layer], taps, state)
            for c in range(width):
                state[c] = taps[c] + max(state[c], 0)
        probabilities = out[i]
        _dense(last, last_bias, state, probabilities)
        for c in range(len(probabilities)):
            probabilities[c] = 1 / (1 + math.exp(-probabilities[c]))
