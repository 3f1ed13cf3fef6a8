"""A whole source as one decode found it, for whatever decides with hindsight."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from streamsal.errors import IncompleteError, StreamsalError, UsageError
from streamsal.events import JUMP, AnyEvent, Event, Scene, Shot, Skim, Stream, shifted
from streamsal.frame_index import FrameIndex
from streamsal.programme.parts import Part, list_parts, on_frames_of
from streamsal.programme.table import Row, Table
from streamsal.settings import Settings, merge, parse_settings
from streamsal.stream.block import Block, Caption, Word
from streamsal.stream.spans import Spans
from streamsal.timecode import to_timecode

E = TypeVar("E", bound=Event)
Timed = TypeVar("Timed", Caption, Word)


class Programme:
    """All times are the source's, but for those in `values` and `index`, which count from `start`.

    `values` holds every analysis's events, curves, captions, words and features. `origin` is the
    source's time zero on the media clock, by which `source` can be read again.
    """

    def __init__(
        self,
        values: Block,
        index: FrameIndex,
        origin: int = 0,
        settings: Settings | None = None,
        source: str | None = None,
    ) -> None:
        self.values, self.index, self.origin = values, index, origin
        self.settings, self.source = settings or Settings(), source
        self.start = index.start
        self.events: list[AnyEvent] = [
            shifted(event, self.start) if self.start else event for event in values.events
        ]
        whole = Block(events=self.events)
        streams = whole.select(Stream)
        self.started, self.ended = streams[0], streams[-1]
        self.rate, self.end = self.started.rate, self.ended.time
        self.duration = round(self.end - self.start, 6)
        self.transitions, self.scene_changes = whole.select(Shot), whole.select(Scene)
        self.has_picture = any(event.width for event in streams)
        self.has_sound = not all(event.is_mute for event in streams)

    @cached_property
    def shots(self) -> list[Row]:
        """A row for each shot, the first included."""
        return self.table.rows(list_parts(self, "shots"))

    @cached_property
    def scenes(self) -> list[Row]:
        return self.table.rows(list_parts(self, "scenes"))

    @cached_property
    def words(self) -> list[Row]:
        """The spoken words in order, each with its `start`, `end`, `text` and `weight`."""
        words = sorted(self._in_source_time(self.values.words), key=lambda word: word.start)
        return [
            Row(start=round(w.start, 6), end=round(w.end, 6), text=w.text, weight=w.weight)
            for w in words
        ]

    @property
    def captions(self) -> list[Caption]:
        return self._in_source_time(self.values.captions)

    @cached_property
    def gaps(self) -> list[tuple[float, float]]:
        """The start and end of each stretch of which the pictures, or else the sound, are lost."""
        found = Spans()
        for gap in self.values.select(Stream):
            if gap.state == "gap" and gap.duration and gap.reason != JUMP:
                start = gap.time if gap.start is None else gap.start
                end = start + gap.duration
                shown = self.has_picture and self.index.count(start, end)
                if shown < gap.duration * self.rate / 2:  # Else only the sound is lost.
                    found.add(round(self.start + start, 6), self.nearest(self.start + end))
        return list(found)

    def require_whole(self) -> Self:
        """Raises if `run` would have failed on its source. Call it once all is written."""
        if self.ended.reason:
            error = IncompleteError(self.ended.reason)
            error.programme = self
            raise error
        return self

    @cached_property
    def table(self) -> Table:
        return Table(self)

    def with_scenes(self, count: int | None = None) -> "Programme":
        """The same programme in `count` scenes, or in as many as hindsight finds."""
        from streamsal.scenes.whole import review

        settings = replace(self.settings, scenes=self.settings.scenes.with_count(count))
        values = self.revised(Scene, map(self.index.stamp, review(self.values, settings.scenes)))
        return Programme(values, self.index, self.origin, settings, self.source)

    def revised(self, kind: type, events: Iterable[AnyEvent]) -> Block:
        """The values with these stamped events in place of their kind. `ended` stays the last."""
        *others, ended = (event for event in self.values.events if not isinstance(event, kind))
        own = (shifted(event, -self.start) for event in events)
        return replace(self.values, events=[*others, *own, ended])

    def skim(
        self, duration: float | None = None, ratio: float | None = None, **settings: Any
    ) -> list[Row]:
        """The segments of a skim, with their `score`. Keywords are the keys of `[skim]`."""
        if duration is not None and ratio is not None:
            raise UsageError("give a duration or a ratio, not both")
        segments = self.select_skim(duration, self._changed({"ratio": ratio, "skim": settings}))
        parts = [Part(number, s.time, s.end) for number, s in enumerate(segments)]
        pairs = zip(self.table.rows(parts), segments, strict=True)
        return [Row(row, score=segment.score) for row, segment in pairs]

    def split(
        self,
        folder: str | PathLike[str],
        rows: Iterable[Any] | None = None,
        *,
        template: str | None = None,
        copy: bool = False,
        force: bool = False,
        **settings: Any,
    ) -> list[Row]:
        """Write a clip of each row or (start, end), by default of each shot, and a manifest.

        Returns the manifest's rows. Keywords are the keys of `[clips]`, such as `width`.
        """
        from streamsal.outputs.video.copying import check_copy
        from streamsal.outputs.video.folder import Folder
        from streamsal.outputs.video.split import write_clips

        if self.source is None:
            raise UsageError("clips need the video: use load(VIDEO, analysis=FILE)")
        parts = list_parts(self, "shots") if rows is None else on_frames_of(self, _parts(rows))
        cut = Programme(self.values, self.index, self.origin, self._changed({"clips": settings}))
        cut.source = self.source
        if copy:
            check_copy(self.source, cut.settings)
        clips = Folder(Path(folder), self.started.source, "shots", "clips", template)
        with clips.ready([".mp4"], force):
            return write_clips(cut, clips, parts, copy=copy)

    def select_skim(
        self, duration: float | None = None, settings: Settings | None = None
    ) -> list[Skim]:
        """The segments in whole frames, so that a clip, a list and the events all agree."""
        from streamsal.outputs.video.edit import TOO_SHORT, on_frames, skim_rate
        from streamsal.plugins import load_embedder
        from streamsal.skim.whole import select_skim

        settings = settings or self.settings
        pinned = Spans(settings.skim.pin)
        lost = (part for gap in self.gaps for part in pinned.gaps(*gap))
        skim = replace(settings.skim, exclude=(*settings.skim.exclude, *lost))
        segments = select_skim(
            self.values,
            settings.saliency,
            skim.counted_from(self.start),
            ratio=settings.ratio,
            duration=duration,
            embed=load_embedder(settings.plugins, settings.skim.about),
        )
        spans = [(self.start + segment.time, self.start + segment.end) for segment in segments]
        edges = [*self.edges, *(edge for span in skim.exclude for edge in span)]
        spans = on_frames(spans, skim_rate(self.rate), edges, self.end)
        chosen = [
            self.stamp(replace(old, time=start - self.start, end=end - self.start))
            for old, (start, end) in zip(segments, spans, strict=True)
            if end > start
        ]
        if not chosen:
            raise StreamsalError(TOO_SHORT)
        return chosen

    def with_skim(self) -> list[AnyEvent]:
        """The events, and before the last a skim that is chosen with all of them in view."""
        asked = "skim" in (self.started.analyses or ())
        return [*self.events[:-1], *(self.select_skim() if asked else ()), self.ended]

    @property
    def edges(self) -> list[float]:
        """Where each transition starts and ends."""
        return [edge for shot in self.transitions for edge in (shot.start, shot.end)]

    def timecode(self, time: float) -> str:
        return to_timecode(round(time * self.rate), self.rate, self.started.start_timecode)

    def nearest(self, time: float) -> float:
        """The time of the frame that is nearest to `time`, if one is within a frame's length."""
        return round(self.start + self.index.nearest(time - self.start), 6)

    def stamp(self, event: E) -> E:
        """An event from `values` in the source's time, with the fields of its nearest frame."""
        nearest = self.index.stamp(replace(event, time=self.index.nearest(event.time)))
        return replace(nearest, time=round(self.start + event.time, 6))

    def __repr__(self) -> str:
        counts = f"{len(self.transitions) + 1} shots, {len(self.scene_changes) + 1} scenes"
        return f"<Programme {self.started.source!r}: {self.start:g} to {self.end:g} s, {counts}>"

    def _repr_html_(self) -> str:
        from streamsal.outputs.page.report import notebook_frame

        return notebook_frame(self)

    def _changed(self, overrides: dict[str, Any]) -> Settings:
        return parse_settings(merge(msgspec.to_builtins(self.settings), overrides))

    def _in_source_time(self, items: Iterable[Timed]) -> list[Timed]:
        at = self.start
        return [replace(item, start=at + item.start, end=at + item.end) for item in items]


def _parts(rows: Any) -> list[Part]:
    if hasattr(rows, "columns"):  # A DataFrame iterates over its headings.
        rows = rows.to_dict("records")
    elif hasattr(rows, "keys"):  # So does a single row.
        rows = [rows]
    return [_part(number, row) for number, row in enumerate(rows)]


def _part(number: int, row: Any) -> Part:
    row = row._asdict() if hasattr(row, "_asdict") else row
    try:
        if hasattr(row, "keys"):
            return Part(int(row.get("index", number)), float(row["start"]), float(row["end"]))
        start, end = map(float, row)
    except (KeyError, TypeError, ValueError):
        raise UsageError(f"row {number} has no start and end in seconds") from None
    return Part(number, start, end)
