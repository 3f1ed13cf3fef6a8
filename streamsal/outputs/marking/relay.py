"""Marking a feed: it is received once, and goes both to the analysis and through a delay."""

import os
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event

from streamsal.errors import StreamsalError
from streamsal.outputs.marking.cues import Output
from streamsal.outputs.marking.delay import DelayLine
from streamsal.outputs.marking.frames import HASTE, Frame, Framer

_LONGEST_HOLD = 1.0  # Packets wait no longer than this for the next frame to begin.
_ANALYSIS_FRAMES = 4096  # What may wait for an analysis that is starting: a minute at 60 fps.


def relay(
    frames: Iterable[tuple[Frame, float]],
    analyse: Callable[[str], None],
    line: DelayLine,
    output: Output,
    stop: Event,
    *,
    live: bool,
) -> BaseException | None:
    """Pass on frames until they end, and return what failed in the source or the analysis.

    `analyse` is given the path of a pipe. Setting `stop` must end `frames`.
    """
    reading, writing = os.pipe()
    backlog: queue.Queue[bytes | None] = queue.Queue(_ANALYSIS_FRAMES)

    def take_in() -> None:
        try:
            for frame, arrived in frames:
                with suppress(queue.Full):  # A feed waits for nothing, so its analysis loses this.
                    backlog.put(frame.data, block=not live)
                line.put(frame, arrived)
        finally:
            backlog.put(None)

    def feed() -> None:
        with open(writing, "wb", buffering=0) as pipe:
            while (data := backlog.get()) is not None:
                with suppress(BrokenPipeError):  # The analysis has failed, and says why itself.
                    while data:
                        data = data[pipe.write(data) :]

    def decide() -> None:
        try:
            analyse(f"/dev/fd/{reading}")
        finally:
            stop.set()
            os.close(reading)
            wait([intake])
            line.close()

    with ThreadPoolExecutor(3, "streamsal-relay") as threads:
        intake = threads.submit(take_in)
        tasks = [intake, threads.submit(feed), threads.submit(decide)]
        try:
            for frame, splices, due in line:
                output.write(frame, splices, due)
        finally:
            stop.set()
            line.close()
    return next(filter(None, (task.exception() for task in tasks)), None)


def frames_as_they_arrive(
    chunks: Iterable[tuple[bytes, float]], program: int | None, *, live: bool
) -> Iterator[tuple[Frame, float]]:
    """Each frame with the time at which it was complete."""
    framer, handed_on, arrived = Framer(program), time.monotonic(), 0.0
    try:
        for chunk, arrived in chunks:
            frames = list(framer.push(chunk, arrived if live else 0)) if chunk else []
            if live and not frames and arrived - handed_on > _LONGEST_HOLD:
                frames = list(framer.flush())
            handed_on = arrived if frames else handed_on
            yield from ((frame, arrived) for frame in frames)
    except StreamsalError:
        yield from ((frame, arrived) for frame in framer.flush())
        raise
    yield from ((frame, arrived) for frame in framer.flush())


def in_real_time(
    frames: Iterable[tuple[Frame, float]], stop: Event, *, live: bool
) -> Iterator[tuple[Frame, float]]:
    """The frames of a file or of a playlist's segments, each when an even feed would bring it."""
    began = time.monotonic()
    for frame, _ in frames:
        elapsed = frame.time * HASTE
        # After the source has stalled, time goes on from there, with no rush to make it up.
        began = max(began, time.monotonic() - elapsed - _LONGEST_HOLD)
        if stop.wait(began + elapsed - time.monotonic()) and not live:
            return  # What a feed has sent already is still passed on.
        yield frame, began + elapsed
