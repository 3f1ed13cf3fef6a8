"""Lines of text in a picture, and whether they roll or stand."""

import cv2
import numpy as np

from streamsal.stream.block import Lettering

# Sizes are in pixels of a 320 by 180 picture, and contrasts in grey levels.
_GROUND_STEP = 5  # The ground is the median of five by five pixels that lie this far apart.
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_CONTRAST = 32  # Of ink with its ground.
_ROUGH, _MOST_ROUGH = 16, 0.5  # Text is not looked for if more of the ground varies by this much.
_LEAST_SHARE = 0.3  # Of the ink. Lines that make up less are chance in a picture.
_LEAST_INK = 60
_WORD_GAP = np.ones((1, 7), np.uint8)
_LINE_HEIGHTS, _LINE_WIDTH, _LINE_ASPECT = (1, 22), 14, 2.5
_LINE_FILL = 0.45  # Of a line's box, once its letters are joined. Slanted edges fill less.
_CLEAR = 0.2  # The most ink in the clearer of the two rows above a line, and of those below.
_STRIPS = 16  # The ink is followed from second to second in this many columns.
_MOST_ROLL = 70  # Pixels a second.
_SAME, _ROLLED = 0.93, 0.7  # Correlations with the ink of a second ago, in place and moved up.


class LetteringMeter:
    """Give it one picture a second."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._held = 0
        self._resting = False

    def measure(self, grey: np.ndarray) -> Lettering:
        # Most pictures have no text, so after one without it the next is passed over.
        lettering = Lettering() if self._resting else self._measure(grey)
        self._resting = not (self._resting or lettering.lines)
        return lettering

    def _measure(self, grey: np.ndarray) -> Lettering:
        previous, self._previous = self._previous, None
        sparse = np.ascontiguousarray(grey[2::_GROUND_STEP, 2::_GROUND_STEP])
        ground = cv2.medianBlur(sparse, 5)
        spread = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, _NEIGHBOURS)
        if np.count_nonzero(spread > _ROUGH) > _MOST_ROUGH * ground.size:
            return Lettering()
        ground = cv2.resize(ground, grey.shape[::-1])
        ink = cv2.threshold(cv2.absdiff(grey, ground), _CONTRAST, 1, cv2.THRESH_BINARY)[1]
        if cv2.countNonZero(ink) < _LEAST_INK:
            return Lettering()
        lines, share = _find_lines(ink)
        if share < _LEAST_SHARE:
            return Lettering()
        strips = ink.reshape(len(ink), _STRIPS, -1).sum(axis=2, dtype=np.float32)
        same, rolled = (0.0, 0.0) if previous is None else _compare(previous, strips)
        self._previous, self._held = strips, self._held + 1 if same > _SAME else 0
        light = cv2.mean(grey, ink)[0] > cv2.mean(ground, ink)[0]
        return Lettering(lines, share, light, rolled > max(_ROLLED, same), self._held)


def _find_lines(ink: np.ndarray) -> tuple[int, float]:
    """How many shapes look like a line of text, and their share of all shapes."""
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _WORD_GAP)
    # Removing what is narrower than a word parts the lines that a descender joins.
    words = cv2.morphologyEx(joined, cv2.MORPH_OPEN, _WORD_GAP)
    padded = cv2.copyMakeBorder(joined, 2, 2, 0, 0, cv2.BORDER_CONSTANT)
    lines = area = 0
    for contour in cv2.findContours(words, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        wide = width >= max(_LINE_WIDTH, _LINE_ASPECT * height)
        if wide and _LINE_HEIGHTS[0] < height <= _LINE_HEIGHTS[1]:
            rows = padded[y : y + height + 4, x : x + width].sum(axis=1).tolist()
            filled, margin = sum(rows[2:-2]), max(min(rows[:2]), min(rows[-2:]))
            if filled >= _LINE_FILL * width * height and margin <= _CLEAR * width:
                lines, area = lines + 1, area + filled
    return lines, min(area / cv2.countNonZero(joined), 1.0)


def _compare(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """The correlation in place, and the best with the earlier ink moved up."""
    same = cv2.matchTemplate(before, after, cv2.TM_CCOEFF_NORMED)[0, 0]
    if not after[:-_MOST_ROLL].any():
        return float(same), 0.0
    moved = cv2.matchTemplate(before, after[:-_MOST_ROLL], cv2.TM_CCOEFF_NORMED)[:, 0]
    return float(same), float(moved[2:].max()) if moved.argmax() >= 2 else 0.0
