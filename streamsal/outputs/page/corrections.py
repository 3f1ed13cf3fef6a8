"""A programme's events as a corrected list has them."""

import math
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from streamsal.bus.event_file import read_events
from streamsal.events import AnyEvent, Scene, Shot, Skim, Stream
from streamsal.files import read_text
from streamsal.outputs.exports.saved import KINDS
from streamsal.programme import Programme
from streamsal.programme.edits import read_edits
from streamsal.programme.parts import list_parts
from streamsal.stream.block import Block

# An event of this type marks a list that the page saved, which holds shots, scenes and skim.
LIST_TYPE = "report.list"
_SLACK = 0.002  # Seconds. Lists round their times.


def corrected(programme: Programme, path: Path) -> list[AnyEvent]:
    """Another list than the page's own replaces the shots if it covers all, and else the skim."""
    if f'"{LIST_TYPE}"' in read_text(path):
        return _with_saved(programme, path)
    parts = read_edits(path, programme, "shots")
    events = programme.with_skim()
    starts, ends = [*(p.start for p in parts), programme.end], [p.end for p in parts]
    if all(map(partial(math.isclose, abs_tol=_SLACK), starts, [programme.start, *ends])):
        shots, scenes = _found_or_cuts(programme, starts[1:-1]), programme.scene_changes
        return _with_boundaries(events, shots, scenes)
    return _with_skim(events, [(part.start, part.end) for part in parts])


def _with_saved(programme: Programme, path: Path) -> list[AnyEvent]:
    """The list replaces only what its page showed, which may be a part, or some analyses."""
    saved, found = list(read_events(path)), programme.with_skim()
    streams = {event.state: event for event in saved if isinstance(event, Stream)}
    started, ended = (
        streams.get("started", programme.started),
        streams.get("ended", programme.ended),
    )
    shown = {KINDS[name].type for name in started.analyses or () if name in KINDS}
    if "shot" in shown:
        read_edits(path, programme, "shots")  # It tells of a list that does not fit the source.
    start, end = max(started.time, programme.start), min(ended.time, programme.end)

    def is_within(event: AnyEvent) -> bool:
        last = event.end if isinstance(event, Skim) else event.time
        return start < last and event.time < end

    events = [event for event in found if not (event.type in shown and is_within(event))]
    for event in filter(is_within, saved):
        if isinstance(event, Skim):
            events.append(replace(event, time=max(event.time, start), end=min(event.end, end)))
        elif isinstance(event, Shot | Scene):
            events.append(event)
    events.sort(key=lambda event: event.time)
    block = Block(events=events)
    return _with_boundaries(events, block.select(Shot), block.select(Scene))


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
    """A scene goes with its first shot, whose time a list may have put on a frame."""
    kept = []
    for scene in scenes if shots else ():
        number, shot = min(enumerate(shots, 1), key=lambda pair: abs(pair[1].time - scene.time))
        if shot.start - _SLACK < scene.time < shot.end + _SLACK:
            kept.append(replace(scene, time=shot.time, shot=number))
    return [*(event for event in events if not isinstance(event, Shot | Scene)), *shots, *kept]


def _with_skim(events: list[AnyEvent], spans: list[tuple[float, float]]) -> list[AnyEvent]:
    skim = [Skim(time=start, decided=end, end=end, score=1) for start, end in sorted(spans)]
    return [*(event for event in events if not isinstance(event, Skim)), *skim]
