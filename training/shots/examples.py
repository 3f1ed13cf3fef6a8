"""Programmes as the detector sees them, with the answers that it should give."""

import numpy as np

from streamsal.shots.cuts import CUT_FEATURES
from streamsal.shots.observer import Observer
from streamsal.shots.steps import STEP
from streamsal.shots.transitions import BELIEFS, BLANK_LAG, KINDS, PAST
from streamsal.stream.block import Block, Pictures
from training.fit import Examples
from training.shots.splicer import SplicedVideo

STEPS = 372  # Taken from each programme, so that they stack.


def examples(programme: SplicedVideo) -> dict[str, Examples]:
    """For the cut network, where each candidate is a sequence of one, and for the step network."""
    times = programme.times
    seen = Observer().push(Block(now=times[-1], pictures=Pictures(times, programme.pictures)))
    answers = programme.cuts[times.searchsorted([cut.time for cut in seen.candidates])]
    features = np.array([cut.features for cut in seen.candidates], np.float16)
    cuts = Examples(
        features.reshape(-1, 1, CUT_FEATURES), answers.astype(np.float16)[:, None, None]
    )

    steps = np.array(seen.steps[:STEPS])
    targets = np.full((STEPS, BELIEFS), np.nan, np.float16)
    inside = np.zeros(STEPS)
    for kind, start, end in programme.ramps:
        inside += (np.minimum(steps, end) - np.maximum(steps - STEP, start)).clip(0) / STEP
        recent = (steps > (start + end) / 2) & (steps < end + 1.1)
        targets[recent, PAST + 1 :] = [kind == other for other in KINDS]
    lagged = np.arange(STEPS)[:, None] - np.arange(PAST)
    # Half a step counts as a whole one, or a mix of three frames could never be sure.
    targets[:, :PAST] = np.where(lagged < 0, 0, (2 * inside).clip(0, 1)[lagged])
    shown = (times.searchsorted(steps - BLANK_LAG * STEP, "right") - 1).clip(0)
    targets[:, PAST] = programme.blank[shown]
    return {
        "cuts": cuts,
        "steps": Examples(seen.features[None, :STEPS].astype("f2"), targets[None]),
    }
