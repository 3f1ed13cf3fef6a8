"""What one small picture shows: black, colour bars, its shape, layout and fingerprint."""

from itertools import groupby

import cv2
import numpy as np

LAYOUT_WIDTH, LAYOUT_HEIGHT = 32, 18

_BLACK_LEVEL = 28  # Video black is 16.
_BLACK_SHARE = 0.98  # The rest may be a logo.
_BORDER_LEVEL, _LIT_LEVEL = 20, 36  # Mean luma of a black border's line, and of the line inside it.
_FLAT = 4  # Grey levels of spread, below which a fingerprint would be of noise.
# Yellow, cyan, green, magenta, red and blue by the signs of U and V: every standard's order.
_BAR_SIGNS = [(-1, 1), (1, -1), (-1, -1), (1, 1), (-1, 1), (1, -1)]
_BAR_SATURATION = 60  # 75% bars have at least 85.
_BAR_ROWS = (3, 10, 17)  # A station's name may cover one of them.
_BAR_WIDTH = 4


def are_black(pixels: np.ndarray) -> np.ndarray:
    """For each of several pictures, whether it is black."""
    lit = pixels[:, 0, 1::3, 1::3] > _BLACK_LEVEL
    return lit.sum(axis=(1, 2)) <= (1 - _BLACK_SHARE) * lit[0].size


def shows_bars(picture: np.ndarray) -> bool:
    chroma = picture[1:, _BAR_ROWS].astype(np.int16) - 128
    vivid = np.hypot(*chroma) > _BAR_SATURATION
    if vivid.sum() < 2 * len(_BAR_SIGNS) * _BAR_WIDTH:
        return False
    matches = 0
    for u, v in (np.sign(chroma) * vivid).transpose(1, 0, 2).tolist():
        runs = groupby(zip(u, v, strict=True))
        wide = [signs for signs, run in runs if any(signs) and len(list(run)) >= _BAR_WIDTH]
        matches += wide == _BAR_SIGNS
    return matches >= 2


def shape_of(picture: np.ndarray) -> int | None:
    """The lines of black above the picture, less those beside it. None if it is too dark."""
    luma = picture[0]
    height, width = luma.shape
    # Only the middle of each line counts, since a logo may lie on the border.
    rows = cv2.reduce(luma[:, width // 3 : -width // 3], 1, cv2.REDUCE_AVG)
    columns = cv2.reduce(luma[height // 3 : -height // 3], 0, cv2.REDUCE_AVG)
    above, beside = _border(rows.tobytes()), _border(columns.tobytes())
    return None if above is None or beside is None else above - beside


def _border(lines: bytes) -> int | None:
    for index in range(len(lines) // 4):
        if max(lines[index], lines[-1 - index]) > _BORDER_LEVEL:
            return index if max(lines[index + 1], lines[-2 - index]) > _LIT_LEVEL else None
    return None


def layout_of(picture: np.ndarray) -> bytes:
    size = LAYOUT_WIDTH, LAYOUT_HEIGHT
    return cv2.resize(picture[0], size, interpolation=cv2.INTER_AREA).tobytes()


def fingerprint_of(picture: np.ndarray) -> int | None:
    """A difference hash of 64 bits, without the edges of the picture, where overlays lie."""
    cells = cv2.resize(picture[0, 6:30, 5:59], (9, 8), interpolation=cv2.INTER_AREA)
    if cells.std() < _FLAT:
        return None
    return int.from_bytes(np.packbits(cells[:, 1:] > cells[:, :-1]).tobytes())
