"""The live skim: each segment is decided within ten seconds of its end."""

import math
from collections import deque

import numpy as np

from streamsal.events import Skim
from streamsal.skim import paper
from streamsal.skim.budget import Budget
from streamsal.skim.context import LONGEST_SEGMENT, REACH, SkimContext, Zone
from streamsal.skim.pieces import LONGEST, SHORTEST, SURROUNDINGS, Offers, Piece, next_piece
from streamsal.skim.settings import SkimSettings
from streamsal.stream.block import STEP_RATE, TICK, Block
from streamsal.stream.operator import Ticked
from streamsal.stream.spans import INSTANT

DEADLINE = 10.0

_MEMORY = 300  # The seconds of offers that a new one is ranked among.
_REMEMBERED_PIECES = 64  # Of those taken, to know a duplicate by.
_TYPICAL_WORTH = (0.3, 0.5, 0.7)  # What the first pieces are ranked among.


class LiveSkim(Ticked):
    """Adds skim events that keep to `ratio`. The curve "fused" trails `now` by up to `wait`.

    It decides as late as the deadline allows, so that late words and boundaries still count.
    """

    def __init__(self, settings: SkimSettings, ratio: float, wait: float) -> None:
        super().__init__()
        self.lookahead = max(DEADLINE, wait + LONGEST + REACH + TICK)
        kept = LONGEST_SEGMENT + SURROUNDINGS + settings.lead_in + 2 * self.lookahead
        self._context = SkimContext(settings, kept, wait - 2 * TICK)
        kind = _ByThreshold if settings.preset == "paper" else _ByPieces
        self._selection = kind(self._context, ratio, self.lookahead)

    def tick(self, block: Block) -> Block:
        self._context.add(block)
        return Block(events=self._selection.advance(last=False))

    def finish(self, block: Block) -> Block:
        self._context.add(block)
        return Block(events=self._selection.advance(last=True))


class _ByPieces:
    """Takes or leaves one piece after another; those taken in a row make a segment."""

    def __init__(self, context: SkimContext, ratio: float, deadline: float) -> None:
        self._context, self._ratio = context, ratio
        # Leaving a piece ends the segment before it, whose edge may then move back.
        self._delay = deadline - REACH - TICK
        self._budget = Budget(
            ratio, round(2 * _MEMORY / (SHORTEST + LONGEST)), context.settings.lead_in
        )
        self._budget.offers.push(np.array(_TYPICAL_WORTH))
        self._taken: deque[Piece] = deque(maxlen=_REMEMBERED_PIECES)
        self._next = 0.0  # Where the next piece starts.
        self._open: float | None = None  # Where the segment that reaches up to there starts.
        self._closed = 0.0  # Where the segment before it ended.

    def advance(self, *, last: bool) -> list[Skim]:
        context = self._context
        pieces, start = [], self._next
        while start < context.now - (INSTANT if last else self._delay):
            pieces.append(next_piece(context, start))
            start = pieces[-1].end
        # Where several are due, as at the end, the best has the first claim on the budget.
        ranked = sorted(pieces, key=lambda piece: (piece.zone is not Zone.PINNED, -piece.value))
        wanted = {piece.start for piece in ranked if self._wants(piece, last)}
        events = []
        for piece in pieces:
            events += self._extend(piece) if piece.start in wanted else self._close()
            self._next = piece.end
        return events + (self._close() if last else [])

    def _wants(self, piece: Piece, last: bool) -> bool:
        if piece.zone is not Zone.PINNED:
            if not piece.is_watchable:
                return False
            offers = Offers([piece], self._ratio)
            offers.note(self._taken)
            worth = offers.worth().astype(np.float32)
            self._budget.offers.push(worth)
            # What stands out is taken even with no more of a lead-in than can be afforded.
            lead_in = 0 if piece.stands_out else self._context.settings.lead_in
            opening = max(piece.onset - lead_in, self._closed)
            cost = piece.end - opening if self._open is None else piece.length
            threshold = self._budget.threshold(
                self._context.now, cost, eager=piece.stands_out, last=last
            )
            if worth[0] < threshold and (self._taken or not last):  # A skim is never empty.
                return False
        self._budget.spent += piece.length
        self._taken.append(piece)
        return True

    def _extend(self, piece: Piece) -> list[Skim]:
        events = []
        if self._open is None:
            now = self._context.now
            affordable = max(self._budget.credit(now) + self._budget.slack(now), REACH)
            earliest = max(piece.onset - affordable, self._closed)
            self._open = self._context.opening(piece.onset, piece.end, earliest)
            self._budget.spent += piece.start - self._open
        elif piece.end + REACH - self._open > LONGEST_SEGMENT:
            events = self._context.segments(self._open, piece.start)
            self._open = piece.start
        return events

    def _close(self) -> list[Skim]:
        if self._open is None:
            return []
        start, self._open = self._open, None
        self._closed = self._context.closing(start, self._next)
        self._budget.spent += self._closed - self._next
        return self._context.segments(start, self._closed)


class _ByThreshold:
    """The paper's selection, with a running threshold."""

    def __init__(self, context: SkimContext, ratio: float, deadline: float) -> None:
        self._context = context
        self._budget = Budget(ratio, _MEMORY * STEP_RATE, context.settings.lead_in)
        # A segment is over once no run that could be joined to it can still begin.
        self._settling = (paper.WIDEST_JOINED + paper.SHORTEST + 1) / STEP_RATE
        self._delay = deadline - self._settling - TICK
        self._first = 0  # The step of the first of the verdicts held.
        self._above = np.empty(0, bool)
        self._closed = 0.0  # Where the last segment ended.
        self._open = 0.0  # The seconds of unfinished segments, which count as spent.

    def advance(self, *, last: bool) -> list[Skim]:
        context, budget, done = self._context, self._budget, self._first + len(self._above)
        stop = math.ceil((context.now - (0 if last else self._delay)) * STEP_RATE)
        if stop <= done:
            return []
        values = paper.smoothed(context, done, stop)
        budget.offers.push(values)
        lead_in = context.settings.lead_in
        cost = len(values) / STEP_RATE + (0 if self._open else lead_in)
        threshold = budget.threshold(context.now, cost, eager=True)
        if last:
            affordable = max(round((budget.credit(context.now) - lead_in) * STEP_RATE), 0)
            threshold = np.append(np.inf, np.sort(values)[::-1])[min(affordable, len(values))]
        self._above = np.concatenate([self._above, values >= threshold])

        events, reached, unfinished = [], stop / STEP_RATE, 0.0
        for start, end in paper.runs(context, self._first, self._above, lead_in):
            start = max(start, self._closed)
            if last or end < reached - self._settling or end - start > LONGEST_SEGMENT - DEADLINE:
                end = max(end, start)
                events += context.segments(start, end)
                self._closed = max(self._closed, end)
            else:
                unfinished += max(end - start, 0)
        budget.spent += sum(event.end - event.time for event in events) + unfinished - self._open
        self._open = unfinished
        old = max(len(self._above) - round((LONGEST_SEGMENT + 5 + lead_in) * STEP_RATE), 0)
        self._first, self._above = self._first + old, self._above[old:]
        return events
