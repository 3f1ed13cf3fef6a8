"""Decoding pictures as cheaply as analysis allows."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.frame import PictureType, VideoFrame
from av.video.stream import VideoStream
from msgspec import Struct

from streamsal.ingest.crop import Cropper, Region
from streamsal.ingest.decoding.codecs import Codec
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import TimedPacket
from streamsal.ingest.parts import UNTIMED_FORMATS
from streamsal.ingest.pictures import Shrinker, make_scalable
from streamsal.ingest.tracks import MAX_PIXELS

_LOWRES_CODECS = ("mpeg1video", "mpeg2video", "mjpeg")
_LOWRES_WIDTH = 240  # The narrowest picture that still serves scene features.
_MOST_PENDING = 64


class Format(NamedTuple):
    width: int
    height: int
    rate: Fraction | None  # As the bitstream states it.
    smoothed: bool = False  # It is decoded at a reduced size.


class Frame(Struct):
    time: int
    pts: int | None
    picture: np.ndarray
    format: Format
    rotation: int = 0
    damaged: bool = False
    is_key: bool = False
    is_b: bool = False
    full: VideoFrame | None = None  # As it was decoded, until it has been sampled.
    still: np.ndarray | None = None
    grey: np.ndarray | None = None
    preview: bool = False  # The still is of a key frame, which no shortcut has touched.
    captions: bytes | None = None


class Wants(NamedTuple):
    """What the chosen analyses need besides the small pictures."""

    sound: bool = False
    stills: bool = False
    greys: bool = False
    captions: bool = False
    previews: bool = False
    region: Region | None = None
    briefest: float = math.inf  # Seconds. Whatever lasts so long must show in a decoded frame.


class VideoDecoder:
    """Turns packets into `Frame`s. Use it from one thread at a time."""

    def __init__(self, codec: Codec, stream: VideoStream, wants: Wants) -> None:
        self.errors, self.codec, context = 0, codec, codec.context
        self._context, self._wants = context, wants
        self._shrinker = Shrinker()
        self._cropper = wants.region and Cropper(wants.region, (stream.width, stream.height))
        self._renumber = stream.container.format.name in UNTIMED_FORMATS
        self._pending: dict[Any, int] = {}
        self._shown = self._lowres = 0
        self._may_lack_frames = False  # Since it was reset, or has refused a packet.
        options = {"max_pixels": str(MAX_PIXELS), **self.codec.options}
        if context.name in _LOWRES_CODECS and not context.is_hwaccel:
            width = wants.region.width if wants.region else stream.width
            self._lowres = min(max((width // _LOWRES_WIDTH).bit_length() - 1, 0), 3)
            options["lowres"] = str(self._lowres)
        context.options = options

    def decode(self, timed: TimedPacket) -> list[Frame]:
        pts = timed.packet.pts
        untimed = pts is None or self._renumber or pts in self._pending  # FFmpeg may guess wrong.
        self._pending[(timed.packet.dts, timed.time) if untimed else pts] = timed.time
        if len(self._pending) > _MOST_PENDING:  # Damaged packets never come out.
            del self._pending[next(iter(self._pending))]
        errors, frames = self.errors, self._frames(timed.packet)
        timed.failed = self.errors > errors
        for frame in frames:
            # Frames come out in the order of showing, so such a time is a bit error.
            if frame.time > timed.time + SECOND:
                frame.time = self._shown or timed.time
            self._shown = frame.time
        return frames

    def defer(self, timed: TimedPacket) -> None:
        try:
            self.codec.defer(timed.packet)
        except av.FFmpegError:
            self.errors, timed.failed = self.errors + 1, True

    def drain(self) -> list[Frame]:
        """The frames still held for reordering. Decoding may then start again at a key frame."""
        frames = self._frames(None) if self._context.is_open else []
        self.reset()
        return frames

    def reset(self) -> None:
        self.codec.reset()
        self._may_lack_frames = True
        self._pending.clear()
        self._shown = 0

    def _frames(self, packet: Any) -> list[Frame]:
        try:
            return [self._shrink(frame) for frame in self.codec.decode(packet) if self._pending]
        except av.FFmpegError:
            self.errors, self._may_lack_frames = self.errors + 1, True
            return []

    def _next_due(self, decoded: VideoFrame) -> Any:
        """A frame without a timestamp takes the earliest time, but none of a frame that is lost."""
        keys = sorted(self._pending, key=self._pending.__getitem__)
        if not self._may_lack_frames or decoded.dts is None:
            return keys[0]
        self._may_lack_frames = False
        # It came out when the packet with its `dts` went in, and the decoder holds only so many.
        in_order = enumerate(self._pending)
        sent = (at for at, key in in_order if type(key) is tuple and key[0] == decoded.dts)
        lost = max(next(sent, 0) - self._context.reorder_depth, 0)
        for key in keys[:lost]:
            del self._pending[key]
        return keys[lost]

    def _shrink(self, decoded: VideoFrame) -> Frame:
        key = decoded.pts
        if key not in self._pending:
            key = self._next_due(decoded)
        time, context = self._pending.pop(key), self._context
        size = decoded.width, decoded.height
        if self._lowres:
            size = context.coded_width, context.coded_height
        make_scalable(decoded)
        seen = self._cropper.crop(decoded) if self._cropper else decoded
        picture = self._shrinker.picture(seen)
        frame = Frame(
            time, decoded.pts, picture, Format(*size, context.framerate, self._lowres > 0)
        )
        frame.rotation, frame.damaged, frame.full = decoded.rotation, decoded.is_corrupt, seen
        frame.is_key, frame.is_b = decoded.key_frame, decoded.pict_type == PictureType.B
        if self._wants.captions and (captions := decoded.side_data.get(Type.A53_CC)):
            frame.captions = bytes(captions)
        return frame
