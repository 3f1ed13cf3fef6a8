"""The cues in the text of a subtitle file, whatever its format."""

import re

from streamsal.ingest.captions.markup import from_ass, from_html
from streamsal.ingest.captions.timed_text import Document, TimedText

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,9}))?"
_TIMING = re.compile(rf"[ \t]*{_TIME}[ \t]*[-\u2013\u2014]{{1,3}} ?>[ \t]*{_TIME}(?:\s.*)?")
_ASIDE = re.compile(r"\n[ \t]*\n(?:NOTE|STYLE|REGION)\b.*(?:\n(?!.*-->).+)*")


def parse_document(text: str, channel: int = 1) -> Document:
    """Raises `ValueError`, which says what is wrong."""
    text = text.lstrip("\ufeff \t\n")
    if re.search(r"\A(?=<)(?s:.{0,4000}?)<(\w+:)?tt[\s>]", text):
        from streamsal.ingest.captions.documents import parse_ttml

        return parse_ttml(text)
    if text.startswith("Scenarist_SCC"):
        from streamsal.ingest.captions.scc import parse_scc

        return parse_scc(text, channel)
    is_ass = re.search(r"^\[(Script Info|Events)\]", text, re.M)
    return Document(_parse_ass(text) if is_ass else _parse_arrows(text))


def _parse_arrows(text: str) -> list[TimedText]:
    """SubRip and WebVTT. pysubs2 would read WebVTT's comments and cue names as speech."""
    is_webvtt = text.startswith("WEBVTT")
    cues: list[tuple[float, float, list[str]]] = []
    for line in (_ASIDE.sub("", text) if is_webvtt else text).split("\n"):
        if timing := _TIMING.fullmatch(line):
            if cues:
                _drop_name(cues[-1][2], is_webvtt)
            times = timing.groups("0")
            cues.append((_seconds(*times[:4]), _seconds(*times[4:]), []))
        elif re.match(r"\s*-?\d+:\d.{0,20}-->", line):
            raise ValueError(f"cannot read the times in {line.strip()[:60]!r}")
        elif cues:
            cues[-1][2].append(line.strip())
    if not cues and not is_webvtt and text.strip():
        raise ValueError("it is not SRT, WebVTT, ASS, TTML, SCC or EBU STL")
    return [(start, end, from_html("\n".join(lines))) for start, end, lines in cues]


def _drop_name(lines: list[str], is_webvtt: bool) -> None:
    """Take the next cue's number or name off the end of this cue's lines."""
    filled = [index for index, line in enumerate(lines) if line]
    if not filled:
        return
    last = filled[-1]
    is_apart = last > 0 and not lines[last - 1]
    is_attached = last == len(lines) - 1
    if lines[last].strip("\ufeff").isdigit():
        is_name = is_apart or is_attached
    else:
        is_name = is_webvtt and is_apart and is_attached
    if is_name:
        del lines[last]


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _parse_ass(text: str) -> list[TimedText]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(text, "ass" if "[V4+" in text else "ssa").events
    except (pysubs2.Pysubs2Error, LookupError, TypeError) as error:
        raise ValueError(str(error)) from None
    return [
        (event.start / 1000, event.end / 1000, from_ass(event.text))
        for event in events
        if not event.is_comment
    ]
