"""Decoding on several cores: whole groups of pictures take turns on independent decoders.

That wastes less than FFmpeg's frame threads, which mostly wait for one another.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import av
from av.video.stream import VideoStream

from streamsal.cores import usable_cores
from streamsal.ingest.decoding.codecs import Mpeg2, Role, codec_of
from streamsal.ingest.decoding.sampler import Sampler
from streamsal.ingest.decoding.skipper import Skipper
from streamsal.ingest.decoding.video import Frame, VideoDecoder, Wants
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import TimedPacket
from streamsal.ingest.parts import UNTIMED_FORMATS

_MOST_DECODERS = 8
_LEAST_PACKETS = 48  # A turn must be long enough to pay for its start.
_LEAST_ROOM, _MOST_ROOM = 16 << 20, 96 << 20  # Bytes of packets that wait for one decoder.
_FULL_HD = 1920 * 1088
_WORTH_SKIPPING = 20_000_000  # Pixels a second.


class _DecoderThread:
    def __init__(self, decoder: VideoDecoder | Skipper, sampler: Sampler) -> None:
        self.decoder, self._sampler = decoder, sampler
        self.thread = ThreadPoolExecutor(1, "streamsal-decode")
        self.steps: list[Callable[[], None]] = []

    def decode(self, timed: TimedPacket) -> list[Frame]:
        return self._sampler.sample(self.decoder.decode(timed))

    def drain(self) -> list[Frame]:
        frames = self._sampler.sample(self.decoder.drain())
        self._sampler.reset()
        return frames


class DecoderPool:
    """`add` packets, then `submit` them; their `frames` are set when the futures are done.

    The packets that come back from `add` and `finish`, in that order, hold the frames in order.
    """

    def __init__(self, stream: VideoStream, wants: Wants, *, live: bool, paced: bool) -> None:
        context = stream.codec_context
        codec = self._codec = codec_of(context)
        self._is_mpeg2 = isinstance(codec, Mpeg2)
        urgent, pixels = live or paced, context.width * context.height
        load = pixels * (stream.guessed_rate or 0)
        # AVI has no times to go by.
        plain = not (context.is_hwaccel or stream.container.format.name in UNTIMED_FORMATS)
        # A cloned decoder does not know which way is up, and so where a region lies.
        splits = codec.splits and plain and not (urgent or wants.region)
        # Frame threads add a frame of delay each, which a feed accepts only if it must.
        light = urgent and pixels <= _FULL_HD and (context.name != "hevc" or load <= 30 * _FULL_HD)
        skips = codec.skips and plain and (splits or light) and load >= _WORTH_SKIPPING
        self._decoders = []
        for each in [context, *(clone_decoder(context) for _ in range(splits * (_cores() - 1)))]:
            each.thread_count, each.thread_type = (1 if splits or light else 0), "AUTO"
            decoder: Any = VideoDecoder(type(codec)(each), stream, wants)
            if skips:
                decoder = Skipper(decoder, stream, wants.briefest, patient=not live)
            self._decoders.append(_DecoderThread(decoder, Sampler(stream, each, wants)))
        self._turn = self._packets = self._bytes = self._longest_turn = self._corrupt = 0
        self._states_order = not context.reorder_depth  # Or else once a time has stepped back.
        self._newest = -(2**63)
        self._since = -(2**63)  # Earlier frames are the previous worker's.
        # A key frame and the frames that are shown before it.
        self._opening: list[TimedPacket] = []

    @property
    def room(self) -> int:
        """The bytes to read ahead, for each decoder to have a turn to work on."""
        turn = self._longest_turn if len(self._decoders) > 1 else 0
        return min(max(turn, _LEAST_ROOM), _MOST_ROOM) * len(self._decoders)

    @property
    def errors(self) -> int:
        return self._corrupt + sum(worker.decoder.errors for worker in self._decoders)

    def add(self, timed: TimedPacket) -> list[TimedPacket]:
        self._packets, self._bytes = self._packets + 1, self._bytes + timed.packet.size
        self._longest_turn = max(self._longest_turn, self._bytes)
        self._corrupt += timed.packet.is_corrupt
        self._states_order |= timed.time < self._newest
        self._newest = timed.time
        may_open = self._opening or timed.packet.is_keyframe
        is_second_field = may_open and self._codec.role(timed.packet) is Role.SECOND_FIELD
        if 0 < len(self._opening) < 32 and (is_second_field or timed.time < self._opening[0].time):
            self._opening.append(timed)
            return []
        # A B frame is shown before the key frame, so here FFmpeg has guessed a time wrongly.
        mistimed = self._opening and self._is_mpeg2 and Mpeg2.is_b_frame(timed.packet)
        ready = self._keep_turn() if mistimed else self._hand_over()
        if (
            self._packets > _LEAST_PACKETS
            and not is_second_field
            and self._may_hand_over(timed.packet)
        ):
            timed.begins_turn, self._packets, self._bytes = True, 0, 0
            if len(self._decoders) > 1:
                self._opening = [timed]
                return ready
        self._schedule(timed)
        return [*ready, timed]

    def probe(self, timed: TimedPacket | None) -> list[Frame]:
        """Decode on the caller's thread, before anything is added. End with None."""
        decoder = self._decoders[0]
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
        # Its time parts the frames of two decoders, so it must be no bit error.
        if packet.dts is not None and abs(packet.pts - packet.dts) * packet.time_base > 1:
            return False
        key_frame = memoryview(packet)
        if not self._states_order and self._codec.may_be_open(key_frame):
            return False
        return self._codec.starts_afresh(key_frame)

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
        is_open = any(timed.time < key.time for timed in opening)
        # A splice may overlap the key frame's time, but only a bit error lies far beyond it.
        first, until = (opening, key.time) if is_open else ([], key.time + SECOND)
        drained = self._drain(key, first, until)
        self._turn = (self._turn + 1) % len(self._decoders)
        self._since = key.time if is_open else -(2**63)
        # MPEG-2 would add the captions of frames that it cannot decode to those of the key frame.
        for timed in opening[:1] if self._is_mpeg2 else opening:
            self._schedule(timed)
        return [drained, *opening]

    def _schedule(self, timed: TimedPacket) -> None:
        worker = self._decoders[self._turn]
        worker.steps.append(partial(_decode, worker, timed, self._since))
        if timed.packet.is_keyframe and timed.packet.has_sidedata("new_extradata"):
            # New parameter sets may be sent only this once, and every decoder will need them.
            for other in self._decoders:
                if other is not worker:
                    other.steps.append(partial(_prime, other, timed))

    def _drain(self, at: TimedPacket, first: list[TimedPacket], until: int) -> TimedPacket:
        worker = self._decoders[self._turn]
        result = TimedPacket("video", None, at.time, at.clock, arrived=at.arrived)

        def step() -> None:
            frames = [frame for timed in first for frame in worker.decode(timed)]
            frames += worker.drain()
            result.frames = [frame for frame in frames if frame.time < until]

        worker.steps.append(step)
        return result


def _decode(decoder: _DecoderThread, timed: TimedPacket, since: int) -> None:
    timed.frames = [frame for frame in decoder.decode(timed) if frame.time >= since]


def _prime(decoder: _DecoderThread, timed: TimedPacket) -> None:
    decoder.decode(timed)
    decoder.drain()


def _perform(steps: list[Callable[[], None]]) -> None:
    for step in steps:
        step()


def clone_decoder(context: Any) -> Any:
    clone: Any = av.CodecContext.create(context.name, "r")
    for name in ("extradata", "width", "height", "color_range", "colorspace", "reorder_depth"):
        setattr(clone, name, getattr(context, name))
    clone.codec_tag = context.codec_tag  # ProRes tells its depth by it.
    return clone


def _cores() -> int:
    return min(usable_cores(), _MOST_DECODERS)
