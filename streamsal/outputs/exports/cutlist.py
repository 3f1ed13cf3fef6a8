"""The stretches of a source that an export lists, with what the formats need to know of it."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from streamsal.errors import UsageError
from streamsal.events import AnyEvent, Break, Content, Scene, Shot, Skim, Stream
from streamsal.outputs.exports.saved import KINDS, SavedRun
from streamsal.text.titles import make_titles
from streamsal.timecode import is_drop_frame, parse_rate, to_frames, to_timecode

log = logging.getLogger(__name__)

_USUAL_RATES = [
    *map(Fraction, (10, 12, 15, 24, 25, 30, 48, 50, 60, 100, 120)),
    *(Fraction(1000 * rate, 1001) for rate in (24, 30, 48, 60, 120)),
]
_NEARLY_A_FRAME = 0.999  # Events round their times, so a whole frame may measure a little less.


class Point(NamedTuple):
    time: float
    frame: int | None = None  # The count of frames before it, where an event gave it.
    confidence: float = 1.0  # That something begins here.


class Span(NamedTuple):
    name: str
    start: Point
    end: Point


class Clip(NamedTuple):
    """A span as an editor counts it: in frames from the source's first, and on the timeline."""

    name: str
    start: int
    length: int
    position: int


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user sets, over what the events say."""

    handles: float = 0
    reel: str | None = None
    start_timecode: str | None = None
    rate: Fraction | None = None
    media: str | None = None
    min_confidence: float = 0.0


class CutList:
    def __init__(self, run: SavedRun, what: str, choices: Choices) -> None:
        started = run.started or Stream(time=0, decided=0, state="started")
        self.title = " ".join("".join(c if c.isprintable() else " " for c in run.source).split())
        self.title = self.title or "untitled"
        self.noun = KINDS[what].noun
        self.end = _end(run)
        # A corrected skim may be played in another order than the source's.
        self.sequence = _spans(run, what, self.end, choices.min_confidence)
        self.spans = sorted(self.sequence, key=lambda span: span.start.time)
        self.width, self.height = started.width, started.height
        self.has_sound = any(track.get("kind") == "audio" for track in started.tracks or ())
        self.reel, self.started = choices.reel, started
        self._started, self._choices, self._keywords = started, choices, run.keywords
        self._what = what
        self._rate = choices.rate or started.frame_rate or _rate_of(run.last_cut)

    @property
    def rate(self) -> Fraction:
        if not self._rate:
            raise UsageError("the events give no frame rate; add one with --rate, such as 25")
        return parse_rate(str(self._rate))

    @property
    def start_timecode(self) -> str:
        """The timecode of the source's first frame."""
        given = self._choices.start_timecode or self._started.start_timecode
        return _checked(given, self.rate) if given else to_timecode(0, self.rate)

    @property
    def drop_frame(self) -> bool:
        return is_drop_frame(self.rate, self.start_timecode)

    @property
    def origin(self) -> int:
        """The start timecode as a count of frames."""
        return to_frames(self.start_timecode, self.rate)

    @property
    def media(self) -> str:
        """The source's URL, or its absolute path, by which an editor finds it."""
        location = self._choices.media or self._started.url
        location = self.title if location in (None, "-") else str(location)
        return location if "://" in location else str(Path(location).absolute())

    @property
    def media_url(self) -> str:
        if not (self._choices.media or os.path.exists(self.media)):
            # Events hold no more of a URL than its host.
            log.warning("the video is not at %r; export --media tells an editor where", self.media)
        return self.media if "://" in self.media else Path(self.media).as_uri()

    @property
    def length(self) -> int:
        """The source's length in an editor's frames."""
        return self._conformed(self.end)

    def frame(self, point: Point) -> int:
        """The index of the frame at `point`, as a decoder or an encoder counts."""
        return self._conformed(point) if point.frame is None else point.frame

    def frames(self, span: Span) -> tuple[int, int]:
        """The index of the span's first frame, and of the one after its last."""
        # A skim is rendered at one rate, and no event gives the index of a segment's end.
        index = self._conformed if self._what == "skim" else self.frame
        return index(span.start), index(span.end)

    def titles(self, spans: Sequence[Span]) -> list[str]:
        """What each span is about, in its own words; empty where it has none."""
        return make_titles(self._keywords, [(span.start.time, span.end.time) for span in spans])

    def chapters(self, spans: Sequence[Span]) -> list[Span]:
        """The spans, each named by its title if it has one."""
        if not self._keywords:
            self._explain_missing_titles()
        pairs = zip(spans, self.titles(spans), strict=True)
        return [span._replace(name=title or span.name) for span, title in pairs]

    def clips(self) -> list[Clip]:
        """The spans end to end, each with its handles as far as the source reaches."""
        handle, last = round(self._choices.handles * self.rate), self.length
        clips, position = [], 0
        for (name, *edges), title in zip(self.sequence, self.titles(self.sequence), strict=True):
            start, end = map(self._conformed, edges)
            if end > start:
                start, end = max(start - handle, 0), min(end + handle, last)
                clips.append(
                    Clip(f"{name}: {title}" if title else name, start, end - start, position)
                )
                position += end - start
        return clips

    def _explain_missing_titles(self) -> None:
        started = self._started
        has_subtitles = any(track.get("kind") == "subtitles" for track in started.tracks or ())
        if "keywords" in (started.analyses or ()):
            if has_subtitles:
                log.warning("the chapters have no titles: the events hold no keywords to use")
        elif has_subtitles or started.program is not None:  # A broadcast's captions are no track.
            log.warning(
                "the chapters have no titles: those come from subtitles or captions,"
                " by `run --only %s,keywords`",
                self._what,
            )

    def _conformed(self, point: Point) -> int:
        """Editors play a source at one rate, so where frames came unevenly, time decides."""
        exact, frame = point.time * self.rate, point.frame
        return frame if frame is not None and abs(frame - exact) < _NEARLY_A_FRAME else round(exact)


