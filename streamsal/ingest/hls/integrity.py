"""Whether a download is a whole segment. A cache may serve a piece of one as if it were."""

import re
from typing import Any

from streamsal.ingest.protocols.transport import breaks_off, carries_media, is_transport_stream

_ROUNDING, _WHOLE_ROUNDING = 0.25, 0.9
_BOXES = (b"ftyp", b"styp", b"moof", b"sidx", b"emsg", b"prft", b"moov", b"free")
_PACKED_SOUND = re.compile(rb"\xff[\xe0-\xff]|\x0b\x77")
_ID3_TIMESTAMP = re.compile(rb"com\.apple\.streaming\.transportStreamTimestamp\0(.{8})", re.DOTALL)


def find_flaw(init: bytes, data: bytes, seconds: float) -> str | None:
    """What is wrong with a segment that should last `seconds`, if anything."""
    if data[4:8] in _BOXES:
        if init and b"moov" not in _whole_boxes(init):
            return "its initialisation section is damaged"
        boxes = _whole_boxes(data)
        whole = boxes.count(b"mdat") >= max(boxes.count(b"moof"), 1)
    else:
        data = without_id3(data)[0]
        if not (_PACKED_SOUND.match(data) or carries_media(data)):
            return "it holds no picture or sound"
        whole = not (is_transport_stream(data) and breaks_off(data, seconds))
    return None if whole else "it is cut short"


class Coverage:
    """The time that a segment's leading track fills. Others that follow it show a hole too."""

    def __init__(self) -> None:
        self._seconds = self._step = 0.0
        self._last: Any = None

    def add(self, packet: Any) -> None:
        if packet.dts is not None:
            ticks = packet.duration or 0 if self._last is None else packet.dts - self._last
            base, self._last = packet.time_base, packet.dts
            self._step = max(ticks, 0) * base.numerator / base.denominator
            self._seconds += self._step

    def shortfall(self, stated: float) -> float:
        """A length in whole seconds may have been rounded up, and the last frame may be held."""
        slack = 2 * self._step + (_WHOLE_ROUNDING if stated.is_integer() else _ROUNDING)
        return stated - self._seconds if self._seconds < stated - slack else 0.0


def _whole_boxes(data: bytes) -> list[bytes]:
    """The types of an MP4's outermost boxes, up to the first that is not all there."""
    types, at = [], 0
    while at + 8 <= len(data):
        size = int.from_bytes(data[at : at + 4]) or len(data) - at
        if size == 1:
            size = int.from_bytes(data[at + 8 : at + 16])
        if not 8 <= size <= len(data) - at:
            break
        types.append(data[at + 4 : at + 8])
        at += size
    return types


def without_id3(data: bytes) -> tuple[bytes, int | None]:
    """Packed sound without its leading tags, and the 90 kHz timestamp that they give it."""
    at = 0
    while data[at : at + 3] == b"ID3" and len(data) >= at + 10:
        size = sum(
            byte << shift
            for byte, shift in zip(data[at + 6 : at + 10], (21, 14, 7, 0), strict=True)
        )
        at += 10 + size + (10 if data[at + 5] & 0x10 else 0)
    found = _ID3_TIMESTAMP.search(data, 0, at)
    return data[at:], int.from_bytes(found[1]) % 2**33 if found else None
