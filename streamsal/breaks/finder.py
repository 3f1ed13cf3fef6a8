"""Finds breaks as a stream runs, each within a deadline."""

import math
from itertools import takewhile

from streamsal.breaks.evidence import Candidate, Evidence
from streamsal.breaks.settings import BreakSettings
from streamsal.events import Break
from streamsal.stream.block import TICK, Block
from streamsal.stream.operator import Ticked

_CLEARLY_BETTER = 0.1
_SAME_PLACE = 1.0  # Between points this near each other, any better score wins.
_MEMORY = 15.0  # Seconds kept before the oldest candidate, for the view before a long fade.


class BreakFinder(Ticked):
    """Each candidate is judged at its deadline, and yields to a clearly better one after it."""

    def __init__(self, settings: BreakSettings, deadline: float) -> None:
        super().__init__()
        self.lookahead = settings.deadline(deadline)
        self._min_score = settings.min_score
        self._evidence = Evidence(settings)
        self._previous = -math.inf

    def tick(self, block: Block) -> Block:
        return self._decide(block, block.now + TICK - self.lookahead)

    def finish(self, block: Block) -> Block:
        return self._decide(block, block.now - TICK)  # Nothing follows a break at the very end.

    def _decide(self, block: Block, until: float) -> Block:
        evidence, now = self._evidence, block.now
        evidence.observe(block)
        overdue = now - self.lookahead
        due = list(takewhile(lambda candidate: candidate.time < until, evidence.candidates))
        breaks = []
        for index, candidate in enumerate(due):
            if candidate.time < max(overdue, self._previous):
                continue
            found = evidence.judge(candidate, now)
            if found and (candidate.edge or self._wins(found, evidence.candidates[index + 1 :])):
                self._previous = found.time
                breaks.append(found)
        del evidence.candidates[: len(due)]
        evidence.forget(overdue - _MEMORY)
        return Block(events=breaks)

    def _wins(self, found: Break, later: list[Candidate]) -> bool:
        spacing = self._evidence.spacing
        if found.score < self._min_score or found.time - self._previous < spacing:
            return False
        for candidate in takewhile(lambda rival: rival.time - found.time < spacing, later):
            margin = _CLEARLY_BETTER if candidate.time - found.time > _SAME_PLACE else 0
            rival = self._evidence.judge(candidate, found.decided)
            if rival and (candidate.edge or rival.score > found.score + margin):
                return False
        return True
