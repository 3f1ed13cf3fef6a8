"""The spoken words of captions: no labels, no sound effects, and each line once."""

import re
import unicodedata
from collections import deque
from itertools import pairwise

from streamsal.stream.block import Caption

_UNSPOKEN = re.compile(
    r"""
      [\[(\uff08\u3010] [^][()\uff08\uff09\u3010\u3011]* (?: [])\uff09\u3011] | \Z )  # [music]
    | \A [^][()]* \]                             # the rest of one that began a line earlier
    | (?<!\S) \* [^*]+ \* (?!\w)                 # *sighs*
    | [♪♫♬] [^♪♫♬]* [♪♫♬]?                       # songs
    | ^ [- ]* \#\  .*                            # songs, where there is no note sign
    | </? [a-zA-Z] [^<>]* >
    | (?: https?:// | www\. ) \S+
    """,
    re.VERBOSE | re.MULTILINE,
)
_LABEL = re.compile(
    r"(?:^[-\u2010-\u2015> ]*|>> *| - )((?:[\w#.'-]{1,20} ){0,2}[\w#.'-]{1,20}) *:(?!\S)", re.M
)
# Words that show a phrase before a colon to be speech, even in capitals.
_NEVER_IN_LABELS = {
    *("i", "you", "it", "is", "it's", "this", "that", "here's", "was", "said", "says"),
    *("look", "listen", "remember", "so", "and", "but", "now", "well", "first", "yes", "no"),
}
# Letters and digits with their accents and vowel signs, which `\w` leaves out.
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0e4e])"
# Marks inside a word, as in "don't", "AT&T", "X-ray", "10:30" and "Node.js".
_JOINT = r"['&@/_+=°\u2010\u2011-]|(?<=\d)[.,:](?=\d)|(?<=\b[A-Z])\.(?=[A-Z]\b)|\.(?=[a-z])"
_ENDING = r"(?<=\b[A-Z])(?:\+\+|#)|(?<=[A-Z]\.[A-Z])\."  # As in "C++" and "U.K."
_WORD = re.compile(rf"{_LETTER}+(?:(?:{_JOINT}){_LETTER}+)*(?:{_ENDING})?")
_HYPHEN = re.compile(r"[/\u2010\u2011-]")
_LEADER = re.compile(r"^(?:[> ]|-(?!\d))+")  # It marks a new speaker; a minus sign does not.
# What stands between two words belongs to the second from here on.
_OPENING = re.compile(r"(?:(?<= )(?:[-\u2013\u2014«„“¿¡] )?\S*|[\u300c\u300e¿¡$€£¥]*)$")

_TOUCHING = 0.06  # Seconds between two cues that are really one, cut in two.
_MOST_SHOWN = 16  # Captions on the screen at once.
_SCROLLING = 5.0  # The longest blank after which a roll-up caption comes back.


def spoken_lines(text: str) -> list[str]:
    """The lines of a caption without what nobody says.

    >>> spoken_lines(">> ANNA: Run!\\n[door slams]")
    ['Run!']
    """
    text = unicodedata.normalize("NFC", text).replace("\u2019", "'")
    text = _LABEL.sub(_drop_label, _UNSPOKEN.sub(" ", text))
    text = re.sub(r"(?<! )  +(?=[,.!?;])", "", text)  # The gap that an aside has left.
    return [
        _LEADER.sub("", " ".join(line.split())) for line in text.splitlines() if _WORD.search(line)
    ]


def split_words(text: str) -> list[tuple[str, bool]]:
    """Each word, and whether it opens a sentence or the text."""
    words: list[tuple[str, bool]] = []
    position = 0
    for match in _WORD.finditer(text):
        between = text[position : match.start()]
        words.append((match[0], not words or bool(re.search(r'[.!?…>:"“]|\s-', between))))
        position = match.end()
    return words


def written_words(text: str) -> list[str]:
    """The words of `split_words`, with the punctuation and symbols around them.

    >>> written_words("Only $5.50, or 10% off!")
    ['Only', '$5.50,', 'or', '10%', 'off!']
    """
    starts = [0]
    for before, word in pairwise(_WORD.finditer(text)):
        opening = _OPENING.search(text, before.end(), word.start())
        starts.append(opening.start() if opening else word.start())
    words = [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]
    return words if _WORD.search(text) else []


def bare_parts(text: str) -> list[str]:
    """What written words are compared by: no case, no punctuation, and compounds taken apart.

    >>> bare_parts("“Steam-trains!”")
    ['steam', 'trains']
    """
    return [part for word in _WORD.findall(text) for part in _HYPHEN.split(word.casefold())]


class Repeats:
    """Takes out of each caption what the one before it already showed."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        self._until = 0.0
        self._recent: deque[tuple[float, str]] = deque(maxlen=_MOST_SHOWN)

    def fresh(self, caption: Caption) -> str | None:
        """The newly spoken text, or None where the caption only prolongs the previous one."""
        lines = spoken_lines(caption.text)
        if not lines:
            return ""
        if (key := (caption.start, caption.text)) not in self._recent:
            self._recent.append(key)
        elif key != self._recent[-1]:  # It is given again with its end, after others have begun.
            return ""
        shown, gap, text = self._shown, caption.start - self._until, " ".join(lines)
        self._shown, self._until = lines, caption.end
        for first in range(len(shown)):
            old = " ".join(shown[first:])
            if old == text and gap <= _TOUCHING:
                return None
            # A word or two may well be said twice; a longer line that returns has scrolled.
            patience = _SCROLLING if old.count(" ") >= 2 else _TOUCHING
            if text.startswith(f"{old} ") and gap <= patience:
                return text[len(old) + 1 :]
        return text


def _drop_label(match: re.Match[str]) -> str:
    names = match[1].split()
    is_label = not names[0][0].isdigit() and not any(
        name[0].islower() or name.lower() in _NEVER_IN_LABELS for name in names
    )
    # Scripts without capitals cannot tell a name from a phrase, so only one word counts there.
    is_cased = match[1].lower() != match[1]
    return " - " if is_label and (is_cased or len(names) == 1) else match[0]
