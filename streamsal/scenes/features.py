"""The built-in features of a shot."""

from functools import partial

import numpy as np

from streamsal.scenes import bags, descriptors
from streamsal.scenes.describer import (
    CUT_DELAY,
    Aspect,
    MeanEmbedding,
    Sample,
    ShotDescriber,
)
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.topics import Topics
from streamsal.scenes.vocabulary import load_vocabularies
from streamsal.stream.block import SAMPLE_RATE, Block, Features


class ShotFeatures(ShotDescriber):
    """Describes each shot by the features that `settings` call for, and no others.

    `vocabularies` stand in for the file that `settings` name.
    """

    def __init__(
        self, settings: SceneSettings, vocabularies: dict[str, np.ndarray] | None = None
    ) -> None:
        names = settings.computed
        saved = vocabularies or (
            load_vocabularies(settings.vocabulary) if settings.vocabulary else {}
        )
        of_pictures = partial(MeanEmbedding, _take_pictures, few=2)
        aspects: dict[str, Aspect] = {
            "colour": of_pictures(descriptors.colour),
            "layout": of_pictures(descriptors.layout),
            "texture": of_pictures(descriptors.texture),
            "sound": MeanEmbedding(_take_sound, descriptors.ambience, few=2),
            "sift": bags.visual_words(saved.get("sift")),
            "mfcc": bags.aural_words(saved.get("mfcc")),
        }
        super().__init__({name: aspects[name] for name in aspects if name in names})
        self._topics = Topics() if "words" in names else None

    def take(self, block: Block) -> list[Features]:
        features = super().take(block)
        if self._topics:
            changed = self._topics.update(block.words, self.starts, block.now - CUT_DELAY)
            features += [self.record(block.now, shot, {"words": changed[shot]}) for shot in changed]
        return features


def _take_pictures(block: Block) -> list[Sample]:
    """Two pictures of each tick, so that a shot of a quarter of a second has one."""
    if not (pictures := block.pictures):
        return []
    chosen = sorted({len(pictures) // 4, 3 * len(pictures) // 4})
    return [
        Sample(float(pictures.times[i]), pictures.pixels[i].copy())
        for i in chosen
        if not descriptors.is_black(pictures.pixels[i])
    ]


def _take_sound(block: Block) -> list[Sample]:
    if not (sound := block.sound):
        return []
    return [Sample((sound.start + sound.stop) / 2 / SAMPLE_RATE, sound.values.copy())]
