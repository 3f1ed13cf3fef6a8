"""Divides a programme into its shots or scenes, or into spans that somebody lists."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Literal

from streamsal.errors import StreamsalError
from streamsal.events import Shot
from streamsal.stream.spans import Spans

if TYPE_CHECKING:
    from streamsal.programme.programme import Programme

Unit = Literal["shots", "scenes"]

_LONGEST_HELD = 2.0  # Seconds. Through a shorter gap, a clip holds its last picture.


@dataclass(frozen=True)
class Part:
    index: int  # Of the shot or scene in which it starts, from zero.
    start: float
    end: float
    confidence: float | None = None  # That it begins there.


def list_parts(programme: "Programme", unit: Unit, *, trim: bool = False) -> list[Part]:
    """`trim` leaves gradual transitions out; else they are divided in the middle."""
    shots, rate = programme.transitions, programme.rate
    changes = programme.scene_changes if unit == "scenes" else shots
    if unit == "scenes":
        shots = [shots[scene.shot - 1] for scene in programme.scene_changes]
    starts = [programme.start, *(shot.end if trim else _edge(shot, rate) for shot in shots)]
    ends = [*(shot.start if trim else _edge(shot, rate) for shot in shots), programme.end]
    sure = [None, *(change.confidence for change in changes)]
    parts = map(Part, range(len(starts)), starts, ends, sure)
    return [part for part in parts if part.end - part.start > 0.002]


def on_frames_of(programme: "Programme", parts: list[Part]) -> list[Part]:
    """Each edge at its nearest frame. What lies outside an excerpt is left out."""
    late = float(0.05 / programme.rate)  # As in `_edge`, the later of two that are as near.
    fitted = []
    for part in parts:
        start, end = max(part.start, programme.start), min(part.end, programme.end)
        start, end = (_on_frame(programme, time, late) for time in (start, end))
        if part.start > -1 and end > start:
            fitted.append(replace(part, start=start, end=end))
        elif not programme.settings.input.is_excerpt:
            raise StreamsalError(
                f"{part.start:.3f} to {part.end:.3f} s holds no frame of the source,"
                f" which lasts {programme.end:.3f} s from the timecode {programme.timecode(0)}"
            )
    if parts and not fitted:
        raise StreamsalError(f"nothing lies between {programme.start:g} and {programme.end:g} s")
    return fitted


def _on_frame(programme: "Programme", time: float, late: float) -> float:
    nearest = programme.nearest(time + late)
    if not programme.has_picture or nearest == round(time + late, 6):  # No frame is near.
        return time
    return min((nearest, programme.end), key=lambda edge: abs(edge - time - late))


def without_gaps(programme: "Programme", parts: list[Part]) -> list[Part]:
    """What lies on either side of a long gap, and no part that has nothing else."""
    gaps, least = Spans(programme.gaps), float(0.5 / programme.rate)
    long = Spans(gap for gap in gaps if gap[1] - gap[0] > _LONGEST_HELD)
    kept = []
    for part in parts:
        for start, end in long.gaps(part.start, part.end):
            if not gaps.edges(start, end) or Spans(gaps.gaps(start, end)).total > least:
                confidence = part.confidence if start == part.start else None
                kept.append(Part(part.index, start, end, confidence))
    if parts and not kept:
        raise StreamsalError("all that was asked for lies in gaps of the source")
    return kept


def in_passes(parts: list[Part]) -> list[list[int]]:
    """The parts' places in the list, as few runs in time order: footage is read only forwards."""
    passes: list[list[int]] = []
    for at in sorted(range(len(parts)), key=lambda at: parts[at].start):
        fits = (run for run in passes if parts[run[-1]].end <= parts[at].start + 1e-6)
        if run := next(fits, None):
            run.append(at)
        else:
            passes.append([at])
    return passes


def bound(parts: list[Part], rate: Fraction, shortest: float, longest: float | None) -> list[Part]:
    """Join each part under `shortest` to a neighbour, then divide those over `longest`."""
    joined: list[Part] = []
    for part in parts:
        if joined and min(p.end - p.start for p in (joined[-1], part)) < shortest - 0.002:
            joined[-1] = replace(joined[-1], end=part.end)
        else:
            joined.append(part)
    if longest is None:
        return joined
    most = max(math.floor(longest * rate + 1e-6), 1)
    pieces = (divide(part, rate, math.ceil(_frames(part, rate) / most)) for part in joined)
    return list(chain.from_iterable(pieces))


def divide(part: Part, rate: Fraction, pieces: int) -> list[Part]:
    """Equal pieces of whole frames, or fewer if it has too few."""
    frames = _frames(part, rate)
    pieces = min(pieces, frames)
    edges = [part.start + float(frames * i // pieces / rate) for i in range(pieces)]
    first, *others = (Part(part.index, *span) for span in pairwise([*edges, part.end]))
    return [replace(first, confidence=part.confidence), *others]


def _frames(part: Part, rate: Fraction) -> int:
    return max(round((part.end - part.start) * rate), 1)


def _edge(shot: Shot, rate: Fraction) -> float:
    """The middle of a transition may fall between two frames."""
    return shot.start + float(math.ceil((shot.time - shot.start) * rate - 0.1) / rate)
