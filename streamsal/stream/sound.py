"""Sound recut into the steps of a curve."""

import math

import numpy as np

from streamsal.stream.block import SAMPLE_RATE, STEP_RATE, Track

STEP_SAMPLES = SAMPLE_RATE // STEP_RATE


class SoundSteps:
    """Holds sound until whole steps have come, with `reach` samples more on each side.

    Where the sound jumps ahead, the unfinished steps before the jump are dropped.

    >>> steps, samples = SoundSteps(10).push(Track(6400, np.ones(1500, np.float32), SAMPLE_RATE))
    >>> steps, len(samples)
    (range(10, 12), 1300)
    """

    def __init__(self, reach: int) -> None:
        self._reach = reach
        self._step = 0  # The next to hand out. The held samples start `reach` before it.
        self._held = np.empty(0, np.float32)

    def push(self, sound: Track | None, *, last: bool = False) -> tuple[range, np.ndarray]:
        """The steps that are now whole, and their samples. `last` completes them with silence."""
        if sound:
            if sound.start != self._step * STEP_SAMPLES - self._reach + len(self._held):
                self._step, offset = divmod(sound.start, STEP_SAMPLES)
                self._held = np.zeros(self._reach + offset, np.float32)
            self._held = np.concatenate([self._held, sound.values], dtype=np.float32)
        if last:
            count = math.ceil((len(self._held) - self._reach) / STEP_SAMPLES)
            self._held = np.pad(self._held, (0, STEP_SAMPLES + self._reach))
        else:
            count = (len(self._held) - 2 * self._reach) // STEP_SAMPLES
        steps = range(self._step, self._step + max(count, 0))
        used = len(steps) * STEP_SAMPLES
        samples = self._held[: used + 2 * self._reach]
        self._step, self._held = steps.stop, self._held[used:]
        return steps, samples
