"""Gradient descent for `streamsal.stream.network`, in NumPy."""

import logging
import math
from typing import NamedTuple

import numpy as np

from streamsal.stream.network import PARTS

log = logging.getLogger(__name__)
_DECAY, _DROPOUT = 0.1, 0.07
Weights = list[np.ndarray]  # In the order of PARTS.


class Examples(NamedTuple):
    """Features and targets as (sequences, rows, values). A target of NaN is not trained on."""

    features: np.ndarray
    targets: np.ndarray


def fit(
    examples: Examples,
    emphasis: np.ndarray,
    *,
    width: int,
    layers: int,
    taps: int,
    batch: int,
    epochs: int,
) -> dict[str, np.ndarray]:
    """AdamW on the cross-entropy of each output, weighted by `emphasis`."""
    random = np.random.default_rng(0)
    (features, targets), emphasis = examples, emphasis.astype(np.float32)
    sample = features[:: max(features[..., 0].size // 100_000, 1)].astype(np.float32)
    mean, scale = sample.mean(axis=(0, 1)), 1 / (sample.std(axis=(0, 1)) + 0.02)
    weights = initial(random, len(mean), width, layers, taps, len(emphasis))
    speeds, sizes = ([np.zeros_like(part) for part in weights] for _ in range(2))
    rounds, done = epochs * (len(features) // batch), 0
    for epoch in range(epochs):
        order = random.permutation(len(features))[: rounds // epochs * batch]
        losses = []
        for chosen in order.reshape(-1, batch):
            # Whole features drop out of a sequence, so that no verdict rests on one of them.
            kept = random.random((batch, 1, len(mean)), np.float32) >= _DROPOUT
            rows = (features[chosen] - mean) * (scale * kept / np.float32(1 - _DROPOUT))
            loss, slopes = gradients(weights, rows, targets[chosen].astype(np.float32), emphasis)
            losses.append(loss)
            done += 1
            pace = 3e-3 * min(done / 200, (1 + math.cos(math.pi * done / rounds)) / 2)
            for part, slope, speed, size in zip(weights, slopes, speeds, sizes, strict=True):
                speed += 0.1 * (slope - speed)
                size += 0.01 * (slope * slope - size)
                part -= pace * (speed / (np.sqrt(size / (1 - 0.99**done)) + 1e-8) + _DECAY * part)
        log.info("epoch %d: loss %.4f", epoch + 1, np.mean(losses))
    # The first layer takes over the standardisation.
    weights[0] = weights[0] * scale
    weights[1] = weights[1] - weights[0] @ mean
    return dict(zip(PARTS, weights, strict=True))


def initial(
    random: np.random.Generator, inputs: int, width: int, layers: int, taps: int, outputs: int
) -> Weights:
    weights = []
    for shape, gain in (
        ((width, inputs), 1),
        ((layers, width, taps * width), 0.5),
        ((outputs, width), 0.1),
    ):
        weights += [random.normal(0, gain / shape[-1] ** 0.5, shape), np.zeros(shape[:-1])]
    weights[-1] -= 2
    return [part.astype(np.float32) for part in weights]


def forward(
    weights: Weights, rows: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The logits of whole sequences, with each layer's input and where its output was positive."""
    first, first_bias, hidden, hidden_bias, last, last_bias = weights
    width = len(first)
    state = np.maximum(_times(rows, first.T) + first_bias, 0)
    inputs, lit = [rows], [state > 0]
    for layer, (matrix, bias) in enumerate(zip(hidden, hidden_bias, strict=True)):
        taps = np.zeros((*rows.shape[:2], matrix.shape[1]), state.dtype)
        for tap in range(matrix.shape[1] // width):
            lag = tap << layer
            taps[:, lag:, tap * width : (tap + 1) * width] = state[:, : rows.shape[1] - lag]
        added = np.maximum(_times(taps, matrix.T) + bias, 0)
        state = state + added
        inputs.append(taps)
        lit.append(added > 0)
    return _times(state, last.T) + last_bias, [*inputs, state], lit


def gradients(
    weights: Weights, rows: np.ndarray, targets: np.ndarray, emphasis: np.ndarray
) -> tuple[float, Weights]:
    logits, inputs, lit = forward(weights, rows)
    first, _, hidden, _, last, _ = weights
    width, length = len(first), rows.shape[1]
    counted = ~np.isnan(targets) * emphasis / (len(rows) * length)
    targets, logits = np.nan_to_num(targets), logits.clip(-25, 25)
    against = 1 + np.exp(-logits)
    loss = float((counted * (np.log(against) + (1 - targets) * logits)).sum())
    error = counted * (1 / against - targets)
    of_last = _slopes(error, inputs[-1])
    error, of_hidden = _times(error, last), []
    for layer in reversed(range(len(hidden))):
        inner = error * lit[layer + 1]
        of_hidden.insert(0, _slopes(inner, inputs[layer + 1]))
        taps = _times(inner, hidden[layer])
        for tap in range(taps.shape[2] // width):
            lag = tap << layer
            error[:, : length - lag] += taps[:, lag:, tap * width : (tap + 1) * width]
    stacked = [np.array(part) for part in zip(*of_hidden, strict=True)]
    return loss, [*_slopes(error * lit[0], rows), *stacked, *of_last]


def _times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (rows.reshape(-1, rows.shape[2]) @ matrix).reshape(*rows.shape[:2], -1)


def _slopes(error: np.ndarray, rows: np.ndarray) -> Weights:
    error = error.reshape(-1, error.shape[2])
    return [error.T @ rows.reshape(len(error), -1), error.sum(axis=0)]
