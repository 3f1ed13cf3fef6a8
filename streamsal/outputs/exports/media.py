"""What the editors' formats share: the source's picture and sound tracks, and XML."""

from fractions import Fraction
from typing import NamedTuple
from xml.etree import ElementTree

import msgspec

from streamsal.events import Stream

_MOST_CHANNELS = 64


class Picture(NamedTuple):
    """Upright, as editors report a file that has a rotation tag."""

    width: int | None
    height: int | None
    pixel_aspect: Fraction

    @property
    def shown(self) -> dict[str, int]:
        """The size in square pixels, at full resolution; empty where it is not known."""
        if not (self.width and self.height):
            return {}
        if self.pixel_aspect == 1:
            return {"width": self.width, "height": self.height}
        across, down = (max(a, Fraction(1)) for a in (self.pixel_aspect, 1 / self.pixel_aspect))
        sides = {"width": self.width * across, "height": self.height * down}
        return {name: 2 * round(side / 2) for name, side in sides.items()}


class Sound(NamedTuple):
    name: str
    channels: int
    rate: int | None
    first_channel: int  # Among those of all tracks, from 1.


class _Listed(msgspec.Struct):
    channels: int | None = None
    sample_rate: int | None = None
    language: str | None = None
    program: int | None = None
    used: bool = False


def picture_of(started: Stream) -> Picture:
    try:
        aspect = abs(Fraction(started.pixel_aspect or 1)) or Fraction(1)
    except (ValueError, ZeroDivisionError):
        aspect = Fraction(1)  # The events may be another program's.
    if round((started.rotation or 0) / 90) % 2:
        return Picture(started.height, started.width, 1 / aspect)
    return Picture(started.width, started.height, aspect)


def sounds_of(started: Stream) -> list[Sound]:
    """The programme's sound tracks whose channels are known, or else one in stereo."""
    listed = [track for track in started.tracks or () if track.get("kind") == "audio"]
    try:
        tracks = msgspec.convert(listed, list[_Listed])
    except msgspec.ValidationError:
        tracks = []
    sounds: list[Sound] = []
    for track in tracks:
        if track.channels and (track.used or track.program in (None, started.program)):
            name = f"Audio {len(sounds) + 1}" if sounds else "Audio"
            name += f" ({track.language})" if track.language not in (None, "und") else ""
            first = 1 + sum(sound.channels for sound in sounds)
            channels = min(abs(track.channels), _MOST_CHANNELS)
            sounds.append(Sound(name, channels, track.sample_rate, first))
    return sounds or ([Sound("Audio", 2, None, 1)] if listed else [])


def document(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'
