"""Picks one run of one source out of saved events, and keeps only what an export needs of it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import AnyEvent, Keywords, Scene, Shot, Stream, is_state

log = logging.getLogger(__name__)


class Kind(NamedTuple):
    """Something that can be exported."""

    analysis: str
    type: str  # Of its events.
    noun: str  # For one stretch.


KINDS = {
    "shots": Kind("shots", "shot", "Shot"),
    "scenes": Kind("scenes", "scene", "Scene"),
    "skim": Kind("skim", "skim", "Highlight"),
    "breaks": Kind("breaks", "break", "Part"),
    "adverts": Kind("content", "content", "Advert"),
}


@dataclass
class SavedRun:
    """What one run of the engine said of one source."""

    source: str
    started: Stream | None = None
    ended: Stream | None = None
    reached: float = 0  # The latest media time that any event knew of.
    last_cut: Shot | None = None
    lost_input: bool = False
    has_shots: bool = False  # As a scene's index tells, whether or not they were saved.
    events: list[AnyEvent] = field(default_factory=list)  # Of the wanted type only.
    keywords: list[Keywords] = field(default_factory=list)

    def add(self, event: AnyEvent, kind: str) -> None:
        self.reached = max(self.reached, event.decided)
        if event.type == kind:
            self.events.append(event)
        match event:
            case Stream(state="started"):
                self.started = event
            case Stream(state="ended"):
                self.ended = event
            case Stream(state="gap" | "dropped"):
                self.lost_input = True
            case Shot(transition="cut"):
                self.last_cut = event
            case Keywords():
                self.keywords.append(event)
            case Scene() if event.shot:
                self.has_shots = True

    def omits(self, what: str) -> bool:
        """Whether the lack of events says nothing about the source."""
        analyses = self.started and self.started.analyses
        delays = self.started and self.started.delays  # One for each analysis that was made.
        return not self.events and bool(
            what == "adverts"  # There is always a content event.
            or (analyses and what not in analyses)
            or (delays and ("cut" if what == "shots" else KINDS[what].type) not in delays)
            or (what == "shots" and self.has_shots)
        )


def choose_run(
    events: Iterable[AnyEvent], what: str, source: str | None = None, number: int | None = None
) -> SavedRun:
    """One run of one source: by default its last, of the only one."""
    sources: set[str] = set()
    numbers: dict[str, int] = {}  # By run id.
    count, chosen, started = 0, None, False
    for event in events:
        sources.add(event.source)
        if source not in (None, event.source):
            continue
        # With no run id, only a second start tells runs apart.
        starts = not event.run and is_state(event, "started")
        if event.run not in numbers or (starts and started):
            count = numbers[event.run] = count + 1
            if number in (None, count):
                chosen = SavedRun(event.source)
        started |= starts
        if chosen and numbers[event.run] == (number or count):
            chosen.add(event, KINDS[what].type)
    names = ", ".join(sorted(sources)[:20])
    if not sources:
        raise StreamsalError("there are no events to export")
    if source is None and len(sources) > 1:
        raise UsageError(f"the events are of several sources; choose one with --source: {names}")
    if not count:
        raise UsageError(f"there are no events of the source {source}; choose from: {names}")
    if not chosen:
        raise UsageError(f"there is no run {number}; the last is {count}")
    if number is None and count > 1:
        log.warning("taking the last of %d runs; choose another with --run", count)
    if chosen.omits(what):
        raise StreamsalError(
            f"the events are of a run that did not look for {what}, or did not save them;"
            f" analyse again with {KINDS[what].analysis} in --only"
        )
    return chosen
