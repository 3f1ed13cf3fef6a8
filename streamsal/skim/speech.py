"""How badly an edge of a segment would break into what is being said."""

import math
import re

import numpy as np

from streamsal.skim.history import History
from streamsal.speech.curve import SPEECH, THRESHOLD
from streamsal.stream.block import STEP_RATE, Block, Caption, Track
from streamsal.stream.spans import INSTANT, Spans
from streamsal.text.spoken import spoken_lines

# Flaws, on one scale with those of the picture, of which the worst is 2.
CLEAN = 0.4  # Up to here, the cross-fade stays inside a pause.
BROKEN = 3.0  # From here, a word is cut.
_IN_SPEECH = 6.0
_IN_BREATH = 2.4  # Of an edge `_BREATH` from speech: no word is cut, but the cross-fade has some.
_IN_SENTENCE = 1.5

_BREATH = 0.1  # Seconds; about the detector's error at the ends of a phrase.
_FULL_STOP = 0.3  # Seconds more on each side, which make a pause likely to end a sentence.
# Doubt counts too, since a voice under music is often given less than 0.5.
_PROBABILITIES, _SHARES = (0.08, 0.5, 1.0), (0.0, 0.85, 1.0)
_BACKGROUND = 0.125  # Voices under this share of the loud moments' amplitude (18 dB) are quiet.
_LOUD = 0.985  # The quantile of the amplitude that stands for those moments.
# Quiet dialogue is told from a murmur by the detector, which is this sure of a tenth of it or more.
_DISTINCT, _DISTINCT_SHARE = 0.98, 0.1
_DISTINCT_REACH = 20 * STEP_RATE  # The steps on each side that this is judged by.
_LEVEL_REACH = 4 * STEP_RATE  # The steps on each side from which the voices' level is taken.
_LONGEST_HESITATION = 2.0  # Seconds between two captions of one sentence.
_SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964]\W*$")


class Speech:
    """The last `seconds` of speech. Rendering borrows `inset` seconds from outside a segment."""

    def __init__(self, seconds: float, inset: float) -> None:
        clear = max(inset, _BREATH) + 1 / STEP_RATE
        self.reach = clear + _FULL_STOP  # Speech any farther from an edge does not matter.
        self._half = math.floor(self.reach * STEP_RATE)
        distances = abs(np.arange(-self._half, self._half + 1)) / STEP_RATE
        self._flaws = np.interp(
            distances, (0, _BREATH, clear, self.reach), (_IN_SPEECH, _IN_BREATH, CLEAN, 0)
        )
        self._heard, self._amplitude = History(seconds), History(seconds)
        self._murmur = 0.0
        # Between two words or sentences that touch, there is still a place to cut.
        self._words, self._sentences = Spans(reach=-INSTANT), Spans(reach=-INSTANT)
        self._unfinished = -math.inf  # The end of the last caption, if its sentence goes on.

    def add(self, block: Block) -> None:
        self._heard.add(block.curves.get(SPEECH))
        if audio := block.curves.get("audio"):
            self._amplitude.add(Track(audio.start, np.nan_to_num(audio.values[:, 1])))
            known = self._amplitude.steps(self._amplitude.start, self._amplitude.stop)
            rank = int(_LOUD * len(known))
            self._murmur = _BACKGROUND * float(np.partition(known, rank)[rank])
        for word in block.words:
            self._words.add(word.start, word.end)
        for caption in sorted(block.captions, key=lambda caption: caption.start):
            self._add_caption(caption)

    def forget(self, before: float) -> None:
        self._words.forget(before)
        self._sentences.forget(before)

    def edges(self, low: float, high: float) -> list[float]:
        """The starts and ends of the words and sentences that reach into that range."""
        return self._words.edges(low, high) + self._sentences.edges(low, high)

    def flaws(self, times: np.ndarray) -> np.ndarray:
        """The flaw of an edge at each of the rising `times`."""
        flaws = BROKEN * self._words.inside(times) + _IN_SENTENCE * self._sentences.inside(times)
        steps = (times * STEP_RATE + INSTANT).astype(int)
        heard = self._heard.steps(steps[0] - self._half, steps[-1] + self._half + 1)
        if heard.max() > _PROBABILITIES[0] and not self._is_murmur(steps[0], steps[-1]):
            shares = np.interp(heard, _PROBABILITIES, _SHARES)
            near = shares[np.arange(len(self._flaws))[:, None] + (steps - steps[0])]
            flaws += (near * self._flaws[:, None]).max(axis=0)
        return flaws

    def flaw(self, time: float) -> float:
        return float(self.flaws(np.array([time]))[0])

    def _is_murmur(self, first: int, last: int) -> bool:
        """Whether the voices around those steps are only background, which an edge may cross."""
        around = first - _LEVEL_REACH, last + _LEVEL_REACH
        levels = np.sort(self._amplitude.steps(*around)[self._heard.steps(*around) > THRESHOLD])
        if not len(levels) or levels[len(levels) // 2] >= self._murmur:
            return False
        heard = self._heard.steps(first - _DISTINCT_REACH, last + _DISTINCT_REACH)
        return bool((heard > _DISTINCT).sum() < _DISTINCT_SHARE * (heard > THRESHOLD).sum())

    def _add_caption(self, caption: Caption) -> None:
        if lines := spoken_lines(caption.text):
            start = caption.start
            if start - self._unfinished < _LONGEST_HESITATION:
                start = min(start, self._unfinished - 1 / STEP_RATE)
            self._sentences.add(start, caption.end)
            self._unfinished = -math.inf if _SENTENCE_END.search(lines[-1]) else caption.end
