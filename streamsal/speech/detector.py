"""Speech activity, from a small network. `python -m training.speech` makes its weights."""

from pathlib import Path

import numpy as np

from streamsal.speech.curve import SPEECH
from streamsal.speech.features import REACH, SpeechFeatures
from streamsal.stream.block import SOUND_LAG, STEP_RATE, Block, Track
from streamsal.stream.network import Network
from streamsal.stream.operator import Ticked
from streamsal.stream.sound import STEP_SAMPLES, SoundSteps

WEIGHTS = Path(__file__).with_name("weights.npz")
VERSION = 1
DELAY = 10  # The network hears this many steps past the one that it judges.


class SpeechDetector(Ticked):
    """Adds the curve "speech": the probability that someone speaks, to be held against 0.5.

    Missing sound has no rows. Nor have the steps still undecided when it went missing: that is
    only known once the sound is back, and by then they are overdue.

    >>> from streamsal.stream.conformance import sample_stream
    >>> from streamsal.stream.operator import run
    >>> speech = run(SpeechDetector(), [sample_stream(6)]).curves["speech"]
    >>> len(speech), bool(speech.values.max() > 0.5)
    (150, False)
    """

    lookahead = SOUND_LAG + (DELAY + 2) / STEP_RATE

    def __init__(self, weights: Path = WEIGHTS) -> None:
        super().__init__()
        self._weights = weights
        self._steps = SoundSteps(REACH)
        self._restart(0)

    def tick(self, block: Block) -> Block:
        return self._judge(*self._steps.push(block.sound))

    def finish(self, block: Block) -> Block:
        steps, samples = self._steps.push(block.sound, last=True)
        samples = np.pad(samples, (0, DELAY * STEP_SAMPLES))  # Silence follows the end.
        return self._judge(range(steps.start, steps.stop + DELAY), samples)

    def _restart(self, step: int) -> None:
        self._features = SpeechFeatures()
        self._network = Network(self._weights, VERSION, "speech")
        self._first = self._next = step  # Of the steps heard without a break.

    def _judge(self, steps: range, samples: np.ndarray) -> Block:
        if not steps:
            return Block()
        if steps.start != self._next:
            self._restart(steps.start)
        self._next = steps.stop
        probabilities = self._network.push(self._features.push(samples))[:, 0]
        early = max(self._first + DELAY - steps.start, 0)  # Verdicts on steps before the first.
        curve = Track(steps.start - DELAY + early, probabilities[early:])
        return Block(curves={SPEECH: curve}) if curve else Block()
