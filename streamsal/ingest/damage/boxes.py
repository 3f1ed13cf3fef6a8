"""An MP4 whose boxes are damaged, made to read so that FFmpeg finds the media after the damage."""

import os
from collections.abc import Iterator
from contextlib import suppress

import av

from streamsal.ingest.damage.ruined import wholeness_test

_LARGEST_INDEX = 64 << 20
_MOST_BOXES = 16  # Before the media.
_FRAGMENT = b"moof\0\0\0\x10mfhd"
_BOX_HEAD = 16  # Bytes, with a long length.
_SEARCHED = 1 << 20


class Mended:
    """A file, read as if it had so many more zeros at a position, and some other bytes."""

    def __init__(self, descriptor: int, at: int = 0, zeros: int = 0) -> None:
        self.patches: dict[int, bytes] = {}  # By their positions.
        self._descriptor, self._at, self._zeros = descriptor, at, zeros
        self._position, self._size = 0, os.fstat(descriptor).st_size + zeros

    def read(self, size: int) -> bytes:
        position, resumes = self._position, self._at + self._zeros
        for at, patch in self.patches.items():
            if at <= position < at + len(patch):
                data = patch[position - at :][:size]
                break
            size = min(size, at - position) if at > position else size
        else:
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


def mend_boxes(descriptor: int) -> Mended | None:
    return _bridge_fragments(descriptor) or _restore_positions(descriptor)


def _bridge_fragments(descriptor: int) -> Mended | None:
    """The file with a `free` box over each ruined stretch of its fragments, if it has any."""
    file, size = Mended(descriptor), os.fstat(descriptor).st_size
    at = fragment = 0
    last = b""
    while at + _BOX_HEAD <= size:
        kind, length = _box(descriptor, at)
        if kind.isalpha() and kind.islower() and (length >= 8 or kind == b"mdat"):
            fragment = at if kind == b"moof" else fragment
            at, last = at + (length or size), kind
        elif fragment:
            start = fragment if last == b"moof" else at  # The damage may have begun within it.
            at = _next_fragment(descriptor, at + _BOX_HEAD) or size
            file.patches[start], last = b"\0\0\0\1free" + (at - start).to_bytes(8), b"free"
        else:
            break
    return file if file.patches else None


def _next_fragment(descriptor: int, at: int) -> int:
    """Its position, or 0."""
    while data := os.pread(descriptor, _SEARCHED + len(_FRAGMENT), at + 4):
        if (found := data.find(_FRAGMENT)) >= 0:
            return at + found
        at += _SEARCHED
    return 0


def _box(descriptor: int, at: int) -> tuple[bytes, int]:
    """Its type and length."""
    head = os.pread(descriptor, _BOX_HEAD, at)
    length = int.from_bytes(head[:4])
    return head[4:8], int.from_bytes(head[8:]) if length == 1 else length


def _restore_positions(descriptor: int) -> Mended | None:
    """The file with zeros where its bytes are missing, if that puts its last picture in place."""
    end, zeros = _shortage(descriptor)
    with suppress(av.FFmpegError):
        if zeros > 0:
            ruined = (at for at, whole in _pictures(Mended(descriptor, end, zeros)) if not whole)
            if (at := next(ruined, end)) < end:
                wholes = [whole for _, whole in _pictures(Mended(descriptor, at, zeros))]
                return Mended(descriptor, at, zeros) if wholes[-1] else None
    return None


def _shortage(descriptor: int) -> tuple[int, int]:
    """Where the media ends, and by how many bytes that is before where it should."""
    at, indexed, size = 0, False, os.fstat(descriptor).st_size
    for _ in range(_MOST_BOXES):
        kind, length = _box(descriptor, at)
        at += length
        indexed |= kind == b"moov"
        if kind == b"mdat":
            break
    else:
        return size, 0
    if indexed or (at < size and b"moov" in os.pread(descriptor, 64, at)):
        return size, at - size
    start = max(size - _LARGEST_INDEX, 0)
    found = os.pread(descriptor, _LARGEST_INDEX, start).rfind(b"mvhd")
    index = start + found - 12  # The first box in the index, which begins 8 bytes before it.
    return (index, at - index) if found >= 12 else (size, 0)


def _pictures(file: Mended) -> Iterator[tuple[int, bool]]:
    """Each one's position, and whether it is whole."""
    with av.open(file, "r", "mov", metadata_errors="replace") as container:
        for video in container.streams.video[:1]:
            if video.codec_context and (is_whole := wholeness_test(video.codec_context)):
                yield from ((p.pos or 0, is_whole(p)) for p in container.demux(video) if p.size)
