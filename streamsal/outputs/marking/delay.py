"""Holds a feed's frames back until their breaks are decided."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from threading import Condition

from streamsal.events import Break, Event
from streamsal.outputs.marking.cues import CueInserter, Locator, Splice
from streamsal.outputs.marking.frames import Frame

log = logging.getLogger(__name__)

# For the decoder's reordering and the sound's place in the multiplex, which analysis waits for.
_TRANSPORT = 1.5
MOST_BYTES = 512 << 20  # The default delay at over 100 Mbit/s.
_FRAME_OVERHEAD = 512


class DelayLine:
    """One thread puts frames in, one tells of the analysis, and one iterates over what is due.

    With `patient`, frames also wait for an analysis that has fallen behind. Without it they leave
    on time, as viewers need, and a cue that comes too late is lost.
    """

    def __init__(self, deadline: float, preroll: float, *, patient: bool) -> None:
        self.delay = deadline + preroll + _TRANSPORT
        self._lead, self._patient = deadline + preroll, patient
        self._frames: deque[tuple[float, Frame]] = deque()  # With the time that each is due.
        self._size = 0
        self._inserter, self._locator = CueInserter(preroll), Locator()
        self._analysed, self.was_analysed = 0.0, False
        self._closed = self._overflowed = False
        self._changed = Condition()

    def put(self, frame: Frame, arrived: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._size <= MOST_BYTES or self._closed)
            self._frames.append((arrived + self.delay, frame))
            self._size += len(frame.data) + _FRAME_OVERHEAD
            if len(self._frames) == 1 or self._size > MOST_BYTES:
                self._changed.notify_all()

    def note_event(self, event: Event) -> None:
        """Take a break, or any other event that is dated by a frame, to keep the clocks in step."""
        with self._changed:
            frames = (frame for _, frame in self._frames)
            if not isinstance(event, Break):
                self._locator.locate(event, frames)
            elif splice := self._locator.splice(event, frames):
                self._inserter.add(splice)

    def note_progress(self, now: float, duration: float | None = None) -> None:
        with self._changed:
            self._analysed, self.was_analysed = now, True
            self._changed.notify_all()

    def close(self) -> None:
        """No more frames or breaks will come."""
        with self._changed:
            self._closed = True
            if not self.was_analysed:  # The run failed as it began, and should say so at once.
                self._frames.clear()
            self._changed.notify_all()

    def __iter__(self) -> Iterator[tuple[Frame, list[Splice], float]]:
        """Each frame with its cues in it, their splices, and the time that it was due."""
        while True:
            with self._changed:
                while (wait := self._wait()) > 0:
                    self._changed.wait(min(wait, 1.0))
                if not self._frames:
                    return
                due, frame = self._frames.popleft()
                self._size -= len(frame.data) + _FRAME_OVERHEAD
                splices = self._inserter.mark(frame)
                self._changed.notify_all()
            yield frame, splices, min(due, time.monotonic())

    def _wait(self) -> float:
        """For how long the oldest frame must stay."""
        if not self._frames:
            return 0 if self._closed else math.inf
        due, frame = self._frames[0]
        if self._size > MOST_BYTES:
            if not self._overflowed:
                log.warning("the delay holds over %d MB, so cues may be lost", MOST_BYTES >> 20)
            self._overflowed = True
            return 0
        if self._patient and self._closed:
            return 0
        if self._patient and frame.end + self._lead > self._analysed + self._locator.skew:
            return math.inf
        return due - time.monotonic()
