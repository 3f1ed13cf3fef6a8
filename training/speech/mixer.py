"""Sound tracks mixed at random: people talking over music, effects, crowds and noise."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamsal.stream.block import SAMPLE_RATE
from training.speech import acoustics, synthetic
from training.speech.acoustics import contour, gain, play_at
from training.speech.corpus import Corpus, rms

LENGTH = 20 * SAMPLE_RATE


class Mix(NamedTuple):
    sound: np.ndarray
    voices: np.ndarray  # The speech in it, alone.


class Mixer:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self._corpus, self._random = corpus, np.random.default_rng(seed)

    def mix(self) -> Mix:
        random = self._random
        voices = self._dialogue() if self._chance(0.72) else np.zeros(LENGTH, np.float32)
        sound = voices.copy()
        # Each background: how often it is there, and its range of levels in dB beside the voices.
        for make, share, softest, loudest in (
            (self._music, 0.5, -22, 2),
            (self._solo, 0.2 * self._corpus.has("note"), -20, 0),
            (self._effects, 0.55, -20, 4),
            (self._crowd, 0.12, -26, -3),
            (lambda: synthetic.noise(random, LENGTH), 0.65, -40, 2),
            (lambda: synthetic.tones(random, LENGTH), 0.1, -28, -2),
        ):
            if self._chance(share):
                background = make()
                level = gain(random.uniform(softest, loudest)) / rms(background)
                sound += background * self._fader() * level
        return Mix(self._deliver(sound), voices * 0.05)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _dialogue(self) -> np.ndarray:
        """Two speakers who take turns, from unbroken talk to a word now and then."""
        random, track = self._random, np.zeros(LENGTH, np.float32)
        speakers = [self._speaker() for _ in range(2)]
        usual_pause, turn = random.choice([0.1, 0.3, 0.8, 2.5]), 0
        at = int(random.uniform(-1, 3) * SAMPLE_RATE)
        while at < LENGTH:
            turn ^= self._chance(0.3)
            at = _add(track, next(speakers[turn]), at)
            at += int((random.exponential(usual_pause) - 0.1) * SAMPLE_RATE)
            at += int(random.uniform(2, 8) * SAMPLE_RATE) if self._chance(0.05) else 0
        level = rms(track)
        track = acoustics.equalise(track, random, 4)
        if self._chance(0.45):
            track = acoustics.reverberate(track, random)
        if self._chance(0.12):
            track = acoustics.band_limit(track, *random.uniform((150, 2500), (500, 4000)))
        if self._chance(0.25):
            track = acoustics.compress(track, random)
        track *= level / rms(track)
        return np.tanh(track / 1.5) * 1.5 if self._chance(0.07) else track

    def _speaker(self) -> Iterator[np.ndarray]:
        random = self._random
        speed, level = np.exp(random.uniform(-0.25, 0.2)), random.normal(0, 3)
        unrehearsed = self._chance(0.35)
        for clip in self._corpus.draw("voice", random):
            clip = play_at(acoustics.drawl(clip, random) if unrehearsed else clip, speed)
            # Talk swells and trails off more than a reading does.
            swells = random.normal(level, 3, 2 + 2 * len(clip) // SAMPLE_RATE)
            yield clip * contour(10 ** (swells / 20), len(clip))

    def _music(self) -> np.ndarray:
        random, track = self._random, np.zeros(LENGTH, np.float32)
        clips, at = self._corpus.draw("music", random), 0
        while at < LENGTH:
            clip = next(clips)
            start = random.integers(len(clip) // 3)
            at = _add(track, play_at(clip[start:], np.exp(random.uniform(-0.3, 0.3))), at)
        return acoustics.equalise(track, random, 4)

    def _solo(self) -> np.ndarray:
        """Phrases on one instrument after another: the music that is most like a voice."""
        random, track, at = self._random, np.zeros(LENGTH, np.float32), 0
        while at < LENGTH:
            note = next(self._corpus.draw("note", random))
            beat = random.uniform(0.1, 0.4) * SAMPLE_RATE
            for _ in range(random.integers(3, 16)):
                length = int(beat * random.choice([1, 1, 2, 4]))
                played = play_at(note[:length], 2 ** (random.integers(-7, 6) / 12))
                envelope = np.array([random.random(), *random.uniform(0.6, 1, 4), 0])
                _add(track, played * contour(envelope, len(played)), at)
                at += length
            at += int(random.exponential(0.5) * SAMPLE_RATE)
        return acoustics.reverberate(acoustics.equalise(track, random, 4), random)

    def _effects(self) -> np.ndarray:
        random, track = self._random, np.zeros(LENGTH, np.float32)
        for _ in range(random.integers(3, 24)):
            clip = next(self._corpus.draw("effect", random))[: LENGTH // 2]
            clip = play_at(clip, np.exp(random.uniform(-0.5, 0.3))) * gain(random.normal(0, 5))
            at, pace = random.integers(LENGTH), random.uniform(0.15, 0.8) * SAMPLE_RATE
            # Footsteps and knocks come at the pace of syllables.
            repeats = random.integers(2, 9) if len(clip) < SAMPLE_RATE and self._chance(0.3) else 1
            for _ in range(repeats):
                _add(track, clip * gain(random.normal(0, 3)), at)
                at += int(pace * random.uniform(0.8, 1.2))
        track = acoustics.equalise(track, random, 4)
        return acoustics.reverberate(track, random) if self._chance(0.4) else track

    def _crowd(self) -> np.ndarray:
        """A recorded one, or so many voices at once that none stands out."""
        random, track = self._random, np.zeros(LENGTH, np.float32)
        recorded = self._corpus.has("crowd") and self._chance(0.6)
        for _ in range(2 if recorded else random.integers(12, 24)):
            clips = self._corpus.draw("crowd" if recorded else "voice", random)
            at = -random.integers(SAMPLE_RATE)
            while at < LENGTH:
                at = _add(track, next(clips), at)
        track = np.resize(play_at(track, random.uniform(0.8, 1)), LENGTH)
        return acoustics.reverberate(acoustics.equalise(track, random, 4), random)

    def _fader(self) -> np.ndarray | float:
        """Backgrounds also swell, and start and stop with a cut."""
        random = self._random
        if self._chance(0.5):
            return 1.0
        fader = contour(10 ** (random.normal(0, 4, random.integers(2, 12)) / 20), LENGTH)
        if self._chance(0.6):
            start = random.integers(-LENGTH // 2, LENGTH)
            fader[max(start, 0) : start + LENGTH // 2] *= random.choice([0, 0.1])
        return fader

    def _deliver(self, sound: np.ndarray) -> np.ndarray:
        random = self._random
        if self._chance(0.3):
            sound = acoustics.band_limit(sound, *random.uniform((30, 3200), (300, 7500)))
        if self._chance(0.15):
            sound = acoustics.compress(sound, random)
        sound = (sound * (gain(random.uniform(-46, -12)) / rms(sound))).clip(-1, 1)
        return acoustics.encode(sound, random) if self._chance(0.2) else sound


def _add(track: np.ndarray, clip: np.ndarray, at: int) -> int:
    """Add what fits of `clip` from sample `at`, and return where it ends."""
    part = clip[max(-at, 0) : max(len(track) - at, 0)]
    track[max(at, 0) : max(at, 0) + len(part)] += part
    return at + len(clip)
