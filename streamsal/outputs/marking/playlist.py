"""The text of an HLS media playlist, and its tags for breaks."""

from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import quote

from msgspec import Struct

from streamsal.outputs.marking.cues import Splice


class Segment(Struct):
    number: int
    name: str
    date: float  # Unix time.
    tags: list[str]
    after_gap: bool
    duration: float = 0.0


class BreakTags:
    """Keeps `CUE-OUT` and `CUE-IN` in pairs, each with its `DATERANGE`."""

    def __init__(self) -> None:
        self._waiting: list[Splice] = []
        self._open: Splice | None = None
        self._opened_at = 0.0  # The date of its tag.

    def add(self, splices: list[Splice]) -> None:
        self._waiting += splices

    def take(self, until: float, date: float) -> list[str]:
        """The tags for a segment from `date`, of the splices and returns before `until`."""
        tags = []
        while self._waiting and self._waiting[0].time < until:
            splice = self._waiting.pop(0)
            tags += self._close(date, splice)
            if splice.event.out_of_network:
                self._open, self._opened_at = splice, date
                length = f"{splice.event.duration or 0:.3f}"
                tags += [
                    self._range(splice, f"PLANNED-DURATION={length},SCTE35-OUT={_hex(splice)}"),
                    f"#EXT-X-CUE-OUT:{length}",
                ]
        opened = self._open
        if opened and opened.event.auto_return and opened.time + _planned(opened) < until:
            tags += self._close(date)
        return tags

    def continuation(self, date: float) -> list[str]:
        """For a player that joins in the middle of a break."""
        if not self._open:
            return []
        elapsed, planned = date - self._opened_at, _planned(self._open)
        return [f"#EXT-X-CUE-OUT-CONT:ElapsedTime={elapsed:.3f},Duration={planned:.3f}"]

    def _close(self, date: float, cause: Splice | None = None) -> list[str]:
        opened, self._open = self._open, None
        if not opened:
            return []
        attributes = f"DURATION={date - self._opened_at:.3f}"
        if cause and cause.event.event_id == opened.event.event_id:
            attributes += f",SCTE35-IN={_hex(cause)}"
        return [self._range(opened, attributes), "#EXT-X-CUE-IN"]

    def _range(self, opened: Splice, attributes: str) -> str:
        start = _iso(self._opened_at)
        return f'#EXT-X-DATERANGE:ID="{opened.event.event_id}",START-DATE="{start}",{attributes}'


def render(
    segments: Sequence[Segment], target: int, gaps_before: int, *, live: bool, ended: bool
) -> str:
    lines = ["#EXTM3U", "#EXT-X-VERSION:3", f"#EXT-X-TARGETDURATION:{target}"]
    lines.append(f"#EXT-X-MEDIA-SEQUENCE:{segments[0].number}")
    lines.append(
        f"#EXT-X-DISCONTINUITY-SEQUENCE:{gaps_before}" if live else "#EXT-X-PLAYLIST-TYPE:VOD"
    )
    for segment in segments:
        lines += ["#EXT-X-DISCONTINUITY"] if segment.after_gap else []
        lines += [f"#EXT-X-PROGRAM-DATE-TIME:{_iso(segment.date)}", *segment.tags]
        lines += [f"#EXTINF:{segment.duration:.6f},", quote(segment.name, errors="surrogateescape")]
    return "\n".join([*lines, *(["#EXT-X-ENDLIST"] if ended else []), ""])


def _planned(splice: Splice) -> float:
    return splice.event.duration or 0.0


def _hex(splice: Splice) -> str:
    return f"0x{splice.section.hex().upper()}"


def _iso(date: float) -> str:
    return datetime.fromtimestamp(date, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
