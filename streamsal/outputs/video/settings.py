"""How clips are encoded, and where those of a live feed go."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from msgspec import Meta

from streamsal.stream.options import Options

Speed = Literal[
    "ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow"
]

StillFormat = Literal["jpg", "png", "webp"]

_SIDE = r"\s*(\d{1,5}(?:\.\d{1,5})?)\s*"
_MOST_SLENDER = 10  # Past this a crop is a sliver, and surely a slip of the hand.


class ClipSettings(Options, frozen=True):
    # Where a live run records its feed and writes its skim segments. None records nothing.
    folder: Annotated[str, Meta(min_length=1)] | None = None
    # Seconds for which the feed, and the clips cut from it, stay on disk.
    keep: Annotated[float, Meta(ge=60, le=7 * 86_400)] = 1800.0
    keep_clips: Annotated[float, Meta(ge=60)] = 7 * 86_400.0
    # x264's constant rate factor and preset.
    crf: Annotated[float, Meta(ge=0, le=51)] = 22.0
    speed: Speed = "veryfast"
    # Width to height, such as "9:16", to which clips are cropped. None keeps the source's.
    aspect: str | None = None
    # Pixels across, after any crop; the height keeps the shape. None keeps the source's size.
    width: Annotated[int, Meta(ge=16, le=8192)] | None = None

    def __post_init__(self) -> None:
        if self.keep_clips < self.keep:
            raise ValueError("keep_clips must be at least keep")
        if self.aspect is not None:
            parse_aspect(self.aspect)


def parse_aspect(text: str) -> Fraction:
    """Width over height.

    >>> parse_aspect("1.91:1")
    Fraction(191, 100)
    """
    if match := re.fullmatch(f"{_SIDE}:{_SIDE}", text, re.ASCII):
        width, height = map(Fraction, match.groups())
        if 0 < max(width, height) <= _MOST_SLENDER * min(width, height):
            return width / height
    limits = f"from 1:{_MOST_SLENDER} to {_MOST_SLENDER}:1"
    raise ValueError(f"aspect is WIDTH:HEIGHT {limits}, such as 9:16, not {text!r}")


def channel_folder(settings: ClipSettings, name: str) -> Path:
    """The folder of one channel. Whatever its name, it lies directly in `settings.folder`."""
    assert settings.folder is not None
    escaped = quote(name, safe=" ")
    return Path(settings.folder, "%2E" + escaped[1:] if escaped.startswith(".") else escaped)
