"""How far the words of a part of the programme are on the topic that was asked for."""

import re
import unicodedata
from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import attrgetter

import numpy as np

from streamsal.stream.block import Block, Word
from streamsal.text.languages import language_code
from streamsal.text.spoken import bare_parts
from streamsal.text.stopwords import FUNCTION_WORDS

Embedder = Callable[[Sequence[str]], np.ndarray]  # One row for each text.

NO_TEXT = "there are no subtitles, captions or transcript%s, so the skim cannot favour %r"

_NEARBY, _NEARBY_SHARE = 6.0, 0.4  # Talk stays on a topic for some seconds without naming it.
_DOUBT = 0.3  # What is left of it after each different word of the topic.
_CONTENT_WEIGHT = 0.5  # Lighter words are pronouns, adverbs and the like.
_COSINES = (0.2, 0.6)  # Usual for unrelated sentences, and for those on one subject.
# Thai, Lao, Japanese and Chinese have no spaces, and Korean none before its particles.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
_START = attrgetter("start")


class Topic:
    """Compares recent words with `about`: by their stems, and by their meaning if it can."""

    def __init__(self, about: str, embed: Embedder | None = None) -> None:
        self.has_text = False
        spelled = unicodedata.normalize("NFC", about).replace("\u2019", "'")  # As captions are.
        self._terms = bare_parts(spelled)
        self._embed = embed
        self._meaning = _unit(embed([about])[0]) if embed else None
        self._language = "en"
        self._words: list[Word] = []
        _stemmer(self._language)  # The slow import belongs before a live feed is read.

    def add(self, block: Block) -> None:
        for caption in block.captions:
            self._language = language_code(caption.language) or "en"
        for word in block.words:
            self.has_text = True
            insort(self._words, word, key=_START)

    def forget(self, before: float) -> None:
        del self._words[: bisect_left(self._words, before, key=_START)]

    def relevance(self, start: float, end: float) -> float:
        """From 0 to 1; 0 where nothing is said."""
        if not (words := self._between(start, end)):
            return 0.0
        nearby = self._between(start - _NEARBY, end + _NEARBY)
        relevance = max(self._match(words), _NEARBY_SHARE * self._match(nearby))
        if self._embed:
            meaning = _unit(self._embed([" ".join(word.text for word in words)])[0])
            relevance = max(relevance, float(np.interp(meaning @ self._meaning, _COSINES, (0, 1))))
        return relevance

    def _between(self, start: float, end: float) -> list[Word]:
        first, stop = (bisect_left(self._words, time, key=_START) for time in (start, end))
        return self._words[first:stop]

    def _match(self, words: list[Word]) -> float:
        stem, links = _stemmer(self._language), FUNCTION_WORDS.get(self._language, ())
        terms = [term for term in self._terms if term not in links] or self._terms
        lightest = _CONTENT_WEIGHT if len(terms) > 1 else 0
        said = [part for word in words if word.weight >= lightest for part in bare_parts(word.text)]
        stems, text = set(map(stem, said)), "".join(said)
        found = {
            stem(term)
            for term in terms
            if (term in text if _UNSPACED.search(term) else stem(term) in stems)
        }
        return 1 - _DOUBT ** len(found)


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    """Snowball's for that language; where it has none, words stay as they are."""
    from nltk.stem.snowball import SnowballStemmer

    names = {language_code(name): name for name in SnowballStemmer.languages}
    return lru_cache(4096)(SnowballStemmer(names[language]).stem) if language in names else str


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) or 1)
