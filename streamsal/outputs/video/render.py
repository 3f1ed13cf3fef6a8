"""Renders a skim: its segments in a row, with picture and sound overlap-added at each join."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from streamsal.errors import StreamsalError
from streamsal.outputs.video.canvas import Canvas, progressive
from streamsal.outputs.video.edit import TOO_SHORT, Segment, plan_edit, skim_rate
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.picture_reader import SAME_TIME, PictureReader
from streamsal.outputs.video.reframing.reframer import Reframer, open_reframer
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.sounds import Sounds
from streamsal.outputs.video.subtitles import retime
from streamsal.outputs.video.writer import ClipWriter, open_mp4
from streamsal.status import Progress
from streamsal.stream.block import Caption
from streamsal.stream.spans import Span

_SOUND_ONLY_RATE = Fraction(100)
_DECLICK = 0.005  # The least that sound fades over.


def render_skim(
    reopen: Callable[..., Footage],
    path: Path,
    spans: Sequence[Span],
    settings: ClipSettings,
    *,
    overlap: float,
    cuts: Sequence[float] = (),
    jumps: Sequence[float] = (),
    walls: Sequence[float] = (),
    captions: Sequence[Caption] = (),
    progress: Progress = lambda done, total: None,
) -> None:
    """Write `spans` of the footage to `path` at a constant frame rate; see `plan_edit`.

    `reopen(sound=...)` gives the footage from its beginning. A crop may jump at `jumps`.
    """
    with ExitStack() as reading:

        def rewind() -> tuple[Footage, Reframer | None]:
            reading.close()
            footage = reading.enter_context(reopen(sound=True))
            return footage, reading.enter_context(open_reframer(settings, reopen, jumps))

        footage, reframer = rewind()
        rate = skim_rate(footage.pictures.rate) if footage.pictures else _SOUND_ONLY_RATE
        segments = plan_edit(spans, rate, overlap, cuts, walls)
        if not segments:
            raise StreamsalError(TOO_SHORT)
        fps = float(rate)
        lines = retime(captions, [(s.first / fps, (s.first + s.count) / fps) for s in segments])
        duration = sum(segment.count for segment in segments) / fps
        with open_mp4(path) as container:
            writer = ClipWriter(
                container, footage, settings, Canvas(), lines, reframer, in_band_captions=False
            )
            joiner = _Joiner(writer, fps, lambda done: progress(done, duration))
            position = 0
            for segment, following in zip(segments, [*segments[1:], None], strict=True):
                footage.seek((segment.first - segment.head) / fps)
                gap = following.first - segment.first - segment.count if following else math.inf
                pictures, sound = footage.pictures, footage.sound
                writer.write(
                    joiner.frames(pictures, segment, position) if pictures else (),
                    joiner.sound(sound, segment, position, runs_on=gap == 0) if sound else (),
                )
                position += segment.count
                if gap < 0:
                    footage, writer.reframer = rewind()
            writer.finish(duration)


class _Joiner:
    """Holds back the end of each segment, to add it to the beginning of the next."""

    def __init__(self, writer: ClipWriter, fps: float, progress: Callable[[float], None]) -> None:
        self._writer, self._fps, self._progress = writer, fps, progress
        self._frames: list[av.VideoFrame] = []
        self._samples = np.zeros((1, 0), np.float32)
        self._ran_on = False

    def frames(
        self, reader: PictureReader, segment: Segment, position: int
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        fading, self._frames = self._frames, []
        for index, frame in enumerate(self._paced(reader, segment)):
            if index < len(fading):
                frame = _blend(fading[index], frame, (index + 0.5) / len(fading))
            if index - segment.head >= segment.count - segment.tail:
                self._frames.append(frame)
            else:
                time = (position + index - segment.head) / self._fps
                self._progress(time)
                yield time, frame

    def sound(
        self, reader: Sounds, segment: Segment, position: int, runs_on: bool
    ) -> Iterator[np.ndarray]:
        # Every edge is rounded from its place in the clip, so sound cannot drift from picture.
        end = position + segment.count
        edges = position - segment.head, position + segment.head, end - segment.tail
        first, faded_in, held, stop = (
            round(edge / self._fps * reader.rate) for edge in (*edges, end + segment.tail)
        )
        shift = (segment.first - position) / self._fps  # From the clip's time to the source's.
        low, high = ((limit - shift) * reader.rate for limit in segment.sound_limits)
        low, high, least = max(low, first), min(high, stop), _DECLICK * reader.rate
        fading, tail, at = self._samples, [], first
        for samples in reader.samples(first / reader.rate + shift, stop - first):
            clock = np.arange(at, at + samples.shape[1]) + 0.5
            if not self._ran_on and at < max(faded_in, low + least):
                samples *= _fade((clock - low) / max(faded_in - low, least))
            if not runs_on and clock[-1] > min(held, high - least):
                samples *= _fade((high - clock) / max(high - held, least))
            under = fading[:, at - first : at - first + len(clock)]
            samples[:, : under.shape[1]] += under
            ready = max(held - at, 0)
            tail.append(samples[:, ready:])
            yield samples[:, :ready]
            at += len(clock)
            self._progress(min(at, held) / reader.rate)
        self._samples, self._ran_on = np.hstack(tail), runs_on

    def _paced(self, reader: PictureReader, segment: Segment) -> Iterator[av.VideoFrame]:
        """For each place on the grid the nearest frame, or past a limit the one at its edge."""
        places = range(segment.first - segment.head, segment.first + segment.count + segment.tail)
        low, high = segment.picture_limits
        last = high - 2 * SAME_TIME
        start = min(max((places[0] + 0.49) / self._fps, low), last)
        end = min((places[-1] + 0.5) / self._fps, high)
        self._writer.begin(start, end)
        pictures = progressive(reader.between(start, end))
        frame, coming = self._writer.fit(next(pictures)), next(pictures, None)
        for place in places:
            while coming and coming.time < (place + 0.5) / self._fps:
                frame, coming = self._writer.fit(coming), next(pictures, None)
            yield frame


def _fade(share: np.ndarray) -> np.ndarray:
    """Gains that keep the loudness of two unrelated sounds constant as they cross."""
    return np.sin(np.pi / 2 * share.clip(0, 1), dtype=np.float32)


def _blend(old: av.VideoFrame, new: av.VideoFrame, share: float) -> av.VideoFrame:
    mixed = cv2.addWeighted(old.to_ndarray(), 1 - share, new.to_ndarray(), share, 0)
    return av.VideoFrame.from_numpy_buffer(np.asarray(mixed, np.uint8), "yuv420p")
