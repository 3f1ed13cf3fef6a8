"""Forced alignment of English words to sound, with PocketSphinx."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamsal.stream.block import SAMPLE_RATE
from streamsal.stream.spans import Span
from streamsal.text.pronounce import guess_phones, spell_out

_FRAME_RATE = 100
_MOST_GUESSES = 5000  # The decoder cannot forget a word, so it is replaced after this many.
# Wide beams find the words under music. They also find words that are not there, which show in a
# poor mean acoustic score per frame.
_SEARCH = {"beam": 1e-80, "pbeam": 1e-80, "wbeam": 1e-60, "silprob": 0.1, "fillprob": 1e-3}
_WORST_SCORE = -40


class Aligner:
    """Loads its model on first use."""

    def __init__(self) -> None:
        self._decoder: Any = None
        self._guesses = 0

    def align(
        self, sound: np.ndarray, words: Sequence[str], after: Sequence[str] = (), whole: bool = True
    ) -> list[Span]:
        """Where each word lies, in seconds from the sound's start; nothing if they are not heard.

        The sound may go on into the words `after`. Unless it holds the `whole` text, it may stop at
        any word, and the spans are those of the words up to there.
        """
        if self._decoder is None or self._guesses > _MOST_GUESSES:
            from pocketsphinx import Decoder

            self._decoder = Decoder(
                lm=None, loglevel="FATAL", samprate=SAMPLE_RATE, bestpath=False, **_SEARCH
            )
            self._guesses = 0
        decoder = self._decoder
        names = [self._entry(word) for word in (*words, *after)]
        final = len(names)
        grammar: list[tuple] = [(i, i + 1, 1.0, name) for i, name in enumerate(names)]
        grammar += [(i, final, 1.0) for i in range(len(words) if whole else 1, final)]
        decoder.add_fsg("cue", decoder.create_fsg("cue", 0, final, grammar))
        decoder.activate_search("cue")
        decoder.start_utt()
        decoder.process_raw((sound.clip(-1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()
        # Brackets of any kind mark silence, noise, and the skip to the grammar's end.
        heard = [part for part in decoder.seg() or () if part.word[0] not in "<[("][: len(words)]
        frames = sum(part.end_frame + 1 - part.start_frame for part in heard)
        score = sum(decoder.logmath.log(part.ascore) for part in heard)
        if (whole and len(heard) < len(words)) or score < _WORST_SCORE * frames:
            return []
        return [(x.start_frame / _FRAME_RATE, (x.end_frame + 1) / _FRAME_RATE) for x in heard]

    def _entry(self, word: str) -> str:
        """The word's name in the decoder's dictionary, to which it is added if need be."""
        parts = spell_out(word)[:12] or ["uh"]
        name = "_".join(parts)
        if self._decoder.lookup_word(name) is None:
            phones = [self._decoder.lookup_word(part) or guess_phones(part) for part in parts]
            self._decoder.add_word(name, " ".join(" ".join(phones).split()[:40]) or "AH", False)
            self._guesses += 1
        return name
