"""Frame rates, and SMPTE timecode with drop-frame counting at 30000/1001 and 60000/1001."""

import re
from fractions import Fraction

from streamsal.errors import UsageError


def parse_rate(text: str) -> Fraction:
    """A frame rate, taking 23.976 and its like for the rates that they stand for.

    >>> parse_rate("29.97")
    Fraction(30000, 1001)
    """
    if not re.fullmatch(r"\d{1,12}(\.\d{1,20}|/[1-9]\d{0,12})?", text) or not (
        0.01 <= (rate := Fraction(text)) <= 1000
    ):
        raise UsageError(f"{text!r} is not a frame rate, such as 25, 29.97 or 24000/1001")
    television = Fraction(1000 * round(rate), 1001)
    return television if "." in text and rate > 23 and abs(rate - television) < 0.005 else rate


def is_drop_frame(rate: Fraction, start: str | None = None) -> bool:
    """Whether to count drop-frame: as the source's own timecode does, else wherever it exists."""
    return rate in (Fraction(30000, 1001), Fraction(60000, 1001)) and (not start or ";" in start)


def to_timecode(frame: int, rate: Fraction, start: str | None = None) -> str:
    """The timecode of the frame that lies `frame` frames after the timecode `start`.

    >>> to_timecode(1800, Fraction(30000, 1001))
    '00:01:00;02'
    """
    base = max(round(rate), 1)
    dropped = base // 15 if is_drop_frame(rate, start) else 0
    frame += to_frames(start, rate) if start else 0
    tens, rest = divmod(frame, 600 * base - 9 * dropped)
    frame += dropped * (9 * tens + max(rest - dropped, 0) // (60 * base - dropped))
    seconds, frame = divmod(frame, base)
    clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}{';' if dropped else ':'}{frame:02}"


def to_frames(timecode: str, rate: Fraction) -> int:
    """Frames since 00:00:00:00. Raises `ValueError` for anything but a timecode."""
    hours, minutes, seconds, frames = map(int, re.split("[:;.]", timecode))
    base = max(round(rate), 1)
    dropped = base // 15 if is_drop_frame(rate, timecode) else 0
    minutes += 60 * hours
    return (60 * minutes + seconds) * base + frames - dropped * (minutes - minutes // 10)