def _rate_of(cut: Shot | None) -> Fraction | None:
    """The usual rate that puts a cut's frame at its time, to the millisecond, if only one does."""
    if not (cut and cut.frame):
        return None
    rates = [rate for rate in _USUAL_RATES if abs(cut.frame / rate - cut.time) <= 0.00051]
    return rates[0] if len(rates) == 1 else None


def _checked(timecode: str, rate: Fraction) -> str:
    if re.fullmatch(r"\d\d?([:;.]\d\d){2}[:;.]\d{2,3}", timecode):
        counted = to_timecode(0, rate, timecode)
        if [*map(int, re.findall(r"\d+", counted))] == [*map(int, re.findall(r"\d+", timecode))]:
            return counted
    raise UsageError(f"{timecode!r} is not a timecode at {rate} fps, such as 10:00:00:00")


def _end(run: SavedRun) -> Point:
    if run.ended:
        # `frames` counts those that were decoded, and `frame` the missing ones too.
        whole = not (run.lost_input or (run.started and run.started.time))
        frames = run.ended.frames if whole else run.ended.frame
        return Point(run.ended.time, frames or None)
    reached = max([run.reached, *(getattr(event, "end", event.time) for event in run.events)])
    log.warning("the events stop before the stream's end, so the export stops at %.3f s", reached)
    return Point(reached)


def _spans(run: SavedRun, what: str, end: Point, least: float) -> list[Span]:
    _, kind, noun = KINDS[what]
    # A listener that was started twice saves some events twice.
    unique = {(e.seq if what == "skim" else 0, e.time): e for e in run.events}
    events = [unique[place] for place in sorted(unique)]
    if not events and what != "skim":
        log.warning("there are no %s events, so the export holds the source in one piece", kind)
    if any(later.previous not in (None, earlier.seq) for earlier, later in pairwise(events)):
        log.warning("some %s events are missing from the middle of the saved ones", kind)
    joined_late = not run.started and events and events[0].previous is not None
    events = [event for event in events if what == "adverts" or _point(event).confidence >= least]
    if what == "skim":
        edges = [
            (_point(event), min(Point(event.end), end, key=lambda point: point.time))
            for event in events
            if isinstance(event, Skim)
        ]
    elif what == "adverts":
        edges = _advert_edges([event for event in events if isinstance(event, Content)], end, least)
    else:
        # Where the earliest events were not saved, nothing is known before the first that was.
        zero = Point(run.started.time, run.started.frame or 0) if run.started else Point(0, 0)
        first = [] if joined_late else [zero]
        edges = [*pairwise([*first, *(_point(e) for e in events if e.time < end.time), end])]
    edges = [(start, stop) for start, stop in edges if stop.time > start.time]
    return [Span(f"{noun} {number}", *pair) for number, pair in enumerate(edges, 1)]


def _advert_edges(events: list[Content], end: Point, least: float) -> list[tuple[Point, Point]]:
    runs = groupby(events, key=lambda event: event.kind == "advert" and event.confidence >= least)
    changes = [(is_advert, _point(next(run))) for is_advert, run in runs]
    pairs = pairwise([*changes, (False, end)])
    return [(start, stop) for (is_advert, start), (_, stop) in pairs if is_advert]


def _point(event: AnyEvent) -> Point:
    if isinstance(event, Shot | Scene):
        return Point(event.time, event.frame, event.confidence)
    return Point(event.time, event.frame, event.score if isinstance(event, Break | Skim) else 1.0)
