"""Chooses breaks with the whole source in view."""

import math
from itertools import pairwise

import numpy as np

from streamsal.breaks.evidence import Evidence
from streamsal.breaks.settings import BreakSettings
from streamsal.events import Break
from streamsal.stream.block import Block

# An interval that is a quarter off costs 0.25 of score, about what a scene change adds to a cut.
_UNEVENNESS = 4.0
_FAIR_SCORE = 0.5  # Taken off each score, so that more breaks are not better in themselves.


def select_breaks(values: Block, settings: BreakSettings) -> list[Break]:
    """The edges of advert blocks and the best other points, from the values of a `Programme`."""
    evidence = Evidence(settings)
    evidence.observe(values)
    edges, points = [], []
    for candidate in evidence.candidates:
        if not (found := evidence.judge(candidate, values.now)):
            continue
        if candidate.edge:
            edges.append(found)
        elif found.time <= values.now - settings.opening:  # The last seconds are no better.
            points.append(found)
    if settings.every:
        chosen = []
        for start, end in pairwise([0.0, *(edge.time for edge in edges), values.now]):
            # The spacing holds from an edge, but not from the ends of the source.
            first = start + evidence.spacing * (start > 0)
            last = end - evidence.spacing * (end < values.now)
            between = [point for point in points if first <= point.time <= last]
            chosen += _evenly(between, start, end, settings.every, evidence.spacing)
    elif settings.count:
        chosen = _best(points, edges, settings.count - len(edges), evidence.spacing)
    else:
        good = [point for point in points if point.score >= settings.min_score]
        chosen = _best(good, edges, len(good), evidence.spacing)
    return sorted(edges + chosen, key=lambda found: found.time)


def _best(points: list[Break], edges: list[Break], count: int, spacing: float) -> list[Break]:
    """The highest scores first; of equals, the one furthest from any break so far."""
    times, scores = np.array([p.time for p in points]), np.array([p.score for p in points])
    distances = np.full(len(points), math.inf)
    for edge in edges:
        distances = np.minimum(distances, np.abs(times - edge.time))
    chosen: list[Break] = []
    while len(chosen) < count and len(free := np.flatnonzero(distances >= spacing)):
        best = free[np.lexsort((-distances[free], -scores[free]))[0]]
        chosen.append(points[best])
        distances = np.minimum(distances, np.abs(times - times[best]))
    return chosen


def _evenly(
    points: list[Break], start: float, end: float, interval: float, spacing: float
) -> list[Break]:
    """The chain from `start` to `end` with the best scores, less the cost of uneven intervals."""
    times = np.array([start, *(point.time for point in points), end])
    gains = [0.0, *(point.score - _FAIR_SCORE for point in points), 0.0]
    totals, previous = np.zeros(len(times)), [0] * len(times)
    for at in range(1, len(times)):
        gaps = times[at] - times[:at]
        options = totals[:at] - _UNEVENNESS * (gaps / interval - 1) ** 2
        if at <= len(points):
            options[1:][gaps[1:] < spacing] = -math.inf
        previous[at] = int(options.argmax())
        totals[at] = options[previous[at]] + gains[at]
    chosen, at = [], previous[-1]
    while at:
        chosen.append(points[at - 1])
        at = previous[at]
    return chosen
