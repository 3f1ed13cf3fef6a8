"""Gives each word of a caption its time: aligned to the sound, or else spread over the cue."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from streamsal.stream.block import SAMPLE_RATE, Caption, Track, Word
from streamsal.stream.ring import Ring
from streamsal.stream.spans import Span
from streamsal.text.aligner import Aligner
from streamsal.text.spoken import Repeats, split_words, written_words
from streamsal.text.tagger import UNTAGGED, Tagger, weigh

MARGIN = 0.4  # How far speech may lie outside its cue.
_EDGE = 0.4  # A word this near the end of unfinished sound may be cut off, so it waits.
_SHORTEST_WORD = 0.1
# A cue may stay long after it has been said. It counts for this long, or for as long as it takes.
_LONGEST_CUE, _SLOWEST_WORD = 60.0, 2.0
_TOGETHER = 0.2  # Cues that start this close are one, such as a line for each of two speakers.
_MOST_WORDS = 1000  # In one cue, however many were joined.
_KEPT_SOUND = 8 * SAMPLE_RATE


class _Entry(NamedTuple):
    spoken: str
    written: str
    weight: float


@dataclass
class _PendingCaption:
    """The words still to be placed, and the time that is left for them."""

    start: float
    end: float
    words: list[_Entry]
    alignable: bool
    margin: float = MARGIN

    def spread(self) -> list[Span]:
        """Shares of the time that grow with each word's length."""
        edges = [0, *accumulate(len(word.spoken) + 2 for word in self.words)]
        pace = (self.end - self.start) / edges[-1]
        return list(pairwise(self.start + pace * edge for edge in edges))


class Placer:
    def __init__(self, align: bool) -> None:
        self._aligner = Aligner() if align else None
        self._sound = Ring(_KEPT_SOUND if align else 1)
        self._repeats = Repeats()
        self._tagger = Tagger()
        self._cues: list[_PendingCaption] = []
        self._heard = 0.0  # The end of the last aligned word.

    def hear(self, sound: Track) -> None:
        if sound.start != self._sound.stop:
            self._sound.restart(sound.start)
        self._sound.push(sound.values)

    def add(self, caption: Caption) -> None:
        text = self._repeats.fresh(caption)
        last = self._cues[-1] if self._cues else None
        start = max(caption.start, 0.0)
        if text is None and last:
            last.end = max(last.end, min(caption.end, start + _LONGEST_CUE))
        if not text or not (words := split_words(text)[:_MOST_WORDS]):
            return
        texts = [word for word, _ in words]
        english = self._tagger.is_english(texts, caption.language)
        weights = weigh(words) if english else [UNTAGGED] * len(words)
        longest = max(_LONGEST_CUE, _SLOWEST_WORD * len(words))
        end = min(max(caption.end, start + _SHORTEST_WORD), start + longest)
        entries = list(map(_Entry, texts, written_words(text), weights))
        cue = _PendingCaption(start, end, entries, english)
        if last and abs(start - last.start) < _TOGETHER and len(last.words) < _MOST_WORDS:
            last.words += cue.words
            last.end, last.alignable = max(last.end, end), last.alignable and english
            return
        if last and start > last.start:  # A new cue means that the one before has been said.
            last.end = min(last.end, max(start, last.start + _SHORTEST_WORD * len(last.words)))
        self._cues.append(cue)

    def place(self, now: float, due: float) -> list[Word]:
        """Every word that starts before `due`, and any later one whose place is already sure."""
        placed: list[Word] = []
        for index, cue in enumerate(self._cues):
            following = self._cues[index + 1 : index + 2]
            spans = self._align(cue, following, due)
            if spans is None:
                spans = [span for span in cue.spread() if span[0] < due]
            for (start, end), (_, text, weight) in zip(spans, cue.words, strict=False):
                placed.append(Word(now, round(start, 3), round(end, 3), text, weight))
            if spans:
                del cue.words[: len(spans)]
                cue.start, cue.margin = spans[-1][1], 0.0
                cue.end = max(cue.end, cue.start + _SHORTEST_WORD / 2)
        self._cues = [cue for cue in self._cues if cue.words]
        return placed

    def _align(
        self, cue: _PendingCaption, following: list[_PendingCaption], due: float
    ) -> list[Span] | None:
        """The spans of the cue's first words, or None if it has to be spread."""
        if not self._aligner or not cue.alignable:
            return None
        start = max(cue.start - cue.margin, min(self._heard, cue.start + cue.margin), 0.0)
        reached = self._sound.stop / SAMPLE_RATE
        whole = reached >= cue.end + MARGIN or (due == np.inf and reached > cue.end - MARGIN)
        if not whole and start >= due:
            return []
        first = max(round(start * SAMPLE_RATE), self._sound.start)
        sound = self._sound.view(first, round((cue.end + MARGIN) * SAMPLE_RATE))
        start, length = first / SAMPLE_RATE, len(sound) / SAMPLE_RATE
        spans: list[Span] = []
        sayable = len(cue.words) * _SHORTEST_WORD < cue.end - cue.start + 2 * MARGIN
        if sayable and start <= cue.start + MARGIN and length > 2 * _SHORTEST_WORD and sound.any():
            near = [other for other in following if other.start < cue.end + 2 * MARGIN]
            after = [word.spoken for other in near if other.alignable for word in other.words[:4]]
            texts = [word.spoken for word in cue.words]
            spans = self._aligner.align(sound, texts, after, whole)
        if not spans:
            cue.alignable = False
            return None
        if not whole:
            spans = [span for span in spans if span[1] < length - _EDGE]
        if not spans:  # The speech is yet to come.
            cue.start, cue.margin = max(cue.start, start + length / 2), 0.0
            return []
        self._heard = start + spans[-1][1]
        return [(start + begin, start + end) for begin, end in spans]
