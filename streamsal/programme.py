"""A whole source as one decode found it, for whatever decides with hindsight."""

from typing import TypeVar

from msgspec.structs import replace

from streamsal.events import Event, Scene, Shot, Stream
from streamsal.frame_index import FrameIndex
from streamsal.stream.block import Block
from streamsal.timecode import to_timecode

E = TypeVar("E", bound=Event)


class Programme:
    """`values` holds every analysis's events, curves, captions, words and features.

    `origin` is time zero on the media clock, by which the source can be read again.
    """

    def __init__(self, values: Block, index: FrameIndex, origin: int = 0) -> None:
        self.values, self.index, self.origin = values, index, origin
        streams = values.select(Stream)
        self.started, self.ended = streams[0], streams[-1]
        self.rate, self.duration = self.started.rate, self.ended.time
        self.transitions, self.scene_changes = values.select(Shot), values.select(Scene)
        tracks = [track for event in streams for track in event.tracks or () if track["used"]]
        self.has_picture = any(event.width for event in streams)
        self.has_sound = any(track["kind"] == "audio" for track in tracks)

    def timecode(self, time: float) -> str:
        return to_timecode(round(time * self.rate), self.rate, self.started.start_timecode)

    def stamp(self, event: E) -> E:
        """The event with the fields of its nearest frame, which is where a clip of it starts."""
        nearest = self.index.stamp(replace(event, time=self.index.nearest(event.time)))
        return replace(nearest, time=round(event.time, 6))
