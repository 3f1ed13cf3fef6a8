"""The skim of a finished programme: the live operators, with all of it in view."""

import logging
import math
from bisect import bisect_left

import numpy as np

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Skim
from streamsal.saliency.fusion import Fusion
from streamsal.saliency.settings import SaliencySettings
from streamsal.skim import paper
from streamsal.skim.context import SkimContext, Zone
from streamsal.skim.fitting import fit
from streamsal.skim.pieces import Offers, next_piece
from streamsal.skim.settings import SkimSettings
from streamsal.stream.block import STEP_RATE, Block, Track
from streamsal.stream.operator import run
from streamsal.stream.spans import INSTANT, Span, Spans

log = logging.getLogger(__name__)

_SHORTEST_GAP = 0.5  # To skip less than this would only be a jump.
# Above any worth: pins come first, then what is watchable, and black only as a last resort.
_TIERS = {Zone.PINNED: 100.0, Zone.EXCLUDED: -math.inf}


def select_skim(
    values: Block,
    saliency: SaliencySettings,
    settings: SkimSettings,
    *,
    ratio: float | None,
    duration: float | None,
) -> list[Skim]:
    """The segments of a surveyed programme that last `duration` seconds, or else `ratio` of it."""
    programme = gather(values)
    if duration is None:
        if ratio is None or not 0 < ratio <= 1:
            raise UsageError("a skim needs a duration, or a ratio above 0 and at most 1")
        duration = ratio * programme.now
    elif not duration > 0:
        raise UsageError("the duration of a skim must be above 0")
    return select(programme, fuse(programme, saliency), settings, duration)


def gather(whole: Block) -> Block:
    """A programme's values without their live fusion, and with late words in the text curve."""
    curves = {name: curve for name, curve in whole.curves.items() if name != "fused"}
    if whole.words:
        text = np.zeros(math.ceil(whole.now * STEP_RATE), np.float32)
        for word in whole.words:
            spoken = text[max(round(word.start * STEP_RATE), 0) : round(word.end * STEP_RATE)]
            np.maximum(spoken, word.weight, out=spoken)
        curves["text"] = Track(0, text)
    return Block(now=whole.now, curves=curves, words=whole.words, events=whole.events)


def fuse(programme: Block, settings: SaliencySettings) -> Track:
    """The fused curve, with each scope seen whole."""
    fused = run(Fusion(settings, math.inf), [programme]).curves.get("fused")
    if not fused or np.isnan(fused.values).all():
        raise StreamsalError("there is no picture, sound or text to find saliency in")
    return fused


def select(programme: Block, fused: Track, settings: SkimSettings, length: float) -> list[Skim]:
    """Segments that last `length` seconds in all."""
    context = SkimContext(settings, programme.now + 2)
    context.add(Block.join([programme, Block(curves={"fused": fused})]))
    for start, _ in settings.pin:
        if start >= programme.now:
            raise UsageError(f"the pin at {start:g} s is past the end, at {programme.now:.2f} s")
    pinned, excluded = (
        Spans((start, min(end, programme.now)) for start, end in ranges).total
        for ranges in (settings.pin, settings.exclude)
    )
    if pinned > 1.02 * length:
        raise UsageError(f"the pins last {pinned:g} s, more than the {length:.1f} s asked for")
    if (available := programme.now - excluded) <= INSTANT:
        raise UsageError("the whole programme is excluded")
    if length > available + INSTANT:
        log.warning("only %.1f s can be had of the %.1f s asked for", available, length)
    choose = _by_threshold if settings.preset == "paper" else _by_pieces
    spans = fit(context, choose(context, length), min(length, available))
    return [event for span in spans for event in context.segments(*span)]


def _by_pieces(context: SkimContext, length: float) -> list[Span]:
    """The pins, then one piece at a time, whichever adds the most to those before."""
    pieces = [next_piece(context, 0.0)]
    while pieces[-1].end < context.now - INSTANT:
        pieces.append(next_piece(context, pieces[-1].end))
    offers = Offers(pieces, length / context.now)
    tiers = np.array([_TIERS.get(piece.zone, 10.0 * piece.is_watchable) for piece in pieces])
    taken, estimate = np.zeros(len(pieces) + 1, bool), Spans()
    while math.isfinite(tiers[best := int((tiers + offers.worth()).argmax())]):
        piece, is_pinned = pieces[best], pieces[best].zone is Zone.PINNED
        lead_in = 0 if is_pinned else context.settings.lead_in
        if not is_pinned and length - estimate.total < min(piece.length / 2 + lead_in, length):
            break
        offers.note([piece])
        taken[best], tiers[best] = True, -np.inf
        estimate.add(max(piece.onset - lead_in, context.zone(piece.start)[1]), piece.end)
        for index in (best, best + 1):
            if taken[index - 1] and taken[index]:
                estimate.add(pieces[index].start, pieces[index].end)

    segments, previous = Spans(), -math.inf
    for first, stop in np.flatnonzero(np.diff(taken, prepend=False)).reshape(-1, 2):
        start, end = pieces[first].onset, pieces[stop - 1].end
        opening = context.opening(start, end)
        if opening - previous < _SHORTEST_GAP and context.zone(start)[1] <= previous:
            opening = min(opening, previous)
        segments.add(opening, previous := context.closing(opening, end))
    return list(segments)


def _by_threshold(context: SkimContext, length: float) -> list[Span]:
    """The paper's selection at the threshold that gives `length` after dropping and joining."""
    values = paper.smoothed(context, 0, math.ceil(context.now * STEP_RATE))
    thresholds = np.append(np.sort(values), np.inf)

    def spans(index: int) -> list[Span]:
        return paper.runs(context, 0, values >= thresholds[index], context.settings.lead_in)

    too_short = bisect_left(
        range(len(thresholds)), True, key=lambda i: Spans(spans(i)).total < length
    )
    return spans(max(too_short - 1, 0))
