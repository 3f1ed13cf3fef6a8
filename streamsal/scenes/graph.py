"""Early fusion and the scene transition graph, after Barbosa and Goularte (2025)."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from streamsal.scenes.history import SeenShot
from streamsal.scenes.settings import Fusion, SceneSettings

BALANCED_TOTAL = 1000
_CONTEXT_WINDOWS = 6  # Merges seldom chain further than this many windows.
_SHOTS_PER_SECOND = 10  # Faster cutting than this is judged before the deadline.

_OPERATORS: dict[Fusion, Callable[..., np.ndarray]] = {
    "sum": np.sum,
    "max": np.max,
    "avg": np.mean,
    "and": np.bitwise_and.reduce,
    "or": np.bitwise_or.reduce,
    "xor": np.bitwise_xor.reduce,
}
BITWISE = ("and", "or", "xor")


def fuse(histograms: Sequence[np.ndarray], fusion: Fusion, balanced: bool = False) -> np.ndarray:
    """One histogram from any number, bin by bin; narrower ones are padded with zeros.

    >>> fuse([np.array([6, 1, 2]), np.array([3, 1])], "xor").tolist()
    [5.0, 0.0, 2.0]
    """
    rows = np.zeros((len(histograms), max(map(len, histograms))))
    for row, histogram in zip(rows, histograms, strict=True):
        row[: len(histogram)] = histogram
        if balanced and row.any():
            row *= BALANCED_TOTAL / np.abs(row).sum()
    operands = np.rint(rows).astype(np.int64) if fusion in BITWISE else rows
    return _OPERATORS[fusion](operands, axis=0).astype(float)


def band_distances(rows: np.ndarray, window: int) -> np.ndarray:
    """Cosine distances from each row to the `window` rows after it; infinite for an empty row."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    units = rows / np.where(norms > 0, norms, np.nan)
    band = np.full((len(rows), window), np.inf)
    for lag in range(1, min(window + 1, len(rows))):
        band[:-lag, lag - 1] = 1 - np.einsum("ij,ij->i", units[:-lag], units[lag:])
    return np.where(np.isnan(band), np.inf, band)


def cluster(band: np.ndarray, delta: float) -> list[list[int]]:
    """Time-constrained complete linkage: the members of each shot's cluster.

    Pairs are taken from the closest up. Two clusters merge when the last pair between them has
    been taken, which is the order of their complete-linkage distances.
    """
    clusters = [[shot] for shot in range(len(band))]
    firsts, lags = np.nonzero(band <= delta)
    order = np.argsort(band[firsts, lags], kind="stable")
    taken: set[tuple[int, int]] = set()
    for one, other in np.column_stack([firsts, firsts + lags + 1])[order].tolist():
        taken |= {(one, other), (other, one)}
        if all((a, b) in taken for a in clusters[one] for b in clusters[other]):
            merged = clusters[one] + clusters[other]
            for shot in merged:
                clusters[shot] = merged
    return clusters


def bridges(clusters: Sequence[Sequence[int]]) -> np.ndarray:
    """For each shot, whether the edge that leads to it is a bridge of the graph.

    The shots walk through the clusters and every step is an edge of its own, so a step is a bridge
    exactly when no cluster has shots on both sides of it.
    """
    reach = np.maximum.accumulate([max(members) for members in clusters])
    return np.append(False, reach[:-1] < np.arange(1, len(clusters)))


class GraphClassifier:
    """The paper's algorithm, run on the shots that are known when a decision falls due."""

    def __init__(self, settings: SceneSettings) -> None:
        self._settings = settings
        self.behind = _CONTEXT_WINDOWS * settings.window
        self.ahead = max(math.ceil(_SHOTS_PER_SECOND * settings.deadline), self.behind)

    def prepare(self, vector: np.ndarray) -> np.ndarray:
        return vector

    def judge(self, shots: Sequence[SeenShot], due: range) -> list[float | None]:
        band, opens = self._graph(shots)
        return [_gap(band, position) if opens[position] else None for position in due]

    def review(self, shots: Sequence[SeenShot], count: int | None) -> dict[int, float]:
        band, opens = self._graph(shots)
        positions = range(1, len(shots)) if count else np.flatnonzero(opens).tolist()
        gaps = {position: _gap(band, position) for position in positions}
        ranked = sorted(gaps, key=lambda position: (not opens[position], -gaps[position]))
        return {position: gaps[position] for position in ranked[: count and count - 1]}

    def _graph(self, shots: Sequence[SeenShot]) -> tuple[np.ndarray, np.ndarray]:
        """The distances between near shots, and which shots open a scene."""
        settings = self._settings
        fused = [
            fuse(list(shot.vectors.values()) or [np.zeros(1)], settings.fusion, settings.balanced)
            for shot in shots
        ]
        rows = np.zeros((len(shots), max(map(len, fused))))
        for row, histogram in zip(rows, fused, strict=True):
            row[: len(histogram)] = histogram
        band = band_distances(rows, settings.window)
        opens = bridges(cluster(band, settings.delta / settings.granularity))
        # A dark or silent shot is like nothing, which is no evidence that a scene starts with it.
        return band, opens & rows.any(axis=1)


def _gap(band: np.ndarray, position: int) -> float:
    """The least distance between shots on either side of a boundary, at most 1."""
    backs = range(1, min(band.shape[1], position) + 1)
    return float(np.clip(min(band[position - back, back - 1 :].min() for back in backs), 0, 1))
