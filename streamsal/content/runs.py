"""Moving means and runs over a row of seconds."""

import cv2
import numpy as np


def around(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean within `reach` to each side, along the last axis, which is mirrored at its ends."""
    rows = np.atleast_2d(values).astype(np.float64)
    size = 2 * min(reach, rows.shape[1]) + 1, 1
    return cv2.blur(rows, size, borderType=cv2.BORDER_REFLECT).reshape(values.shape)


def run_bounds(holds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each place where it holds, the first index of its run and the one after its last.

    >>> first, stop = run_bounds(np.array([False, True, True, False]))
    >>> int(first[2]), int(stop[2])
    (1, 3)
    """
    index = np.arange(len(holds))
    first = np.maximum.accumulate(np.where(holds, 0, index + 1))
    stop = np.minimum.accumulate(np.where(holds, len(holds), index)[::-1])[::-1]
    return first, stop
