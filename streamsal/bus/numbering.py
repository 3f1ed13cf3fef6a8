"""Sequence numbers: what lets a subscriber tell a gap from its own filter, and a restart."""

import os
from typing import TypeVar

from msgspec import Struct, structs

from streamsal.events import Event, is_state

E = TypeVar("E", bound=Event)


class Numbers(Struct):
    """Where a source's numbering stands, and the id of its next run."""

    latest: dict[str, int]
    run: str


class Numbering:
    """Numbers each source's events, going on from `latest`: the last `seq` by source and type.

    >>> from streamsal.events import Stream
    >>> numbering = Numbering({"news": {"stream": 0, "shot": 4}})
    >>> event = numbering.stamp(Stream(source="news", time=0, decided=0, state="started"))
    >>> event.seq, event.previous
    (5, 0)
    """

    def __init__(self, latest: dict[str, dict[str, int]] | None = None) -> None:
        self._latest = latest or {}
        self._runs: dict[str, str] = {}
        self._next_runs: dict[str, str] = {}

    def hand_over(self, source: str) -> Numbers:
        """What another process needs to give the source's next run the same numbers as this."""
        run = self._next_runs[source] = _new_run()
        return Numbers(dict(self._latest.get(source, {})), run)

    def resume(self, source: str, numbers: Numbers) -> None:
        self._latest[source], self._next_runs[source] = numbers.latest, numbers.run

    def stamp(self, event: E) -> E:
        """A copy of `event` with its `seq`, `previous` and `run`."""
        source = event.source
        if source not in self._runs or is_state(event, "started"):
            self._runs[source] = self._next_runs.pop(source, "") or _new_run()
        latest = self._latest.setdefault(source, {})
        previous = latest.get(event.type)
        seq = latest[event.type] = max(latest.values(), default=-1) + 1
        return structs.replace(event, seq=seq, previous=previous, run=self._runs[source])


def _new_run() -> str:
    return os.urandom(6).hex()
