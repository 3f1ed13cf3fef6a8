"""Confining analysis to a region of the picture, as it is shown."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from streamsal.errors import UsageError

if TYPE_CHECKING:
    from av.video.frame import VideoFrame

_LEAST_SIDE = 16


class Region(NamedTuple):
    width: int
    height: int
    x: int
    y: int

    def __str__(self) -> str:
        return "{}x{}+{}+{}".format(*self)


def parse_region(text: str) -> Region:
    """
    >>> parse_region("640x360+1280+0")
    Region(width=640, height=360, x=1280, y=0)
    """
    if not (found := re.fullmatch(r"(\d{1,5})[xX](\d{1,5})\+(\d{1,5})\+(\d{1,5})", text.strip())):
        raise ValueError(f"crop: {text!r} is not WIDTHxHEIGHT+X+Y, such as 640x360+1280+0")
    region = Region(*map(int, found.groups()))
    if min(region.width, region.height) < _LEAST_SIDE:
        raise ValueError(f"crop: {region} must be at least {_LEAST_SIDE} pixels each way")
    return region


class Cropper:
    """The region is in pixels of the first `size`, and keeps its share of any later one."""

    def __init__(self, region: Region, size: tuple[int, int]) -> None:
        self._region, self._size = region, size
        self._graph: Any = None
        self._shape: tuple[Any, ...] = ()

    def crop(self, frame: "VideoFrame") -> "VideoFrame":
        shape = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        if shape != self._shape:
            self._shape, self._graph = shape, self._filter(frame)
        self._graph.push(frame)
        return self._graph.pull()

    def _filter(self, frame: "VideoFrame") -> Any:
        from av.filter import Graph

        turns = round(frame.rotation / 90) % 4
        size = self._size if all(self._size) else (frame.width, frame.height)
        across, down = size[::-1] if turns % 2 else size
        width, height, x, y = self._region
        if x + width > across or y + height > down:
            raise UsageError(
                f"the crop {self._region} is not within its picture of {across}x{down}"
            )
        left, top, right, bottom = x / across, y / down, (x + width) / across, (y + height) / down
        for _ in range(turns):  # Back from upright to as it is stored.
            left, top, right, bottom = 1 - bottom, left, 1 - top, right
        graph = Graph()
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            time_base="1/1",
            colorspace=str(int(frame.colorspace)),
            range=str(int(frame.color_range)),
        )
        window = graph.add("crop", f"iw*{right - left}:ih*{bottom - top}:iw*{left}:ih*{top}")
        graph.link_nodes(source, window, graph.add("buffersink")).configure()
        return graph
