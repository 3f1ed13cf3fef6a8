"""Cues of TTML and DFXP documents, whose frame and tick times pysubs2 does not read."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from streamsal.ingest.captions.markup import tidy

TimedText = tuple[float, float, str]

_OFFSET = re.compile(r"([\d.]+)(h|ms|m|s|f|t)?")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([\d.,]+)(?:[:;]([\d.]+))?")


def parse_ttml(text: str) -> list[TimedText]:
    """Each paragraph's start, end and text. Raises `ValueError` for a broken document."""
    try:
        root = ElementTree.fromstring(text.strip())
        return list(_walk(root, 0.0, None, _units(root)))
    except (ElementTree.ParseError, RecursionError, ZeroDivisionError) as error:
        raise ValueError(str(error)) from None


def _units(root: ElementTree.Element) -> dict[str, float]:
    """The seconds in each unit of time."""
    given = {_local(key): value for key, value in root.attrib.items()}
    above, below = map(float, given.get("frameRateMultiplier", "1 1").split())
    frame = below / above / float(given.get("frameRate", 30))
    tick = frame if "frameRate" in given else 1.0
    if "tickRate" in given:
        tick = 1 / float(given["tickRate"])
    # A timecode's second is a count of frames, and so longer than a second unless some are dropped.
    counted = given.get("timeBase") == "smpte" and given.get("dropMode", "nonDrop") == "nonDrop"
    second = below / above if counted else 1.0
    return {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": frame, "t": tick, "clock": second}


def _walk(
    node: ElementTree.Element, origin: float, end: float | None, units: dict[str, float]
) -> Iterator[TimedText]:
    start = origin + _seconds(node.get("begin", "0"), units)
    if "end" in node.attrib:
        end = origin + _seconds(node.attrib["end"], units)
    elif "dur" in node.attrib:
        end = start + _seconds(node.attrib["dur"], units)
    if _local(node.tag) in ("p", "span") and end is not None:
        yield start, end, tidy(_text(node))
    else:
        for child in node:
            yield from _walk(child, start, end, units)


def _text(node: ElementTree.Element) -> str:
    if _local(node.tag) not in ("p", "span"):
        return "\n" * (_local(node.tag) == "br")
    parts = [_text(child) + (child.tail or "").replace("\n", " ") for child in node]
    return (node.text or "").replace("\n", " ") + "".join(parts)


def _seconds(time: str, units: dict[str, float]) -> float:
    if match := _OFFSET.fullmatch(time.strip()):
        return float(match[1]) * units[match[2] or "s"]
    if match := _CLOCK.fullmatch(time.strip()):
        hours, minutes, seconds, frames = (float(x.replace(",", ".")) for x in match.groups("0"))
        return (3600 * hours + 60 * minutes + seconds) * units["clock"] + frames * units["f"]
    raise ValueError(f"{time[:40]!r} is not a time")


def _local(name: str) -> str:
    return name.rpartition("}")[2]
