"""Plain text from the markup of subtitle formats."""

import html
import re

# Only what subtitle formats define is markup; anything else in angle brackets is the cue's text.
_TAG = re.compile(
    r"""
      <rt>[^<]*
    | </?\ ?(?: [biusc] | v | em | strong | font | span | lang | ruby | rt ) (?:[ .][^<>\n]*)? >
    | <[\d:.]{9,13}>
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DRAWING = re.compile(r"\\p[1-9][^{}]{0,500}\}[^{]*")
_ENTITY = re.compile(r"&#?\w{2,8};")


def from_html(text: str) -> str:
    """The text of a SubRip or WebVTT cue, in which ASS overrides are common too."""
    text = re.sub(r"<(?:br|BR) ?/?>|\\N", "\n", _TAG.sub("", text))
    text = re.sub(r"\{(?:\\[^{}]*|/?[biu])\}", "", text)
    return tidy(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def from_ass(text: str) -> str:
    """The text of an ASS event, without overrides, comments and drawings."""
    text = re.sub(r"\{[^{}]*\}", "", _DRAWING.sub("}", text))
    return tidy(re.sub(r"\\[Nn]", "\n", text).replace("\\h", " "))


def tidy(text: str) -> str:
    """Single spaces, no empty lines, and no invisible characters."""
    text = re.sub("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]", "", text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
