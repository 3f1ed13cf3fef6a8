"""Scenarist files: the byte pairs of CEA-608, with the timecodes at which they are sent."""

import re
from fractions import Fraction

from streamsal.ingest.captions.line21 import Line21
from streamsal.ingest.captions.timed_text import Document
from streamsal.timecode import to_frames

_RATE = Fraction(30000, 1001)
_FIRST_FIELD = b"\xfc"
_LINE = re.compile(r"(\d\d?[:;.]\d\d[:;.]\d\d)([:;.,])(\d\d)((?:\s+[0-9a-fA-F]{4})*)")


def parse_scc(text: str, channel: int) -> Document:
    """One pair is sent a frame, so a caption shows some time after its line's timecode."""
    decoder, mark, length = Line21(channel), ":", float(1 / _RATE)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.lstrip("\ufeff").startswith("Scenarist_SCC"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise ValueError(f"line {number} is not a timecode and byte pairs: {line[:40]!r}")
        mark = ":" if match[2] == ":" else ";"  # Any other means drop-frame.
        first = to_frames(f"{match[1]}{mark}{match[3]}", _RATE)
        for frame, pair in enumerate(match[4].split(), first):
            decoder.feed(_FIRST_FIELD + bytes.fromhex(pair), round(frame * length, 6))

    def seconds(hours: int, minutes: int, seconds: int) -> float:
        return to_frames(f"{hours}:{minutes}:{seconds}{mark}0", _RATE) * length

    captions = decoder.take(float("inf"))
    return Document([(cue.start, cue.end, cue.text) for cue in captions], None, seconds)
