"""Settings of the `[text]` table."""

import codecs
import re
from typing import Annotated, Literal

from msgspec import Meta

from streamsal.stream.options import Options


class TextSettings(Options, frozen=True):
    # The language to prefer where there are several sidecars or tracks.
    language: str = "en"
    # A subtitle track's index in the container; it goes before any file beside the video.
    track: int | None = None
    page: Annotated[int, Meta(ge=100, le=899)] | None = None  # Of teletext; likewise.
    service: Annotated[int, Meta(ge=1, le=63)] | None = None  # Of CEA-708; likewise.
    # The first picture's, which the times of a subtitle file count from.
    timecode: str | None = None
    encoding: str | None = None
    channel: Literal[1, 2, 3, 4] = 1
    # How far the closed captions in the picture trail the speech.
    delay: Annotated[float, Meta(ge=0, le=60)] = 0.0
    align: bool = True

    @property
    def names_a_track(self) -> bool:
        return (self.track, self.page, self.service) != (None, None, None)

    def __post_init__(self) -> None:
        if self.service is not None and (self.track, self.page) != (None, None):
            raise ValueError("service: captions in the picture have no track or page")
        if self.timecode and not re.fullmatch(r"\d\d?:\d\d:\d\d[:;]\d{2,3}", self.timecode):
            raise ValueError(f"timecode: {self.timecode!r} is not of the form 01:00:00:00")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding: {self.encoding!r} is not a known encoding") from None
