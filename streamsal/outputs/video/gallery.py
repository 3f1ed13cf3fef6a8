"""Writes the stills of a programme: one or more per part, heat maps, and contact sheets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import av
import cv2
import numpy as np

from streamsal.files import whole_file
from streamsal.ingest.pictures import Shrinker
from streamsal.outputs.video.best_frame import FrameChooser
from streamsal.outputs.video.canvas import Canvas, Shape
from streamsal.outputs.video.folder import Folder
from streamsal.outputs.video.picture_reader import Picture
from streamsal.outputs.video.spool import open_footage
from streamsal.outputs.video.stills import encode_image
from streamsal.programme import Programme, Row
from streamsal.programme.parts import Part, in_passes
from streamsal.status import Progress

_QUALITY = 95
_COLUMNS, _TILES = 6, 60  # Of a contact sheet.
_TILE, _GAP, _LABEL = 320, 8, 24
_PAPER, _INK = 24, (230, 230, 230)


@dataclass
class Gallery:
    folder: Folder
    suffix: str = ".jpg"
    width: int | None = None
    heat: bool = False
    sheet: bool = True

    def write(
        self,
        programme: Programme,
        parts: list[Part],
        progress: Progress,
    ) -> None:
        rows, count = programme.table.rows(parts), len(parts)
        images = [n for _, run in groupby(p.index for p in parts) for n, _ in enumerate(run, 1)]
        # All are named first, so that a template which repeats a name writes nothing.
        paths = [
            self.folder.file(row, at + 1, count, self.suffix, images[at])
            for at, row in enumerate(rows)
        ]
        canvas, map_canvas = Canvas(), Canvas()
        sheets: defaultdict[int, dict[int, tuple[np.ndarray, str]]] = defaultdict(dict)
        for done, (at, picture, run) in enumerate(self._choose(programme, parts), 1):
            shape = canvas.still_shape(picture, self.width)
            image = canvas.fit(picture, shape).to_ndarray()
            timecode = programme.timecode(picture.time)
            row = rows[at] = Row({"file": self._save(paths[at], image)} | rows[at])
            row.update(time=round(picture.time, 6), timecode=timecode)
            if self.heat:
                lit = _heat(image, _saliency(picture, run, map_canvas, shape))
                row["heat"] = self._save(paths[at].with_stem(f"{paths[at].stem}-heat"), lit)
            if self.sheet:
                page = at // _TILES
                sheets[page][at] = _shrunk(image), f"{at + 1}  {timecode}"
                if len(sheets[page]) == min(_TILES, count - page * _TILES):
                    tiles = sheets.pop(page)
                    path = self.folder.sheet(page + 1, f"-sheet{self.suffix}")
                    self._save(path, _sheet([tiles[at] for at in sorted(tiles)]))
            progress(done, count)
        self.folder.write_manifest(programme, rows)

    def _choose(
        self, programme: Programme, parts: list[Part]
    ) -> Iterator[tuple[int, Picture, list[Picture]]]:
        source, settings = programme.source or "", programme.settings
        for places in in_passes(parts):
            with open_footage(source, settings, programme, sound=False) as footage:
                assert footage.pictures
                chooser = FrameChooser(footage.pictures, programme)
                for at in places:
                    yield at, *chooser.choose(parts[at], reach=3 if self.heat else 0)

    def _save(self, path: Path, image: np.ndarray) -> str:
        with whole_file(path) as file:
            file.write_bytes(encode_image(image, self.suffix, _QUALITY))
        return self.folder.entry(path)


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
