"""Finds each break's frame, and puts its message into the stream ahead of it."""

import logging
from base64 import b64decode
from bisect import insort
from collections.abc import Iterable
from typing import Protocol

import numpy as np
from msgspec import Struct

from streamsal.events import Break, Event
from streamsal.outputs.marking.frames import Frame, seconds_between
from streamsal.outputs.marking.packets import (
    PACKET,
    SectionReader,
    as_rows,
    counter_of,
    pack_section,
    payload_of,
)

log = logging.getLogger(__name__)

_NEAR = 1.0  # A break that sound dates lies between frames, but no further than this from one.
# A reader takes up new timestamps only once it has decoded some frames. A splice on the jump
# itself waits for the least: a late cue is better than one that is read against the old clock.
_SETTLING, _LEAST_SETTLING = 0.5, 0.2
_COUNTER_CYCLE = 16
_LONGEST_SECTION_WAIT = 0.5  # A section of the source's that takes longer was cut short.


class Splice(Struct):
    """A break on the clock of the frames."""

    time: float
    since: float  # A message that is sent earlier would be read against other timestamps.
    event: Break

    @property
    def section(self) -> bytes:
        return b64decode(self.event.scte35 or "")


class Output(Protocol):
    """Where the marked stream goes."""

    def write(self, frame: Frame, splices: list[Splice], due: float) -> None:
        """Take a frame that carries the messages of `splices`, and whose turn came at `due`."""


class Locator:
    """Places events by their timestamps. Where those repeat, the times of earlier events decide."""

    def __init__(self) -> None:
        self.skew = 0.0  # From the clock of events to that of frames.

    def locate(self, event: Event, frames: Iterable[Frame]) -> tuple[float, float] | None:
        """The event's time on the frames' clock, and when the timestamps had last jumped."""
        if event.pts is None:
            return None
        expected = event.time + self.skew
        places = [
            (frame.shown + offset, frame.since)
            for frame in frames
            if frame.pts is not None
            and abs(offset := seconds_between(frame.pts, event.pts)) < _NEAR
        ]
        if place := min(places, key=lambda place: abs(place[0] - expected), default=None):
            self.skew = place[0] - event.time
        return place

    def splice(self, event: Break, frames: Iterable[Frame]) -> Splice | None:
        if place := self.locate(event, frames):
            return Splice(*place, event)
        log.warning("the break at %.1f s gets no cue: its frame is missing or has gone", event.time)
        return None


class CueInserter:
    """Adds each message before the last frame that still leads its splice by the pre-roll."""

    def __init__(self, preroll: float) -> None:
        self._preroll = preroll
        self._waiting: list[Splice] = []
        self._counter = 0  # The next on the cue track.
        self._source_cues = SectionReader()
        self._section_began = 0.0

    def add(self, splice: Splice) -> None:
        insort(self._waiting, splice, key=lambda splice: splice.time)

    def mark(self, frame: Frame) -> list[Splice]:
        """Put the messages that are due at the start of a frame, and return their splices."""
        if not (layout := frame.layout):
            return []
        due, packets = [], b""
        while self._waiting and self._is_due(self._waiting[0], frame):
            due.append(splice := self._waiting.pop(0))
            # A whole turn of the counter leaves the source's own packets valid as they are.
            least = _COUNTER_CYCLE if layout.shares_cue_pid else 1
            packed = pack_section(splice.section, layout.cue_pid, self._counter, least)
            self._counter += len(packed) // PACKET
            packets += packed
        if layout.shares_cue_pid:
            self._follow_source(frame, layout.cue_pid)
        frame.data = packets + frame.data
        return due

    def _is_due(self, splice: Splice, frame: Frame) -> bool:
        waited = frame.time - self._section_began
        if frame.pts is None or (self._source_cues.pending and waited < _LONGEST_SECTION_WAIT):
            return False
        settled = min(splice.since + _SETTLING, splice.time - _SETTLING) if splice.since else 0
        settled = max(settled, splice.since + _LEAST_SETTLING)
        return frame.end > max(splice.time - self._preroll, settled) and frame.since >= splice.since

    def _follow_source(self, frame: Frame, cue_pid: int) -> None:
        rows, pids = as_rows(frame.data)
        for index in np.flatnonzero(pids == cue_pid):
            if payload_of(packet := rows[index].tobytes()):
                self._source_cues.push(packet)
                self._counter, self._section_began = counter_of(packet) + 1, frame.time
