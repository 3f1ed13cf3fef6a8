"""Sources that are a plain flow of bytes: files, pipes and microphones."""

import os
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from streamsal.errors import StreamsalError
from streamsal.ingest.protocols.bytestream import CHUNK
from streamsal.stream.block import SAMPLE_RATE

_POLL = 0.05


def read_descriptor(descriptor: int, stop: Event, idle: Callable[[], None]) -> Iterator[bytes]:
    """Chunks for a `ByteStream` as they arrive. They end as soon as `stop` is set."""
    while True:
        while os.name == "posix" and not _is_readable(descriptor, 0.002):
            idle()
            if stop.is_set():
                return
            if not _is_readable(descriptor, _POLL):
                yield b""
        if not (chunk := os.read(descriptor, CHUNK)):
            return
        yield chunk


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
