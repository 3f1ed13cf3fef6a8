"""The XML of Final Cut Pro 7, which Premiere Pro and Resolve import."""

import re
from pathlib import PurePath
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

from streamsal.errors import UsageError
from streamsal.outputs.exports.cutlist import CutList
from streamsal.outputs.exports.media import Sound, document, picture_of, sounds_of

_GANGED = {2: "Stereo", 6: "5.1"}  # Premiere makes one track of these channels again.
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class _Track(NamedTuple):
    """The format has a track for each channel of sound."""

    kind: str
    place: int  # Among those of its kind, from 1: the same in the source and on the timeline.
    attributes: dict[str, str]


def write_fcp7(cuts: CutList) -> str:
    base, ntsc = round(cuts.rate), cuts.rate.denominator == 1001
    if cuts.rate * (1001 if ntsc else 1000) != base * 1000:
        raise UsageError(f"fcp7 cannot hold a rate of {cuts.rate}; set a whole one with --rate")
    rate = {"timebase": base, "ntsc": "TRUE" if ntsc else "FALSE"}
    timecode = {
        "rate": rate,
        "string": cuts.start_timecode,
        "frame": cuts.origin,
        "displayformat": "DF" if cuts.drop_frame else "NDF",
    }
    clips, sounds, tracks = cuts.clips(), sounds_of(cuts.started), [_Track("video", 1, {})]
    tracks += [track for sound in sounds for track in _exploded(sound)]
    size = picture_of(cuts.started).shown
    square = {"rate": rate, **size, "anamorphic": "FALSE", "pixelaspectratio": "square"}

    root = Element("xmeml", version="4")
    children = SubElement(_fill(SubElement(root, "project"), {"name": cuts.title}), "children")
    sequence = SubElement(children, "sequence", id="sequence-1", explodedTracks="true")
    duration = sum(clip.length for clip in clips)
    _fill(sequence, {"name": cuts.title, "duration": duration, "rate": rate, "timecode": timecode})
    media = SubElement(sequence, "media")
    kinds = {kind: SubElement(media, kind) for kind in ("video", "audio")}
    _fill(kinds["video"], {"format": {"samplecharacteristics": square} if size else None})
    file: dict[str, Any] = _file(cuts, rate, timecode, sounds)
    for track in tracks:
        element = SubElement(kinds[track.kind], "track", track.attributes)
        for number, (name, start, length, position) in enumerate(clips, 1):
            item = SubElement(element, "clipitem", id=_item_id(track, number))
            _fill(item, {"name": name, "duration": cuts.length, "rate": rate})
            _fill(item, {"start": position, "end": position + length})
            _fill(item, {"in": start, "out": start + length})
            _fill(SubElement(item, "file", id="file-1"), file)
            file = {}  # Later clips only refer to it.
            source = {"mediatype": track.kind, "trackindex": track.place}
            _fill(item, {"sourcetrack": source, "link": [_link(other, number) for other in tracks]})
    return document(root)


def _exploded(sound: Sound) -> list[_Track]:
    ganged = sound.channels if sound.channels in _GANGED else 1
    return [
        _Track(
            "audio",
            sound.first_channel + channel,
            {
                "currentExplodedTrackIndex": str(channel % ganged),
                "totalExplodedTrackCount": str(ganged),
                "premiereTrackType": _GANGED.get(ganged, "Mono"),
            },
        )
        for channel in range(sound.channels)
    ]


def _file(
    cuts: CutList, rate: dict[str, Any], timecode: dict[str, Any], sounds: list[Sound]
) -> dict[str, Any]:
    picture = picture_of(cuts.started)
    # The format can name only a few shapes of pixel, so an editor is left to read those itself.
    size = picture.shown if picture.pixel_aspect == 1 else {}
    audio = [
        {"samplecharacteristics": {"samplerate": sound.rate}, "channelcount": sound.channels}
        for sound in sounds
    ]
    return {
        "name": PurePath(cuts.media).name,
        "pathurl": cuts.media_url,
        "rate": rate,
        "duration": cuts.length,
        "timecode": timecode | {"reel": {"name": cuts.reel} if cuts.reel else None},
        "media": {"video": {"samplecharacteristics": {"rate": rate, **size}}, "audio": audio},
    }


def _item_id(track: _Track, number: int) -> str:
    return f"clipitem-{track.kind}{track.place}-{number}"


def _link(track: _Track, number: int) -> dict[str, Any]:
    return {
        "linkclipref": _item_id(track, number),
        "mediatype": track.kind,
        "trackindex": track.place,
        "clipindex": number,
    }


def _fill(parent: Element, fields: dict[str, Any]) -> Element:
    """Add an element for each field that has a value, or for each value in its list."""
    for tag, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, dict):
                _fill(SubElement(parent, tag), value)
            elif value is not None:
                SubElement(parent, tag).text = _NOT_XML.sub(" ", str(value))
    return parent
