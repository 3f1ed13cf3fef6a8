"""Scenarist files: the byte pairs of CEA-608, with the timecodes at which they are sent."""

import re
from fractions import Fraction

from streamsal.ingest.captions.line21 import Line21
from streamsal.ingest.captions.timed_text import Document
from streamsal.timecode import to_frames

_RATE = Fraction(30000, 1001)
_FIRST_FIELD = b"\xfc"
# Some programs leave out the parity bit, which guards nothing in a file.
_ODD = bytes(byte ^ (byte.bit_count() % 2 == 0) << 7 for byte in range(256))
_LINE = re.compile(r"(\d\d?[:;.]\d\d[:;.]\d\d)([:;.,])(\d\d)((?:\s+[0-9a-fA-F]{4})*)")


def parse_scc(text: str, channel: int) -> Document:
    """One pair is sent a frame, so a caption shows some time after its line's timecode."""
    decoder, mark, length = Line21(channel), ":", float(1 / _RATE)
    stated = free = 0  # The frame that the line before named, and the first after its pairs.
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.lstrip("\ufeff").startswith("Scenarist_SCC"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise ValueError(f"line {number} is not a timecode and byte pairs: {line[:40]!r}")
        mark = ":" if match[2] == ":" else ";"  # Any other means drop-frame.
        before, stated = stated, to_frames(f"{match[1]}{mark}{match[3]}", _RATE)
        free = stated if stated < before else max(stated, free)  # A line waits for the one before.
        for pair in map(bytes.fromhex, match[4].split()):
            decoder.feed(_FIRST_FIELD + pair.translate(_ODD), round(free * length, 6))
            free += 1

    def seconds(hours: int, minutes: int, seconds: int) -> float:
        return to_frames(f"{hours}:{minutes}:{seconds}{mark}0", _RATE) * length

    captions = decoder.take(float("inf"))
    return Document([(cue.start, cue.end, cue.text) for cue in captions], None, seconds)
