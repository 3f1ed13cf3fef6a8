"""Leaving out MPEG-2's B frames wherever no boundary can lie.

They come after both of the pictures that they lie between, so those two decide.
"""

from streamsal.ingest.decoding.changes import Change, Changes, is_near, repeat
from streamsal.ingest.decoding.video import Frame, VideoDecoder
from streamsal.ingest.packets import TimedPacket

_PICTURE_START, _CAPTIONS = b"\0\0\1\0", b"GA94"
_B_FRAME = 3
_HEAD = 1024


def is_b_frame(packet: memoryview) -> bool:
    header = bytes(packet[:_HEAD]).partition(_PICTURE_START)[2]
    return len(header) > 1 and header[1] >> 3 & 7 == _B_FRAME


def is_disposable(packet: memoryview) -> bool:
    return is_b_frame(packet) and _CAPTIONS not in bytes(packet[:_HEAD])


class Mpeg2Skipper:
    """Stands in for a `VideoDecoder` that returns each frame at once, and reorders them itself."""

    def __init__(self, decoder: VideoDecoder, widest: int) -> None:
        self._decoder, self._widest = decoder, widest
        self._changes = Changes()
        self._shown: Frame | None = None  # The picture that B frames may repeat, if they may.
        self._held: Frame | None = None  # The newest I or P frame, which follows its B frames.

    @property
    def errors(self) -> int:
        return self._decoder.errors

    def decode(self, timed: TimedPacket) -> list[Frame]:
        if not (timed.dispensable or is_b_frame(memoryview(timed.packet))):
            return self._anchor(timed)
        shown, held = self._shown, self._held
        if shown and held and timed.dispensable and held.time - shown.time <= self._widest:
            frames = [repeat(shown, timed)]
        elif (frames := self._decoder.decode(timed)) and shown:
            self._shown = frames[0] if is_near(shown, frames[0]) else None
        if timed.packet.pts is None and held and frames:  # Times are in the order of decoding.
            held.time, frames[0].time = frames[0].time, held.time
        return frames

    def drain(self) -> list[Frame]:
        held, self._shown, self._held = self._held, None, None
        self._decoder.drain()
        self._changes = Changes()
        return [held] if held else []

    def _anchor(self, timed: TimedPacket) -> list[Frame]:
        self._shown, released = None, []
        for frame in self._decoder.decode(timed):
            if before := self._held:
                released.append(before)
                is_calm = self._changes.judge(before, frame) is Change.CALM
                self._shown = before if is_calm and timed.packet.pts is not None else None
            self._held = frame
        if timed.begins_turn:
            self._changes = Changes()  # A decoder that starts here must choose alike.
        return released
