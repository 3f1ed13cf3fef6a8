"""Writes a stream as HLS segments, cut at key frames, and their playlist."""

import logging
import re
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from streamsal.errors import StreamsalError
from streamsal.files import whole_file
from streamsal.outputs.marking.cues import Splice
from streamsal.outputs.marking.frames import Frame
from streamsal.outputs.marking.playlist import BreakTags, Segment, render

log = logging.getLogger(__name__)

SEGMENT_SECONDS = 6
WINDOW_SECONDS = 60.0
# With no key frame for so long, the stream is cut without one.
_LONGEST_GROUP, _MOST_BYTES = 30.0, 128 << 20
_SLACK = 0.25  # Over the target, as six seconds at 29.97 fps are; a playlist rounds it away.
_NOTICED_SHIFT = 0.1


def segment_files(playlist: Path) -> list[Path]:
    """The segments that an earlier run left under this playlist's name."""
    pattern = re.compile(rf"{re.escape(playlist.stem)}\.seg\d{{5,}}\.ts")
    return sorted(path for path in playlist.parent.glob("*.ts") if pattern.fullmatch(path.name))


class HlsOutput:
    """Takes a group of pictures at a time, so that a break can go to the nearer of its ends.

    A feed's files appear as they are made. Other files wait in `staged`, to appear together.
    """

    def __init__(self, path: Path, inputs: Sequence[str], live: bool, staged: ExitStack) -> None:
        self._path, self._inputs, self._live, self._staged = path, inputs, live, staged
        self._tags = BreakTags()
        self._splices: list[Splice] = []  # Those whose group has yet to come.
        self._group: list[Frame] = []
        self._group_size = 0
        self._segment: Segment | None = None
        self._parts: list[bytes] = []
        self._listed: deque[Segment] = deque()
        self._retired: deque[Segment] = deque()
        self._target, self._gaps_before = SEGMENT_SECONDS, 0
        # A feed's numbers start from the time, so that they still rise after a restart.
        self._number = int(time.time()) if live else 0
        self._zero: float | None = None  # The date at which the frames' clock starts.

    def write(self, frame: Frame, splices: list[Splice], due: float) -> None:
        self._tags.add(splices)
        self._splices += splices
        if self._zero is None:
            self._zero = round(time.time() - frame.time, 3)
        if any(held.pts is not None for held in self._group[:2]) or self._group_size > _MOST_BYTES:
            overlong = frame.time - self._group[0].time > _LONGEST_GROUP
            if frame.is_key or frame.after_gap or overlong or self._group_size > _MOST_BYTES:
                self._add_group()
        self._group.append(frame)
        self._group_size += len(frame.data)

    def finish(self) -> str:
        """The last text of the playlist."""
        if self._group:
            self._add_group()
        self._end_segment()
        if not self._listed:
            raise StreamsalError("nothing was received, so there is no playlist")
        return self._render(ended=True)

    def _add_group(self) -> None:
        group, self._group, self._group_size = self._group, [], 0
        first = next((frame for frame in group if frame.pts is not None), group[0])
        length = max(group[-1].end - first.time, 0.0)
        date = round((self._zero or 0) + first.time, 3)
        middle = first.shown + length / 2
        tags = self._tags.take(middle, date)
        self._report_shifts(first.shown, middle)
        segment = self._segment
        is_full = segment and segment.duration + length > SEGMENT_SECONDS + _SLACK
        if not segment or tags or first.after_gap or is_full or not (first.is_key or length):
            self._end_segment()
            name = f"{self._path.stem}.seg{self._number:05}.ts"
            tags = tags or self._tags.continuation(date)
            segment = self._segment = Segment(self._number, name, date, tags, first.after_gap)
            self._number += 1
            self._parts = [first.tables]
        segment.duration += length
        self._parts += (frame.data for frame in group)

    def _report_shifts(self, key_time: float, until: float) -> None:
        while self._splices and self._splices[0].time < until:
            splice = self._splices.pop(0)
            if abs(shift := key_time - splice.time) > _NOTICED_SHIFT:
                log.warning(
                    "the break at %.2f s is not on a key frame, so its tags are %.2f s %s",
                    *(splice.event.time, abs(shift), "late" if shift > 0 else "early"),
                )

    def _end_segment(self) -> None:
        segment, self._segment = self._segment, None
        if not segment:
            return
        self._listed.append(segment)
        self._target = max(self._target, int(segment.duration + 0.5))
        with ExitStack() as at_once:
            files = at_once if self._live else self._staged
            partial = files.enter_context(
                whole_file(self._path.with_name(segment.name), self._inputs)
            )
            with partial.open("wb") as file:
                file.writelines(self._parts)
        if self._live:
            self._slide()
            with whole_file(self._path, self._inputs) as partial:
                partial.write_text(self._render(ended=False), "utf-8")

    def _slide(self) -> None:
        """A segment that leaves the playlist stays for as long again, for players that lag."""
        window = max(WINDOW_SECONDS, 3 * self._target)
        while _is_over(self._listed, window):
            self._retired.append(self._listed.popleft())
            self._gaps_before += self._retired[-1].after_gap
        while _is_over(self._retired, window + self._target):
            self._path.with_name(self._retired.popleft().name).unlink(missing_ok=True)

    def _render(self, *, ended: bool) -> str:
        return render(self._listed, self._target, self._gaps_before, live=self._live, ended=ended)

    def names(self) -> set[str]:
        return {segment.name for segment in (*self._retired, *self._listed)}


def _is_over(segments: deque[Segment], seconds: float) -> bool:
    """Whether they would last that long without the oldest."""
    return sum(segment.duration for segment in list(segments)[1:]) >= seconds


@contextmanager
def open_hls(path: Path, inputs: Sequence[str], live: bool) -> Iterator[HlsOutput]:
    earlier = segment_files(path)
    with whole_file(path, inputs) as partial, ExitStack() as staged:
        output = HlsOutput(path, inputs, live, staged)
        yield output
        partial.write_text(output.finish(), "utf-8")
    kept = output.names() | {Path(given).name for given in inputs}
    for stale in earlier:
        if stale.name not in kept:
            stale.unlink(missing_ok=True)
