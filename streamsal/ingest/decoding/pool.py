"""Decoding on several cores: whole groups of pictures take turns on independent decoders.

That wastes less than FFmpeg's frame threads, which mostly wait for one another.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import av
from av.codec.context import Flags
from av.video.stream import VideoStream

from streamsal.cores import usable_cores
from streamsal.ingest.decoding.changes import Sizes
from streamsal.ingest.decoding.h264 import Syntax
from streamsal.ingest.decoding.skip_h264 import H264Skipper
from streamsal.ingest.decoding.skip_mpeg2 import Mpeg2Skipper, is_b_frame, is_disposable
from streamsal.ingest.decoding.video import Frame, VideoDecoder, Wants
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import TimedPacket
from streamsal.ingest.parts import UNTIMED_FORMATS

_MOST_DECODERS = 8
_LEAST_PACKETS = 48  # A turn must be long enough to pay for its start.
_SPLITTABLE = ("h264", "mpeg2video", "vp8", "vp9")
_PROGRESSIVE = (0, 1)
_BRIEFEST_SHOT, _ROUNDING = 0.1, 0.002  # Seconds.
_FULL_HD = 1920 * 1088
_WORTH_SKIPPING = 20_000_000  # Pixels a second.


class _DecoderThread:
    def __init__(self, decoder: Any) -> None:
        self.decoder = decoder
        self.thread = ThreadPoolExecutor(1, "streamsal-decode")
        self.steps: list[Callable[[], None]] = []


class DecoderPool:
    """`add` packets, then `submit` them; their `frames` are set when the futures are done.

    The packets that come back from `add` and `finish`, in that order, hold the frames in order.
    """

    def __init__(self, stream: VideoStream, wants: Wants, *, live: bool, paced: bool) -> None:
        context = stream.codec_context
        self._syntax = Syntax(context.extradata) if context.name == "h264" else None
        self._is_mpeg2 = context.name == "mpeg2video"
        urgent, pixels = live or paced, context.width * context.height
        # In interlaced H.264 each field may be a packet of its own, and AVI has no times to go by.
        plain = not self._syntax or context.field_order in _PROGRESSIVE
        plain &= not (context.is_hwaccel or stream.container.format.name in UNTIMED_FORMATS)
        # A cloned decoder does not know which way is up, and so where a region lies.
        splittable = context.name in _SPLITTABLE and plain and not (urgent or wants.region)
        # Frame threads add a frame of delay each, which a feed accepts only if it must.
        light = urgent and pixels <= _FULL_HD and context.name != "hevc"
        # A feed decodes every frame, since decoding a group again would delay its cut.
        skips = plain and not live and pixels * (stream.guessed_rate or 0) >= _WORTH_SKIPPING
        skips &= context.name in ("h264", "mpeg2video")
        self._is_disposable = self._syntax.is_disposable if self._syntax else is_disposable
        self._sizes = Sizes() if skips else None
        # How far apart two decoded frames may be, for what lies between to be too brief to count.
        briefest = min(wants.briefest, _BRIEFEST_SHOT)
        widest = round((briefest + 1 / (stream.guessed_rate or 1) - _ROUNDING) * SECOND)
        self._decoders = []
        for each in [
            context,
            *(clone_decoder(context) for _ in range(_cores() - 1 if splittable else 0)),
        ]:
            each.thread_count, each.thread_type = (1 if splittable or light else 0), "AUTO"
            decoder: Any = VideoDecoder(each, stream, wants)
            if skips and self._syntax:
                decoder = H264Skipper(decoder, self._syntax, widest)
            elif skips:
                each.flags |= Flags.low_delay
                decoder = Mpeg2Skipper(decoder, widest)
            self._decoders.append(_DecoderThread(decoder))
        self._turn = self._packets = 0
        self._since = -(2**63)  # Earlier frames are the previous worker's.
        # A key frame and the frames that are shown before it.
        self._opening: list[TimedPacket] = []

    def __len__(self) -> int:
        return len(self._decoders)

    @property
    def errors(self) -> int:
        return sum(worker.decoder.errors for worker in self._decoders)

    def add(self, timed: TimedPacket) -> list[TimedPacket]:
        self._packets += 1
        if self._sizes is not None and self._is_disposable(memoryview(timed.packet)):
            timed.dispensable = self._sizes.is_usual(timed.packet.size)
        if self._opening and timed.time < self._opening[0].time and len(self._opening) < 32:
            self._opening.append(timed)
            return []
        # A B frame is shown before the key frame, so here FFmpeg has guessed a time wrongly.
        mistimed = self._opening and self._is_mpeg2 and is_b_frame(memoryview(timed.packet))
        ready = self._keep_turn() if mistimed else self._hand_over()
        if self._packets > _LEAST_PACKETS and self._may_hand_over(timed.packet):
            timed.begins_turn, self._packets = True, 0
            if len(self._decoders) > 1:
                self._opening = [timed]
                return ready
        self._schedule(timed)
        return [*ready, timed]

    def probe(self, timed: TimedPacket | None) -> list[Frame]:
        """Decode on the caller's thread, before anything is added. End with None."""
        decoder = self._decoders[0].decoder
        return decoder.decode(timed) if timed else decoder.drain()

    def finish(self, last: TimedPacket) -> list[TimedPacket]:
        """Drain the decoder into a stand-in for the packet after `last`."""
        ready = self._hand_over()
        return [*ready, self._drain(last, [], 2**63)]

    def submit(self) -> list[Future]:
        futures = []
        for worker in self._decoders:
            if worker.steps:
                futures.append(worker.thread.submit(_perform, worker.steps))
                worker.steps = []
        return futures

    def close(self) -> None:
        for worker in self._decoders:
            worker.thread.shutdown(cancel_futures=True)

    def _may_hand_over(self, packet: Any) -> bool:
        if not packet.is_keyframe or packet.pts is None:
            return False
        return not self._syntax or self._syntax.starts_afresh(memoryview(packet))

    def _keep_turn(self) -> list[TimedPacket]:
        opening, self._opening = self._opening, []
        for timed in opening:
            self._schedule(timed)
        return opening

    def _hand_over(self) -> list[TimedPacket]:
        opening, self._opening = self._opening, []
        if not opening:
            return []
        # In an open group, the frames before the key frame need it and the previous group too.
        key = opening[0]
        drained = self._drain(key, opening if len(opening) > 1 else [], key.time)
        self._turn = (self._turn + 1) % len(self._decoders)
        self._since = key.time if len(opening) > 1 else -(2**63)
        # MPEG-2 would add the captions of frames that it cannot decode to those of the key frame.
        for timed in opening if self._syntax else opening[:1]:
            self._schedule(timed)
        return [drained, *opening]

    def _schedule(self, timed: TimedPacket) -> None:
        worker = self._decoders[self._turn]
        worker.steps.append(partial(_decode, worker.decoder, timed, self._since))
        if timed.packet.is_keyframe and timed.packet.has_sidedata("new_extradata"):
            # New parameter sets may be sent only this once, and every decoder will need them.
            for other in self._decoders:
                if other is not worker:
                    other.steps.append(partial(_prime, other.decoder, timed))

    def _drain(self, at: TimedPacket, first: list[TimedPacket], until: int) -> TimedPacket:
        worker = self._decoders[self._turn]
        result = TimedPacket("video", None, at.time, at.clock, arrived=at.arrived)

        def step() -> None:
            frames = [frame for timed in first for frame in worker.decoder.decode(timed)]
            frames += worker.decoder.drain()
            result.frames = [frame for frame in frames if not first or frame.time < until]

        worker.steps.append(step)
        return result


def _decode(decoder: VideoDecoder, timed: TimedPacket, since: int) -> None:
    frames: list[Frame] = decoder.decode(timed)
    timed.frames = [frame for frame in frames if frame.time >= since]


def _prime(decoder: VideoDecoder, timed: TimedPacket) -> None:
    decoder.decode(timed)
    decoder.drain()


def _perform(steps: list[Callable[[], None]]) -> None:
    for step in steps:
        step()


def clone_decoder(context: Any) -> Any:
    clone: Any = av.CodecContext.create(context.name, "r")
    for name in ("extradata", "color_range", "colorspace", "reorder_depth"):
        setattr(clone, name, getattr(context, name))
    return clone


def _cores() -> int:
    return min(usable_cores(), _MOST_DECODERS)
