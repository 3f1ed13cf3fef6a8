"""The live skim: each segment is decided within ten seconds of its end."""

import logging
import math
from collections import deque

import numpy as np

from streamsal.events import Skim
from streamsal.skim import paper
from streamsal.skim.budget import Budget
from streamsal.skim.context import LONGEST_SEGMENT, REACH, SkimContext, Zone
from streamsal.skim.offers import Offers
from streamsal.skim.pieces import SURROUNDINGS, USUAL, Piece, measure, piece_end
from streamsal.skim.settings import SkimSettings
from streamsal.skim.speech import BROKEN, CLEAN
from streamsal.skim.topic import NO_TEXT, Embedder
from streamsal.stream.block import STEP_RATE, TICK, Block
from streamsal.stream.operator import Ticked
from streamsal.stream.spans import INSTANT

log = logging.getLogger(__name__)

DEADLINE = 10.0

_MEMORY = 300  # The seconds of offers that a new one is ranked among.
_REMEMBERED_PIECES = 64  # Of those taken, to know a duplicate by.
_TYPICAL_WORTH = (0.3, 0.5, 0.7)  # What the first pieces are ranked among.
_ON_TOPIC = 0.5  # The relevance of a piece that names the topic itself is above this.
_TEXT_PATIENCE = 60.0  # Seconds without a word, after which a topic is said to have no effect.


class LiveSkim(Ticked):
    """Adds skim events that keep to `ratio`. The curve "fused" trails `now` by up to `wait`.

    It decides as late as the deadline allows, so that late words and boundaries still count.
    """

    def __init__(
        self, settings: SkimSettings, ratio: float, wait: float, embed: Embedder | None = None
    ) -> None:
        super().__init__()
        self.lookahead = max(DEADLINE, wait + USUAL + REACH + TICK)
        kept = LONGEST_SEGMENT + SURROUNDINGS + settings.lead_in + 2 * self.lookahead
        self._context = SkimContext(settings, kept, wait - 2 * TICK, embed)
        self._expects_text = True
        kind = _ByThreshold if settings.preset == "paper" else _ByPieces
        self._selection = kind(self._context, ratio, self.lookahead)

    def tick(self, block: Block) -> Block:
        return self._advance(block, last=False)

    def finish(self, block: Block) -> Block:
        return self._advance(block, last=True)

    def _advance(self, block: Block, *, last: bool) -> Block:
        context = self._context
        context.add(block, last=last)
        if context.topic and self._expects_text and (last or block.now >= _TEXT_PATIENCE):
            self._expects_text = False
            if not context.topic.has_text:
                log.warning(NO_TEXT, "" if last else " so far", context.settings.about)
        return Block(events=self._selection.advance(last=last))


