"""Turns captions into `keywords` events, from which exports make titles."""

from msgspec.structs import replace

from streamsal.events import Keywords
from streamsal.stream.block import Block, Caption
from streamsal.stream.operator import Ticked
from streamsal.text.languages import language_code
from streamsal.text.phrases import key_phrases
from streamsal.text.spoken import Repeats, split_words
from streamsal.text.stopwords import SOUNDS
from streamsal.text.tagger import Tagger

_MOST_CHARACTERS, _MOST_PHRASES = 2000, 50  # Of one cue, so that an event stays small.
_SOUND_WORDS = 3  # The longest line that can be a sound's name, such as "soft music playing".


class KeywordFinder(Ticked):
    """Gives each caption's key phrases on the tick in which it arrives.

    It reads captions rather than `words`, which have lost the punctuation between phrases.
    """

    lookahead = 60.0  # Transcripts trail the speech by up to two windows of 29 s.

    def __init__(self) -> None:
        super().__init__()
        self._repeats = Repeats()
        self._tagger = Tagger(quiet=True)
        self._has_lower_case = False
        self._time = 0.0

    def tick(self, block: Block) -> Block:
        events = []
        for caption in sorted(block.captions, key=lambda caption: caption.start):
            phrases = self._phrases(caption)
            time = max(caption.start, self._time)  # A late caption must not break the order.
            if phrases and 0 <= block.now - time <= self.lookahead:
                self._time, length = time, max(caption.end - time, 0.0)
                events.append(
                    Keywords(time=time, decided=block.now, duration=length, phrases=phrases)
                )
        return Block(now=block.now, events=events)

    def finish(self, block: Block) -> Block:
        return self.tick(block)

    def _phrases(self, caption: Caption) -> list[str]:
        lines = caption.text[:_MOST_CHARACTERS].splitlines()
        spoken = "\n".join(line for line in lines if not self._names_a_sound(line))
        if not (text := self._repeats.fresh(replace(caption, text=spoken))):
            return []
        self._has_lower_case = text != text.upper()
        words = [word for word, _ in split_words(text)]
        language = language_code(caption.language)
        if self._tagger.is_english(words, language):
            language = "en"
        elif language == "en":  # The label is wrong.
            language = None
        return key_phrases(text, language)[:_MOST_PHRASES]

    def _names_a_sound(self, line: str) -> bool:
        """Whether a line with no brackets or punctuation is a sound, such as DOOR SLAMS."""
        words = line.lower().split()
        if not all(map(str.isalpha, words)):
            return False
        is_listed = len(words) <= _SOUND_WORDS and not SOUNDS.isdisjoint(words)
        return is_listed or (self._has_lower_case and line.isupper())
