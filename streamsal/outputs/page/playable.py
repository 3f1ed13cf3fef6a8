"""A small copy of a source for the report to play, where a browser cannot play the source."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

from streamsal.outputs.video.canvas import Canvas
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.split import encode_clip
from streamsal.programme import Programme
from streamsal.programme.parts import Part

_WIDTH = 640
_MP4 = {".mp4", ".m4v", ".m4a", ".mov"}
_ENDINGS = _MP4 | {".webm", ".mkv", ".mp3", ".wav", ".flac", ".ogg", ".opus"}
_CODECS = ("h264", "vp8", "vp9", "av1", "libdav1d", "aac", "mp3", "opus", "vorbis", "flac", "pcm")


def browsers_play(path: str, programme: Programme) -> bool:
    """A guess. They seek badly in an MP4 whose timestamps start late."""
    started, ending = programme.started, Path(path).suffix.lower()
    tracks = [t for t in started.tracks or () if t["used"] and t["kind"] in ("video", "audio")]
    first = (started.pts or 0) * Fraction(started.time_base or 0)
    is_late = ending in _MP4 and first - started.time - (started.lead or 0) > 1
    known = all(str(track["codec"]).startswith(_CODECS) for track in tracks)
    return ending in _ENDINGS and known and not is_late


def write_playable(
    footage: Footage,
    programme: Programme,
    path: Path,
    progress: Callable[[float, float | None], None],
) -> None:
    """Every frame keeps its time, so that a boundary can be placed by the copy."""
    width = max(min(programme.started.width or _WIDTH, _WIDTH), 16)
    settings = ClipSettings(width=width, crf=28, speed="superfast")

    def reached(time: float) -> None:
        progress(time - programme.start, programme.duration)

    whole = Part(0, programme.start, programme.end)
    encode_clip(footage, path, whole, settings, Canvas(), progress=reached)
