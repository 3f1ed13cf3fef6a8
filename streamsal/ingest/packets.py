"""From a connection to packets, each with its role and its place on the clock."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Literal

from av.stream import Stream
from msgspec import Struct

from streamsal.ingest.clock import MediaClock
from streamsal.ingest.connection import Connection
from streamsal.ingest.damage.holes import cut_short, with_holes
from streamsal.ingest.pace import SECOND
from streamsal.ingest.parts import Hole, Outage, Part, Seek, SegmentStart, Skip, SoundLoss

Role = Literal["video", "audio", "other audio", "subtitles", "splice"]

KEY_FRAME_WAIT = 12 * SECOND  # Longer than any usual group of pictures.
LEAP = "input was lost"  # The reason for a gap that only the timestamps show.
_MOST_BESIDE = 1024


class TimedPacket(Struct):
    role: Role
    packet: Any
    time: int  # When it is presented; for a splice message, when its timestamps count from.
    clock: int  # The clock's present when it was read.
    gap: float | None = None  # Seconds by which the timestamps leapt just before it.
    after_loss: bool = False  # Input is missing just before it.
    frames: Any = ()  # What a decoder made of it, once that is done.
    begins_turn: bool = False  # Another decoder may take over at this key frame.
    failed: bool = False  # The decoder has refused it.
    arrived: float = 0.0  # Wall-clock time.
    epoch: float | None = None  # The Unix time of the clock's zero, where the source has dates.
    cue: dict[str, Any] | None = None  # The fields of a playlist's cue, which has no packet.


class Missed(Struct):
    """A stretch of input was lost or shed. It comes before what follows the stretch."""

    start: int
    end: int
    frames: int = 0  # That were read, and not decoded.
    shed: bool = False
    reason: str | None = LEAP  # None while it may yet come.
    is_hole: bool = False  # Of a damaged file: the pictures after it must wait for a key frame.
    is_last: bool = False  # Nothing follows, so time does not go on through it.


def clocked_parts(
    connection: Connection, clock: MediaClock
) -> Generator[Part | Outage | Skip | Seek]:
    """What the connection yields, with the clock made ready for each part's `timed_packets`."""
    stated = None
    with closing(iter(connection)) as items:
        for item in items:
            if isinstance(item, Part):
                wall = item.live and item.follows_wall
                clock.connect(item.may_jump, item.tracks.frame_rate, item.live, wall, item.probing)
                if item.restarts:
                    clock.restart()
                stated = item.duration if item.segmented else None
            elif isinstance(item, Seek):
                clock.seek(item.seconds)
            else:
                clock.interrupt(item.seconds)
            yield item
    reached = clock.elapsed / SECOND
    if stated and reached < 0.9 * stated - 1:  # The lengths of segments may be rounded up.
        raise cut_short(reached, stated - reached)


def timed_packets(
    part: Part, clock: MediaClock, subtitles: Stream | None = None
) -> Iterator[TimedPacket | Missed]:
    """Packets of the chosen tracks. After the last, a file that was cut short raises an error."""
    tracks = part.tracks
    # By identity, since the sound may come from a container of its own.
    roles: dict[int, Role] = {id(stream): "splice" for stream in tracks.splices}
    chosen: dict[Role, Any] = {"video": tracks.video, "audio": tracks.audio, "subtitles": subtitles}
    roles |= {id(stream): "other audio" for stream in tracks.sound.streams}
    roles |= {id(stream): role for role, stream in chosen.items() if stream}
    leader = "video" if tracks.video else "audio"
    segment: SegmentStart | None = None
    epoch: float | None = None
    sound_end: int | None = None
    beside: deque[Any] = deque(maxlen=_MOST_BESIDE)  # They wait until a packet has set the clock.
    clocked = False
    for packet in with_holes(part):
        if isinstance(packet, SegmentStart):
            segment = packet
            continue
        if isinstance(packet, Hole):
            start = clock.locate(packet.start)
            end = start + round((packet.end - packet.start) * SECOND)
            reason = "it is damaged or cut short" if packet.is_last else "it is damaged there"
            clock.pass_over(end)
            yield Missed(start, end, reason=reason, is_hole=True, is_last=packet.is_last)
            continue
        if isinstance(packet, SoundLoss):
            start = clock.now if sound_end is None or not packet.reason else sound_end
            yield Missed(start, start + round(packet.seconds * SECOND), reason=packet.reason)
            continue
        role = roles.get(id(packet.stream))
        if role in ("video", "audio"):
            if role == "audio" and not packet.duration:
                _give_length(packet)
            time = clock.place(packet, leads=role == leader)
            if segment and segment.date is not None:
                epoch = segment.date - time / SECOND
            yield TimedPacket(role, packet, time, clock.now, clock.gap, clock.lost, epoch=epoch)
            for cue in segment.cues if segment else ():
                due = time + round(cue.offset * SECOND)
                yield TimedPacket("splice", None, due, clock.now, cue=cue.fields)
            segment, clocked = None, True
            if part.segmented and (role == "audio" or sound_end is None):
                length = (packet.duration or 0) * packet.time_base if role == "audio" else 0
                sound_end = time + round(length * SECOND)
        elif role == "other audio":
            beside.append(packet)
        elif role == "subtitles" and packet.pts is not None:
            yield TimedPacket(role, packet, clock.locate(packet.pts * packet.time_base), clock.now)
        elif role == "splice":
            yield TimedPacket(role, packet, clock.locate(0), clock.now)
        while beside and clocked:
            other = beside.popleft()
            yield TimedPacket("other audio", other, clock.place_beside(other), clock.now)


def _give_length(packet: Any) -> None:
    """Frames of sound that FFmpeg read before it knew their rate have no length, and no time."""
    context = packet.stream.codec_context
    if context.frame_size and context.sample_rate:
        packet.duration = round(context.frame_size / context.sample_rate / packet.time_base)
