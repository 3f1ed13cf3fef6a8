"""Turns decoded pictures of any kind into upright, progressive frames of one shape."""

import struct
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

import av
import av.filter
from av.video.reformatter import ColorRange, ColorTrc

from streamsal.ingest.recording import display_matrix
from streamsal.outputs.video.packets import CodedTrack
from streamsal.outputs.video.picture_reader import Picture

Filters = list[tuple[str, str]]

_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_RGB, _BT709, _UNSTATED = 0, 1, 2  # FFmpeg's numbers for colour matrices.


class Shape(NamedTuple):
    width: int
    height: int
    aspect: Fraction  # Of a pixel.
    format: str
    matrix: int

    @property
    def proportions(self) -> Fraction:
        """Width over height, as displayed."""
        return self.width * self.aspect / self.height

    def scaled(self, width: int, proportions: Fraction | None) -> "Shape":
        """In square pixels, with the even sides that 4:2:0 needs; by default in its proportions."""
        width &= ~1
        height = max(2 * round(width / (proportions or self.proportions) / 2), 2)
        return self._replace(width=width, height=height, aspect=Fraction(1))


class Canvas:
    """Keeps its filters between frames, since mapping HDR takes seconds to set up."""

    def __init__(self) -> None:
        self._feed: CodedTrack | None = None
        self._turns: Filters = []
        self._recipe: object = None
        self._graph: av.filter.Graph | None = None

    def clip_shape(self, picture: Picture) -> Shape:
        """The source's own size and pixels, upright, with the even sides that 4:2:0 needs."""
        frame = picture.frame
        width, height, aspect = self._upright(picture)
        recoloured = frame.color_trc in _HDR or frame.format.is_rgb or frame.colorspace == _RGB
        matrix = _BT709 if recoloured else frame.colorspace
        return Shape(max(width & ~1, 2), max(height & ~1, 2), aspect, "yuv420p", matrix)

    def still_shape(self, picture: Picture, width: int | None = None) -> Shape:
        """Square pixels: `width` across, or else at the source's full resolution."""
        across, down, aspect = self._upright(picture)
        width = width or round(across * max(aspect, Fraction(1)))
        height = max(round(width * down / (across * aspect)), 1)
        return Shape(width, height, Fraction(1), "bgr24", _RGB)

    def fit(self, picture: Picture, shape: Shape) -> av.VideoFrame:
        """The picture in `shape`, between bars if its proportions differ."""
        frame = picture.frame
        recipe = (_kind(frame), picture.aspect, picture.feed, shape)
        if recipe != self._recipe:
            filters = self._filters(picture, shape)
            self._recipe, self._graph = recipe, _graph(frame, filters) if filters else None
        if not self._graph:
            return frame
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _upright(self, picture: Picture) -> tuple[int, int, Fraction]:
        frame = picture.frame
        if picture.feed is not self._feed:
            self._feed, self._turns = (
                picture.feed,
                _turns(picture.feed.format.matrix or display_matrix(frame)),
            )
        if self._sideways:
            return frame.height, frame.width, 1 / picture.aspect
        return frame.width, frame.height, picture.aspect

    @property
    def _sideways(self) -> bool:
        return any(name == "transpose" for name, _ in self._turns)

    def _filters(self, picture: Picture, shape: Shape) -> Filters:
        frame = picture.frame
        across, down, aspect = self._upright(picture)
        wider = float(across * aspect * shape.height / (down * shape.width * shape.aspect))
        width, height = shape.width, shape.height
        bars = abs(wider - 1) > 0.02 + 1 / min(width, height)
        if bars:
            width = max(int(width * min(wider, 1)) & ~1, 2)
            height = max(int(height / max(wider, 1)) & ~1, 2)
        size = (height, width) if self._sideways else (width, height)
        colour = _colour_options(frame, shape)
        filters = list(self._turns)
        if colour or (frame.width, frame.height, frame.format.name) != (*size, shape.format):
            scale = ":".join([*map(str, size), "flags=bicubic", *colour])
            filters = [("scale", scale), ("format", shape.format), *filters]
        if bars:
            filters.append(("pad", f"{shape.width}:{shape.height}:-1:-1"))
        return filters


def progressive(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """The pictures, deinterlaced where they need it. The first borrows nothing from before."""
    for kind, run in groupby(pictures, lambda p: p.frame.interlaced_frame and _kind(p.frame)):
        yield from (_deinterlace if kind else iter)(run)


def _deinterlace(pictures: Iterator[Picture]) -> Iterator[Picture]:
    waiting = deque([next(pictures)])
    graph = _graph(waiting[0].frame, [("bwdif", "mode=send_frame")])
    graph.vpush(waiting[0].frame)
    while waiting:
        following = next(pictures, None)
        graph.vpush(following.frame if following else None)
        waiting.extend([following] if following else [])
        yield waiting.popleft()._replace(frame=graph.vpull())


def _colour_options(frame: av.VideoFrame, shape: Shape) -> list[str]:
    options = []
    if frame.color_trc in _HDR:
        options += ["out_transfer=bt709", "out_primaries=bt709", "intent=perceptual"]
    if shape.matrix == _RGB:
        if frame.colorspace == _UNSTATED and frame.height > 576:
            options.append("in_color_matrix=bt709")  # As players assume.
    elif frame.color_range == ColorRange.JPEG or frame.format.name != shape.format:
        options.append("out_range=tv")
    if shape.matrix not in (_RGB, _UNSTATED, frame.colorspace):
        options.append(f"out_color_matrix={shape.matrix}")
    return options


def _turns(matrix: bytes | None) -> Filters:
    """The filters that apply a display matrix, to the nearest quarter turn."""
    if not matrix:
        return []
    a, b, _, c, d, *_ = struct.unpack("9i", matrix)
    sideways = abs(b) > abs(a)
    across, down = (c, b) if sideways else (a, d)
    steps = (
        ("transpose", "cclock_flip", sideways),
        ("hflip", "", across < 0),
        ("vflip", "", down < 0),
    )
    return [(name, options) for name, options, needed in steps if needed]


def _kind(frame: av.VideoFrame) -> tuple[object, ...]:
    colour = frame.colorspace, frame.color_range, frame.color_trc
    return frame.width, frame.height, frame.format.name, *colour


def _graph(frame: av.VideoFrame, filters: Filters) -> av.filter.Graph:
    graph = av.filter.Graph()
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000000"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )
    steps = [("buffer", source), *filters, ("buffersink", "")]
    graph.link_nodes(*(graph.add(name, options or None) for name, options in steps)).configure()
    return graph
