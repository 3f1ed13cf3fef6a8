"""What the readers of the cue curves know about them."""

from collections.abc import Sequence

import numpy as np

from streamsal.stream.block import Track

# A curve that is no cue: the picture as 8 x 6 luma values, for telling pictures apart.
LOOK, LOOK_SIZE = "look", 48
# Nor is this, which people sort shots by. Loudness is a mean square. NaN is nothing to measure.
MEASURES, MEASURED = "measures", ("brightness", "motion", "sharpness", "loudness")

# The least change in each feature that anyone would notice.
LEAST_RANGES = {
    "audio": (1e-4, 0.02, 2000.0),  # Energy, amplitude, frequency.
    "visual": (0.05, 0.05, 5e-5),  # Intensity, colour, motion.
}


def curve_rows(tracks: Sequence[Track], start: int, stop: int) -> np.ndarray:
    """Those steps of a curve as (steps, features), with NaN for all that is not a number."""
    rows = np.full((stop - start, tracks[0].values[0].size), np.nan, np.float32)
    for track in tracks:
        first, end = max(track.start, start), min(track.stop, stop)
        if first < end:
            values = track.values[first - track.start : end - track.start]
            rows[first - start : end - start] = values.reshape(end - first, -1)
    rows[np.isinf(rows)] = np.nan
    return rows
