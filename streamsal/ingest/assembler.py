"""From the demuxer's messages to the next stage's: media time, stream events and health."""

import logging
import math
import time as wall
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from streamsal import scte35
from streamsal.errors import StreamsalError
from streamsal.events import JUMP, Stream
from streamsal.frame_index import ABSENT
from streamsal.ingest.captions.reader import CaptionReader
from streamsal.ingest.continuity import Continuity
from streamsal.ingest.cues import CueReader
from streamsal.ingest.decoding.sampler import GREY_INTERVAL, STILL_INTERVAL
from streamsal.ingest.decoding.video import Format, Frame, Wants
from streamsal.ingest.demuxer import (
    Batch,
    Closed,
    Interrupted,
    Lost,
    Opened,
)
from streamsal.ingest.excerpt import Excerpt
from streamsal.ingest.failures import describe, explain
from streamsal.ingest.frame_counter import FrameCounter
from streamsal.ingest.liveness import NO_MEDIA
from streamsal.ingest.message import Begin, End, StageMessage, StatusUpdate
from streamsal.ingest.pace import SECOND
from streamsal.ingest.packets import KEY_FRAME_WAIT, LEAP, Missed, TimedPacket
from streamsal.ingest.pictures import jpeg, upright, upright_grey
from streamsal.ingest.source import public_name
from streamsal.ingest.ticks import MOST_SKEW, FrameStamp, TickCutter, gather_stamps
from streamsal.ingest.tracks import usual_rate
from streamsal.status import Status
from streamsal.stream.block import TICK, Grey, Still

if TYPE_CHECKING:
    from streamsal.ingest.recorder import Recorder

log = logging.getLogger(__name__)

Batches = Iterator[list[StageMessage]]

_MOST_WAITING = 4096
_LEAST_STEP = 0.001
_FEED_PATIENCE = 1.5  # Seconds for which a feed's picture or sound waits for the other.
_REPORT_SECONDS = 0.25
_MOST_LOST = 0.02  # The share of a file that may be lost without failing the run.
_MOST_BARREN = 64  # Packets in a row without a frame: more than any decoder holds back.
_LEAST_PICTURE = 16  # Bytes. A shorter packet only repeats a picture.


