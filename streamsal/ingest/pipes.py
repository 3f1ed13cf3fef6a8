"""Sources that are a plain flow of bytes: pipes, the SRT bridge and microphones."""

import os
import select
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from streamsal.errors import StreamsalError
from streamsal.stream.block import SAMPLE_RATE

_POLL = 0.05


class Pipe:
    """Reads a descriptor as bytes arrive, and ends as soon as `stop` is set."""

    def __init__(
        self, descriptor: int, stop: Event, idle: Callable[[], None], timeout: float | None = None
    ) -> None:
        self._descriptor, self._stop, self._idle, self._timeout = descriptor, stop, idle, timeout
        self._peeked = b""

    def read(self, size: int = 1 << 16) -> bytes:
        data, self._peeked = self._peeked[:size], self._peeked[size:]
        return data or self._receive(size)

    def peek(self, size: int) -> bytes:
        while len(self._peeked) < size and (more := self._receive(size)):
            self._peeked += more
        return self._peeked

    def _receive(self, size: int) -> bytes:
        began = time.monotonic()
        while os.name == "posix" and not _is_readable(self._descriptor, 0.002):
            self._idle()
            if self._timeout and time.monotonic() - began > self._timeout:
                raise TimeoutError
            if self._stop.is_set():
                return b""
            _is_readable(self._descriptor, _POLL)
        return os.read(self._descriptor, size)


def _is_readable(descriptor: int, seconds: float) -> bool:
    poller = select.poll()  # Unlike `select`, it takes descriptors above 1,023.
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(1000 * seconds))


def needs_seeking(head: bytes) -> bool:
    """Whether these first bytes are of an MP4 file whose index follows its media."""
    at = 0
    while (box := head[at + 4 : at + 8]) in (b"ftyp", b"free", b"wide", b"skip"):
        at += max(int.from_bytes(head[at : at + 4]), 8)
    return box == b"mdat"


@contextmanager
def srt_bridge(url: str) -> Iterator[int]:
    """A descriptor with the bytes of an SRT feed, which PyAV's wheel cannot receive itself."""
    commands = (
        ["srt-live-transmit", "-q", "-a:no", url, "file://con"],
        ["ffmpeg", "-f", "data", "-i", url, "-map", "0", "-c", "copy", "-f", "data", "-"],
    )
    command = next((command for command in commands if shutil.which(command[0])), None)
    if command is None:
        raise StreamsalError("SRT needs srt-live-transmit or ffmpeg on the PATH")
    null = subprocess.DEVNULL  # Their messages would repeat the passphrase.
    with subprocess.Popen(command, stdin=null, stdout=subprocess.PIPE, stderr=null) as bridge:
        assert bridge.stdout
        try:
            yield bridge.stdout.fileno()
        finally:
            bridge.kill()


@contextmanager
def microphone(name: str) -> Iterator[Callable[[int], bytes]]:
    """Reads 16-bit mono sound from the device of this name or number, or the default one."""
    try:
        import sounddevice
    except OSError:
        raise StreamsalError("sound capture needs PortAudio (Debian: libportaudio2)") from None
    try:
        device = int(name) if name.isdigit() else name or None
        stream = sounddevice.RawInputStream(SAMPLE_RATE, device=device, channels=1, dtype="int16")
    except (ValueError, sounddevice.PortAudioError) as error:
        raise StreamsalError(f"cannot open the microphone: {error}") from None

    def read(size: int) -> bytes:
        try:
            return bytes(stream.read(min(size // 2, SAMPLE_RATE // 25))[0])
        except sounddevice.PortAudioError as error:
            raise OSError(str(error)) from None

    with stream:
        yield read
