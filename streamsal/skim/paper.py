"""The selection of Evangelopoulos et al., section VII: a threshold on the smoothed curve."""

import numpy as np

from streamsal.skim.context import SkimContext, Zone
from streamsal.stream.block import STEP_RATE
from streamsal.stream.quantile import RunningMedian
from streamsal.stream.spans import Span, Spans

MEDIAN, SHORTEST, WIDEST_JOINED = 41, 20, 10  # Steps, which are the paper's frames.
SHORTEST_FITTED = 1.35  # Seconds; meeting the length trims no segment below it, if it can.


def smoothed(context: SkimContext, first: int, stop: int) -> np.ndarray:
    """The centred median of the fused curve for those steps."""
    half = MEDIAN // 2
    values = context.saliency((first - half) / STEP_RATE, (stop + half) / STEP_RATE)
    times = np.arange(first - half, stop + half) / STEP_RATE
    values[(times < 0) | (times >= context.measured)] = np.nan
    medians = np.nan_to_num(RunningMedian(MEDIAN).push(values)[2 * half :])
    # A faint slow wave breaks ties, which no threshold could, into runs of a useful length.
    return medians + np.float32(2e-5) * np.sin(times[half:-half] / 3).astype(np.float32)


def runs(context: SkimContext, first: int, above: np.ndarray, lead_in: float) -> list[Span]:
    """The segments that the steps from `first` give: short runs dropped, near ones joined."""
    edges = np.flatnonzero(np.diff(above, prepend=False, append=False)) + first
    low, high = first / STEP_RATE, min((first + len(above)) / STEP_RATE, context.now)
    chosen = Spans(reach=(WIDEST_JOINED + 0.5) / STEP_RATE)
    for rise, fall in edges.reshape(-1, 2).tolist():
        if fall - rise >= SHORTEST:
            zone, since, _ = context.zone(onset := rise / STEP_RATE)
            start = max(onset - lead_in * (zone is not Zone.EXCLUDED), since, low)
            chosen.add(start, min(fall / STEP_RATE, high))
    for start, end in context.pinned:
        chosen.add(max(start, low), min(end, high))
    return [part for span in chosen for part in context.excluded.gaps(*span)]
