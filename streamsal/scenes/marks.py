"""What happens at a cut, apart from likeness, and how it moves the odds of a boundary."""

from collections.abc import Sequence

import numpy as np

from streamsal.scenes.history import SeenShot

# What each adds to the log odds. These are set, not learnt: the labelled sets have no sound.
_PUNCTUATION = {"fade": 2.5, "wipe": 1.5, "dissolve": 1.0, "black": 1.5, "silence": 1.0}
_PUNCTUATION["junction"] = 2.0
_CONTENT, _SPEECH, _MUSIC = 14.0, -3.0, -0.5
_CROWD = 20.0  # Seconds to each side within which punctuated cuts share their weight.
_MUSIC_SHOTS = 20


def log_odds(shots: Sequence[SeenShot], positions: range) -> np.ndarray:
    """What the marks of the shots at `positions` add to the log odds that each opens a scene.

    A mark counts by how far it stands out: a trailer fades every few seconds, and a score may run
    under a whole programme.
    """
    starts = np.array([shot.start for shot in shots])
    stress = np.array([sum(_PUNCTUATION.get(mark, 0) for mark in shot.marks) for shot in shots])
    content, speech, music = (
        np.array([mark in shot.marks for shot in shots]) for mark in ("content", "speech", "music")
    )
    crowd = (np.abs(starts[:, None] - starts[stress > 0]) < _CROWD) @ stress[stress > 0]
    usual = np.convolve(music, np.ones(_MUSIC_SHOTS))[: len(shots)]
    usual /= np.minimum(np.arange(len(shots)) + 1, _MUSIC_SHOTS)
    odds = stress**2 / np.maximum(crowd, 1) + _SPEECH * speech + _MUSIC * (music - usual)
    return np.where(content, _CONTENT, odds)[positions]
