"""Keeps a bounded stretch of the compressed feed on disk, for clips to be cut from."""

import logging
import math
import os
import time as clock
from collections import deque
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import av
import msgspec

from streamsal.errors import StreamsalError
from streamsal.ingest.message import Begin, Data, StageMessage
from streamsal.ingest.recording import (
    VERSION,
    Header,
    Recording,
    clone_stream,
    copy_packet,
    display_matrix,
    track_formats,
)
from streamsal.ingest.sound_tracks import SoundTracks

log = logging.getLogger(__name__)

_CHUNK = 5.0  # Seconds; a chunk ends at the next key frame after that,
_LONGEST_CHUNK = 60.0  # or without one, so that a feed whose picture stops is still pruned.


class Recorder:
    """With a finite `keep`, a full disk costs clips but never stops the feed.

    With an infinite one it is a spool: times are plain media time, and a failed write raises.
    """

    def __init__(self, folder: Path, keep: float) -> None:
        self._recording, self._keep = Recording(folder), keep
        try:
            self._recording.folder.mkdir(parents=True, exist_ok=True)
            self._lock = -1 if self._spooling else _lock(self._recording.folder)
        except BlockingIOError:
            raise StreamsalError(f"another run is recording in {folder}") from None
        except OSError as error:
            raise StreamsalError(f"cannot record in {folder}: {error.strerror}") from None
        self._chunks = deque(self._recording.chunks())
        self._earliest = latest[1] + 10 if (latest := self._recording.latest()) else 0.0
        self._header: Header | None = None
        self._streams: list[Any] = []
        self._unprobed = False
        self._file: BinaryIO | None = None
        self._began = -math.inf
        self._failing = False
        self._start = 0.0  # Seconds of the source before the time zero of messages.

    def attach(self, video: Any | None, sound: SoundTracks, rate: Fraction | None) -> None:
        """Name the streams whose packets follow, and the picture's nominal rate."""
        formats = track_formats(video, sound, rate)
        self._streams, tracks = list(formats), list(formats.values())
        if self._header:
            self._header = Header(VERSION, self._header.origin, self._header.attachment + 1, tracks)
        elif tracks:
            # On a whole frame, so that the feed's frames stay on the grid of its rate.
            rate = Fraction(*tracks[0].rate)
            origin = math.ceil(max(clock.time(), self._earliest) * rate) / rate
            self._header = Header(VERSION, 0.0 if self._spooling else float(origin), 0, tracks)
        self._unprobed = video is not None
        self._end_chunk()

    def packet(self, packet: av.Packet, time: float) -> None:
        """Record a packet whose picture or sound is due at media `time`."""
        if not self._header or not packet.size or packet.stream not in self._streams:
            return
        track = self._streams.index(packet.stream)
        time += self._header.origin
        key = track == 0 and (packet.is_keyframe or packet.stream.type == "audio")
        if self._unprobed and key:
            self._unprobed = False
            if matrix := probe_matrix(packet):
                self._amend(track, matrix=matrix)
        if packet.has_sidedata("new_extradata"):
            self._amend(track, extradata=bytes(packet.get_sidedata("new_extradata")))
        try:
            if time - self._began >= (_CHUNK if key else _LONGEST_CHUNK):
                self._begin_chunk(time)
            self._write((track, time, packet.is_keyframe, memoryview(packet)))
        except OSError as error:
            self._fail(error, time)

    def captions(self, messages: list[StageMessage]) -> None:
        """Record the captions among these, for a feed's clips. A spool's have the analysis's."""
        for message in messages:
            self._start = message.start if isinstance(message, Begin) else self._start
        if not self._header or self._spooling:
            return
        origin = self._header.origin + self._start
        for caption in (c for m in messages if isinstance(m, Data) for c in m.block.captions):
            times = {name: origin + getattr(caption, name) for name in ("known", "start", "end")}
            try:
                self._write(msgspec.structs.replace(caption, **times))
            except OSError as error:
                self._fail(error, times["known"])

    def close(self) -> None:
        self._end_chunk()
        if self._lock >= 0:
            os.close(self._lock)
        self._lock, self._header = -1, None

    @property
    def _spooling(self) -> bool:
        return math.isinf(self._keep)

    def _write(self, record: object) -> None:
        if self._file:
            self._file.write(msgspec.msgpack.encode(record))
            self._file.flush()
            self._failing = False

    def _amend(self, track: int, **changes: bytes) -> None:
        assert self._header
        self._header.tracks[track] = msgspec.structs.replace(self._header.tracks[track], **changes)
        self._header.attachment += 1
        self._end_chunk()

    def _begin_chunk(self, time: float) -> None:
        self._end_chunk()
        self._prune(time - self._keep)
        self._began = time
        start = max(time, self._chunks[-1][0] + 0.002 if self._chunks else 0)
        path = self._recording.chunk_path(start)
        self._recording.folder.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb")
        self._chunks.append((start, path))
        self._file.write(msgspec.msgpack.encode(self._header))

    def _end_chunk(self) -> None:
        if self._file:
            with suppress(OSError):  # Only what already failed to flush is left to write.
                self._file.close()
        self._file, self._began = None, -math.inf

    def _prune(self, before: float) -> None:
        for held, path in self._recording.holds():
            with suppress(FileNotFoundError):
                if clock.time() - path.stat().st_mtime > self._keep:
                    path.unlink()  # Its reader has died, or cannot keep up.
                else:
                    before = min(before, held)
        # A reader starts one chunk early, for the pictures that its first ones depend on.
        while len(self._chunks) > 2 and self._chunks[2][0] <= before:
            self._chunks.popleft()[1].unlink(missing_ok=True)

    def _fail(self, error: OSError, time: float) -> None:
        message = f"cannot record in {self._recording.folder}: {error.strerror}"
        if self._spooling:
            raise StreamsalError(message) from None
        if not self._failing:
            log.warning("%s; clips will be missing", message)
        self._end_chunk()
        self._began, self._failing = time, True


def _lock(folder: Path) -> int:
    import fcntl  # Windows has none, and a spool, which is private, must work there.

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def probe_matrix(packet: Any) -> bytes | None:
    """A file's rotation tag, which PyAV shows only on frames from a decoder made for that file."""
    if not packet.stream.container.format.name.startswith(("mov", "matroska")):
        return None
    with suppress(av.FFmpegError):
        decoder = clone_stream(packet.stream).codec_context
        for frame in [*decoder.decode(copy_packet(packet, key=True)), *decoder.decode(None)]:
            return display_matrix(frame)
    return None
