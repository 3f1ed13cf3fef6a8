"""A programme's events as a corrected list has them."""

import math
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from streamsal.bus.event_file import read_events
from streamsal.events import AnyEvent, Scene, Shot, Skim
from streamsal.files import read_text
from streamsal.programme import Programme
from streamsal.programme.edits import read_edits
from streamsal.programme.parts import list_parts

# An event of this type marks a list that the page saved, which holds shots, scenes and skim.
LIST_TYPE = "report.list"


def corrected(programme: Programme, path: Path) -> list[AnyEvent]:
    """Another list than the page's own replaces the shots if it covers all, and else the skim."""
    parts = read_edits(path, programme, "shots")
    if f'"{LIST_TYPE}"' in read_text(path):
        return _with_saved(programme, list(read_events(path)))
    events = programme.with_skim()
    starts, ends = [*(p.start for p in parts), programme.end], [p.end for p in parts]
    if all(map(partial(math.isclose, abs_tol=0.002), starts, [programme.start, *ends])):
        shots, scenes = _found_or_cuts(programme, starts[1:-1]), programme.scene_changes
        return _with_boundaries(events, shots, scenes)
    return _with_skim(events, [(part.start, part.end) for part in parts])


def _with_saved(programme: Programme, saved: list[AnyEvent]) -> list[AnyEvent]:
    start, end = programme.start, programme.end
    inside = sorted((e for e in saved if start < e.time < end), key=lambda event: event.time)
    shots = [event for event in inside if isinstance(event, Shot)]
    scenes = [event for event in inside if isinstance(event, Scene)]
    spans = [(max(e.time, start), min(e.end, end)) for e in saved if isinstance(e, Skim)]
    events = _with_boundaries(programme.events, shots, scenes)
    return _with_skim(events, [span for span in spans if span[0] < span[1]])


def _found_or_cuts(programme: Programme, times: list[float]) -> list[Shot]:
    """A boundary that was found keeps its event."""
    starts = [part.start for part in list_parts(programme, "shots")[1:]]
    found = dict(zip(map(programme.nearest, starts), programme.transitions, strict=False))
    return [
        found.get(t) or Shot(time=t, decided=t, transition="cut", start=t, end=t, confidence=1)
        for t in times
    ]


def _with_boundaries(
    events: list[AnyEvent], shots: list[Shot], scenes: list[Scene]
) -> list[AnyEvent]:
    """A scene goes with its first shot."""
    numbers = {shot.time: number for number, shot in enumerate(shots, 1)}
    scenes = [replace(s, shot=numbers[s.time]) for s in scenes if s.time in numbers]
    return [*(event for event in events if not isinstance(event, Shot | Scene)), *shots, *scenes]


def _with_skim(events: list[AnyEvent], spans: list[tuple[float, float]]) -> list[AnyEvent]:
    skim = [Skim(time=start, decided=end, end=end, score=1) for start, end in sorted(spans)]
    return [*(event for event in events if not isinstance(event, Skim)), *skim]
