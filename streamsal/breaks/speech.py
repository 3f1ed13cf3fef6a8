"""When someone is speaking, by the speech curve and by the words of any text."""

import math

from streamsal.speech.curve import SPEECH, THRESHOLD
from streamsal.stream.block import Block, Track
from streamsal.stream.spans import Spans

# A shorter gap is a breath or a stop between words. A fast break sees 0.5 s of the curve past
# itself, so this can be no longer.
_SHORTEST_PAUSE = 0.39
_SENTENCE = 10.0  # For how long speech is taken to go on into missing input.


class Speech:
    def __init__(self) -> None:
        self._spans = Spans(reach=_SHORTEST_PAUSE)
        self._last_spoken: float | None = None  # The end of the newest row, if that was speech.

    def observe(self, block: Block) -> None:
        for word in block.words:
            self._spans.add(word.start, word.end)
        if curve := block.curves.get(SPEECH):
            self._follow(curve)

    def covers(self, time: float) -> bool:
        cut_off = self._last_spoken is not None and 0 <= time - self._last_spoken < _SENTENCE
        return cut_off or self._spans.near(time) is not None

    def forget(self, before: float) -> None:
        self._spans.forget(before)

    def _follow(self, curve: Track) -> None:
        for row, probability in enumerate(curve.values.reshape(-1).tolist(), curve.start):
            if math.isnan(probability):
                continue
            start, end = row / curve.rate, (row + 1) / curve.rate
            if self._last_spoken is not None and self._last_spoken < start:
                self._spans.add(self._last_spoken, min(start, self._last_spoken + _SENTENCE))
            self._last_spoken = None
            if probability > THRESHOLD:
                self._spans.add(start, end)
                self._last_spoken = end
