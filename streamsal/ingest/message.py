"""What one stage hands to the next: `Begin`, then `Data` and `Tick`s, then `End`."""

from msgspec import Struct

from streamsal.events import Stream
from streamsal.frame_index import FrameStamps
from streamsal.status import Status
from streamsal.stream.block import Block


class Begin(Struct, tag=True):
    started: Stream
    origin: int  # The source's time zero, on the media clock.
    stamps: FrameStamps | None  # Of the first frame.
    lookaheads: dict[str, float] = {}  # Of the analyses in the stages before, by name.
    start: float = 0.0  # Where in the source the stages' own time zero lies.


class Data(Struct, tag=True):
    """What has become known, perhaps ahead of its tick. Its events are final."""

    block: Block
    stamps: FrameStamps | None = None


class Tick(Struct, tag=True):
    """Everything up to `now` has been sent."""

    now: float
    last: bool = False


class StatusUpdate(Struct, tag=True):
    """The source's health. It waits for no analysis, and only the latest counts."""

    status: Status


class End(Struct, tag=True):
    ended: Stream | None = None  # None if the source never began, or a stage failed.
    error: str | None = None
    exit_status: int = 1


StageMessage = Begin | Data | Tick | StatusUpdate | End