class _ByPieces:
    """Takes or leaves one piece after another; those taken in a row make a segment.

    The deadline runs from a segment's end, so a long sentence is judged once it is complete.
    """

    def __init__(self, context: SkimContext, ratio: float, deadline: float) -> None:
        self._context, self._ratio, self._deadline = context, ratio, deadline
        # A segment's end may still move back from that of its last piece.
        self._delay = deadline - REACH - TICK
        settings = context.settings
        self._budget = Budget(ratio, round(_MEMORY / USUAL), settings.lead_in, settings.shortest)
        self._budget.offers.push(np.array(_TYPICAL_WORTH))
        self._taken: deque[Piece] = deque(maxlen=_REMEMBERED_PIECES)
        self._next = 0.0  # Where the next piece starts.
        self._soonest = 0.0  # What is known of where it ends.
        self._open: float | None = None  # Where the segment that reaches up to it starts.
        self._closed = 0.0  # Where the segment before that ended.
        self._continues = False  # Whether the piece before it was taken.

    def advance(self, *, last: bool) -> list[Skim]:
        if last:
            return self._finish()
        context, events = self._context, []
        due = context.now - self._delay
        while (self._soonest if self._open is None else self._next) < due:
            end = self._soonest = piece_end(context, self._next, due - TICK)
            # An open segment cannot wait, so the piece after it is judged early if it is whole.
            is_whole = end < context.settled - REACH and context.speech.flaw(end) <= CLEAN
            if end < due or (self._open is not None and is_whole):
                piece = measure(context, self._next, end)
                events += self._follow(piece, self._wants(piece, last=False))
            else:
                events += self._close()
        return events

    def _finish(self) -> list[Skim]:
        context, pieces, start = self._context, [], self._next
        while start < context.now - INSTANT:
            end = piece_end(context, start, context.now - self._delay - TICK)
            pieces.append(measure(context, start, end))
            start = end
        # The best has the first claim on what is left of the budget.
        ranked = sorted(pieces, key=lambda p: (p.zone is not Zone.PINNED, -p.relevance, -p.value))
        wanted = {piece.start for piece in ranked if self._wants(piece, last=True)}
        events = [event for piece in pieces for event in self._follow(piece, piece.start in wanted)]
        return events + self._close()

    def _wants(self, piece: Piece, *, last: bool) -> bool:
        context = self._context
        if piece.zone is not Zone.PINNED:
            # Late news of an advert can end a piece too long ago.
            if not piece.is_watchable or piece.end - REACH < context.now - self._deadline - INSTANT:
                return False
            offers = Offers([piece], self._ratio)
            offers.note(self._taken)
            worth = offers.worth().astype(np.float32)
            self._budget.offers.push(worth)
            # What stands out is taken even with no more of a lead-in than can be afforded.
            lead_in = 0 if piece.stands_out else context.settings.lead_in
            opening = max(piece.onset - lead_in, self._closed)
            cost = piece.length if self._continues else piece.end - opening
            mends = self._continues and piece.flaws[0] >= BROKEN
            # With a topic, the debt is kept for what is on it.
            has_topic = context.topic is not None and context.topic.has_text
            eager = mends or (piece.relevance > _ON_TOPIC if has_topic else piece.stands_out)
            # Without it, whole sentences could seldom be afforded.
            discount = 0 if last else max(piece.length - USUAL, 0) / 2
            threshold = self._budget.threshold(
                context.programme_seconds, cost, eager=eager, last=last, discount=discount
            )
            if worth[0] < threshold and (self._taken or not last):  # A skim is never empty.
                return False
        self._budget.spent += piece.length
        self._taken.append(piece)
        return True

    def _follow(self, piece: Piece, is_taken: bool) -> list[Skim]:
        events = self._extend(piece) if is_taken else self._close()
        self._next = self._soonest = piece.end
        self._continues = is_taken
        return events

    def _extend(self, piece: Piece) -> list[Skim]:
        context, events = self._context, []
        if self._open is None:
            seconds = context.programme_seconds
            affordable = max(self._budget.credit(seconds) + self._budget.slack(seconds), REACH)
            earliest = max(piece.onset - affordable, self._closed)
            self._open = (
                self._closed
                if self._continues
                else context.opening(piece.onset, piece.end, earliest)
            )
            self._budget.spent += piece.start - self._open
        elif piece.end + REACH - self._open > LONGEST_SEGMENT:
            events = self._emit(self._open, piece.start)
            self._open = piece.start
        return events

    def _close(self) -> list[Skim]:
        if self._open is None:
            return []
        start, self._open = self._open, None
        self._closed = self._context.closing(start, self._next)
        self._budget.spent += self._closed - self._next
        return self._emit(start, self._closed)

    def _emit(self, start: float, end: float) -> list[Skim]:
        """The events for that range, less what has since turned out not to be programme."""
        context, events = self._context, []
        parts = context.excluded.gaps(start, end)
        for first, stop in parts:
            is_sound = (
                stop - first >= context.settings.shortest and stop >= context.now - self._deadline
            )
            if (first, stop) == (start, end) or is_sound or context.pinned.edges(first, stop):
                events += context.segments(first, stop)
        self._budget.spent -= end - start - sum(event.end - event.time for event in events)
        return events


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
