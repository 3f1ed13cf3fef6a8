"""Moves subtitles to where their pictures lie in a clip."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from streamsal.stream.block import Caption

_READABLE = 0.2  # What is left of a subtitle at a segment's edge must last this long.


class Line(NamedTuple):
    start: float
    end: float
    text: str


def as_last_given(captions: Iterable[Caption]) -> list[Caption]:
    """Each caption once: one whose end was not known may have been given again, with another."""
    return list({(caption.start, caption.text): caption for caption in captions}.values())


def retime(captions: Sequence[Caption], spans: Iterable[tuple[float, float]]) -> list[Line]:
    """The subtitles of a clip made of `spans`. They never overlap, which MP4 forbids."""
    lines: list[Line] = []
    offset = 0.0
    final = as_last_given(captions)
    for start, end in spans:
        parts = [
            Line(round(low - start + offset, 3), round(high - start + offset, 3), caption.text)
            for caption in final
            if (high := min(caption.end, end)) - (low := max(caption.start, start))
            >= min(_READABLE, caption.end - caption.start)
        ]
        lines += _stack(sorted(parts, key=lambda part: part.start))
        offset += end - start
    return lines


def _stack(parts: list[Line]) -> Iterable[Line]:
    for start, end in pairwise(sorted({edge for part in parts for edge in part[:2]})):
        texts = dict.fromkeys(part.text for part in parts if part.start <= start < part.end)
        if text := "\n".join(texts).strip():
            yield Line(start, end, text)
