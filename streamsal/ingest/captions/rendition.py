"""Subtitle renditions of HLS. As in a player, a cue starts when the pictures reach its time."""

import logging
import math
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from queue import Empty, Full, Queue
from typing import NamedTuple

from streamsal.errors import UsageError
from streamsal.ingest.captions.formats import parse_document
from streamsal.ingest.captions.timed_text import TimedText, split_long
from streamsal.ingest.failures import explain
from streamsal.ingest.hls.follower import FAILURES
from streamsal.ingest.hls.playlist import Rendition
from streamsal.ingest.hls.variants import Subtitles
from streamsal.stream.block import Caption
from streamsal.text.languages import language_code
from streamsal.text.settings import TextSettings

log = logging.getLogger(__name__)

_IMSC_ROOT = re.compile(r"<(/?)(?:\w{1,20}:)?tt[\s>]")
_WRAP = 2**33 / 90_000
_RETRY = 2.0
_AHEAD = 4.0  # How far a finished playlist is read past the pictures.
_LATE = 10.0  # How long after its end a cue is still taken.
_SLACK = 1.0  # By how much a cue may start after the end of its segment.
_ASTRAY = 60.0  # For how long a feed's cues may all wait before that is reported.


class _Segment(NamedTuple):
    reach: float  # Its end in a finished playlist, in seconds. A live one has no known start.
    cues: list[TimedText]
    stamped: bool  # Whether the cues' times are timestamps, or count from the start.


class RenditionReader:
    """Follows the chosen rendition on a thread, so that a live feed never waits for it."""

    def __init__(self, offered: Subtitles, settings: TextSettings) -> None:
        self.index = _choose(offered.renditions, settings)
        self.language = language_code(offered.renditions[self.index].language)
        self._offered = offered
        self._segments: Queue[_Segment] = Queue(16)
        self._waiting: deque[tuple[TimedText, bool]] = deque(maxlen=10_000)
        self._reach = math.inf if offered.live else 0.0
        self._closed = threading.Event()
        self._in_step = 0.0  # When no cue was last waiting; infinite once one has been placed.
        self._warned = False
        threading.Thread(target=self._follow, name="subtitles", daemon=True).start()

    def take(
        self, now: float, offset: float, elapsed: float = 0.0, last: bool = False
    ) -> list[Caption]:
        """The cues that have started.

        Timestamps are `offset` ahead of media time, and times from the start are `elapsed` ahead.
        """
        while not self._closed.is_set() and (
            self._reach < now + _AHEAD or (self._reach == math.inf and not self._segments.empty())
        ):
            with suppress(Empty):
                segment = self._segments.get(timeout=0.2)
                self._reach = segment.reach
                self._waiting.extend((cue, segment.stamped) for cue in segment.cues)
        started = []
        for _ in range(len(self._waiting)):
            (first, final, text), stamped = entry = self._waiting.popleft()
            start = (
                now + math.remainder(first - offset - now, _WRAP) if stamped else first - elapsed
            )
            start, end = round(start, 3), round(start + final - first, 3)
            if start > now or end < now - _LATE:
                self._waiting.append(entry)  # Its time may come after a discontinuity.
            elif end > 0:
                started.append(Caption(now, max(start, 0.0), end, text, self.language))
        if started:
            self._in_step = math.inf
        elif not self._waiting:
            self._in_step = max(self._in_step, now)
        elif self._in_step < (math.inf if last else now - _ASTRAY if self._offered.live else 0):
            self._warn(ValueError("their times do not match the pictures' timestamps"))
        return started

    def close(self) -> None:
        self._closed.set()

    def _follow(self) -> None:
        try:
            while not self._closed.is_set():
                try:
                    for segment in self._read():
                        self._put(segment)
                    return
                except FAILURES as error:
                    self._warn(error)
                if not self._offered.live:
                    return
                self._closed.wait(_RETRY)
        finally:
            self._put(_Segment(math.inf, [], False))

    def _put(self, segment: _Segment) -> None:
        while not self._closed.is_set():
            with suppress(Full):
                return self._segments.put(segment, timeout=0.2)
        return None

    def _read(self) -> Iterator[_Segment]:
        follower = self._offered.follow(self._offered.renditions[self.index], self._closed)
        follower.on_failure = self._warn
        finished = follower.finished and not self._offered.live
        reach = 0.0 if finished else math.inf
        if not finished:
            yield _Segment(reach, [], False)
        seen: deque[TimedText] = deque(maxlen=64)  # A cue is in each segment that it touches.
        counts_from_start = None
        for fetched in follower:
            reach += fetched.segment.seconds + (fetched.skip.seconds if fetched.skip else 0)
            text = (fetched.init + fetched.data).decode("utf-8-sig", "replace")
            cues, shift = self._parse(text.replace("\r\n", "\n"))
            fresh = [cue for cue in cues if cue not in seen]
            seen.extend(fresh)
            moved = [(a + (shift or 0), b + (shift or 0), text) for a, b, text in fresh]
            # With no map, times are timestamps by the standard, but many count from the start.
            if counts_from_start is None and cues:
                counts_from_start = finished and cues[0][0] < reach + _SLACK
            stamped = shift is not None or not counts_from_start
            yield _Segment(reach, [part for cue in moved for part in split_long(cue)], stamped)

    def _parse(self, text: str) -> tuple[list[TimedText], float | None]:
        """A segment's cues, and what its header adds to their times to make them timestamps."""
        try:
            if text.startswith("\0"):  # A box of MP4, in which IMSC documents lie as they are.
                return _imsc_cues(text), 0.0
            cues = parse_document(text).in_order()
        except ValueError:
            self._warn(ValueError("a segment is not WebVTT or IMSC"))
            return [], None
        stamp = re.search(r"^X-TIMESTAMP-MAP=.*MPEGTS: *(\d{1,20})", text, re.M)
        local = re.search(r"^X-TIMESTAMP-MAP=.*LOCAL: *(?:(\d+):)?(\d+):(\d+\.?\d*)", text, re.M)
        if not stamp or not local:
            return cues, None
        hours, minutes, seconds = map(float, local.groups("0"))
        return cues, int(stamp[1]) / 90_000 - 3600 * hours - 60 * minutes - seconds

    def _warn(self, error: BaseException) -> None:
        if not self._warned and not self._closed.is_set():
            log.warning("some of the HLS subtitles cannot be read (%s); going on", explain(error))
        self._warned = True


def _imsc_cues(text: str) -> list[TimedText]:
    tags = list(_IMSC_ROOT.finditer(text))
    if not tags:
        raise ValueError
    roots = (text[first.start() : last.end()] for first, last in pairwise(tags) if last[1])
    return [cue for root in roots for cue in parse_document(root).in_order()]


def _choose(renditions: dict[int, Rendition], settings: TextSettings) -> int:
    """The one that was asked for, or else the fullest in the wanted language."""
    if settings.track is not None:
        if settings.track not in renditions:
            known = ", ".join(map(str, renditions))
            raise UsageError(f"text.track: {settings.track} is no text track (there are: {known})")
        return settings.track

    def rank(index: int) -> tuple[bool, ...]:
        rendition = renditions[index]
        language = language_code(rendition.language)
        wanted = language == language_code(settings.language)
        return rendition.aside, not wanted, language is not None, not rendition.default

    return min(renditions, key=rank)
