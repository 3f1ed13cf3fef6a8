"""Mixes as the detector hears them, with the answers that it should give."""

import numpy as np

from streamsal.speech.detector import DELAY
from streamsal.speech.features import REACH, SpeechFeatures
from training.fit import Examples
from training.speech.mixer import Mix
from training.speech.silero import silero

_HANGOVER = 6  # The steps by which noise may prolong Silero's verdict.


def examples(mix: Mix) -> Examples:
    """One sequence, whose targets come `DELAY` steps late."""
    features = SpeechFeatures().push(np.pad(mix.sound, REACH))
    targets = np.full((len(features), 1), np.nan, np.float16)
    targets[DELAY:, 0] = _labels(mix)[:-DELAY] if mix.voices.any() else 0
    return Examples(features[None].astype(np.float16), targets[None])


def _labels(mix: Mix) -> np.ndarray:
    """Model-labelled: the mean of Silero's probabilities for the mix and for its voices alone.

    The voices alone show speech that Silero misses under a background, and its false alarms.
    """
    alone = silero(mix.voices)
    near_speech = np.convolve(alone > 0.3, np.ones(2 * _HANGOVER + 1), "same") > 0
    return (alone + silero(mix.sound) * near_speech) / 2
