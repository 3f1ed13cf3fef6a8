"""Titles for the parts of a programme, from the phrases that set each part apart."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence

from streamsal.events import Keywords

_MOST_PHRASES = 3
_MOST_CHARACTERS = 40  # About what a player's list of chapters shows.
_NAME_WEIGHT = 1.4  # The ratio of a name's text saliency to a common noun's.
_STEM = 5  # Letters that stand for a word, in any language.


def make_titles(keywords: Iterable[Keywords], spans: Sequence[tuple[float, float]]) -> list[str]:
    """A title for each of `spans`; empty where nothing new is said.

    A word counts by TF-IDF: for how often its span has it, and for how few other spans do.

    >>> said = {1: ["Anna", "red boat"], 2: ["boat"], 11: ["Anna", "storm"]}
    >>> events = [Keywords(time=t, decided=t, duration=1, phrases=p) for t, p in said.items()]
    >>> make_titles(events, [(0, 10), (10, 20), (20, 30)])
    ['Red boat, Anna', 'Storm, Anna', '']
    """
    said = _phrases_by_span(keywords, spans)
    counts = [Counter(stem for phrase in phrases for stem in _stems(phrase)) for phrases in said]
    spread = Counter(stem for count in counts for stem in count)
    speaking = sum(map(bool, counts))
    titles: list[str] = []
    taken: set[frozenset[str]] = set()
    for phrases, count in zip(said, counts, strict=True):
        weights = {
            stem: (1 + math.log(times)) * math.log((speaking + 0.5) / spread[stem])
            for stem, times in count.items()
        }
        chosen = _choose(phrases, weights)
        title = "" if frozenset(chosen) in taken else ", ".join(chosen)
        taken.add(frozenset(chosen))
        titles.append(title[:1].upper() + title[1:])
    return titles


def _phrases_by_span(
    keywords: Iterable[Keywords], spans: Sequence[tuple[float, float]]
) -> list[list[str]]:
    """Each phrase goes to the span that holds its share of the caption's time."""
    order = sorted(range(len(spans)), key=spans.__getitem__)
    starts = [spans[index][0] for index in order]
    said: list[list[str]] = [[] for _ in spans]
    for event in keywords:
        for place, phrase in enumerate(event.phrases):
            time = event.time + event.duration * (place + 0.5) / len(event.phrases)
            begun = bisect_right(starts, time)
            # Another program's events may hold anything, and a title is one line.
            phrase = " ".join("".join(c if c.isprintable() else " " for c in phrase).split())
            if begun and time < spans[index := order[begun - 1]][1] and phrase:
                said[index].append(phrase)
    return said


def _choose(phrases: list[str], weights: dict[str, float]) -> list[str]:
    """The best phrases that fit and share no word. Of equals, the first spoken wins."""

    def worth(phrase: str) -> float:
        stems = _stems(phrase)
        mean = sum(weights[stem] for stem in stems) / math.sqrt(len(stems))
        return mean * (_NAME_WEIGHT if phrase[0].isupper() else 1)

    chosen: list[str] = []
    used: set[str] = set()
    for phrase in sorted(dict.fromkeys(phrases), key=worth, reverse=True):
        fits = len(", ".join([*chosen, phrase])) <= _MOST_CHARACTERS
        if fits and len(chosen) < _MOST_PHRASES and used.isdisjoint(_stems(phrase)):
            chosen.append(phrase)
            used.update(_stems(phrase))
    return chosen


def _stems(phrase: str) -> list[str]:
    return [word.removesuffix("s")[:_STEM] for word in phrase.casefold().split()]
