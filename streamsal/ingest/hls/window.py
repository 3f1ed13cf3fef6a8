"""Which segments of a reloaded playlist are new, and how much time is missing before them."""

import time
from typing import NamedTuple
from urllib.parse import urlsplit

from streamsal.ingest.hls.playlist import MediaPlaylist, Segment
from streamsal.ingest.parts import Skip

LEFT_THE_PLAYLIST = "segments left the playlist before they could be fetched"

_JOIN_AT = 3  # Segments from the end, as players do.
_STALE_BY = 2  # Segments by which a cache's copy may be behind.


class Entry(NamedTuple):
    segment: Segment
    skip: Skip | None = None  # What is missing before it.


class Window:
    """A live playlist gains a second of media each second. What it gains less was lost."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._known: list[Segment] = []  # As listed when it last gained any.
        self._gained_at = 0.0

    def is_news(self, playlist: MediaPlaylist) -> bool:
        """Whether it lists anything but what is known already."""
        if not (playlist.segments and self._known):
            return bool(playlist.segments)
        behind = self._known[-1].number - playlist.segments[-1].number
        if behind <= 0:
            return behind < 0
        # An encoder that starts afresh may use the same numbers and names again.
        newest, known = playlist.segments[-1], {s.number: _identity(s) for s in self._known}
        same = known.get(newest.number) == _identity(newest)
        return not (same and (behind <= _STALE_BY or newest.date is not None))

    def update(self, playlist: MediaPlaylist) -> list[Entry]:
        """The segments that are new."""
        if not self.is_news(playlist):
            return []
        known, listed, now = self._known, playlist.segments, time.monotonic()
        passed, self._known, self._gained_at = now - self._gained_at, listed, now
        if not known:
            return list(map(Entry, listed if playlist.ended else listed[-_JOIN_AT:]))
        last, cadence = known[-1], playlist.cadence
        new = [segment for segment in listed if segment.number > last.number]
        unlisted = (new[0].number - last.number - 1) * _mean_length(known) if new else 0
        if not new or unlisted > passed + 2 * cadence:
            return _after_restart(last, listed, passed, cadence)
        lost, at = passed - _length(new), 0
        if unlisted:
            lost = unlisted if lost < unlisted + 1.5 * cadence else lost
            reason = LEFT_THE_PLAYLIST
        else:
            marked = [at for at, segment in enumerate(new) if segment.discontinuity]
            if lost <= cadence + 1 or (not marked and lost <= self._timeout):
                return list(map(Entry, new))
            reason, at = "the encoder paused", min(marked, default=0)
        entries = list(map(Entry, new))
        lost = _by_dates([last, *new][at], new[at], lost, cadence)
        entries[at] = Entry(new[at], Skip(lost, reason))
        return entries


def _after_restart(
    last: Segment, listed: list[Segment], passed: float, cadence: float
) -> list[Entry]:
    # Another origin's window may reach back into time that has been analysed.
    first, length = len(listed) - 1, listed[-1].seconds
    while first and length + listed[first - 1].seconds <= passed + cadence:
        first -= 1
        length += listed[first].seconds
    listed[first].discontinuity = True
    lost = _by_dates(last, listed[first], max(passed - length, 0), cadence)
    skip = Skip(lost, "the playlist started afresh")
    return [Entry(listed[first], skip), *map(Entry, listed[first + 1 :])]


def _by_dates(before: Segment, after: Segment, estimate: float, cadence: float) -> float:
    """Dates are exact, but an advert's or a new encoder's may be of another clock."""
    if before.date is None or after.date is None:
        return estimate
    stated = after.date - before.date - before.seconds
    return stated if stated > 0.1 and abs(stated - estimate) < 2 * cadence + 1 else estimate


def _identity(segment: Segment) -> tuple[str, float, float | None]:
    return urlsplit(segment.media.url).path, segment.seconds, segment.date


def _length(segments: list[Segment]) -> float:
    return sum(segment.seconds for segment in segments)


def _mean_length(segments: list[Segment]) -> float:
    return _length(segments) / len(segments)
