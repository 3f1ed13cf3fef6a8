"""The paper's features: histograms of SIFT words in the middle frame, and of MFCC words."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from streamsal.scenes import descriptors
from streamsal.scenes.describer import REVISABLE_SHOTS, Sample, take_stills
from streamsal.scenes.vocabulary import WIDTHS, OnlineVocabulary, count_words, fit_words
from streamsal.stream.block import SAMPLE_RATE, Block, Track

_MOST_TO_FIT = 50_000
_STILLS_APART = 4


class MfccFrames:
    """Takes an MFCC frame every 20 ms, straight across the ends of blocks."""

    def __init__(self) -> None:
        self.release_worker = Track(0, np.zeros(0, np.float32), SAMPLE_RATE)

    def __call__(self, block: Block) -> list[Sample]:
        if not (sound := block.sound):
            return []
        if sound.start == self.release_worker.stop:
            sound = Track.join([self.release_worker, sound])
        used = max((len(sound) - descriptors.FRAME) // descriptors.HOP + 1, 0) * descriptors.HOP
        self.release_worker = Track(sound.start + used, sound.values[used:].copy(), SAMPLE_RATE)
        starts, rows = descriptors.mfcc(sound.values)
        return list(map(Sample, ((sound.start + starts) / SAMPLE_RATE).tolist(), rows))


class BagOfWords:
    """Counts a shot's descriptors by the nearest of `words`, or of words that it learns.

    Whenever it learns, it counts the recent shots again, so that they stay comparable.
    """

    def __init__(
        self,
        take: Callable[[Block], Iterable[Sample]],
        extract: Callable[[Sequence[Sample], int], tuple[np.ndarray, int]],
        capacity: int,
        words: np.ndarray | None,
    ) -> None:
        self.take = take
        self.capacity = capacity
        self._extract = extract
        self._words = np.zeros(0) if words is None else words
        self._learner = OnlineVocabulary(REVISABLE_SHOTS) if words is None else None
        self._recent: dict[int, tuple[np.ndarray, int]] = {}

    def describe(self, shot: int, samples: Sequence[Sample], stride: int) -> dict[int, np.ndarray]:
        rows, weight = self._extract(samples, stride)
        if not len(rows):
            return {}
        is_new = shot not in self._recent
        self._recent = {
            old: bag for old, bag in self._recent.items() if old > shot - REVISABLE_SHOTS
        }
        self._recent[shot] = rows, weight
        changed = {shot: self._recent[shot]}
        if self._learner and is_new:
            self._words = self._learner.learn(rows)
            changed = self._recent
        return {i: count_words(rows, self._words) * weight for i, (rows, weight) in changed.items()}


def visual_words(words: np.ndarray | None) -> BagOfWords:
    return BagOfWords(take_stills, _middle_sift, 16, words)


def aural_words(words: np.ndarray | None) -> BagOfWords:
    """Every frame of up to 35 s counts; beyond that, a thinned set stands for them all."""
    return BagOfWords(MfccFrames(), _all_frames, 1500, words)


def fit_vocabularies(blocks: Iterable[Block]) -> dict[str, np.ndarray]:
    """Words for each modality that the blocks have, from an even sample of bounded size."""
    random = np.random.default_rng(0)
    frames = MfccFrames()
    kept: dict[str, list[np.ndarray]] = {name: [] for name in WIDTHS}
    counts, shares = dict.fromkeys(WIDTHS, 0), dict.fromkeys(WIDTHS, 1.0)
    stills = 0
    for block in blocks:
        found = [("mfcc", np.array([sample.item for sample in frames(block)]))]
        chosen = block.stills[-stills % _STILLS_APART :: _STILLS_APART]
        found += [("sift", descriptors.sift(still.rgb)) for still in chosen]
        stills += len(block.stills)
        for name, rows in found:
            if len(rows := rows[random.random(len(rows)) < shares[name]]):
                kept[name].append(rows)
                counts[name] += len(rows)
            if counts[name] > _MOST_TO_FIT:
                kept[name] = [np.concatenate(kept[name])[::2]]
                counts[name], shares[name] = len(kept[name][0]), shares[name] / 2
    return {name: fit_words(np.concatenate(parts)) for name, parts in kept.items() if parts}


def _middle_sift(samples: Sequence[Sample], stride: int) -> tuple[np.ndarray, int]:
    middle = samples[len(samples) // 2]
    if middle.vector is None:
        middle.vector = descriptors.sift(middle.item)
    return middle.vector, 1


def _all_frames(samples: Sequence[Sample], stride: int) -> tuple[np.ndarray, int]:
    return np.array([sample.item for sample in samples]), stride
