"""What a skim leaves out because it is not programme."""

import math
from collections.abc import Collection

from streamsal.events import Content
from streamsal.stream.block import Block
from streamsal.stream.spans import Span, Spans


class LeftOut:
    """The ranges of content of these `kinds`, `margin` seconds wider to keep it out of joins.

    The last is taken to go on for ever, until an event says where it ended.
    """

    def __init__(self, kinds: Collection[str], margin: float) -> None:
        self._kinds, self._margin = kinds, margin
        self._finished = Spans()
        self._seconds = 0.0  # In those, and in any that were forgotten.
        self._since: float | None = None  # The start of the range that is still going on.
        self._opening = 0.0  # The end of those that the stream began with.

    def add(self, block: Block) -> bool:
        """Whether the block had news."""
        events = block.select(Content)
        for event in events:
            if self._since is not None:
                self._seconds += event.time - self._since
                self._finished.add(self._since - self._margin, event.time + self._margin)
                if self._since == self._opening:
                    self._opening = event.time
            self._since = event.time if event.kind in self._kinds else None
        return bool(events)

    def forget(self, before: float) -> None:
        self._finished.forget(before)

    def seconds(self, now: float) -> float:
        return self._seconds + (0 if self._since is None else now - self._since)

    @property
    def spans(self) -> Spans:
        unfinished = [] if self._since is None else [(self._since - self._margin, math.inf)]
        return Spans([*self._finished, *unfinished])

    @property
    def bounds(self) -> Span:
        """The first and last moment that is not left out."""
        return self._opening, math.inf if self._since is None else list(self.spans)[-1][0]
