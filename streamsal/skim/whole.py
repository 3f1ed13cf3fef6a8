"""The skim of a finished programme: the live operators, with all of it in view."""

import logging
import math
from bisect import bisect_left
from typing import get_args

import numpy as np
from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Skim
from streamsal.saliency.fusion import Fusion
from streamsal.saliency.settings import SaliencySettings
from streamsal.skim import paper
from streamsal.skim.content import LeftOut
from streamsal.skim.context import SkimContext, Zone
from streamsal.skim.fitting import fit, fits, force
from streamsal.skim.offers import Offers
from streamsal.skim.pieces import Piece, measure, piece_end
from streamsal.skim.settings import OtherContent, SkimSettings
from streamsal.skim.topic import NO_TEXT, Embedder
from streamsal.stream.block import STEP_RATE, Block, Track
from streamsal.stream.operator import run
from streamsal.stream.spans import INSTANT, Span, Spans

log = logging.getLogger(__name__)

_SHORTEST_GAP = 1.0  # To skip less than this would only be a jump.
_OVERSHOOT = 1.0  # The seconds by which the last piece may be too long; fitting takes them back.
_ATTEMPTS = 24  # At a choice of pieces whose length can be met without breaking into speech.


def select_skim(
    values: Block,
    saliency: SaliencySettings,
    settings: SkimSettings,
    *,
    ratio: float | None,
    duration: float | None,
    embed: Embedder | None = None,
) -> list[Skim]:
    """The segments of a surveyed programme that last `duration` seconds, or else `ratio` of it.

    What is left out for not being programme does not count towards `ratio`.
    """
    programme = gather(values)
    if settings.about and not programme.words:
        log.warning(NO_TEXT, "", settings.about)
        settings = replace(settings, about=None)
    left_out = LeftOut(settings.left_out, 0)
    left_out.add(programme)
    if (seconds := programme.now - left_out.seconds(programme.now)) < min(1, programme.now):
        log.warning("all of this seems to be adverts, credits, bars or slates, so none is left out")
        settings, seconds = replace(settings, include=get_args(OtherContent)), programme.now
    elif (others := programme.now - seconds) >= 1:
        log.info("leaving out %.0f s of adverts, credits, bars or slates; see skim.include", others)
    if duration is None:
        if ratio is None or not 0 < ratio <= 1:
            raise UsageError("a skim needs a duration, or a ratio above 0 and at most 1")
        duration = ratio * seconds
    elif not duration > 0:
        raise UsageError("the duration of a skim must be above 0")
    return select(programme, fuse(programme, saliency), settings, duration, embed)


def gather(whole: Block) -> Block:
    """A programme's values without their live fusion, and with late words in the text curve."""
    curves = {name: curve for name, curve in whole.curves.items() if name != "fused"}
    if whole.words:
        text = np.zeros(math.ceil(whole.now * STEP_RATE), np.float32)
        for word in whole.words:
            spoken = text[max(round(word.start * STEP_RATE), 0) : round(word.end * STEP_RATE)]
            np.maximum(spoken, word.weight, out=spoken)
        curves["text"] = Track(0, text)
    return replace(whole.without_media(), curves=curves, features=(), evidence=(), missing=())


def fuse(programme: Block, settings: SaliencySettings) -> Track:
    """The fused curve, with each scope seen whole."""
    fused = run(Fusion(settings, math.inf), [programme]).curves.get("fused")
    if not fused or np.isnan(fused.values).all():
        raise StreamsalError("there is no picture, sound or text to find saliency in")
    return fused


def select(
    programme: Block,
    fused: Track,
    settings: SkimSettings,
    length: float,
    embed: Embedder | None = None,
) -> list[Skim]:
    """Segments that last `length` seconds in all."""
    context = SkimContext(settings, programme.now + 2, embed=embed)
    context.add(Block.join([programme, Block(curves={"fused": fused})]), last=True)
    for start, _ in settings.pin:
        if start >= programme.now:
            raise UsageError(f"the pin at {start:g} s is past the end, at {programme.now:.2f} s")
    pinned, excluded = (
        Spans((max(start, 0), min(end, programme.now)) for start, end in ranges).total
        for ranges in (settings.pin, context.excluded)
    )
    if pinned > 1.02 * length:
        raise UsageError(f"the pins last {pinned:g} s, more than the {length:.1f} s asked for")
    if (available := programme.now - excluded) <= INSTANT:
        raise UsageError("the whole programme is excluded")
    if length > available + INSTANT:
        log.warning("only %.1f s can be had of the %.1f s asked for", available, length)
    if settings.preset == "paper":
        spans = fit(context, _by_threshold(context, length), min(length, available))
        spans = force(context, spans, min(length, available))
    else:
        spans = _by_pieces(context, min(length, available))
    return [event for span in spans for event in context.segments(*span)]


def _by_pieces(context: SkimContext, length: float) -> list[Span]:
    """The best choice of pieces that can be fitted to `length` with clean edges, if any can."""
    pieces: list[Piece] = []
    while (start := pieces[-1].end if pieces else 0.0) < context.now - INSTANT:
        pieces.append(measure(context, start, piece_end(context, start)))
    if context.topic and not any(piece.relevance for piece in pieces):
        log.warning("nothing that is said is about %r", context.settings.about)
    passed_over = np.zeros(len(pieces), bool)
    attempts = []
    for _ in range(_ATTEMPTS):
        taken = _choose(context, pieces, length, passed_over)
        attempts.append(fit(context, _join(context, pieces, taken), length))
        if fits(attempts[-1], length):
            return attempts[-1]
        # Only talk makes edges so stiff that another last piece is worth trying.
        if not any(any(pieces[index].flaws) for index in taken) or passed_over[taken[-1]]:
            break
        passed_over[taken[-1]] = True
    return force(context, attempts[0], length)


def _choose(
    context: SkimContext, pieces: list[Piece], length: float, passed_over: np.ndarray
) -> list[int]:
    """The pins, then one piece at a time, whichever fits and adds the most to those before."""
    offers, lead_in = Offers(pieces, length / context.now), context.settings.lead_in
    pinned, allowed, watchable = np.array(
        [(p.zone is Zone.PINNED, p.zone is not Zone.EXCLUDED, p.is_watchable) for p in pieces]
    ).T
    costs = np.array([piece.end - piece.onset for piece in pieces]) + lead_in
    taken: list[int] = []
    left, estimate = np.ones(len(pieces) + 1, bool), Spans()
    while (allowed & left[:-1]).any():
        if not (offered := pinned & left[:-1]).any():
            # Black is a last resort.
            offered = left[:-1] & (watchable if (watchable & left[:-1]).any() else allowed)
            fitting = offered & ~passed_over & (costs <= length - estimate.total + _OVERSHOOT)
            if taken and not fitting.any():
                break
            offered = fitting if fitting.any() else offered
        piece = pieces[best := int(np.where(offered, offers.worth(), -np.inf).argmax())]
        offers.note([piece])
        taken.append(best)
        left[best] = False
        opening = piece.onset - (0 if pinned[best] else lead_in)
        estimate.add(max(opening, context.zone(piece.start)[1]), piece.end)
        for index in (best, best + 1):
            if not (left[index - 1] or left[index]):
                estimate.add(pieces[index].start, pieces[index].end)
    return taken


def _join(context: SkimContext, pieces: list[Piece], indices: list[int]) -> list[Span]:
    """The segments that those pieces make."""
    taken = np.isin(np.arange(len(pieces) + 1), indices)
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
