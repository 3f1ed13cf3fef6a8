"""What a source is, and how to name it without its secrets."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, BinaryIO

from streamsal.redaction import public_argument, redact

FEED_SCHEMES = ("udp", "rtp", "tcp", "srt", "rtsp", "rtsps", "rtmp", "rtmps")
DEVICE_SCHEMES = ("camera", "mic")
FRAME_NUMBER = re.compile(r"%0?\d?d")


@dataclass(frozen=True)
class Arrays:
    """Pictures from a program, and perhaps their sound: one array, or its pieces."""

    frames: Iterable[Any]
    sound: Any = None
    sample_rate: int | None = None

    def __str__(self) -> str:
        return "<frames>"


@dataclass(frozen=True)
class OpenFile:
    file: BinaryIO

    def __str__(self) -> str:
        return "<file>"


Source = str | Arrays | OpenFile  # `str` of one is its name.


def scheme(source: str) -> str:
    """The protocol of a URL, the kind of a device, or "" for a path and standard input."""
    if source.startswith("/dev/video"):
        return "camera"
    kind, colon, rest = source.partition(":")
    known = kind in DEVICE_SCHEMES or (rest.startswith("//") and kind.isalnum())
    return kind.lower() if colon and known else ""


def is_sequence(source: str) -> bool:
    """Whether it names images: by their folder, or by a pattern such as `%04d.png`."""
    if os.path.isdir(source):
        return True
    return bool(FRAME_NUMBER.search(PurePath(source).name)) and not os.path.lexists(source)


def encodable(text: str) -> str:
    """`text` without the stray bytes that a file name or an argument may hold."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def public_name(source: str) -> str:
    """The source as events and messages show it."""
    return encodable(public_argument(source))


def source_name(source: Source | None, given: str | None) -> str:
    """The name that a source's events carry."""
    return encodable(redact(given or default_name(str(source or "-"))))


def default_name(source: str) -> str:
    """The name that events carry when the user gives none."""
    if source == "-":
        return "stdin"
    name = public_name(source)
    if name in ("<frames>", "<file>"):
        return name[1:-1]
    if scheme(source) or "://" in name:
        kind, _, address = name.partition("://")
        return address.strip("*") or kind
    path = PurePath(name)
    # An image sequence is named by what comes before its number, or else by its folder.
    stem = re.sub(rf"[ ._-]*{FRAME_NUMBER.pattern}$", "", path.stem)
    return stem or path.parent.name or name
