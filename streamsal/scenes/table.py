"""A user's own shots and features, from an .npz file, replayed as a stream."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec import Struct

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Scene, Shot
from streamsal.scenes.arrays import read_arrays
from streamsal.scenes.graph import BITWISE
from streamsal.scenes.grouper import latest, make_grouper
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.whole import review
from streamsal.stream.block import Block, Features
from streamsal.stream.operator import Operator

KNOWN_WITHIN = 2.0  # A row is known from its shot's midpoint, or this far into it if sooner.
_GRADUAL_GAP = 0.5  # More time than this between two shots is taken for a dissolve.

log = logging.getLogger(__name__)


class ShotTable(Struct, frozen=True):
    """Shots from `start` to `end` in seconds, and arrays with a row for each."""

    start: np.ndarray
    end: np.ndarray
    features: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.start)

    @property
    def edges(self) -> np.ndarray:
        """The start of every shot, and then the end of the last."""
        return np.append(self.start, self.end[-1])

    def blocks(self) -> Iterator[Block]:
        """A block for each shot, in which its row is known no sooner than it would be live."""
        starts, ends = self.start.tolist(), self.end.tolist()
        for shot, (start, end) in enumerate(zip(starts, ends, strict=True)):
            last = shot == len(starts) - 1
            now = end if last else starts[shot + 1]
            known = min((start + end) / 2, latest(start, KNOWN_WITHIN), now)
            vectors = {name: rows[shot] for name, rows in self.features.items()}
            features = [Features(known, shot, start, known, vectors)]
            yield Block(now=now, features=features, events=[] if last else [_boundary(end, now)])


def group_table(table: ShotTable, settings: SceneSettings) -> Iterator[Scene]:
    """The table's scenes as they are decided. Settings that do not suit it are refused at once.

    A count, or a deadline that outlasts the table, has them decided with hindsight.
    """
    for name in settings.features or table.features:
        if name not in table.features:
            raise UsageError(f"there is no array {name!r}, only {', '.join(table.features)}")
        rows = table.features[name]
        if settings.fusion in BITWISE and not settings.balanced and (rows % 1 > 0).any():
            raise UsageError(
                f"fusion by {settings.fusion} works on counts, and {name!r} holds fractions;"
                " set scenes.balanced=true to make counts of them"
            )
    if settings.count or settings.deadline >= table.end[-1] - table.start[0]:
        return iter(review(Block.join(table.blocks()), settings))
    return _replay(table, make_grouper(settings, ticked=False))


def _replay(table: ShotTable, grouper: Operator) -> Iterator[Scene]:
    for block in table.blocks():
        yield from grouper.push(block).select(Scene)
    yield from grouper.flush().select(Scene)


def read_table(path: str | Path) -> ShotTable:
    arrays = read_arrays(path)
    for name in ("start", "end"):
        times = arrays.get(name)
        if times is None:
            raise StreamsalError(f"{path} has no array named {name!r}")
        if not _is_numeric(times) or times.shape not in ((times.size,), (times.size, 1)):
            raise StreamsalError(f"{path}: {name!r} must hold one number of seconds per shot")
    start, end = (arrays.pop(name).astype(float).ravel() for name in ("start", "end"))
    if len(start) != len(end):
        raise StreamsalError(f"{path} has {len(start)} starts but {len(end)} ends")
    if not len(start):
        raise StreamsalError(f"{path} has no shots")
    for fault, wrong in (
        ("has a time that is not finite", ~np.isfinite([start, end]).all(axis=0)),
        ("starts before 0", start < 0),
        ("ends before it starts", end < start),
        ("starts before the shot above it", np.append(False, start[1:] < start[:-1])),
    ):
        if wrong.any():
            raise StreamsalError(f"{path}: shot {wrong.argmax()} {fault}")
    return ShotTable(start, end, _features(path, arrays, len(start)))


def _features(path: str | Path, arrays: dict[str, np.ndarray], shots: int) -> dict[str, np.ndarray]:
    features = {}
    for name, rows in arrays.items():
        if not (_is_numeric(rows) and rows.ndim and rows.size):
            log.info("%r is not an array of numbers, so it is left out", name)
        elif len(rows) != shots:
            raise StreamsalError(f"{path}: {name!r} has {len(rows)} rows for {shots} shots")
        elif (filled := np.isfinite(rows := rows.reshape(shots, -1)).any(axis=0)).any():
            features[name] = rows if filled.all() else rows[:, filled]
        else:
            log.warning("%r holds no finite number, so it is left out", name)
    if not features:
        raise StreamsalError(f"{path} has no features: add an array with one row per shot")
    return features


def _is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf"


def _boundary(end: float, start: float) -> Shot:
    """The event between a shot's `end` and the next one's `start`."""
    return Shot(
        time=start,
        decided=start,
        transition="dissolve" if start - end > _GRADUAL_GAP else "cut",
        start=start,
        end=start,
        confidence=1.0,
    )
