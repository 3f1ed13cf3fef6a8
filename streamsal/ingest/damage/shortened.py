"""An MP4 with a stretch cut out of its media, whose index then points past every later packet."""

import os
from collections.abc import Iterator
from contextlib import suppress

import av

from streamsal.ingest.damage.ruined import wholeness_test

_LARGEST_INDEX = 64 << 20
_MOST_BOXES = 16  # Before the media.


class Padded:
    """A file, read as if it had so many more zeros at a position."""

    def __init__(self, descriptor: int, at: int, zeros: int) -> None:
        self._descriptor, self._at, self._zeros = descriptor, at, zeros
        self._position, self._size = 0, os.fstat(descriptor).st_size + zeros

    def read(self, size: int) -> bytes:
        position, resumes = self._position, self._at + self._zeros
        if position < self._at:
            data = os.pread(self._descriptor, min(size, self._at - position), position)
        elif position < resumes:
            data = bytes(min(size, resumes - position))
        else:
            data = os.pread(self._descriptor, size, position - self._zeros)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position


def restore_positions(descriptor: int) -> Padded | None:
    """The file with zeros where its bytes are missing, if that puts its last picture in place."""
    end, zeros = _shortage(descriptor)
    with suppress(av.FFmpegError):
        if zeros > 0:
            ruined = (at for at, whole in _pictures(Padded(descriptor, end, zeros)) if not whole)
            if (at := next(ruined, end)) < end:
                wholes = [whole for _, whole in _pictures(Padded(descriptor, at, zeros))]
                return Padded(descriptor, at, zeros) if wholes[-1] else None
    return None


def _shortage(descriptor: int) -> tuple[int, int]:
    """Where the media ends, and by how many bytes that is before where it should."""
    at, indexed, size = 0, False, os.fstat(descriptor).st_size
    for _ in range(_MOST_BOXES):
        box = os.pread(descriptor, 16, at)
        length = int.from_bytes(box[:4])
        at += int.from_bytes(box[8:]) if length == 1 else length
        indexed |= box[4:8] == b"moov"
        if box[4:8] == b"mdat":
            break
    else:
        return size, 0
    if indexed or (at < size and b"moov" in os.pread(descriptor, 64, at)):
        return size, at - size
    start = max(size - _LARGEST_INDEX, 0)
    found = os.pread(descriptor, _LARGEST_INDEX, start).rfind(b"mvhd")
    index = start + found - 12  # The first box in the index, which begins 8 bytes before it.
    return (index, at - index) if found >= 12 else (size, 0)


def _pictures(file: Padded) -> Iterator[tuple[int, bool]]:
    """Each one's position, and whether it is whole."""
    with av.open(file, "r", "mov", metadata_errors="replace") as container:
        for video in container.streams.video[:1]:
            if video.codec_context and (is_whole := wholeness_test(video.codec_context)):
                yield from ((p.pos or 0, is_whole(p)) for p in container.demux(video) if p.size)
