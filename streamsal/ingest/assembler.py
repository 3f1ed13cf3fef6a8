"""From the demuxer's messages to messages: media time, stream events and health."""

import logging
import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from streamsal import scte35
from streamsal.errors import StreamsalError
from streamsal.events import Cue, Stream
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.clock import SECOND
from streamsal.ingest.decoding.video import STILL_INTERVAL, Format, Frame, Wants
from streamsal.ingest.demuxer import Batch, Closed, Lost, Opened, Shed
from streamsal.ingest.message import StageMessage
from streamsal.ingest.packets import TimedPacket
from streamsal.ingest.pictures import jpeg, upright
from streamsal.ingest.source import public_name
from streamsal.ingest.ticks import MOST_SKEW, FrameStamp, TickCutter
from streamsal.ingest.tracks import usual_rate
from streamsal.status import Status
from streamsal.stream.block import Still

if TYPE_CHECKING:
    from streamsal.ingest.recorder import Recorder

log = logging.getLogger(__name__)

FIRST_PICTURE_WAIT = 12 * SECOND  # Longer than any usual group of pictures.
_MOST_WAITING = 4096
_LEAST_STEP = 0.001


class Assembler:
    def __init__(
        self, source: str, wants: Wants, captions: CaptionReader | None, recorder: "Recorder | None"
    ) -> None:
        self.status = Status()
        self._source, self._wants = source, wants
        self._captions, self._recorder = captions, recorder
        self._cutter = TickCutter(captions)
        self._opened: Opened
        self._origin: int | None = None
        self._waiting: deque[TimedPacket] = deque(
            maxlen=_MOST_WAITING
        )  # For the origin to be known.
        self._format: Format | None = None
        self._described: dict[str, Any] = {}
        self._lost = self._fresh = False
        self._rotation = 0
        self._still_slot: int | None = None
        self._frame_length = self._sound_end = 0.0

    @property
    def begun(self) -> bool:
        return self._origin is not None

    def take(self, message: Opened | Batch | Closed | Lost | Shed) -> Iterator[StageMessage]:
        match message:
            case Opened():
                self._open(message)
                return
            case Batch():
                for decoding in message.decoding:
                    decoding.result()
                for timed in message.packets:
                    yield from self._receive(timed)
            case Closed():
                if self._origin is None and not self._opened.live:
                    yield from self._begin_without_picture()
                self.status.damaged += self._opened.pool.errors if self._opened.pool else 0
                self._opened.done.set()
            case Lost():
                if not self._lost:
                    self._announce("gap", reason=message.reason)
                self._lost, self.status.connected = self.begun, False
            case Shed():
                self.status.dropped += message.frames
                self._announce("dropped", frames=message.frames, reason="decoding fell behind")

    def early(self) -> StageMessage | None:
        """What can go ahead of its tick. Call it whenever the source keeps the reader waiting."""
        if self._origin is None:
            return None
        message = self._cutter.early(live=self._opened.live or self._opened.paced)
        return self._with_status(message) if message and message.block.events else message

    def finish(self, error: StreamsalError | None) -> Iterator[StageMessage]:
        """The rest, ending in the `ended` event. A source that never began only has its error."""
        cutter = self._cutter
        if self._origin is None:
            if error:
                raise error
            return
        duration = cutter.seen + self._frame_length if cutter.seen >= 0 else self._sound_end
        if self._sound_end > duration + 1:  # The picture stopped, and the sound went on.
            duration = self._sound_end
        duration = round(max(duration, cutter.closed), 6)
        for message in cutter.rest(duration):
            self._with_status(message)
            if message.last and message.status:
                ended = Stream(time=duration, decided=duration, state="ended", frames=cutter.frames)
                ended.damaged = message.status.damaged
                message.block = replace(message.block, events=[*message.block.events, ended])
                if error:
                    message.error = ended.reason = str(error)
                    message.exit_status = error.exit_status
            yield message

    def _open(self, opened: Opened) -> None:
        self._opened, tracks, cutter = opened, opened.tracks, self._cutter
        self._waiting.clear()
        self._fresh, self._format = True, None
        self.status.duration = opened.duration
        cutter.expects_pictures = tracks.video is not None
        cutter.expects_sound = tracks.audio is not None and self._wants.sound
        # A container with an index may hold one picture for long, as a slide show does.
        picture, sound = (1.5, 1.5) if opened.live else (MOST_SKEW if opened.may_jump else 60, 5)
        cutter.patience = {"video": picture, "audio": sound}
        self._frame_length = float(1 / (tracks.frame_rate or 25))
        if self._recorder:
            self._recorder.attach(tracks.video, tracks.audio, tracks.frame_rate)

    def _receive(self, timed: TimedPacket) -> Iterator[StageMessage]:
        if self._origin is not None:
            yield from self._place(timed)
            return
        self._waiting.append(timed)
        if timed.frames:
            first = timed.frames[0]
            yield from self._begin(first.time, first.format)
        elif not self._opened.pool or timed.clock - self._waiting[0].clock > FIRST_PICTURE_WAIT:
            yield from self._begin_without_picture()

    def _begin_without_picture(self) -> Iterator[StageMessage]:
        sounds = [timed for timed in self._waiting if timed.role == "audio"]
        if sounds:
            self._cutter.expects_pictures = False
            yield from self._begin(sounds[0].time, None)

    def _begin(self, origin: int, picture: Format | None) -> Iterator[StageMessage]:
        self._origin, self._format, self._fresh = origin, picture, False
        self._described = self._describe()
        self.status.connected = True
        self._announce(
            "started",
            url=public_name(self._source),
            live=self._opened.live,
            realtime=self._opened.paced or None,
            start_timecode=self._opened.tracks.start_timecode,
            duration=self._opened.duration,
            **self._described,
        )
        while self._waiting:
            yield from self._place(self._waiting.popleft())

    def _place(self, timed: TimedPacket) -> Iterator[StageMessage]:
        time = self._seconds(timed.time)
        if timed.gap is not None and not self._fresh:
            self._announce("gap", duration=round(timed.gap, 3), reason="the timestamps jumped")
        if self._lost:
            self._lost, self.status.connected = False, True
            self.status.reconnections += 1
            self._announce("reconnected")
        if timed.packet and timed.role in ("video", "audio"):
            self._cutter.note_skew(timed.role, time)
            if self._recorder:
                self._recorder.packet(timed.packet, time)
        if timed.role == "video":
            for frame in timed.frames:
                self._show(frame, timed.arrived)
        elif timed.role == "audio":
            self._hear(timed, time)
        elif timed.role == "subtitles" and self._captions:
            self._captions.packet(timed.packet, time)
        elif timed.role == "splice":
            self._splice(bytes(timed.packet), time)
        for message in self._cutter.ticks():
            yield self._with_status(message)

    def _show(self, frame: Frame, arrived: float) -> None:
        cutter = self._cutter
        if self._seconds(frame.time) < cutter.closed - 1:
            cutter.frames += 1  # It waited in the decoder while the picture had stopped.
            return
        earliest = max(cutter.seen, cutter.closed or -1) + _LEAST_STEP
        time = cutter.seen = round(max(self._seconds(frame.time), earliest), 6)
        cutter.expects_pictures = True
        if frame.format != self._format or self._fresh:
            self._note_format(frame.format)
        self._mark(time, frame.pts, self._opened.tracks.video, arrived, frame.picture)
        self.status.damaged += frame.damaged
        if frame.still is not None:
            self._rotation = frame.rotation or self._rotation
            rgb = upright(frame.still, self._rotation)
            # Each decoder makes a still as it takes its turn; only the first of a slot counts.
            if self._wants.stills and frame.time // STILL_INTERVAL != self._still_slot:
                self._still_slot = frame.time // STILL_INTERVAL
                cutter.stills.append(Still(time, rgb))
            if frame.preview:
                self.status.preview = jpeg(rgb)
        if frame.captions and self._captions:
            self._captions.closed(frame.captions, time)

    def _hear(self, timed: TimedPacket, time: float) -> None:
        cutter, packet, stream = self._cutter, timed.packet, self._opened.tracks.audio
        assert stream
        cutter.heard = max(cutter.heard, time)
        self._sound_end = time + float(packet.duration or 0) * float(packet.time_base)
        if self._wants.sound:
            before = cutter.sound.format
            cutter.sound.decode(stream.codec_context, packet, time)
            if before and before != cutter.sound.format and not self._fresh:
                self._note_format(self._format)
        if not cutter.expects_pictures and time >= 0:
            if self._fresh:
                self._note_format(None)
            self._mark(time, packet.pts, stream, timed.arrived, None)

    def _mark(
        self, time: float, pts: int | None, stream: Any, arrived: float, picture: Any
    ) -> None:
        if pts is not None:
            base = stream.time_base
            if self._captions:
                self._captions.stamp(pts * base.numerator / base.denominator, time)
            if self._opened.may_jump and base.denominator == scte35.PTS_RATE:
                pts %= scte35.PTS_WRAP
        self._cutter.marks.append(FrameStamp(time, -1 if pts is None else pts, arrived, picture))

    def _splice(self, section: bytes, zero: float) -> None:
        try:
            fields = scte35.parse(section)
        except ValueError as error:
            self.status.damaged += 1
            log.debug("skipped %s", error)
            return
        if fields["command"] in ("splice_null", "bandwidth_reservation"):
            return  # They only keep the track alive.
        time = now = max(self._cutter.now, 0)
        if fields.get("splice_pts") is not None:
            ahead = zero + fields["splice_pts"] / scte35.PTS_RATE - now
            time += math.remainder(ahead, scte35.PTS_WRAP / scte35.PTS_RATE)
        self._cutter.events.append(Cue(time=time, decided=now, **fields))

    def _note_format(self, picture: Format | None) -> None:
        before, self._format, self._fresh = self._format, picture, False
        described = self._describe()
        if before and picture and picture.rate and picture.rate != before.rate:
            self._opened.tracks.frame_rate = usual_rate(picture.rate)
            self._frame_length, described = float(1 / picture.rate), self._describe()
        if described != self._described:
            self._described = described
            self._announce("format", **described)

    def _describe(self) -> dict[str, Any]:
        tracks, picture = self._opened.tracks, self._format
        listed, leader = tracks.describe(), tracks.video if picture else tracks.audio
        if self._captions and self._captions.track:
            listed.append(self._captions.track | {"used": True})
        rate = picture and (tracks.frame_rate or usual_rate(picture.rate or 25))
        return {
            "width": picture and picture.width,
            "height": picture and picture.height,
            "frame_rate": rate and _ratio(rate),
            "time_base": leader and _ratio(leader.time_base),
            "program": tracks.program,
            "tracks": listed,
        }

    def _announce(self, state: Any, **details: Any) -> None:
        if self._origin is not None:
            now = max(self._cutter.now, 0.0)
            self._cutter.events.append(Stream(time=now, decided=now, state=state, **details))

    def _with_status(self, message: StageMessage) -> StageMessage:
        status, cutter = self.status, self._cutter
        status.now, status.frames = message.block.now, cutter.frames
        message.status = replace(status, damaged=status.damaged + cutter.sound.errors)
        status.preview = None  # Sent once; the last stage remembers it.
        return message

    def _seconds(self, time: int) -> float:
        return (time - (self._origin or 0)) / SECOND


def _ratio(value: Fraction | Any) -> str:
    return f"{value.numerator}/{value.denominator}"
