"""Master and media playlists (RFC 8216), as far as ingest uses them."""

import math
import re
from datetime import datetime
from typing import Any
from urllib.parse import urljoin

import m3u8
from msgspec import Struct

from streamsal.errors import StreamsalError
from streamsal.ingest.hls.tags import CUE_TAGS, DatedCue, read_cue_tags, unix_time
from streamsal.ingest.parts import TaggedCue
from streamsal.ingest.protocols.web import ByteRange, WebClient

MAX_PLAYLIST_BYTES = 16 << 20

_LONGEST_SEGMENT = 6 * 3600.0
_VIDEO_CODECS = ("avc", "hvc", "hev", "av01", "vp0", "vp9", "dvh", "dva", "mp4v", "vvc")
_USED_TAGS = re.compile(
    r"#EXT-X-(BYTERANGE|DISCONTINUITY|ENDLIST|GAP|KEY|MAP|MEDIA|MEDIA-SEQUENCE|PLAYLIST-TYPE"
    r"|STREAM-INF)(:|$)"
)


class Key(Struct, frozen=True):
    url: str
    iv: bytes


class Resource(Struct, frozen=True):
    url: str
    byte_range: ByteRange | None
    key: Key | None


class Segment(Struct):
    number: int
    seconds: float
    media: Resource
    init: Resource | None
    discontinuity: bool
    absent: bool  # EXT-X-GAP
    date: float | None
    cues: list[TaggedCue]


class MediaPlaylist(Struct):
    url: str
    segments: list[Segment]
    ended: bool
    cadence: float  # The longest that a segment may be.
    dated_cues: list[DatedCue]


class Variant(Struct):
    number: int
    url: str
    bandwidth: int
    size: tuple[int, int] | None
    frame_rate: float | None
    has_picture: bool
    audio: str | None  # The groups of its renditions.
    subtitles: str | None


class Rendition(Struct):
    kind: str
    group: str | None
    name: str
    language: str | None
    url: str | None  # None if it is inside the variant.
    default: bool
    aside: bool  # Audio description, or forced subtitles.


class MasterPlaylist(Struct):
    url: str
    variants: list[Variant]
    renditions: list[Rendition]


def load_playlist(client: WebClient, url: str, named_by: str) -> MasterPlaylist | MediaPlaylist:
    return parse_playlist(*client.fetch(url, MAX_PLAYLIST_BYTES, named_by=named_by))


def parse_playlist(data: bytes, url: str) -> MasterPlaylist | MediaPlaylist:
    text = data.decode("utf-8-sig", "replace").lstrip()
    if not text.startswith("#EXTM3U"):
        raise StreamsalError("it is not a playlist")
    tags: dict[int, list[str]] = {}  # By the position of the segment that follows them.

    def keep_tag(line: str, _number: int, parsed: dict[str, Any], state: dict[str, Any]) -> bool:
        if line.startswith("#EXT-X-KEY") and re.search('KEYFORMAT="(?!identity")', line):
            state.setdefault("current_key", {"method": "DRM"})  # Unless there is a plain key too.
            return True
        if line.startswith("#EXT-X-MAP"):  # The key in force here is the map's.
            parsed.setdefault("map_keys", []).append(state.get("current_key"))
        if is_cue := line.startswith(CUE_TAGS):
            tags.setdefault(len(parsed["segments"]), []).append(line)
        return is_cue

    try:
        parsed = m3u8.parse("\n".join(map(_tidy, text.splitlines())), custom_tags_parser=keep_tag)
        return _master(parsed, url) if parsed["playlists"] else _media(parsed, tags, url)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise StreamsalError("its playlist is malformed") from None


def _tidy(line: str) -> str:
    """What is used of a line. The parser would refuse a playlist for a flaw in any of the rest."""
    tag, _, value = (line := line.strip()).partition(":")
    if tag in ("#EXTINF", "#EXT-X-TARGETDURATION"):
        seconds = float(re.split(r"[,\s]", value.strip())[0])
        return f"{tag}:{seconds}," if tag == "#EXTINF" else f"{tag}:{math.ceil(seconds)}"
    if tag == "#EXT-X-PROGRAM-DATE-TIME":
        try:
            return f"{tag}:{datetime.fromisoformat(value.strip()).isoformat()}"
        except ValueError:
            return ""
    used = not line.startswith("#") or line.startswith(CUE_TAGS) or _USED_TAGS.match(line)
    return line if used else ""


