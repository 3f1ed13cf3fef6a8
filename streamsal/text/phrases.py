"""Picks from spoken text the names and noun phrases that could stand in a title."""

import re
from collections.abc import Iterator
from itertools import pairwise

from streamsal.text.spoken import split_words
from streamsal.text.stopwords import BEFORE_NOUNS, STOPWORDS
from streamsal.text.tagger import classify

_CLAUSE_END = re.compile(r",(?!\d)|[;()\u2013\u2014”]|--")
_CLITIC = re.compile("'(s|re|ve|ll|d)$", re.IGNORECASE)
# In the tagger's classes: a name, or nouns with the adjective before them.
_PHRASE = re.compile("P+|J?N+")
_SYMBOL = re.compile(r"[&@+#.\d]")  # Words such as "AT&T" and "C++" keep their case.
_MOST_WORDS = 3
_LETTERS = range(3, 25)  # Shorter words are mostly interjections, and longer ones fit no title.
_SHORTEST_UNTAGGED = 4  # Most function words are shorter.
# A scream such as "Nooo", or a contraction; O'Brien is none.
_NO_TITLE = re.compile(r"([a-zA-Z])\1\1|..'|'[a-z]")
_KANA = re.compile("[\u3041-\u30ff]")
# Japanese has no spaces. It writes nouns in kanji or katakana, and its grammar in hiragana.
_JAPANESE_NOUN = re.compile("[\u4e00-\u9fff]{2,8}|[\u30a1-\u30fa\u30fc]{3,16}")


def key_phrases(text: str, language: str | None) -> list[str]:
    """The phrases in the order spoken. Only names, and nouns in German, have a capital.

    >>> key_phrases("Well, Anna took the red boat to New York.", "en")
    ['Anna', 'red boat', 'New York']
    >>> key_phrases("Alors, il prend le bateau pour Lisbonne.", "fr")
    ['bateau', 'Lisbonne']
    """
    if _KANA.search(text):
        return _JAPANESE_NOUN.findall(text)
    if language == "en":
        return list(_tagged(text))
    return list(_untagged(text, BEFORE_NOUNS.get(language or "", frozenset())))


def _tagged(text: str) -> Iterator[str]:
    words = split_words(text)
    clause_starts = [opens for part in _CLAUSE_END.split(text) for _, opens in split_words(part)]
    # A class for each word, with a space before a clause and "O" after a possessive.
    classes, spellings = "", list[str]()
    for (word, _), kind, opens in zip(words, classify(words), clause_starts, strict=True):
        stem = _CLITIC.sub("", word)
        name = stem.title() if text.isupper() else stem
        spelling = stem if _SYMBOL.search(stem) else name if kind == "P" else stem.lower()
        classes += " " * opens + (kind if _can_title(stem) else "O") + "O" * (stem != word)
        spellings += [""] * opens + [spelling] + [""] * (stem != word)
    # A word by itself is mostly a cry, such as "Hurry!", which only looks like a noun.
    cries = {cry.start() for cry in re.finditer(r"(?<= )\S(?= |$)", classes)}
    for phrase in _PHRASE.finditer(classes):
        if phrase.start() not in cries:
            yield " ".join(spellings[phrase.start() : phrase.end()][-_MOST_WORDS:])


def _untagged(text: str, articles: frozenset[str]) -> Iterator[str]:
    """With no tagger, only a capital inside a sentence or an article before it shows a noun."""
    for (before, _), (word, opens) in pairwise([("", True), *split_words(text)]):
        if "'" in word:  # An elided article, as in "l'avion".
            before, _, word = word.rpartition("'")
            opens = False
        if opens or len(word) < _SHORTEST_UNTAGGED or not _can_title(word):
            continue
        if word.istitle():
            yield word
        elif before.lower() in articles:
            yield word.lower()


def _can_title(word: str) -> bool:
    return (
        not _NO_TITLE.search(word)
        and len(word) in _LETTERS
        and word[0].isalpha()
        and not STOPWORDS.issuperset(word.lower().split("-"))
    )
