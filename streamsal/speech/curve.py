"""What the readers of the speech curve know about it."""

from collections.abc import Iterator

import numpy as np

from streamsal.stream.block import STEP_RATE, Block
from streamsal.stream.spans import Span

SPEECH = "speech"
THRESHOLD = 0.5


def spoken_spans(block: Block) -> Iterator[Span]:
    """The stretches of a block's curve in which someone speaks."""
    if (curve := block.curves.get(SPEECH)) and not (curve.values <= THRESHOLD).all():
        edges = np.flatnonzero(np.diff(curve.values > THRESHOLD, prepend=False, append=False))
        for first, stop in (edges.reshape(-1, 2) + curve.start).tolist():
            yield first / STEP_RATE, stop / STEP_RATE
