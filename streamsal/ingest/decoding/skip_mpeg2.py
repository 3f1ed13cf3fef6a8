"""Leaving out MPEG-2's B frames wherever no boundary can lie.

They come after both of the pictures that they lie between, so those two decide.
"""

from streamsal.ingest.decoding.changes import BUSY, Changes, change_between, repeat
from streamsal.ingest.decoding.video import Frame, VideoDecoder
from streamsal.ingest.packets import TimedPacket

_PICTURE_START, _CAPTIONS = b"\0\0\1\0", b"GA94"
_B_FRAME = 3
_HEAD = 1024


class Mpeg2Skipper:
    """Stands in for a `VideoDecoder` that returns each frame at once, and reorders them itself."""

    def __init__(self, decoder: VideoDecoder) -> None:
        self._decoder = decoder
        self._changes = Changes()
        self._shown: Frame | None = None
        self._held: Frame | None = None  # The newest I or P frame, which follows its B frames.
        self._calm = False

    @property
    def errors(self) -> int:
        return self._decoder.errors

    def decode(self, timed: TimedPacket) -> list[Frame]:
        head = bytes(memoryview(timed.packet)[:_HEAD])
        header = head.partition(_PICTURE_START)[2]
        if len(header) < 2 or header[1] >> 3 & 7 != _B_FRAME:
            return self._anchor(timed)
        if self._shown and self._calm and _CAPTIONS not in head:
            return [repeat(self._shown, timed)]
        return self._decoder.decode(timed)

    def drain(self) -> list[Frame]:
        held, self._shown, self._held = self._held, None, None
        self._decoder.drain()
        return [held] if held else []

    def _anchor(self, timed: TimedPacket) -> list[Frame]:
        self._calm, released = False, []
        for frame in self._decoder.decode(timed):
            self._shown, self._held = self._held, frame
            if self._shown:
                released.append(self._shown)
                change = change_between(self._shown, frame)
                self._calm = change < BUSY and not self._changes.is_abrupt(change)
                self._changes.append(change)
        if timed.packet.is_keyframe:
            self._changes.clear()  # A decoder that starts here must choose alike.
        return released
