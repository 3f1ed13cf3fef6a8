"""Plans the crop of a shot, from small pictures that it reads ahead of the encoder."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np

from streamsal.outputs.video.canvas import Canvas, Shape
from streamsal.outputs.video.picture_reader import SAME_TIME, PictureReader
from streamsal.outputs.video.reframing.attention import attention_maps
from streamsal.outputs.video.reframing.bars import Bars, find_bars
from streamsal.outputs.video.reframing.path import SAMPLE_RATE, best_places, coverage, eased

_SIDE = 160  # The longer side of a small picture.
# Of a long shot, so many samples are planned at once, with so many more in view.
_PLANNED, _AHEAD = 20 * SAMPLE_RATE, 5 * SAMPLE_RATE
_BEHIND = 2 * SAMPLE_RATE  # More than easing looks back.


class Stretch(NamedTuple):
    """A crop until `end`, in shares of the frame: its size, and its corner at each of `times`."""

    end: float
    size: np.ndarray  # Width and height.
    times: np.ndarray
    corners: np.ndarray  # A row of lefts and a row of tops.


class Planner:
    def __init__(self, pictures: PictureReader, aspect: Fraction) -> None:
        self._pictures, self._aspect = pictures, aspect
        self._canvas = Canvas()
        self._bars = Bars()

    def plan(self, start: float, end: float, shape: Shape) -> Iterator[Stretch]:
        """The stretches of one shot, whose frames are shown in `shape`. The last never ends."""
        count = max(round((end - start) * SAMPLE_RATE), 1)
        step = max(end - start - 2 * SAME_TIME, 0) / count
        views: list[np.ndarray] = []
        past: list[float] = []
        for first in range(0, count, _PLANNED):
            stop = min(first + _PLANNED + _AHEAD, count)
            times = start + step * (np.arange(first - len(past), stop) + 0.5)
            views += (self._view(time, shape) for time in times[len(past) + len(views) :])
            if not first:  # The crop keeps one size, or it would zoom within the shot.
                greys = [cv2.cvtColor(view, cv2.COLOR_BGR2GRAY) for view in views]
                self._bars = find_bars(greys, self._bars)
            margins = np.divide(self._bars, views[0].shape[:2])[::-1]
            room = 1 - 2 * margins
            excess = float(shape.proportions / self._aspect) * room[0] / room[1]
            shares = np.minimum([1 / excess, excess], 1)
            axis = int(shares.argmin())  # The crop fills the other one.
            maps = attention_maps([self._bars.remove(view) for view in views])
            held = [coverage(attention.mean(axis), shares[axis]) for attention in maps]
            places = past + best_places(held, shares[axis], past[-1] if past else None)
            times, path = _to_the_edges(times, eased(places))
            corners = margins[:, None] + (room * (1 - shares))[:, None] * path
            until = math.inf if stop == count else start + step * (first + _PLANNED)
            yield Stretch(until, room * shares, times, corners)
            views, past = views[_PLANNED:], places[: len(past) + _PLANNED][-_BEHIND:]

    def _view(self, time: float, shape: Shape) -> np.ndarray:
        picture = self._pictures.at(time)
        scale = _SIDE / max(shape.proportions, Fraction(1))
        width, height = (max(2 * round(side / 2), 2) for side in (scale * shape.proportions, scale))
        pixel = shape.proportions * height / width
        small = self._canvas.still_shape(picture)._replace(width=width, height=height, aspect=pixel)
        return self._canvas.fit(picture, small).to_ndarray().copy()


def _to_the_edges(times: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One more place at each end, so that a move lasts from the shot's first frame to its last."""
    times, path = (np.pad(row, 1, "reflect", reflect_type="odd") for row in (times, path))
    return times, path.clip(0, 1)
