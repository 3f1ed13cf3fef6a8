"""Plans a skim in whole frames: where each segment lies, and how its joins overlap."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from streamsal.stream.spans import Span

TOO_SHORT = "the skim would be shorter than one frame"

_LEAST_RATE = 10  # A slide show's own frames are too coarse a grid to cut its sound on.
_ROUNDING = 0.0011  # Matroska rounds a source's length to milliseconds.


@dataclass
class Segment:
    """Frames `first` to `first + count` of the source, on the grid of its frame rate.

    A join is centred: it overlaps `tail` frames before the end with as many after it, which are
    the `head` frames of the next segment and those before them.
    """

    first: int
    count: int
    # Borrowed pictures and sound come from within these times.
    picture_limits: Span
    sound_limits: Span
    head: int = 0
    tail: int = 0


def skim_rate(source_rate: Fraction) -> Fraction:
    return source_rate * math.ceil(_LEAST_RATE / source_rate)


def on_frames(
    spans: Sequence[Span], rate: Fraction, edges: Sequence[float], duration: float
) -> list[Span]:
    """Each of `spans`, which are in order, as the whole frames that a skim shows of it.

    Rounding takes none past one of `edges`, where it would flash a frame of another shot. A span
    of no frames becomes empty. A clip and an edit list of the result agree to the frame.
    """
    last = math.floor((duration + _ROUNDING) * rate)
    stops = [*sorted(min(round(edge * rate), last) for edge in edges), last]
    limits = [stops[bisect_left(stops, min(round(end * rate), last))] for _, end in spans]
    frames = _frames(spans, rate, limits)
    return [(float(first / rate), float((first + count) / rate)) for first, count in frames]


def plan_edit(
    spans: Sequence[Span],
    rate: Fraction,
    overlap: float,
    cuts: Sequence[float] = (),
    walls: Sequence[float] = (),
) -> list[Segment]:
    """Segments that are as long in all as `spans`, and in their order.

    No picture is borrowed from across one of `cuts`, and nothing at all from across `walls`.
    """
    half_frame = 0.5 / rate
    walls = sorted([-math.inf, *walls, math.inf])
    cuts = sorted([*cuts, *walls])
    segments: list[Segment] = []
    for (start, end), (first, count) in zip(spans, _frames(spans, rate), strict=True):
        if count:
            inside = start + half_frame, end - half_frame
            segments.append(Segment(first, count, _around(inside, cuts), _around(inside, walls)))
    for before, after in pairwise(segments):
        gap = after.first - before.first - before.count
        # Going back means reading the source anew, so the two cannot run into each other.
        room = min(before.count, after.count, gap if gap >= 0 else before.count) // 2
        before.tail = after.head = min(round(overlap / 2 * rate), room)
    return segments


def _frames(
    spans: Sequence[Span], rate: Fraction, limits: Sequence[int] = ()
) -> Iterator[tuple[int, int]]:
    """Each span's first frame, and how many it has before its limit."""
    seconds, frames, stop = 0.0, 0, -math.inf
    for index, (start, end) in enumerate(spans):
        if index and start < spans[index - 1][1] - _ROUNDING:
            stop = -math.inf
        # Rounding the running total keeps the errors of many segments from adding up.
        seconds += end - start
        first, count = round(max(start * rate, stop)), round(seconds * rate) - frames
        count = max(min(count, limits[index] - first) if limits else count, 0)
        yield first, count
        if count:
            frames, stop = frames + count, first + count


def _around(span: Span, edges: list[float]) -> Span:
    start, end = span
    return edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, max(start, end))]
