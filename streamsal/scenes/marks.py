"""What happens at a cut, apart from likeness, and how it moves the odds of a boundary."""

from collections.abc import Sequence

import numpy as np

from streamsal.scenes.history import SeenShot

# What each adds to the log odds. These are set, not learnt: the labelled sets have no sound.
_PUNCTUATION = {"fade": 2.5, "wipe": 1.5, "dissolve": 1.0, "black": 1.5, "silence": 1.0}
_CONTENT = 14.0  # An advert block or the credits start or end there.
_SPEECH = -3.0  # A sentence runs across the cut.
_CROWD = 20.0  # Seconds to each side within which punctuated cuts share their weight.


def log_odds(shots: Sequence[SeenShot], positions: range) -> np.ndarray:
    """What the marks of the shots at `positions` add to the log odds that each opens a scene.

    Punctuation counts by how far it stands out: a trailer fades every few seconds.
    """
    starts = np.array([shot.start for shot in shots])
    stress = np.array([sum(_PUNCTUATION.get(mark, 0) for mark in shot.marks) for shot in shots])
    content, speech = (
        np.array([mark in shot.marks for shot in shots]) for mark in ("content", "speech")
    )
    crowd = (np.abs(starts[:, None] - starts[stress > 0]) < _CROWD) @ stress[stress > 0]
    odds = stress**2 / np.maximum(crowd, 1) + _SPEECH * speech
    return np.where(content, _CONTENT, odds)[positions]
