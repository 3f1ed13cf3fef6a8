"""Crops the frames of a clip along a planned path."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from streamsal.events import Shot
from streamsal.outputs.video.canvas import Shape
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.picture_reader import SAME_TIME, PictureReader
from streamsal.outputs.video.settings import ClipSettings, parse_aspect

if TYPE_CHECKING:
    from streamsal.outputs.video.reframing.planner import Stretch

_SAME_SHAPE = 0.01  # Sizes are rounded, so 854x480 is 16:9 too.


def hard_cuts(transitions: Iterable[Shot]) -> list[float]:
    """Where a crop may jump. In a gradual transition a jump would show."""
    return [shot.time for shot in transitions if shot.transition == "cut"]


@contextmanager
def open_reframer(
    settings: ClipSettings, reopen: Callable[..., Footage], cuts: Sequence[float]
) -> Iterator["Reframer | None"]:
    """A reframer if the settings ask for one. `reopen(sound=False)` gives the footage anew."""
    if not settings.aspect:
        yield None
        return
    with reopen(sound=False) as footage:
        aspect = parse_aspect(settings.aspect)
        yield Reframer(footage.pictures, aspect, cuts) if footage.pictures else None


class Reframer:
    """It has a reader of its own, so it sees a shot's future without holding its frames."""

    def __init__(self, pictures: PictureReader, aspect: Fraction, cuts: Sequence[float]) -> None:
        from streamsal.outputs.video.reframing.planner import Planner  # It loads numba.

        self._planner, self._aspect = Planner(pictures, aspect), aspect
        self._scaler = VideoReformatter()
        self._cuts = [*sorted(cuts), math.inf]
        self._stretches: Iterator[Stretch] = iter(())
        self.begin(0, 0)

    def shape(self, source: Shape) -> Shape:
        """The shape of the crops: the largest that the source's frame holds, in square pixels."""
        if abs(source.proportions / self._aspect - 1) < _SAME_SHAPE:
            return source
        down = source.height * min(source.proportions / self._aspect, Fraction(1))
        width, height = (max(2 * round(side / 2), 2) for side in (down * self._aspect, down))
        return source._replace(width=width, height=height, aspect=Fraction(1))

    def begin(self, start: float, end: float) -> None:
        """The next frames are those of this span, which lies after the one before."""
        self._start, self._end, self._cut = start, end, -math.inf

    def crop(self, frame: av.VideoFrame, source: Shape, time: float) -> av.VideoFrame:
        """The crop of the frame at `time`, which has the shape `source`."""
        shape = self.shape(source)
        if shape == source:
            return frame
        stretch = self._stretch_at(max(time, self._start), source)
        size = np.array([source.width, source.height])
        scale = size * stretch.size / (shape.width, shape.height)
        corner = size * [np.interp(time, stretch.times, row) for row in stretch.corners]
        # A crop that is the clip's size but for rounding is not scaled.
        scale[abs(scale - 1) * (shape.width, shape.height) <= 1] = 1
        # Only a converted frame inherits the CEA-608 captions. Its pixels are then replaced.
        cropped = self._scaler.reformat(frame, shape.width, shape.height, interpolation="POINT")
        if cropped is frame:
            cropped = av.VideoFrame(shape.width, shape.height, shape.format)
        for old, new in zip(frame.planes, cropped.planes, strict=True):
            _resample(_pixels(old), _pixels(new), corner * old.width / frame.width, scale)
        return cropped

    def _stretch_at(self, time: float, source: Shape) -> "Stretch":
        if time + SAME_TIME >= self._cut:
            self._cut = self._cuts[bisect_right(self._cuts, time + SAME_TIME)]
            self._stretches = self._planner.plan(time, min(self._cut, self._end), source)
            self._stretch = next(self._stretches)
        while time >= self._stretch.end:
            self._stretch = next(self._stretches)
        return self._stretch


def _pixels(plane: av.video.plane.VideoPlane) -> np.ndarray:
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    return rows[: plane.height, : plane.width]


def _resample(old: np.ndarray, new: np.ndarray, corner: np.ndarray, scale: np.ndarray) -> None:
    """Between pixels, since a slow pan by whole ones would judder."""
    matrix = np.column_stack([np.diag(scale), corner + (scale - 1) / 2])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    cv2.warpAffine(old, matrix, new.shape[::-1], new, flags, cv2.BORDER_REPLICATE)
