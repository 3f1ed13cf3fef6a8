"""Parts of speech, and the weights of Evangelopoulos et al. (2013), section V-B."""

import logging
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from streamsal.text.languages import language_code

log = logging.getLogger(__name__)

# By class: proper noun, common noun, word of a noun phrase, adjective, verb. The rest have 0.2.
_WEIGHTS = {"P": 1.0, "N": 0.7, "F": 0.5, "J": 0.5, "V": 0.5}
_OTHER = 0.2
UNTAGGED = 0.5

_CLASSES = {
    "NNP": "P",
    "NN": "N",
    "JJ": "J",
    "VB": "V",
    "MD": "V",
    "DT": "D",
    "PRP$": "D",
    "CD": "D",
}
_NOUN_PHRASE = re.compile("[DJ]+N+")
_SUFFIXES = {"ly": "RB", "ing": "VBG", "ed": "VBD", "ous": "JJ", "ful": "JJ", "able": "JJ"}
_BEFORE_VERBS = {"i", "we", "they", "don't", "didn't", "doesn't", "can't", "won't", "let's"}
_BEFORE_NOUNS = {"a", "an", "the", "my", "your", "his", "our", "their", "its"}
_TITLES = {"mr", "mrs", "ms", "dr"}  # A name follows, whatever else the word may mean.
# Names that the lexicon also has in lower case, with a far rarer meaning.
_NAMES = {
    *("john", "jack", "bob", "peter", "harry", "frank", "mike", "nick", "sally", "tom", "joe"),
    *("china", "japan", "smith", "america", "god", "jesus", "james", "david", "ben", "sam"),
}
# Frequent in English, and rare in other languages.
_MARKERS = {
    *("the", "you", "and", "that", "this", "what", "with", "your", "are", "it", "they", "not"),
    *("there", "here", "why", "how", "she", "would", "from", "it's", "i'm", "that's", "of", "be"),
    *("can", "get", "just", "about", "who", "when", "our", "out", "their", "been", "were"),
}
_SURE = 12.0


class Tagger:
    """Weighs the words of one text source, and notices when they are not English."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._belief = 0.0  # Above zero for English.
        self._declared: str | None = None
        self._warned = quiet

    def is_english(self, words: list[str], language: str | None) -> bool:
        """Go by the declared language at first, and then by the words: labels are often wrong."""
        language = language_code(language)
        if language != self._declared:
            self._declared = language
            self._belief = {"en": _SURE / 4, None: 0.0}.get(language, -_SURE)
        evidence = sum(map(_evidence, words))
        self._belief = min(max(self._belief + evidence, -_SURE), _SURE)
        if self._belief <= -_SURE / 4 and not self._warned:
            self._warned = True
            log.warning(
                "the text is not English: every word gets the weight %g, spread over its cue",
                UNTAGGED,
            )
        return self._belief > 0 and evidence > -_SURE / 3


def weigh(words: list[tuple[str, bool]]) -> list[float]:
    """The weights of English words, each given with whether it opens a sentence.

    >>> weigh([("Evil", True), ("stirs", False), ("in", False), ("Mordor", False)])
    [0.7, 0.5, 0.2, 1.0]
    """
    pairs = zip(words, classify(words), strict=True)
    classes = "".join(" " * opens + kind for (_, opens), kind in pairs)
    classes = _NOUN_PHRASE.sub(lambda phrase: "F" * len(phrase[0]), classes)
    return [_WEIGHTS.get(name, _OTHER) for name in classes.replace(" ", "")]


def classify(words: list[tuple[str, bool]]) -> str:
    """A letter for each word: Proper noun, Noun, adJective, Verb, Determiner or Other."""
    # Capitals say nothing where every word has one.
    cased = any(word[0].islower() for word, _ in words)
    classes, previous, previous_tag = "", "", ""
    for word, opens in words:
        tag = _tag(word, telling=cased and not opens and not word.isupper())
        if opens and previous not in _TITLES:
            previous = previous_tag = ""
        if previous in _TITLES and word[0].isupper() and (not cased or word.istitle()):
            tag = "NNP"
        elif tag == "NN" and (previous in _BEFORE_VERBS or previous_tag == "MD"):
            tag = "VB"
        elif tag in ("VB", "VBP", "VBZ") and previous in _BEFORE_NOUNS:
            tag = "NN"
        elif tag == "VBZ" and previous_tag == "JJ":  # The verb's subject.
            classes = classes[:-1] + "N"
        classes += _CLASSES.get(tag.rstrip("S")) or _CLASSES.get(tag[:2], "O")
        previous, previous_tag = word.lower(), tag
    return classes


def _tag(word: str, telling: bool) -> str:
    """A Penn Treebank tag. `telling` says that a capital at the word's start marks a name."""
    lexicon = _lexicon()
    stem, _, clitic = word.partition("'")
    if word[0].isdigit():
        return "CD"
    if clitic and clitic.lower() in ("s", "re", "m", "ve", "ll", "d"):
        return _tag(stem, telling)
    lower, title = word.lower(), word.capitalize()
    common, capitalised = lexicon.get(lower), lexicon.get(title, "NNP")
    if telling and word[0].isupper():
        return "NNP" if common is None or common[:2] == "NN" else capitalised
    if lower in _NAMES and word[0].isupper():
        return "NNP"
    if common:
        return common
    if "-" in word and not word.istitle():  # A compound is what its last part is.
        return _tag(word.rpartition("-")[2], telling=False)
    if word[0].isupper() and title in lexicon:
        return capitalised
    for suffix, tag in _SUFFIXES.items():
        if lower.endswith(suffix) and len(lower) > len(suffix) + 3:
            return tag
    if word[0].islower() or lexicon.get(lower.removesuffix("s"), "")[:2] in ("NN", "VB"):
        return "NN"
    return "NNP"


def _evidence(word: str) -> float:
    """How much a word speaks for English, or against it."""
    if "-" in word:
        return sum(map(_evidence, word.split("-")))
    lexicon, lower = _lexicon(), word.lower()
    if lower in _MARKERS or lower.endswith(("n't", "'ll", "'re", "'ve")):
        return 2.0
    if word[0].isdigit():
        return 0.0
    if not lower.isascii() and not word.istitle():
        return -2.0
    tag = lexicon.get(lower) or lexicon.get(lower.removesuffix("'s")) or lexicon.get(lower[:-1])
    if tag and tag not in ("FW", "NNP") and (lower in lexicon or lower[-1] == "s"):
        return 0.5 if len(lower) > 3 else 0.0
    if word.istitle() or (word.isupper() and word.capitalize() in lexicon):
        return 0.0
    return -0.75 if word.isupper() else -1.5


@cache
def _lexicon() -> dict[str, str]:
    """Each word's most frequent tag: Brill's lexicon, which TextBlob ships.

    Importing TextBlob would load NLTK too, and stall a live feed for most of a second.
    """
    package = find_spec("textblob")
    assert package and package.origin
    rows = (Path(package.origin).parent / "en" / "en-lexicon.txt").read_text("utf-8").splitlines()
    tags: dict[str, str] = {}
    entries = (row.split() for row in rows if row and not row.startswith(";;;"))
    return {entry[0]: tags.setdefault(entry[1], entry[1]) for entry in entries}
