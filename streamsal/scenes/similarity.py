"""How alike shots are, on one scale whatever the kind, width and range of their features."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from streamsal.scenes.history import SeenShot

NARROW = 8  # Fewer values than this are measurements, whose size matters, not a direction.
MAX_WIDTH = 2048
_NEAR = 4  # Shots this close together mostly share a scene.
_SPREAD_FLOOR = 0.3  # Of the mean variance; keeps a column that hardly moves from being blown up.
_FULL_TRUST = 0.6
_LEAST_TRUST = 0.03
_CLIP = 5
_DAMPING = 150  # Above any number of shots in view, which bounds the eigenvalues.


def condense(vector: np.ndarray) -> np.ndarray | None:
    """A vector with its peaks damped and its scale removed; None if it is empty."""
    values = vector.astype(float)
    if len(values) < NARROW:
        return values
    values = np.sign(values) * np.sqrt(np.abs(values))
    if len(values) > MAX_WIDTH:  # Folding with random signs keeps inner products.
        signs = np.random.default_rng(0).choice([-1, 1], len(values))
        values = np.bincount(np.arange(len(values)) % MAX_WIDTH, values * signs)
    norm = np.linalg.norm(values)
    return (values / norm).astype(np.float32) if norm else None


def similarities(shots: Sequence[SeenShot]) -> np.ndarray:
    """The likeness of each pair of shots, in standard deviations from that of all pairs.

    Each feature counts by how far it tells neighbours from the rest, so one that is noise drops
    out. A pair that shares no feature has 0.
    """
    total = np.zeros((len(shots), len(shots)), np.float32)
    weights = np.full_like(total, 1e-9)
    for name, width in sorted({n: len(v) for s in shots for n, v in s.vectors.items()}.items()):
        held = np.array([len(shot.vectors.get(name, ())) == width for shot in shots])
        rows = np.array([shot.vectors[name] for shot in compress(shots, held)])
        likeness = _standardise(_compare(rows))
        if not likeness.any():
            continue
        doubt = 1 / np.sqrt(_NEAR * len(rows))
        trust = np.clip(neighbourliness(likeness) - doubt, _LEAST_TRUST, _FULL_TRUST)
        pairs = ... if held.all() else np.ix_(held, held)
        total[pairs] += trust * likeness
        weights[pairs] += trust
    return _standardise(_even_out(_standardise(total / weights)))


def neighbourliness(likeness: np.ndarray) -> float:
    """How much more alike shots are when they are close in time."""
    lags = range(1, _NEAR + 1)
    return float(sum(likeness.trace(lag) for lag in lags)) / (_NEAR * len(likeness))


def _compare(rows: np.ndarray) -> np.ndarray:
    """Correlations between rows, or for narrow ones their negated distances."""
    size = np.abs(rows).max()
    rows = rows - rows.mean(axis=0)
    if np.abs(rows).max() <= 1e-5 * size:  # They differ by rounding only.
        return np.zeros((len(rows), len(rows)))
    if rows.shape[1] < NARROW:
        rows = rows[:, ~(np.diff(rows, axis=0) > 0).all(axis=0)]  # A counter or a clock.
        reach = np.abs(rows).mean(axis=0)
        rows /= np.where(reach > 0, reach, 1)
        return -np.sqrt(np.abs(rows[:, None] - rows).sum(axis=2))
    variance = np.einsum("ij,ij->j", rows, rows)
    rows /= np.sqrt(variance + _SPREAD_FLOOR * variance.mean())
    products = rows @ rows.T
    lengths = np.sqrt(products.diagonal()) + 1e-9
    return products / lengths / lengths[:, None]


def _even_out(likeness: np.ndarray) -> np.ndarray:
    """Damps what a great many shots share, and the pairs of shots that resemble a great many."""
    damped = np.linalg.solve(np.eye(len(likeness)) + likeness / _DAMPING, likeness)
    np.fill_diagonal(damped, 0)
    reach = (np.square(damped).mean(axis=1) + 1e-3) ** 0.25
    return (damped / reach / reach[:, None]).astype(np.float32)


def _standardise(matrix: np.ndarray) -> np.ndarray:
    """To zero mean and unit variance over the pairs of different shots."""
    pairs = max(len(matrix) * (len(matrix) - 1), 1)
    matrix = matrix - (matrix.sum() - matrix.trace()) / pairs
    np.fill_diagonal(matrix, 0)
    spread = np.sqrt(np.square(matrix).sum() / pairs)
    return np.clip(matrix / spread, -_CLIP, _CLIP) if spread > 1e-5 else np.zeros_like(matrix)
