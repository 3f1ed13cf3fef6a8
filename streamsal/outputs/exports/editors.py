"""Timelines for editing programs.

OpenTimelineIO writes its own format and Final Cut Pro 7's. Its other adapters are not used to
write: the EDL one drops the sound and the drop-frame flag, and the FCPXML one fails at 30000/1001.
"""

import logging
import re
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

from streamsal.errors import UsageError
from streamsal.outputs.exports.cutlist import CutList
from streamsal.timecode import to_timecode

log = logging.getLogger(__name__)

_EDL_EVENTS = 999
_SMPTE_RATES = (24, 25, 30, 48, 50, 60)  # OpenTimelineIO writes timecodes at no others.


def write_edl(cuts: CutList) -> str:
    """CMX 3600."""
    reel = cuts.reel or "AX"
    if not re.fullmatch(r"[\w-]{1,32}", reel, re.ASCII):
        raise UsageError(f"an EDL's reel name is up to 32 letters, digits, _ or -, not {reel!r}")
    channels = "AA/V" if cuts.has_sound else "V"
    rate, origin, clips = cuts.rate, cuts.start_timecode, cuts.clips()
    if len(clips) > _EDL_EVENTS:
        log.warning("some editors read only %d of this EDL's %d events", _EDL_EVENTS, len(clips))
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", PurePath(cuts.media).name)
    lines = [f"TITLE: {cuts.title[:70]}", f"FCM: {'DROP' if cuts.drop_frame else 'NON-DROP'} FRAME"]
    for number, clip in enumerate(clips, 1):
        frames = (at + step for at in (clip.start, clip.position) for step in (0, clip.length))
        timecodes = " ".join(to_timecode(frame, rate, origin) for frame in frames)
        lines += [
            "",
            f"{number:03}  {reel:8} {channels:5} C        {timecodes}",
            f"* FROM CLIP NAME: {name}",
            f"* COMMENT: {clip.name}",
        ]
    return "\n".join(lines) + "\n"


def write_fcpxml(cuts: CutList) -> str:
    """FCPXML 1.8, of Final Cut Pro 10.4 and later. Times are exact fractions of a second."""
    rate, origin, clips = cuts.rate, cuts.origin, cuts.clips()

    def add(parent: ElementTree.Element, tag: str, **fields: Any) -> ElementTree.Element:
        present = {key: str(value) for key, value in fields.items() if value is not None}
        return ElementTree.SubElement(parent, tag, present)

    def time(frames: int) -> str:
        return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"

    root = ElementTree.Element("fcpxml", version="1.8")
    resources = add(root, "resources")
    add(resources, "format", id="r1", frameDuration=time(1), width=cuts.width, height=cuts.height)
    asset = add(
        resources,
        "asset",
        id="r2",
        name=cuts.title,
        src=cuts.media_url,
        start=time(origin),
        duration=time(cuts.length),
        format="r1",
        hasVideo=1,
        hasAudio=int(cuts.has_sound),
    )
    if cuts.reel:
        add(add(asset, "metadata"), "md", key="com.apple.proapps.studio.reel", value=cuts.reel)
    counting = "DF" if cuts.drop_frame else "NDF"
    sequence = add(
        add(add(root, "event", name="streamsal"), "project", name=cuts.title),
        "sequence",
        format="r1",
        duration=time(sum(clip.length for clip in clips)),
        tcStart=time(origin),
        tcFormat=counting,
    )
    spine = add(sequence, "spine")
    for clip in clips:
        add(
            spine,
            "asset-clip",
            ref="r2",
            name=clip.name,
            offset=time(origin + clip.position),
            start=time(origin + clip.start),
            duration=time(clip.length),
            tcFormat=counting,
        )
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE fcpxml>\n{body}\n'


def write_otio(cuts: CutList) -> str:
    return _through_otio(cuts, "otio_json")


def write_fcp7(cuts: CutList) -> str:
    """The XML of Final Cut Pro 7 (xmeml), which Premiere Pro and Resolve import."""
    if cuts.rate.denominator not in (1, 1001) or round(cuts.rate) not in _SMPTE_RATES:
        raise UsageError(f"fcp7 cannot hold a rate of {cuts.rate}; set a usual one with --rate")
    return _through_otio(cuts, "fcp_xml")


def _through_otio(cuts: CutList, adapter: str) -> str:
    import opentimelineio as otio

    rate, origin, clips = float(cuts.rate), cuts.origin, cuts.clips()

    def frames(start: int, length: int) -> Any:
        times = (otio.opentime.RationalTime(count, rate) for count in (origin + start, length))
        return otio.opentime.TimeRange(*times)

    # The adapters take what OpenTimelineIO has no place for from metadata under their own names.
    counting = {"displayformat": "DF" if cuts.drop_frame else "NDF"}
    reel = {"reel": {"name": cuts.reel}} if cuts.reel else {}
    size = {"samplecharacteristics": {"width": cuts.width, "height": cuts.height}}
    picture = {"media": {"video": {"format": size}}} if cuts.width else {}
    timeline = otio.schema.Timeline(
        cuts.title,
        global_start_time=frames(0, 0).start_time,
        metadata={"fcp_xml": {"timecode": counting, **picture}},
    )
    notes: dict[str, Any] = {"fcp_xml": {"timecode": counting | reel}}
    media = otio.schema.ExternalReference(cuts.media_url, frames(0, cuts.length), notes)
    for kind in ("Video", "Audio") if cuts.has_sound else ("Video",):
        track = otio.schema.Track(kind, kind=kind)
        timeline.tracks.append(track)
        notes = {"fcp_xml": {"sourcetrack": {"mediatype": kind.lower(), "trackindex": 1}}}
        if cuts.reel:
            notes["cmx_3600"] = {"reel": cuts.reel}
        for name, start, length, _ in clips:
            track.append(otio.schema.Clip(name, media.clone(), frames(start, length), notes))
    return otio.adapters.write_to_string(timeline, adapter)
