"""Whether a file's packets have reached its end."""

import io
import logging
import re
from typing import Any, BinaryIO

from streamsal.ingest.parts import Part

log = logging.getLogger(__name__)

_STATE_THEIR_LENGTH = ("mov", "matroska", "flv", "mxf", "flac")
_END_WITH_MEDIA = ("mpegts", "mpeg", "ogg", "asf", "aac", "mp3", "mov")  # The last in fragments.
_AVI_UNKNOWN, _WAV_UNKNOWN = 1 << 30, 0x7FFF0000  # As stated by those who wrote to a pipe.
_LONGEST_GUESS = 12 * 3600.0
_INDEX_ENTRY = 16  # Bytes, in AVI.
_MP3_FRAMES = re.compile(rb"(?:Xing|Info)\0\0\0[\x07\x0f](.{4})", re.DOTALL)
_LONGEST_MP3_TAIL = 4096  # Bytes: a frame, and a tag of text.
_LONGEST_FLAC_FRAME, _FLAC_POLYNOMIAL = 1 << 18, 0x18005
_USUAL_TAIL, _USUAL_SHARE = 32 << 10, 0.02  # Of padding and tags after the last packet.


class StatedEnd:
    """Make it before the part is read, since FFmpeg then adds to an AVI's index."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._leader: Any = part.tracks.video or part.tracks.audio
        self.start = (part.container.start_time or 0) / 1e6 if part.may_jump else 0
        self._indexed_to, self._last_indexed = -1, 0
        if part.kind == "avi" and (video := part.tracks.video) and len(video.index_entries):
            entries = video.index_entries
            self._indexed_to, self._last_indexed = entries[-1].pos, entries[-1].timestamp

    def is_indexed(self, packet: Any) -> bool:
        """Whether an AVI's index lists this packet."""
        return 0 <= (packet.pos or -1) <= self._indexed_to + _INDEX_ENTRY

    def seconds(self) -> float | None:
        """The length that the file itself gives, as against one that FFmpeg has estimated."""
        part, leader = self._part, self._leader
        given = (part.container.duration or 0) / 1e6
        if part.kind == "avi":
            known = leader.type == "video" and leader.frames < _AVI_UNKNOWN
            return float(leader.frames * leader.time_base) if known else None
        if part.kind == "wav":
            with part.open() as file:
                size = _wav_size(file)
            is_pcm = leader.codec_context.name.startswith("pcm") and leader.bit_rate
            return 8 * size / leader.bit_rate if is_pcm and size < _WAV_UNKNOWN else None
        if part.kind == "mp3" and not given:  # FFmpeg ignores the header in a pipe.
            return self._in_mp3_header() or None
        if part.kind == "mp3":  # A header that counts the frames usually gives their delay too.
            return given if leader.start_time or self._is_shorter_than_stated() else None
        return given if part.kind in _STATE_THEIR_LENGTH else None

    def missing(self, reached: float, position: int, newest: dict[int, Any]) -> float | None:
        """The seconds that a file lacks after its last packets, if any. 0 if nobody can tell."""
        part, leader = self._part, self._leader
        stated, last = self.seconds(), newest.get(leader.index)
        if last is not None and self.is_indexed(last):  # It may end with empty chunks.
            stated = float(self._last_indexed * leader.time_base)
        # FFmpeg only estimates the length of MP3 files that were padded or joined.
        if part.kind == "mp3" and reached and abs(reached - self._in_mp3_header()) < 0.1:
            return None
        if part.kind == "mp3" and 0 < part.size - position < _LONGEST_MP3_TAIL:
            stated = stated if self._is_shorter_than_stated() else None
        # The last frame may be held for long, and FLV counts the delay of reordering too.
        slack = max(1.0, (stated or 0) / 500, 3 / float(part.tracks.frame_rate or 25))
        lacking = stated - reached if stated and reached < stated - slack else 0
        in_fragments = part.kind == "mov" and not leader.frames  # Then it may state too little.
        if position and part.kind in _END_WITH_MEDIA and (in_fragments or not stated):
            largest = max(packet.size for packet in newest.values())
            if unread := self._junk_after(position + largest):
                guess = min(max(reached - self.start, 0) * unread / position, _LONGEST_GUESS)
                return max(guess, lacking)
        if lacking and part.kind == "flac" and _ends_with_whole_frame(part, last):
            log.warning("this FLAC states %.1f s, and was trimmed at %.1f s", stated, reached)
        elif lacking:
            return lacking
        whole = part.kind in ("mov", "matroska", "avi", "flv", "mxf") and stated
        return 0.0 if whole and any(packet.is_corrupt for packet in newest.values()) else None

    def _in_mp3_header(self) -> float:
        """The seconds that it states, or 0."""
        found, context = _MP3_FRAMES.search(self._part.head), self._leader.codec_context
        return int.from_bytes(found[1]) * context.frame_size / context.sample_rate if found else 0

    def _is_shorter_than_stated(self) -> bool:
        bits = (self._part.container.duration or 0) / 1e6 * (self._leader.bit_rate or 0)
        return 0 < self._part.size < 0.99 * bits / 8

    def _junk_after(self, position: int) -> int:
        part = self._part
        if part.recent:
            return _beyond_usual(part.recent.junk_after(position + part.offset), position)
        return 0 if part.kind == "mp3" and _ends_in_tag(part) else unread_tail(part, position)


def unread_tail(part: Part, position: int) -> int:
    """The bytes after the last packet's end, if they are more than a whole file has."""
    index = _INDEX_ENTRY * sum(s.frames for s in part.container.streams if s.type == "video")
    unread = part.size - position
    return _beyond_usual(unread - 3 * index * (part.kind == "avi"), part.size)


def _beyond_usual(unread: int, size: int) -> int:
    return unread if unread > max(_USUAL_TAIL, _USUAL_SHARE * size) else 0


def _ends_in_tag(part: Part) -> bool:
    """An APE tag may hold a large cover. Where the end cannot be looked at, it may be one."""
    if not part.path:
        return True
    with part.open() as file:
        file.seek(max(part.size - 160, 0))  # Its footer, and an ID3v1 tag.
        return b"APETAGEX" in file.read()


def _wav_size(file: BinaryIO) -> int:
    """The bytes of sound that its `data` chunk states, or 0."""
    file.seek(12)
    while len(head := file.read(8)) == 8:
        size = int.from_bytes(head[4:], "little")
        if head.startswith(b"data"):
            return size
        file.seek(size + size % 2, io.SEEK_CUR)
    return 0


def _ends_with_whole_frame(part: Part, last: Any) -> bool:
    """A FLAC file does if it was trimmed by copying, which leaves its old length in its header."""
    if last is None or last.size > _LONGEST_FLAC_FRAME or (last.pos or 0) + last.size != part.size:
        return False
    remainder = 0  # Of its checksum.
    for byte in bytes(last):
        remainder ^= byte << 8
        for _ in range(8):
            remainder = remainder << 1 ^ (_FLAC_POLYNOMIAL if remainder & 0x8000 else 0)
    return not remainder
