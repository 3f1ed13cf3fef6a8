"""Moving the edges of chosen segments until their lengths add up to the length asked for."""

import math

from streamsal.skim.context import END, START, SkimContext, Zone
from streamsal.skim.pieces import SHORTEST
from streamsal.stream.spans import INSTANT, Span, Spans

_CLOSE_ENOUGH = 0.004  # Of the length.
# How far an edge may move in each pass, and the share of the edges that may.
_PASSES = ((0.5, 0.5), (0.5, 0.5), (1, 0.5), (1, 1), (2, 1), (8, 1), (math.inf, 1))
_GLANCE = 0.5  # The seconds next to an edge that tell whether it should move.


def fit(context: SkimContext, spans: list[Span], length: float) -> list[Span]:
    """`spans` with a total of `length`, as far as pins and exclusions allow.

    Edges move a little at a time and only to clean places; the rules give way when that fails.
    """
    segments = [list(span) for span in spans]
    for most, share in _PASSES:
        gentle = math.isfinite(most)
        missing = length - sum(end - start for start, end in segments)
        edges = _by_merit(context, segments, grow=missing > 0)
        for index, side in edges[: math.ceil(share * len(edges))]:
            if abs(missing) <= _CLOSE_ENOUGH * length:
                break
            at = int(side == END)
            edge = segments[index][at]
            wanted = edge - side * min(max(missing, -most), most)
            place = _moved(context, segments, index, side, wanted, gentle)
            if abs(after := missing - side * (edge - place)) < abs(missing):
                segments[index][at], missing = place, after

    # What lies between two exclusions may be out of every edge's reach.
    fitted = Spans((start, end) for start, end in segments)
    for start, end in Spans([*fitted, *context.excluded]).gaps(0, context.now):
        if (missing := length - fitted.total) <= _CLOSE_ENOUGH * length:
            break
        fitted.add(start, min(start + missing, end))
    return list(fitted)


def _by_merit(
    context: SkimContext, segments: list[list[float]], grow: bool
) -> list[tuple[int, int]]:
    """The edges, those first that would gain the most saliency or lose the least."""
    merits = {}
    for index, (start, end) in enumerate(segments):
        for edge, side in ((start, START), (end, END)):
            other = edge + _GLANCE * (-side if grow else side)
            saliency = float(context.saliency(min(edge, other), max(edge, other)).mean())
            merits[index, side] = -saliency if grow else saliency
    return sorted(merits, key=merits.__getitem__)


def _moved(
    context: SkimContext,
    segments: list[list[float]],
    index: int,
    side: int,
    wanted: float,
    gentle: bool,
) -> float:
    """The place nearest to `wanted` that this edge may have."""
    start, end = segments[index]
    edge = start if side == START else end
    zone, low, high = context.zone(edge, side)
    shrinks = side * (wanted - edge) > 0
    if zone is Zone.PINNED and (gentle or shrinks):
        return edge
    if gentle and shrinks and side == START and context.settings.lead_in:
        return edge
    if not gentle and not shrinks:
        _, low, high = context.excluded.around(edge + side * INSTANT)

    least = min(0.75 * SHORTEST, end - start) if gentle else 0
    if side == START:
        low, high = max(low, segments[index - 1][1] if index else 0), min(high, end - least)
    else:
        following = segments[index + 1][0] if index + 1 < len(segments) else context.now
        low, high = max(low, start + least), min(high, following)
    if not gentle:
        return min(max(wanted, low), high)
    low, high = max(low, min(edge, wanted - 0.2)), min(high, max(edge, wanted + 0.2))
    return context.cleanest(wanted, low, high, side)
