"""Holes in MP4 and MOV, whose index gives out packets whatever has become of their bytes."""

from collections.abc import Callable, Iterator
from typing import Any

from streamsal.ingest.damage.lookahead import shown_at
from streamsal.ingest.frame_counter import LEAST_HOLE
from streamsal.ingest.parts import Hole, Part

_START_CODE = 0, b"\0\0"
_SIGNATURES = {
    "mpeg1video": _START_CODE,
    "mpeg2video": _START_CODE,
    "mpeg4": _START_CODE,
    "mjpeg": (0, b"\xff\xd8"),
    "prores": (4, b"icpf"),
}
_LENGTH_SIZE_AT = {"h264": 4, "hevc": 21}  # In the codec's configuration record.
_HEAD = 16  # Bytes. A shorter packet only repeats a picture.


def without_ruined(part: Part) -> Iterator[Any]:
    """Other codecs, and a few frames that are no key frame, are left to the decoder."""
    video = part.tracks.video
    is_whole = video and wholeness_test(video.codec_context)
    return _sift(part.packets, video.index, is_whole) if video and is_whole else part.packets


def _sift(packets: Iterator[Any], index: int, is_whole: Callable[[Any], bool]) -> Iterator[Any]:
    doubted: list[Any] = []  # From a ruined picture on.
    hole, ruined = None, 0
    for packet in packets:
        if packet.stream_index != index:
            if not ruined:
                yield packet
                continue
        elif is_whole(packet):
            if hole:
                yield from [hole] if ruined >= LEAST_HOLE else doubted
                hole, ruined, doubted = None, 0, []
            yield packet
            continue
        else:
            time = shown_at(packet) or 0.0
            hole = Hole(min(hole.start, time), max(hole.end, time)) if hole else Hole(time, time)
            ruined += LEAST_HOLE if packet.is_keyframe else 1
        if ruined < LEAST_HOLE:
            doubted.append(packet)
    yield from [hole] if ruined >= LEAST_HOLE else doubted


def wholeness_test(context: Any) -> Callable[[Any], bool] | None:
    """Whether a packet begins as every picture of this codec does."""
    record, place = context.extradata or b"", _LENGTH_SIZE_AT.get(context.name)
    if place and len(record) > place and record[0] == 1:
        size = (record[place] & 3) + 1
        return lambda packet: 0 < int.from_bytes(memoryview(packet)[:size]) <= packet.size
    if context.name not in _SIGNATURES:
        return None
    at, signature = _SIGNATURES[context.name]

    def is_signed(packet: Any) -> bool:
        head = bytes(memoryview(packet)[:_HEAD])
        return len(head) < _HEAD or (head.startswith(signature, at) and any(head))

    return is_signed
