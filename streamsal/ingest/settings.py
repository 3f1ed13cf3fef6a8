"""Settings of the `[input]` table, and all else that ingest is told."""

import math
import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from streamsal.errors import UsageError
from streamsal.ingest.crop import parse_region
from streamsal.stream.options import Options
from streamsal.text.settings import TextSettings
from streamsal.timecode import parse_rate

_CHANNELS = r"\d{1,3}(-\d{1,3})?( *[,+] *\d{1,3}(-\d{1,3})?)*"


class InputSettings(Options, frozen=True):
    program: int | None = None
    # Of HLS: the smallest that serves the analysis, or the best. By default, what the job needs.
    variant: Literal["smallest", "best"] | None = None
    # A track's index in the container, or for sound and subtitles a language code.
    video: int | None = None
    audio: int | str | None = None  # Or several, such as "3,4".
    channels: int | str | None = None  # Of that sound, from 1, such as "3,4" or "1-6".
    # Whether the source is a feed that must be drained; by default its URL and length decide.
    live: bool | None = None
    reconnect: bool = True
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 5.0
    hardware: str | None = None
    format: str | None = None
    options: dict[str, str] = {}
    # The part to analyse, in seconds, and the region.
    start: Annotated[float, Meta(ge=0, le=1e8)] = 0.0
    end: Annotated[float, Meta(gt=0, le=1e8)] | None = None
    crop: str | None = None
    rate: float | str | None = None  # Of images and arrays, which have no times of their own.

    def __post_init__(self) -> None:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the end, {self.end:g}, must come after the start, {self.start:g}")
        if self.channels is not None and not re.fullmatch(_CHANNELS, str(self.channels), re.ASCII):
            raise ValueError(f"channels are numbers such as 3,4 or 1-6, not {self.channels!r}")
        if self.crop is not None:
            parse_region(self.crop)
        if self.rate is not None:
            parse_rate(str(self.rate))

    @property
    def is_excerpt(self) -> bool:
        return bool(self.start or self.end)

    @property
    def ends(self) -> bool:
        """Whether even a feed would."""
        return bool(self.end) or not self.reconnect

    @property
    def frame_rate(self) -> Fraction:
        if self.rate is None:
            raise UsageError("images and arrays need a frame rate, such as --rate 25 or rate=25")
        return parse_rate(str(self.rate))

    def for_cutting(self) -> "InputSettings":
        """These settings, for a job that keeps pictures of the source."""
        return replace(self, variant=self.variant or "best")


class IngestOptions(Struct, frozen=True, kw_only=True):
    input: InputSettings
    reads: frozenset[str]  # Any of "sound", "stills", "greys" and "captions".
    realtime: bool
    subtitles: str | None
    text: TextSettings
    # Where to record the source, if anywhere, and how many seconds of it to keep.
    record_in: Path | None
    record_for: float
    briefest: float = math.inf  # Seconds. The shortest signal that is looked for.
