"""An audio rendition, read on a thread of its own and merged into the picture's parts."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from queue import Empty, Full, Queue
from threading import Event, Semaphore, Thread
from typing import Any

from av.packet import Packet

from streamsal.ingest.hls.segments import SegmentReader
from streamsal.ingest.liveness import Liveness
from streamsal.ingest.parts import Part, SegmentStart, SoundLoss
from streamsal.scte35 import PTS_RATE, PTS_WRAP

_POLL = 0.05
_AHEAD = 512  # Packets.
_IN_STEP = 0.5  # Seconds by which picture and sound of one segment may differ.
_UNRELATED = 120.0  # Timestamps further apart than this are of different clocks.
_PART_END, _END = object(), object()


class SoundRendition:
    """A feed's picture waits `patience` seconds for its sound, and then goes on alone.

    The sound keeps its container from one part of the picture to the next, until it has a
    discontinuity of its own. Set `closed` to end the thread.
    """

    def __init__(
        self,
        reader: SegmentReader,
        patience: float,
        closed: Event,
        stop: Event,
        idle: Callable[[], None],
    ) -> None:
        self._reader, self._patience = reader, patience
        self._closed, self._stop, self._idle = closed, stop, idle
        self._queue: Queue[Any] = Queue(_AHEAD)
        self._released = Semaphore(0)  # The thread's container is no longer in use.
        self._head: Any = None
        self._overdue = False
        self._part: Part | None = None
        Thread(target=self._read, name="streamsal-sound", daemon=True).start()

    def join(self, part: Part, picture: SegmentReader, reach: float) -> Any:
        """Merge sound into the part, and return its stream, if there is any now.

        At most `reach` seconds of sound are passed over to find the part's start.
        """
        first = []
        for packet in part.packets:
            first.append(packet)
            if isinstance(packet, Packet):
                break
        start = _seconds(first[-1]) if first and isinstance(first[-1], Packet) else 0.0
        loss, shift = self._seek(start, reach, part.restarts)
        part.packets = self._merged(chain(first, part.packets), picture, start, loss, shift)
        return self._part.tracks.audio if self._part else None

    def _seek(self, start: float, reach: float, restarts: bool) -> tuple[SoundLoss | None, float]:
        """Go to the sound at `start`. Returns what is missing there, and how its clock differs."""
        reason = None
        while (item := self._peek()) is not None and item is not _END:
            if item is _PART_END:
                self._part = None
                self._released.release()
            elif isinstance(item, Part):
                self._part, restarts = item, False
            elif isinstance(item, SoundLoss):
                reason = item.reason
            else:
                ahead = _apart(_seconds(item), start)
                stale = ahead < -_IN_STEP or (restarts and ahead > _IN_STEP)
                if not stale or reach <= 0 or (abs(ahead) > _UNRELATED and not restarts):
                    if abs(ahead) > _UNRELATED:
                        return None, ahead
                    return SoundLoss(ahead, reason) if ahead > _IN_STEP else None, 0.0
                reason, reach = None, reach - float((item.duration or 1) * item.time_base)
            self._head = None
        return None, 0.0

    def _merged(
        self,
        packets: Iterator[Any],
        picture: SegmentReader,
        now: float,
        loss: SoundLoss | None,
        shift: float,
    ) -> Iterator[Any]:
        waiting_since = None
        for packet in packets:
            yield packet
            if not isinstance(packet, Packet) or packet.stream.type != "video":
                continue
            if loss:
                yield loss
            loss, now = None, _seconds(packet)
            yield from self._until(now + shift)
            ended = self._head is _END or (self._head is _PART_END and self._reader.ended)
            if isinstance(self._head, Packet) or ended:
                waiting_since = None
                continue
            waiting_since = now if waiting_since is None else waiting_since
            if now - waiting_since > _IN_STEP:
                yield SoundLoss(_IN_STEP)
                picture.wants_cut |= self._head is not None  # Only a new part can have new sound.
        yield from self._until(now + shift + _IN_STEP, losses=False)

    def _until(self, time: float, *, losses: bool = True) -> Iterator[Any]:
        while (item := self._peek()) is not None:
            due = isinstance(item, Packet) and _apart(_seconds(item), time) <= 0
            if not (due or (losses and isinstance(item, SoundLoss))):
                return
            self._head = None
            yield item

    def _peek(self) -> Any:
        """The next item, or None if it is overdue."""
        if self._head is None:
            deadline = time.monotonic() + (0 if self._overdue else self._patience)
            while self._queue.empty() and time.monotonic() < deadline and not self._stop.is_set():
                self._idle()
                with suppress(Empty):
                    self._head = self._queue.get(timeout=_POLL)
                    break
            if self._head is None and not self._queue.empty():
                self._head = self._queue.get()
            self._overdue = self._head is None
        if isinstance(self._head, BaseException):
            raise self._head
        return self._head

    def _read(self) -> None:
        try:
            for part in self._reader.parts(Liveness()):
                if isinstance(part, Part) and not self._hand_over(part):
                    return
            self._put(_END)
        except BaseException as error:
            self._put(error)

    def _hand_over(self, part: Part) -> bool:
        sound = (
            item
            for item in part.packets
            if isinstance(item, SoundLoss)
            or (not isinstance(item, SegmentStart) and item.stream is part.tracks.audio)
        )
        if not all(map(self._put, chain([part], sound, [_PART_END]))):
            return False
        while not self._released.acquire(timeout=_POLL):
            if self._closed.is_set():
                return False
        return True

    def _put(self, item: Any) -> bool:
        while not self._closed.is_set():
            with suppress(Full):
                self._queue.put(item, timeout=_POLL)
                return True
        return False


def _seconds(packet: Any) -> float:
    base = packet.time_base
    stamp = packet.pts if packet.dts is None else packet.dts
    return (stamp or 0) * base.numerator / base.denominator


def _apart(one: float, other: float) -> float:
    return math.remainder(one - other, PTS_WRAP / PTS_RATE)
