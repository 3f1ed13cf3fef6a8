"""A container's packets, each with its role and its place on the clock."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Literal

from av.container import InputContainer
from av.stream import Stream
from msgspec import Struct

from streamsal.errors import StreamsalError
from streamsal.ingest.clock import MediaClock
from streamsal.ingest.outliers import repair_timestamp_outliers
from streamsal.ingest.pace import SECOND
from streamsal.ingest.tracks import Tracks

Role = Literal["video", "audio", "subtitles", "splice"]

_STATE_THEIR_LENGTH = ("mov", "matroska", "avi", "flv", "mxf")


class TimedPacket(Struct):
    role: Role
    packet: Any
    time: int  # When it is presented; for a splice message, when its timestamps count from.
    clock: int  # The clock's present when it was read.
    gap: float | None = None  # Seconds by which the timestamps leapt just before it.
    after_loss: bool = False  # Input is missing just before it.
    frames: Any = ()  # What a decoder made of it, once that is done.
    arrived: float = 0.0  # Wall-clock time.


class Repeats:
    """Knows the packets that a live playlist serves again after a reconnection."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, int | None, int]] = deque(maxlen=1 << 14)

    def skip(self, packets: Iterator[Any]) -> Iterator[Any]:
        known = set(self._recent)
        for packet in packets:
            identity = packet.stream_index, packet.dts, packet.size
            if identity not in known:
                if packet.size and packet.stream.type == "video":
                    known.clear()
                self._recent.append(identity)
                yield packet


def timed_packets(
    container: InputContainer,
    tracks: Tracks,
    clock: MediaClock,
    subtitles: Stream | None = None,
    repeats: Repeats | None = None,
) -> Iterator[TimedPacket]:
    """Packets of the chosen tracks. After the last, a file that was cut short raises an error."""
    roles: dict[int, Role] = {stream.index: "splice" for stream in tracks.splices}
    chosen: dict[Role, Any] = {"video": tracks.video, "audio": tracks.audio, "subtitles": subtitles}
    roles |= {stream.index: role for role, stream in chosen.items() if stream}
    leader = "video" if tracks.video else "audio"
    newest: dict[int, Any] = {}
    ends: dict[int, int] = {}
    first = None
    packets = repeats.skip(container.demux()) if repeats else container.demux()
    if clock.may_jump:
        packets = repair_timestamp_outliers(
            packets, {s.index for s in (tracks.video, tracks.audio) if s}
        )
    for packet in packets:
        if not packet.size:
            continue
        index = packet.stream_index
        end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
        newest[index], ends[index] = packet, max(end, ends.get(index, end))
        role = roles.get(index)
        if role in ("video", "audio"):
            time = clock.place(packet, leads=role == leader)
            first = clock.now if first is None else first
            yield TimedPacket(role, packet, time, clock.now, clock.gap, clock.lost)
        elif role == "subtitles" and packet.pts is not None:
            yield TimedPacket(role, packet, clock.locate(packet.pts * packet.time_base), clock.now)
        elif role == "splice":
            yield TimedPacket(role, packet, clock.locate(0), clock.now)
    kind, stated = container.format.name, (container.duration or 0) / 1e6
    if stated and kind == "hls" and first is not None:
        # Its timestamps may start afresh, and its segments' lengths may be rounded up.
        _check_length((clock.now - first) / SECOND, stated, slack=2 + stated / 10)
    elif stated and kind.startswith(_STATE_THEIR_LENGTH):
        reached = max((end * newest[i].time_base for i, end in ends.items()), default=0)
        if kind != "avi":  # One that was written to a pipe states nonsense.
            # The last frame may be held for long, and FLV counts the delay of reordering too.
            slack = max(1.0, stated / 500, 3 / float(tracks.frame_rate or 25))
            _check_length(float(reached), stated, slack)
        if any(packet.is_corrupt for packet in newest.values()):
            raise StreamsalError(f"it is cut short at {float(reached):.1f} s")


def _check_length(reached: float, stated: float, slack: float) -> None:
    if reached < stated - slack:
        raise StreamsalError(f"it is cut short: it ends at {reached:.1f} s of {stated:.1f} s")
