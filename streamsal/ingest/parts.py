"""What a connection yields: open containers, and word of what is missing between them."""

import io
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from av.container import InputContainer
from msgspec import Struct

from streamsal.ingest.tracks import Tracks

if TYPE_CHECKING:
    from streamsal.ingest.damage.recent import RecentBytes
    from streamsal.ingest.hls.variants import Subtitles

UNTIMED_FORMATS = ("avi", "h264", "hevc")  # They store only the order of decoding.


class Outage(Struct):
    """The feed went away. Without `seconds`, the wall clock tells for how long."""

    reason: str
    seconds: float | None = None


class Skip(Struct):
    """A stretch of known length is lost."""

    seconds: float
    reason: str


class Seek(Struct):
    """The next part lies about `seconds` into the source, after so many `packets` of pictures."""

    seconds: float
    packets: int | None = None


class SoundLoss(Struct):
    """Among packets: only the sound is lost from here. With no reason it is merely overdue."""

    seconds: float
    reason: str | None = None


class Hole(Struct):
    """Among packets: those between two timestamps of the leading track, in seconds, are lost."""

    start: float
    end: float
    is_last: bool = False


class TaggedCue(Struct):
    """A cue that a playlist states."""

    offset: float  # Seconds from the start of its segment.
    fields: dict[str, Any]  # Of its event.


class SegmentStart(Struct):
    """Among packets: the next one is the first of a segment's leading track."""

    date: float | None
    cues: list[TaggedCue]


class Part(Struct):
    """A container, which closes when the next part is asked for."""

    container: InputContainer
    tracks: Tracks
    packets: Iterator[Any]  # PyAV's, none of them empty, and the notices above.
    may_jump: bool  # Whether its timestamps may.
    live: bool = False
    duration: float | None = None  # Of the whole source.
    segmented: bool = False  # A playlist or manifest states the source's length.
    cadence: float = 0.0  # Seconds from one delivery to the next.
    segment_length: float = 0.0
    follows_wall: bool = True  # Else the source itself tells what time was lost.
    restarts: bool = False  # Its timestamps have nothing to do with those before.
    is_head: bool = False  # It stops early on purpose, for a `Seek`.
    offset: int = 0  # From the positions of its packets to those in the bytes that were read.
    probing: float | None = None  # Seconds from its first media's arrival until it was open.
    head: bytes = b""  # The source's first bytes, if it is a file or a pipe.
    bridges: list[int] = []  # The positions at which fragments of an MP4 are passed over.
    recent: "RecentBytes | None" = None  # Of a transport stream that is no feed.
    subtitles: "Subtitles | None" = None
    descriptors: dict[int, bytes] = {}  # Of a transport stream's tracks, by PID.
    # What a source that tries again by itself is failing at just now. Any thread may ask.
    failure: Callable[[], BaseException | None] = lambda: None

    @property
    def kind(self) -> str:
        """The first of FFmpeg's names for its format."""
        return self.container.format.name.partition(",")[0]

    @property
    def size(self) -> int:
        """In bytes. It is 0 or less where that is unknown, as for a pipe."""
        return self.container.size or 0

    @property
    def path(self) -> str | None:
        """As FFmpeg names it, if it is a file that can be opened once more."""
        return self.container.name if self.container.name.startswith("file:") else None

    def open(self) -> BinaryIO:
        """Its bytes once more; only `head` if it has no path."""
        return open(self.path.removeprefix("file:"), "rb") if self.path else io.BytesIO(self.head)

    @property
    def counts_frames(self) -> bool:
        """Whether only decoding every picture from the first tells when each is shown."""
        reorders = self.tracks.video and self.tracks.video.codec_context.has_b_frames
        return bool(reorders) and self.container.format.name in UNTIMED_FORMATS
