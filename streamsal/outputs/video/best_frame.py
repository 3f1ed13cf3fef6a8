"""Finds the frame that best stands for a shot or a scene: salient, and sharp."""

from itertools import pairwise

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from streamsal.outputs.video.canvas import progressive
from streamsal.outputs.video.picture_reader import SAME_TIME, Picture, PictureReader
from streamsal.programme import Programme
from streamsal.programme.parts import Part
from streamsal.stream.block import STEP_RATE

_MARGIN = 0.1  # Of a part's length: its edges are the least typical of it.
_JUDGED_WIDTH = 640  # Enough to show blur, and little enough to hide grain.


class FrameChooser:
    """Decodes the most salient moment of a few stretches of each part, and weighs its sharpness."""

    def __init__(self, reader: PictureReader, programme: Programme) -> None:
        self._reader, self._reformatter = reader, VideoReformatter()
        self._saliency = np.zeros(int(programme.duration * STEP_RATE) + 2)
        self._start = programme.start
        if visual := programme.values.curves.get("visual"):
            values = np.nan_to_num(visual.values).reshape(len(visual), -1).sum(axis=1).clip(0)
            room = self._saliency[visual.start : visual.stop]
            room[:] = values[: len(room)]
        # A transition is salient because it changes, but it makes a poor picture.
        for shot in programme.transitions:
            first, stop = (round((t - self._start) * STEP_RATE) for t in (shot.start, shot.end))
            self._saliency[max(first - 2, 0) : stop + 3] = -1

    def choose(self, part: Part, reach: int = 0) -> tuple[Picture, list[Picture]]:
        """The best picture, and the run of up to `reach` on each side of it. Go in time order."""
        moments = self._moments(part)
        top = max(saliency for _, saliency in moments) or 1.0
        best: tuple[float, Picture, list[Picture]] | None = None
        for time, saliency in moments:
            near = float(reach / self._reader.rate)
            span = max(time - near, part.start), min(time + near + 2 * SAME_TIME, part.end)
            run = list(self._reader.between(*span)) if reach else [self._reader.at(time)]
            [picture] = progressive([min(run, key=lambda picture: abs(picture.time - time))])
            merit = self._sharpness(picture) * (1 + saliency / top)
            if best is None or merit > best[0]:
                best = merit, picture, run
        assert best
        return best[1], best[2]

    def _moments(self, part: Part) -> list[tuple[float, float]]:
        length = part.end - part.start
        stretches = min(3 + int(length / 20), 8)
        edges = np.linspace(_MARGIN, 1 - _MARGIN, stretches + 1) * length + part.start - self._start
        moments = []
        for start, end in pairwise(edges.tolist()):
            first = int(start * STEP_RATE)
            values = self._saliency[first : int(end * STEP_RATE) + 1]
            step = first + int(values.argmax())
            moments.append((min(max((step + 0.5) / STEP_RATE, start), end), float(values.max())))
        clean = [(self._start + time, saliency) for time, saliency in moments if saliency >= 0]
        return clean or [((part.start + part.end) / 2, 0.0)]

    def _sharpness(self, picture: Picture) -> float:
        frame = picture.frame
        width = min(frame.width, _JUDGED_WIDTH)
        height = max(frame.height * width // frame.width, 1)
        grey = self._reformatter.reformat(frame, width, height, "gray", threads=1).to_ndarray()
        return float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0, 0])
