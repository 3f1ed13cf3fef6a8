"""Ending a read that waits inside FFmpeg.

PyAV's timer takes the interpreter's lock ten times a second, which crashes a process that is
exiting. A waiting thread must therefore end with its run, but PyAV has no call to end a read:
all that its timer heeds is the clock, so that thread's clock is made to race.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from threading import Event, get_ident
from types import SimpleNamespace

import av.container.core

_stops: dict[int, Event] = {}  # By thread.
_far_future = count(1e12, 1e6)


@contextmanager
def interruptible(stop: Event) -> Iterator[None]:
    """Once `stop` is set, whatever this thread does with a PyAV timeout times out."""
    thread = get_ident()
    _stops[thread] = stop
    try:
        yield
    finally:
        _stops.pop(thread, None)


def _monotonic() -> float:
    stop = _stops.get(get_ident())
    return next(_far_future) if stop and stop.is_set() else time.monotonic()


vars(av.container.core)["time"] = SimpleNamespace(monotonic=_monotonic)
