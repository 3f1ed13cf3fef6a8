"""One channel's events and health, against the clean file's events and the schedule of faults."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

from benchmarks.chaos.material import DEAD_AIR, RESTART_OFFSET, SEGMENT
from benchmarks.chaos.senders import HARMLESS, Fault
from streamsal.events import AnyEvent, Saliency, Shot, Signal, Stream, is_state

_RECOVERY = 2 * SEGMENT  # After a fault: finding the service again, and then a key frame.
_ALARM = 10.0


@dataclass
class Channel:
    name: str
    source: str
    faults: list[Fault]
    first_pts: float  # Of the programme's first frame, in seconds.
    segmented: bool = False
    sound_slack: float = 0.0  # How far its sound may be out of step, where that drifts.
    events: list[tuple[float, AnyEvent]] = field(default_factory=list)  # With their arrival.
    health: list[tuple[float, bool, float]] = field(default_factory=list)  # Up; seconds of black.


@dataclass
class Score:
    shots: int = 0
    false: list[str] = field(default_factory=list)
    missed: list[float] = field(default_factory=list)
    worst_time: float = 0.0
    lateness: list[tuple[float, str]] = field(default_factory=list)  # Seconds past each bound.
    green: list[float] = field(default_factory=list)  # When it looked healthy, and was not.


def score(channel: Channel, clean: list[list[AnyEvent]]) -> Score:
    """`clean` holds the events of each encoding that the channel may carry."""
    started, *again = (event for _, event in channel.events if is_state(event, "started"))
    if again:
        return Score(false=["it failed and was started again"], lateness=[(math.inf, "all")])
    assert isinstance(started, Stream) and started.delays and started.time_base
    base, result = Fraction(started.time_base), Score()

    def aired(event: AnyEvent) -> float:
        return float((event.pts or 0) * base - channel.first_pts + 1) % RESTART_OFFSET - 1

    joined, error, found = aired(started), 0.0, []
    for arrived, event in channel.events:
        if isinstance(event, Shot | Signal):
            error = 0 if channel.segmented else event.time + joined - aired(event)
        time = event.time + joined - error
        end = time + getattr(event, "end", event.time) - event.time + isinstance(event, Saliency)
        kind = event.type
        if isinstance(event, Shot):
            kind = "cut" if event.transition == "cut" else "gradual"
        if bound := started.delays.get(kind):
            sent = math.ceil((end + 0.04) / SEGMENT) * SEGMENT if channel.segmented else end
            if time > joined + 5 and not _held_back(channel, event, time):
                result.lateness.append((arrived - sent - bound, f"{kind} at {time:.1f}"))
        if isinstance(event, Shot | Signal):
            if not any(_is_true(event, time, events, channel) for events in clean):
                result.false.append(f"{getattr(event, 'kind', kind)} at {time:.2f}")
            elif isinstance(event, Shot):
                result.shots += 1
                result.worst_time = max(result.worst_time, abs(error))
                found.append(time)
    losses = [fault for fault in channel.faults if fault.kind not in HARMLESS]
    for shot in (event for event in clean[0] if isinstance(event, Shot)):
        hidden = any(f.start - 1 < shot.end and shot.start < f.end + _RECOVERY for f in losses)
        agreed = all(_is_true(shot, shot.time, events, channel) for events in clean)
        near = any(shot.start - 0.1 <= time <= shot.end + 0.1 for time in found)
        if agreed and not (hidden or near) and shot.time > joined + 1:
            result.missed.append(shot.time)
    for at, up, black in channel.health:
        down = any(f.start + _ALARM <= at < f.end for f in channel.faults if f.kind != "advert")
        if (down and up) or (DEAD_AIR[0] + _ALARM <= at < DEAD_AIR[1] and not black):
            result.green.append(at)
    return result


def _held_back(channel: Channel, event: AnyEvent, time: float) -> bool:
    """Whether this is a shot or signal in segments that were listed late."""
    away = (f for f in channel.faults if f.kind in ("playlist away", "frozen playlist"))
    listed_late = any(fault.start - SEGMENT <= time < fault.end for fault in away)
    return listed_late and isinstance(event, Shot | Signal)


def _is_true(event: AnyEvent, time: float, clean: list[AnyEvent], channel: Channel) -> bool:
    if isinstance(event, Shot):
        return any(isinstance(s, Shot) and s.start - 0.09 <= time <= s.end + 0.09 for s in clean)
    assert isinstance(event, Signal)
    slack = 0.2 + (channel.sound_slack if event.kind == "silence" else 0)
    edges = [true.time for true in clean if isinstance(true, Signal) and true.kind == event.kind]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return any(start - slack < time < end + slack for start, end in spans)
