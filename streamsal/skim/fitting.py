"""Moving the edges of chosen segments until their lengths add up to the length asked for."""

import math

from streamsal.skim import paper
from streamsal.skim.context import END, START, SkimContext, Zone
from streamsal.stream.spans import INSTANT, Span, Spans

_CLOSE_ENOUGH = 0.004  # Of the length.
_PROMISED = 0.018  # It may be missed by 2%, less a little for rounding, to spare speech.
# How far an edge may move in each pass, and the share of the edges that may.
_PASSES = ((0.5, 0.5), (0.5, 0.5), (1, 0.5), (1, 1), (2, 1), (8, 1))
_GLANCE = 0.5  # The seconds next to an edge that tell whether it should move.
_PLAY = 0.2  # How far an edge may overshoot, to be clean.


def fits(spans: list[Span], length: float) -> bool:
    return abs(Spans(spans).total - length) <= _PROMISED * length


def fit(context: SkimContext, spans: list[Span], length: float) -> list[Span]:
    """`spans` with a total as near `length` as clean edges allow. They move a little at a time."""
    for most, share in _PASSES:
        spans = _adjust(context, spans, length, most, share)
    return spans


def force(context: SkimContext, spans: list[Span], length: float) -> list[Span]:
    """`spans` with a total of `length`, as far as pins and exclusions allow, at any cost."""
    fitted = Spans(_adjust(context, spans, length, math.inf, 1))
    # What lies between two exclusions may be out of every edge's reach.
    for start, end in Spans([*fitted, *context.excluded]).gaps(0, context.now):
        if (missing := length - fitted.total) <= _CLOSE_ENOUGH * length:
            break
        fitted.add(start, min(start + missing, end))
    return list(fitted)


def _adjust(
    context: SkimContext, spans: list[Span], length: float, most: float, share: float
) -> list[Span]:
    segments = [list(span) for span in spans]
    missing = length - sum(end - start for start, end in segments)
    edges = _by_merit(context, segments, grow=missing > 0)
    for index, side in edges[: math.ceil(share * len(edges))]:
        if abs(missing) <= _CLOSE_ENOUGH * length:
            break
        at = int(side == END)
        edge = segments[index][at]
        wanted = edge - side * min(max(missing, -most), most)
        place = _moved(context, segments, index, side, wanted, math.isfinite(most))
        if abs(after := missing - side * (edge - place)) < abs(missing):
            segments[index][at], missing = place, after
    return [(start, end) for start, end in segments]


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

    shortest = (
        paper.SHORTEST_FITTED if context.settings.preset == "paper" else context.settings.shortest
    )
    least = min(shortest, end - start) if gentle else 0
    if side == START:
        low, high = max(low, segments[index - 1][1] if index else 0), min(high, end - least)
    else:
        following = segments[index + 1][0] if index + 1 < len(segments) else context.now
        low, high = max(low, start + least), min(high, following)
    if not gentle:
        return min(max(wanted, low), high)
    low, high = max(low, min(edge, wanted - _PLAY)), min(high, max(edge, wanted + _PLAY))
    place = context.cleanest(wanted, low, high, side, context.tolerance(edge))
    return edge if place is None else place
