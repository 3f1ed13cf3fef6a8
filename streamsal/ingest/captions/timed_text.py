"""What the readers of subtitle formats return."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

MAX_CUE_CHARACTERS = 2000

TimedText = tuple[float, float, str]  # A cue's start, end and text.


def clock_seconds(hours: int, minutes: int, seconds: int) -> float:
    return 3600 * hours + 60 * minutes + seconds


class Document(NamedTuple):
    cues: list[TimedText]
    language: str | None = None
    # If its times are timecodes: the time that it gives to one, which depends on how it counts.
    timecode_seconds: Callable[[int, int, int], float] | None = None
    start_timecode: str | None = None  # The programme's, if the document states it.

    def in_order(self) -> list[TimedText]:
        """The cues that have text."""
        return sorted((cue for cue in self.cues if cue[2]), key=lambda cue: cue[0])


def split_long(cue: TimedText) -> list[TimedText]:
    """A cue of over `MAX_CUE_CHARACTERS` as several, which share its time."""
    start, end, text = cue
    if len(text) <= MAX_CUE_CHARACTERS:
        return [cue]
    parts = textwrap.wrap(text, MAX_CUE_CHARACTERS)
    pace, cues = (end - start) / sum(map(len, parts)), []
    for part in parts:
        cues.append((start, start := start + pace * len(part), part))
    return cues
