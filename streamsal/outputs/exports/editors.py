"""Timelines for editing programs.

OpenTimelineIO writes only its own format. Its EDL adapter drops the sound and the drop-frame flag,
its FCPXML one fails at 30000/1001, and its Final Cut Pro 7 one links no clips.
"""

import logging
import re
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

from streamsal.errors import UsageError
from streamsal.outputs.exports.cutlist import CutList
from streamsal.outputs.exports.media import document, picture_of, sounds_of
from streamsal.timecode import to_timecode

log = logging.getLogger(__name__)

_EDL_EVENTS = 999
_TRACK_TYPES = {1: "Mono", 2: "Stereo", 6: "5.1", 8: "7.1"}  # Resolve's names.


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
    picture, sounds = picture_of(cuts.started), sounds_of(cuts.started)

    def add(parent: ElementTree.Element, tag: str, **fields: Any) -> ElementTree.Element:
        present = {key: str(value) for key, value in fields.items() if value is not None}
        return ElementTree.SubElement(parent, tag, present)

    def time(frames: int) -> str:
        return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"

    root = ElementTree.Element("fcpxml", version="1.8")
    resources = add(root, "resources")
    add(resources, "format", id="r1", frameDuration=time(1), **picture.shown)
    if anamorphic := picture.pixel_aspect != 1:
        across, down = picture.pixel_aspect.as_integer_ratio()
        stored = {"width": picture.width, "height": picture.height, "paspH": across, "paspV": down}
        add(resources, "format", id="r3", frameDuration=time(1), **stored)
    asset = add(
        resources,
        "asset",
        id="r2",
        name=cuts.title,
        src=cuts.media_url,
        start=time(origin),
        duration=time(cuts.length),
        format="r3" if anamorphic else "r1",
        hasVideo=1,
        hasAudio=int(bool(sounds)),
        # An asset's clip holds its picture and all of these, as one.
        audioSources=len(sounds) or None,
        audioChannels=sum(sound.channels for sound in sounds) or None,
        audioRate=sounds[0].rate if sounds else None,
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
            format="r3" if anamorphic else None,
            name=clip.name,
            offset=time(origin + clip.position),
            start=time(origin + clip.start),
            duration=time(clip.length),
            tcFormat=counting,
        )
    return document(root)


def write_otio(cuts: CutList) -> str:
    import opentimelineio as otio

    rate, origin, clips = float(cuts.rate), cuts.origin, cuts.clips()

    def frames(start: int, length: int) -> Any:
        times = (otio.opentime.RationalTime(count, rate) for count in (origin + start, length))
        return otio.opentime.TimeRange(*times)

    # Adapters and Resolve take what OpenTimelineIO has no place for from metadata in their names.
    counting = {"displayformat": "DF" if cuts.drop_frame else "NDF"}
    reel = {"reel": {"name": cuts.reel}} if cuts.reel else {}
    size = picture_of(cuts.started).shown
    picture = {"media": {"video": {"format": {"samplecharacteristics": size}}}} if size else {}
    timeline = otio.schema.Timeline(
        cuts.title,
        global_start_time=frames(0, 0).start_time,
        metadata={"fcp_xml": {"timecode": counting, **picture}},
    )
    timecode: dict[str, Any] = {"fcp_xml": {"timecode": counting | reel}}
    media = otio.schema.ExternalReference(cuts.media_url, frames(0, cuts.length), timecode)

    def add_track(name: str, kind: str, index: int, **resolve: Any) -> Any:
        track = otio.schema.Track(name, kind=kind)
        timeline.tracks.append(track)
        source = {"sourcetrack": {"mediatype": kind.lower(), "trackindex": index}}
        notes = {"fcp_xml": source} | ({"cmx_3600": {"reel": cuts.reel}} if cuts.reel else {})
        for group, (title, start, length, _) in enumerate(clips, 1):
            linked: Any = notes | {"Resolve_OTIO": {"Link Group ID": group, **resolve}}
            track.append(otio.schema.Clip(title, media.clone(), frames(start, length), linked))
        return track

    add_track("Video", "Video", 1)
    for number, sound in enumerate(sounds_of(cuts.started)):
        channels = [
            {"Source Channel ID": channel, "Source Track ID": number}
            for channel in range(sound.channels)
        ]
        track = add_track(sound.name, "Audio", sound.first_channel, Channels=channels)
        if kind := _TRACK_TYPES.get(sound.channels):
            track.metadata["Resolve_OTIO"] = {"Audio Type": kind}
    return otio.adapters.write_to_string(timeline, "otio_json")
