"""The tags by which a playlist states cues."""

import logging
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from streamsal import scte35
from streamsal.ingest.parts import TaggedCue

log = logging.getLogger(__name__)

CUE_TAGS = ("#EXT-X-DATERANGE", "#EXT-OATCLS-SCTE35", "#EXT-X-SCTE35", "#EXT-X-CUE")

_ATTRIBUTE = re.compile(r'(?:^|,)\s*([\w-]+)=(?:"([^"]*)"|([^,]*))')
_LONGEST_TAG = 32 << 10  # A message has at most 4 kB.


class DatedCue(Struct):
    identity: tuple[str, str]  # The same in every reload.
    date: float
    fields: dict[str, Any]


def unix_time(date: datetime) -> float:
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def read_cue_tags(
    lines: Iterable[str], *, has_dates: bool
) -> tuple[list[TaggedCue], list[DatedCue]]:
    """The cues at the start of the segment that these lines precede, and those that have a date."""
    here: list[dict[str, Any]] = []
    dated: list[DatedCue] = []
    for line in lines:
        tag, _, value = line[:_LONGEST_TAG].partition(":")
        attributes = {name.upper(): a or b for name, a, b in _ATTRIBUTE.findall(value)}
        try:
            if tag == "#EXT-X-DATERANGE":
                dated += _date_range(attributes)
            elif tag == "#EXT-OATCLS-SCTE35":
                here.append(scte35.parse(b64decode(value)))
            elif tag == "#EXT-X-SCTE35" and attributes.get("CUE-OUT") != "CONT":
                here.append(scte35.parse(b64decode(attributes["CUE"])))
            elif tag in ("#EXT-X-CUE-OUT", "#EXT-X-CUE-IN"):
                out = tag.endswith("OUT")
                duration = _seconds(attributes.get("DURATION", value)) if out else None
                bare = {"command": "splice_insert", "scte35": "", "out_of_network": out}
                here.append(bare | {"duration": duration})
        except (ValueError, KeyError):
            log.debug("skipped a damaged %s", tag)
    if not has_dates:
        here, dated = [cue.fields for cue in dated] + here, []
    # A tag with no message may still know the length that the message leaves out.
    stated = next((c["duration"] for c in here if not c["scte35"] and c["duration"]), None)
    messages = [fields for fields in (*here, *(cue.fields for cue in dated)) if fields["scte35"]]
    if len({fields["scte35"] for fields in messages}) == 1:
        for fields in messages:
            fields["duration"] = fields["duration"] or stated
    return [TaggedCue(0.0, fields) for fields in here], dated


def _date_range(attributes: dict[str, str]) -> Iterator[DatedCue]:
    for name in ("SCTE35-CMD", "SCTE35-OUT", "SCTE35-IN"):
        if name not in attributes:
            continue
        fields = scte35.parse(bytes.fromhex(attributes[name].lower().removeprefix("0x")))
        date = unix_time(datetime.fromisoformat(attributes["START-DATE"]))
        length = _seconds(attributes.get("DURATION", ""))
        if name != "SCTE35-IN":
            planned = _seconds(attributes.get("PLANNED-DURATION", ""))
            fields["duration"] = fields["duration"] or length or planned
        elif "END-DATE" in attributes:
            date = unix_time(datetime.fromisoformat(attributes["END-DATE"]))
        else:
            date += length or 0
        yield DatedCue((attributes.get("ID", ""), fields["scte35"]), date, fields)


def _seconds(text: str) -> float | None:
    match = re.match(r'\s*"?(\d{1,6}(\.\d*)?)', text)
    return float(match[1]) or None if match else None
