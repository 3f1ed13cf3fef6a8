"""Bytes from anywhere, as a file for PyAV."""

from collections.abc import Iterator

from streamsal.ingest.liveness import Liveness

CHUNK = 256 << 10


class ByteStream:
    """Reads `chunks`, among which an empty one means that nothing has come yet.

    A failure looks like the end, so that FFmpeg gives up the packets that it holds back, and
    because PyAV would swallow a Ctrl-C here. Call `check` afterwards.
    """

    def __init__(self, chunks: Iterator[bytes], liveness: Liveness) -> None:
        self.liveness = liveness
        self.probing = False  # While set, no packet can come out yet, so bytes count as media.
        self.ended = False
        self._chunks = chunks
        self._held = b""
        self._error: BaseException | None = None

    def read(self, size: int = CHUNK) -> bytes:
        held = self._held or self._receive()
        self._held = held[size:]
        return held[:size]

    def peek(self, size: int) -> bytes:
        """At least `size` bytes, unless it ends first. Raises if it fails before the first."""
        while len(self._held) < size and (more := self._receive()):
            self._held += more
        if not self._held:
            self.check()
        return self._held

    def check(self) -> None:
        """Raise whatever ended it early."""
        if self._error:
            raise self._error
        if self.liveness.fault:
            raise ConnectionError(self.liveness.fault)

    def _receive(self) -> bytes:
        try:
            while not self.ended and not self.liveness.has_failed():
                if chunk := next(self._chunks):
                    if self.probing:
                        self.liveness.note()
                    return chunk
        except StopIteration:
            self.ended = True
        except BaseException as error:
            self.ended, self._error = True, error
        return b""
