"""Writes the stills of a programme: one or more per part, heat maps, and contact sheets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from streamsal.files import whole_file
from streamsal.ingest.pictures import Shrinker
from streamsal.outputs.video.best_frame import FrameChooser
from streamsal.outputs.video.canvas import Canvas, Shape
from streamsal.outputs.video.parts import Folder, Part, describe
from streamsal.outputs.video.picture_reader import Picture
from streamsal.outputs.video.stills import encode_image
from streamsal.programme import Programme

_QUALITY = 95
_COLUMNS, _ROWS = 6, 10
_TILE, _GAP, _LABEL = 320, 8, 24
_PAPER, _INK = 24, (230, 230, 230)


@dataclass
class Gallery:
    folder: Folder
    suffix: str = ".jpg"
    width: int | None = None
    heat: bool = False
    sheet: bool = True

    @property
    def endings(self) -> list[str]:
        return [self.suffix, f"-heat{self.suffix}", f"-sheet{self.suffix}"]

    def write(
        self,
        chooser: FrameChooser,
        programme: Programme,
        parts: Sequence[Part],
        progress: Callable[[float, float | None], None],
    ) -> None:
        canvas, map_canvas = Canvas(), Canvas()
        entries: list[dict[str, Any]] = []
        tiles: list[tuple[np.ndarray, str]] = []
        page = _COLUMNS * _ROWS
        for number, part in enumerate(parts, 1):
            picture, run = chooser.choose(part, reach=3 if self.heat else 0)
            shape = canvas.still_shape(picture, self.width)
            image = canvas.fit(picture, shape).to_ndarray()
            timecode = programme.timecode(picture.time)
            entry = {"file": self._save(number, len(parts), "", image), **describe(part, programme)}
            entries.append(entry | {"time": round(picture.time, 6), "timecode": timecode})
            if self.heat:
                lit = _heat(image, _saliency(picture, run, map_canvas, shape))
                entries[-1]["heat"] = self._save(number, len(parts), "-heat", lit)
            if self.sheet:
                tiles.append((_shrunk(image), f"{number}  {timecode}"))
            if tiles and (len(tiles) == page or number == len(parts)):
                self._save(-(-number // page), -(-len(parts) // page), "-sheet", _sheet(tiles))
                tiles = []
            progress(number, len(parts))
        self.folder.write_manifest(programme, entries)

    def _save(self, number: int, count: int, kind: str, image: np.ndarray) -> str:
        path: Path = self.folder.file(number, count, kind + self.suffix)
        with whole_file(path) as partial:
            partial.write_bytes(encode_image(image, self.suffix, _QUALITY))
        return path.name


def _saliency(picture: Picture, run: list[Picture], canvas: Canvas, shape: Shape) -> np.ndarray:
    """The map of `picture`, turned and stretched as the picture is."""
    from streamsal.saliency.visual import saliency_map

    at = [other.time for other in run].index(picture.time)
    reach, shrinker = min(at, len(run) - 1 - at), Shrinker()
    pixels = np.stack([shrinker.picture(p.frame) for p in run[at - reach : at + reach + 1]])
    small = (255 * saliency_map(pixels)).astype(np.uint8)
    size = picture.frame.width, picture.frame.height
    grey = cv2.resize(cv2.GaussianBlur(small, (0, 0), 1), size, interpolation=cv2.INTER_CUBIC)
    canvas.still_shape(picture)  # Only the real frame tells which way is up.
    frame = av.VideoFrame.from_ndarray(np.asarray(grey, np.uint8), "gray")
    return canvas.fit(picture._replace(frame=frame), shape._replace(format="gray")).to_ndarray()


def _heat(image: np.ndarray, saliency: np.ndarray) -> np.ndarray:
    """Colours that grow hotter and more opaque with saliency, over a dimmed picture."""
    cover = 0.8 * (saliency.astype(np.float32) / 255) ** 2
    colours = cv2.applyColorMap(saliency, cv2.COLORMAP_INFERNO)
    return cv2.blendLinear(colours, cv2.convertScaleAbs(image, alpha=0.8), cover, 1 - cover)


def _shrunk(image: np.ndarray) -> np.ndarray:
    scale = _TILE / max(image.shape[:2])
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _sheet(tiles: Sequence[tuple[np.ndarray, str]]) -> np.ndarray:
    across = max(tile.shape[1] for tile, _ in tiles) + _GAP
    down = max(tile.shape[0] for tile, _ in tiles) + _LABEL + _GAP
    rows, columns = -(-len(tiles) // _COLUMNS), min(len(tiles), _COLUMNS)
    sheet = np.full((rows * down + _GAP, columns * across + _GAP, 3), _PAPER, np.uint8)
    for index, (tile, label) in enumerate(tiles):
        top, left = index // _COLUMNS * down + _GAP, index % _COLUMNS * across + _GAP
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        corner = left, top + tile.shape[0] + 18
        cv2.putText(sheet, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, _INK, 1, cv2.LINE_AA)
    return sheet