def _master(parsed: dict[str, Any], url: str) -> MasterPlaylist:
    variants = []
    for number, entry in enumerate(parsed["playlists"]):
        info = entry["stream_info"]
        match = re.search(r"(\d+)x(\d+)", info.get("resolution", ""))
        codecs = [codec.strip() for codec in info.get("codecs", "avc").split(",")]
        variant = Variant(
            number,
            urljoin(url, entry["uri"]),
            info.get("bandwidth", 0),
            (int(match[1]), int(match[2])) if match else None,
            info.get("frame_rate"),
            bool(match) or any(codec.startswith(_VIDEO_CODECS) for codec in codecs),
            info.get("audio"),
            info.get("subtitles"),
        )
        variants.append(variant)
    renditions = [
        Rendition(
            entry.get("type", ""),
            entry.get("group_id"),
            entry.get("name", ""),
            entry.get("language"),
            urljoin(url, entry["uri"]) if entry.get("uri") else None,
            entry.get("default") == "YES",
            entry.get("forced") == "YES" or "describes-video" in entry.get("characteristics", ""),
        )
        for entry in parsed["media"]
    ]
    return MasterPlaylist(url, variants, renditions)


def _media(parsed: dict[str, Any], tags: dict[int, list[str]], url: str) -> MediaPlaylist:
    maps = {
        id(entry): Resource(
            urljoin(url, entry["uri"]), _byte_range(entry.get("byterange"), 0), _key(key, 0, url)
        )
        for entry, key in zip(parsed["segment_map"], parsed.get("map_keys", ()), strict=True)
    }
    segments: list[Segment] = []
    dated: list[DatedCue] = []
    range_end = 0
    for at, entry in enumerate(entry for entry in parsed["segments"] if "uri" in entry):
        number, seconds = (parsed["media_sequence"] or 0) + at, entry["duration"]
        if not 0 <= seconds <= _LONGEST_SEGMENT:
            raise ValueError
        byte_range = _byte_range(entry.get("byterange"), range_end)
        range_end = sum(byte_range or ())
        date = entry.get("current_program_date_time")
        cues, ranges = read_cue_tags(tags.pop(at, ()), has_dates="program_date_time" in parsed)
        dated += ranges
        segment = Segment(
            number,
            seconds,
            Resource(urljoin(url, entry["uri"]), byte_range, _key(entry.get("key"), number, url)),
            maps.get(id(entry.get("init_section"))),
            entry["discontinuity"],
            bool(entry["gap_tag"]),
            unix_time(date) if date else None,
            cues,
        )
        segments.append(segment)
    dated += read_cue_tags(tags.get(len(segments), ()), has_dates=True)[1]
    _date_backwards(segments)
    target = min(parsed.get("targetduration", 0), _LONGEST_SEGMENT)
    cadence = max([target, *(segment.seconds for segment in segments)]) or 1.0
    ended = parsed["is_endlist"] or parsed["playlist_type"] == "vod"
    return MediaPlaylist(url, segments, ended, cadence, dated)


def _date_backwards(segments: list[Segment]) -> None:
    """Some servers date only their newest segments."""
    date = math.nan
    for segment in reversed(segments):
        date = date - segment.seconds if segment.date is None else segment.date
        segment.date = None if math.isnan(date) else date


def _byte_range(text: str | None, following: int) -> ByteRange | None:
    if not text:
        return None
    length, _, offset = text.partition("@")
    byte_range = int(offset or following), int(length)
    if not (0 <= byte_range[0] < 1 << 62 and byte_range[1] > 0):
        raise ValueError
    return byte_range


def _key(entry: dict[str, str] | None, number: int, url: str) -> Key | None:
    if not entry or entry["method"] == "NONE":
        return None
    if entry["method"] != "AES-128":
        raise StreamsalError("it has DRM or sample encryption; only AES-128 can be read")
    iv = int(entry["iv"], 16) if "iv" in entry else number
    return Key(urljoin(url, entry["uri"]), iv.to_bytes(16))