class Assembler:
    def __init__(
        self,
        source: str,
        timeout: float,
        wants: Wants,
        captions: CaptionReader | None,
        recorder: "Recorder | None",
        excerpt: Excerpt | None,
    ) -> None:
        self._excerpt = excerpt
        self._start = 0.0  # Seconds of the source before time zero.
        self._source, self._wants = source, wants
        self._captions, self._recorder = captions, recorder
        self._cutter, self._status = TickCutter(captions), Status()
        self._continuity = Continuity(public_name(source), timeout, self._cutter, self._status)
        self._next_report, self._reported_connected = 0.0, False
        self._cues = CueReader()
        self._opened: Opened
        self._origin: int | None = None
        self._waiting: deque[TimedPacket] = deque(maxlen=_MOST_WAITING)  # Until time zero is known.
        self._missed_early: list[Missed] = []
        self._hole_early: Missed | None = None  # Before the first frame: time zero is its start.
        self._format: Format | None = None
        self._described: dict[str, Any] = {}
        self._fresh = False  # Nothing of this connection has been described yet.
        self._joined = True  # The next picture follows on the last.
        self._forced = -1.0  # The end of the last stall.
        self._counter = FrameCounter()
        self._barren = 0  # Packets since the last frame.
        self._rotation = 0
        self._player_start: float | None = None
        self._sound_format: object = None
        self._sound_choice: str | None = None
        self._still_slot: int | None = None
        self._grey_slot: int | None = None
        self._frame_length = self._sound_end = 0.0

    @property
    def begun(self) -> bool:
        return self._origin is not None

    def take(self, message: Opened | Batch | Closed | Lost | Interrupted | Missed) -> Batches:
        match message:
            case Opened():
                self._open(message)
            case Batch():
                for decoding in message.decoding:
                    decoding.result()
                for timed in message.packets:
                    yield from self._receive(timed)
            case Closed():
                if self._origin is None and not self._opened.live:
                    yield from self._begin_without_picture()
                self._status.damaged += self._opened.pool.errors if self._opened.pool else 0
                self._opened.done.set()
            case Lost(reason) if self.begun:
                self._lose(reason)
            case Interrupted() if self.begun:
                self._joined = False
                self._cutter.mark_missing(self._cutter.seen)
            case Missed() if self.begun:
                self._note_missed(message)
            case Missed() if message.is_hole:
                self._hole_early = message
            case Missed() if message.reason and self._opened.segment_length:
                self._missed_early.append(message)

    def wait(self) -> Batches:
        """Send what can go ahead of its tick. If a feed has stalled, time goes on without it."""
        if self._origin is None:
            return
        opened, cutter, watchdog = self._opened, self._cutter, self._continuity.watchdog
        if opened.live and watchdog.look():
            if watchdog.timed_out:
                self._lose(explain(failure) if (failure := opened.failure()) else NO_MEDIA)
            until = self._seconds(opened.clock.wall.present()) - watchdog.allowance
            if until > cutter.closed + TICK:
                cutter.missing_until = max(cutter.missing_until, until)
                yield from cutter.force(until, stalled=True)
                self._forced = cutter.closed
        if data := cutter.early(is_feed=opened.live or opened.paced):
            yield [data]

    def report(self, waited: float = 0.0) -> Batches:
        """The source's health, now and then. Packets have `waited` so long for the decoder."""
        status, cutter = self._status, self._cutter
        changed = status.connected != self._reported_connected
        if self.begun and (changed or wall.monotonic() >= self._next_report):
            self._next_report = wall.monotonic() + _REPORT_SECONDS
            self._reported_connected = status.connected
            damaged = status.damaged + cutter.sound.errors
            yield [StatusUpdate(replace(status, now=cutter.now, damaged=damaged, delay=waited))]
            status.preview = None  # Sent once; the last stage remembers it.

    def finish(self, error: StreamsalError | None, *, stopped: bool) -> Batches:
        """The rest, down to `End`. A source that never began only has its error."""
        cutter, status = self._cutter, self._status
        if self._origin is None:
            if error:
                raise error
            yield [End()]
            return
        duration = cutter.seen + self._frame_length if cutter.seen >= 0 else self._sound_end
        if self._sound_end > duration + 1:  # The picture stopped, and the sound went on.
            duration = self._sound_end
        if self._opened.clock.may_jump and TICK <= duration - self._sound_end < _FEED_PATIENCE:
            cutter.missing_until = max(cutter.missing_until, duration)  # A recording broke off.
        self._continuity.tell_late(self._frame_length)
        undecoded_end = self._continuity.settle(math.inf)
        duration = round(
            max(duration, cutter.closed, self._continuity.missed_end, undecoded_end), 6
        )
        if not (error or stopped or self._opened.live):
            error = self._failure(duration, ends_in_loss=undecoded_end > duration - TICK)
        yield from cutter.rest(duration)
        self._next_report = 0.0
        yield from self.report()
        ended = Stream(time=duration, decided=duration, state="ended", frames=status.frames)
        ended.damaged = status.damaged + cutter.sound.errors
        ended.reason = str(error) if error else None
        yield [End(ended, ended.reason, error.exit_status if error else 0)]

    def _failure(self, duration: float, *, ends_in_loss: bool) -> StreamsalError | None:
        """A playlist, which could be fetched again, may have lost nothing at all."""
        lost = min(self._continuity.lost, duration)
        bearable = 0 if self._opened.segmented or ends_in_loss else _MOST_LOST * duration
        if lost <= bearable:
            return None
        name = describe(self._source)
        return StreamsalError(f"{lost:.1f} s of the {duration:.1f} s of {name} are missing")

    def _open(self, opened: Opened) -> None:
        self._opened, tracks, cutter = opened, opened.tracks, self._cutter
        self._waiting.clear()
        self._fresh, self._format = True, None
        self._continuity.is_feed = opened.live
        self._status.duration = opened.duration
        if self._player_start is None:
            self._player_start = tracks.start
        cutter.sound.attach(tracks.sound)
        cutter.expects_pictures = tracks.video is not None
        cutter.expects_sound = tracks.audio is not None and self._wants.sound
        # A container with an index may hold one picture for long, as a slide show does.
        patience = MOST_SKEW if opened.clock.may_jump else 60, 5
        picture, sound = (_FEED_PATIENCE, _FEED_PATIENCE) if opened.live else patience
        cutter.patience = {"video": picture, "audio": sound}
        self._frame_length = float(1 / (tracks.frame_rate or 25))
        self._cues.segment_length = opened.segment_length
        self._continuity.watchdog.cadence = max(opened.cadence, self._frame_length)
        if self._recorder:
            self._recorder.attach(tracks.video, tracks.sound, tracks.frame_rate)

    def _receive(self, timed: TimedPacket) -> Batches:
        if self._excerpt:
            self._excerpt.trim(timed)
        if self._origin is not None:
            yield from self._place(timed)
            return
        self._waiting.append(timed)
        if timed.frames:
            first = timed.frames[0]
            self._rotation = first.rotation
            yield from self._begin(first.time, first.pts, first.format, timed)
        elif not self._opened.pool or timed.clock - self._awaited_since() > KEY_FRAME_WAIT:
            yield from self._begin_without_picture()

    def _awaited_since(self) -> int:
        since = self._waiting[0].clock
        return max(since, self._excerpt.start) if self._excerpt else since

    def _begin_without_picture(self) -> Batches:
        start = self._excerpt.start if self._excerpt else -math.inf
        sounds = (timed for timed in self._waiting if timed.role == "audio" and timed.time >= start)
        if first := next(sounds, None):
            self._cutter.expects_pictures = False
            yield from self._begin(first.time, first.packet.pts, None, first)

    def _begin(
        self, origin: int, pts: int | None, picture: Format | None, first: TimedPacket
    ) -> Batches:
        lost = self._hole_early
        if skip := self._opened.lost_before:
            lost = Missed(origin - round(skip.seconds * SECOND), origin, reason=skip.reason)
        if lost:
            self._missed_early.insert(0, lost)
            leader: Any = self._opened.tracks.video if picture else self._opened.tracks.audio
            seconds = (origin - lost.start) / SECOND
            pts = None if pts is None else pts - round(seconds / leader.time_base)
            origin, self._joined = lost.start, False
        number, zero = 0, origin
        if (excerpt := self._excerpt) and excerpt.origin is not None:
            number, zero = excerpt.frame_number(origin, self._frame_length), excerpt.origin
            self._counter, self._start = FrameCounter(number), round((origin - zero) / SECOND, 6)
            origin = zero + round(self._start * SECOND)  # Times then round as in a whole run.
            self._continuity.start = self._start
        if lost:
            self._counter.count(0.0, self._frame_length)
            self._cutter.mark_missing(0.0)
        self._origin, self._format, self._fresh = origin, picture, False
        if self._captions:
            self._captions.begin(zero / SECOND, self._start)
        self._described = self._describe()
        self._status.connected = True
        self._continuity.watchdog.note(0, 0)
        started = Stream(
            time=0.0,
            decided=0.0,
            state="started",
            url=public_name(self._source),
            live=self._opened.live,
            realtime=self._opened.paced or None,
            start_timecode=self._opened.tracks.start_timecode,
            pixel_aspect=self._opened.tracks.pixel_aspect,
            rotation=self._rotation % 360 or None,
            lead=self._lead(zero) if picture else None,
            duration=self._opened.duration,
            **self._described,
        )
        stamp = self._stamp(0.0, number if picture else ABSENT, pts, first)
        yield [Begin(started, zero, gather_stamps([stamp]), start=self._start)]
        while self._missed_early:
            self._note_missed(self._missed_early.pop(0))
        while self._waiting:
            yield from self._place(self._waiting.popleft())

    def _lead(self, zero: int) -> float | None:
        """The media clock begins as the source's timestamps do."""
        if self._opened.live or self._player_start is None:
            return None
        return max(round(zero / SECOND - self._player_start, 6), 0) or None

    def _place(self, timed: TimedPacket) -> Batches:
        time, cutter = self._seconds(timed.time), self._cutter
        if is_corrupt := timed.packet and timed.packet.is_corrupt:
            self._continuity.note_damage(time)
        if timed.after_loss or is_corrupt:
            self._counter.doubt(time + _FEED_PATIENCE)
        if timed.after_loss:
            cutter.missing_until = max(cutter.missing_until, time + _FEED_PATIENCE)
        elif timed.gap is not None and not self._fresh:
            self._continuity.announce("gap", duration=round(timed.gap, 3), reason=JUMP)
        if timed.packet and timed.role in ("video", "audio"):
            cutter.note_skew(timed.role, time)
        if timed.packet and self._recorder:
            self._recorder.packet(timed.packet, self._start + time)
        if timed.role == "video":
            for frame in timed.frames:
                self._show(frame, timed)
            if timed.failed or not timed.frames:
                self._note_barren(timed, time)
        elif timed.role == "audio":
            self._hear(timed, time)
        elif timed.role == "other audio" and self._wants.sound:
            cutter.sound.decode(timed.packet, time)
        elif timed.role == "subtitles" and self._captions:
            self._captions.packet(timed.packet, time)
        elif timed.role == "splice":
            self._note_cue(timed, time)
        self._continuity.settle(time)
        yield from cutter.ticks()

    def _note_barren(self, timed: TimedPacket, time: float) -> None:
        """Some decoders refuse a ruined packet, and others give nothing for it."""
        if self._opened.live or self._cutter.seen < 0 or not timed.packet:
            return
        self._barren += timed.packet.size > _LEAST_PICTURE
        if timed.failed or self._barren > _MOST_BARREN:
            self._counter.doubt(time)
            self._continuity.note_damage(time)
            since = time if timed.failed else self._cutter.seen + self._frame_length
            self._continuity.note_undecoded(since, time + self._frame_length)

    def _show(self, frame: Frame, timed: TimedPacket) -> None:
        cutter, time = self._cutter, self._seconds(frame.time)
        number = self._count(time)
        self._status.frames, self._barren = self._status.frames + 1, 0
        # What a stall made late keeps its time. Else it waited in the decoder of a stopped track.
        late = time <= self._forced
        if time < cutter.closed - 1 and not late:
            return
        earliest = max(cutter.seen, -1 if late else cutter.closed or -1) + _LEAST_STEP
        time = round(max(time, earliest), 6)
        self._note_alive(time)
        self._continuity.note_frame(time, self._frame_length, late=late)
        if frame.format != self._format or self._fresh:
            self._note_format(frame.format, time)
        cutter.smoothed = frame.format.smoothed
        cutter.add(self._stamp(time, number, frame.pts, timed, frame.picture))
        self._status.damaged += frame.damaged
        self._rotation = frame.rotation or self._rotation
        if frame.grey is not None and frame.time // GREY_INTERVAL != self._grey_slot:
            self._grey_slot = frame.time // GREY_INTERVAL
            cutter.greys.append(Grey(time, upright_grey(frame.grey, self._rotation)))
        if frame.still is not None:
            rgb = upright(frame.still, self._rotation)
            # Each decoder makes a still as it takes its turn; only the first of a slot counts.
            if self._wants.stills and frame.time // STILL_INTERVAL != self._still_slot:
                self._still_slot = frame.time // STILL_INTERVAL
                cutter.stills.append(Still(time, rgb))
            if frame.preview:
                self._status.preview = jpeg(rgb)
        if frame.captions and self._captions:
            self._captions.closed(frame.captions, time)

    def _count(self, time: float) -> int:
        """The frame's number. A loss too short to interrupt decoding is found and told here."""
        if not self._joined:
            self._counter.doubt(time)
        number = self._counter.count(time, self._frame_length)
        if self._joined and (hole := self._counter.hole):
            self._cutter.mark_missing(hole[0])
            start = hole[0] + self._frame_length
            if self._opened.live:
                self._continuity.tell_gap(start, start + hole[1], LEAP)
            else:
                self._continuity.note_undecoded(start, start + hole[1])
        self._joined = True
        return number

    def _hear(self, timed: TimedPacket, time: float) -> None:
        cutter, packet = self._cutter, timed.packet
        cutter.heard = max(cutter.heard, time)
        self._sound_end = time + float(packet.duration or 0) * float(packet.time_base)
        if not self._wants.sound or cutter.sound.decode(packet, time):
            self._note_alive(time)
        elif time >= 0 and not self._opened.live:
            self._continuity.note_damage(time)
            self._continuity.note_undecoded(time, self._sound_end)
        before, self._sound_format = self._sound_format, cutter.sound.format
        if before and before != cutter.sound.format and not self._fresh:
            self._note_format(self._format)
        if not cutter.expects_pictures and time >= 0:
            if self._fresh:
                self._note_format(None)
            cutter.add(self._stamp(time, ABSENT, packet.pts, timed))

    def _stamp(
        self, time: float, number: int, pts: int | None, timed: TimedPacket, picture: Any = None
    ) -> FrameStamp:
        opened = self._opened
        stream: Any = opened.tracks.audio if number == ABSENT else opened.tracks.video
        base = stream.time_base
        ratio = base.numerator, base.denominator
        if pts is not None:
            if self._captions:
                self._captions.stamp(pts * ratio[0] / ratio[1], time)
            if opened.clock.may_jump and ratio[1] == scte35.PTS_RATE:
                pts %= scte35.PTS_WRAP
        date = timed.arrived if opened.live else math.nan
        if timed.epoch is not None:
            date = timed.epoch + (self._origin or 0) / SECOND + time
        pts = ABSENT if pts is None else pts
        return FrameStamp(time, number, pts, date, ratio, timed.arrived, picture)

    def _lose(self, reason: str) -> None:
        reached = max(self._cutter.seen + self._frame_length, 0.0)
        stopped = reached < self._sound_end - _FEED_PATIENCE  # The picture had, long before.
        since = self._sound_end if stopped or self._cutter.seen < 0 else reached
        self._continuity.lose(since, reason)

    def _note_alive(self, time: float) -> None:
        self._opened.decoded_at = wall.monotonic()
        self._continuity.note_alive(time, fresh=self._fresh)

    def _note_missed(self, missed: Missed) -> None:
        start, end = max(self._seconds(missed.start), 0.0), self._seconds(missed.end)
        self._continuity.note_missed(missed, start, end)

    def _note_cue(self, timed: TimedPacket, time: float) -> None:
        now = max(self._cutter.now, 0)
        try:
            if timed.cue:
                cue = self._cues.from_tag(timed.cue, time, now)
            else:
                cue = self._cues.from_section(bytes(timed.packet), time, now)
        except ValueError as error:
            self._status.damaged += 1
            log.debug("skipped %s", error)
            return
        if cue:
            self._cutter.add_event(cue)

    def _note_format(self, picture: Format | None, time: float | None = None) -> None:
        before, self._format, self._fresh = self._format, picture, False
        described = self._describe()
        if before and picture and picture.rate and picture.rate != before.rate:
            self._opened.tracks.frame_rate = usual_rate(picture.rate)
            self._counter.change_rate()
            self._frame_length, described = float(1 / picture.rate), self._describe()
        if described != self._described:
            self._described = described
            self._continuity.announce("format", time, **described)

    def _describe(self) -> dict[str, Any]:
        tracks, picture = self._opened.tracks, self._format
        listed, leader = tracks.describe(), tracks.video if picture else tracks.audio
        said, self._sound_choice = self._sound_choice, tracks.sound.explain()
        if self._wants.sound and self._sound_choice not in (None, said):
            log.info("%s: %s", public_name(self._source), self._sound_choice)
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

    def _seconds(self, time: int) -> float:
        return (time - (self._origin or 0)) / SECOND


def _ratio(value: Fraction | Any) -> str:
    return f"{value.numerator}/{value.denominator}"
