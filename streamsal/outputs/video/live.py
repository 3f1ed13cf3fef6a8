"""Writes each segment of a live skim as a clip, cut from the recording of the feed."""

import logging
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from streamsal.errors import StreamsalError
from streamsal.events import Event, Shot, Skim
from streamsal.files import whole_file
from streamsal.ingest.recording import Recording
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.packets import recorded_packets
from streamsal.outputs.video.reframing.reframer import hard_cuts
from streamsal.outputs.video.render import render_skim
from streamsal.outputs.video.settings import channel_folder
from streamsal.settings import Settings

log = logging.getLogger(__name__)

NOTE_VERSION = 1
CLIP_NAMES = "skim-????????T??????.???Z"
MARGIN = 2.0  # Seconds round a segment that a join may borrow from.


class Note(Struct):
    """Lies beside each clip. Its times are those of the recording; the event has media times."""

    v: int
    start: float
    end: float
    cuts: list[float]
    event: Skim
    hard_cuts: list[float] | None = None  # `cuts` without the edges of gradual transitions.

    @property
    def jumps(self) -> list[float]:
        """Where a crop may jump."""
        return self.cuts if self.hard_cuts is None else self.hard_cuts


class LiveClips:
    def __init__(self, settings: Settings, name: str) -> None:
        self._settings = settings.clips
        self._folder = channel_folder(settings.clips, name)
        self._recording = Recording(self._folder)
        self._shots: deque[Shot] = deque(maxlen=1000)
        self._next_pruning = 0.0
        # Notes do not queue behind the encoder, so a catch-up skim is always up to date.
        self._notes = ThreadPoolExecutor(1, "notes")
        self._clips = ThreadPoolExecutor(1, "clips", initializer=_give_way)

    def send(self, event: Event) -> None:
        if isinstance(event, Shot):
            self._shots.append(event)
        elif isinstance(event, Skim):
            shots = [shot for shot in self._shots if shot.end > event.time - MARGIN]
            self._notes.submit(_attempt, event, lambda: self._announce(event, shots))

    def close(self) -> None:
        """Finish the clips that are waiting."""
        try:
            self._notes.shutdown()
            self._clips.shutdown()
        finally:
            self._clips.shutdown(wait=False, cancel_futures=True)  # On a second Ctrl-C.

    def _announce(self, event: Skim, shots: list[Shot]) -> None:
        if not (latest := self._recording.latest()):
            raise StreamsalError(f"nothing has been recorded in {self._folder}")
        origin = latest[0]
        cuts = sorted({origin + edge for shot in shots for edge in (shot.start, shot.end)})
        jumps = [origin + cut for cut in hard_cuts(shots)]
        note = Note(NOTE_VERSION, origin + event.time, origin + event.end, cuts, event, jumps)
        stamp = datetime.fromtimestamp(event.wall or note.start, UTC)
        path = self._folder / f"skim-{stamp:%Y%m%dT%H%M%S}.{stamp.microsecond // 1000:03}Z.mp4"
        with ExitStack() as stack:
            stack.enter_context(self._recording.hold(note.start))
            self._prune()
            with whole_file(path.with_suffix(".json")) as partial:
                partial.write_bytes(msgspec.json.encode(note))
            hold, deadline = stack.pop_all(), time.monotonic() + self._settings.keep
        self._clips.submit(_attempt, event, lambda: self._write(note, path, hold, deadline))

    def _write(self, note: Note, path: Path, hold: ExitStack, deadline: float) -> None:
        with hold:
            if time.monotonic() > deadline:
                raise StreamsalError("encoding is too slow; choose a faster clips.speed")
            if self._recording.chunks()[0][0] > note.start + 1:
                raise StreamsalError("it has left the recording; raise clips.keep")

            def reopen(*, sound: bool) -> Footage:
                return Footage(lambda: recorded_packets(self._recording, note.start), sound=sound)

            with whole_file(path) as partial:
                render_skim(
                    reopen,
                    partial,
                    [(note.start, note.end)],
                    self._settings,
                    overlap=0,
                    cuts=note.cuts,
                    captions=self._recording.captions(note.start, note.end),
                    jumps=note.jumps,
                )

    def _prune(self) -> None:
        if time.monotonic() < self._next_pruning:
            return
        self._next_pruning = time.monotonic() + self._settings.keep_clips / 100
        oldest = time.time() - self._settings.keep_clips
        for pattern in (f"{CLIP_NAMES}.mp4", f"{CLIP_NAMES}.json", ".*.partial.*"):
            for path in self._folder.glob(pattern):
                with suppress(OSError):
                    if path.stat().st_mtime < oldest:
                        path.unlink()


def _attempt(event: Skim, step: Callable[[], None]) -> None:
    try:
        step()
    except Exception as error:  # One lost clip must not cost the later ones.
        log.warning("no clip of the segment at %.1f s: %s", event.time, error)


def _give_way() -> None:
    """Let analysis go first. On Linux a priority is a thread's own, and its children inherit it."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + 5)
