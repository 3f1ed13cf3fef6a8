"""Divides a programme into its shots or scenes, and names the files made of them."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal

import msgspec

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Shot
from streamsal.files import whole_file
from streamsal.programme import Programme

MANIFEST_VERSION = 1

Unit = Literal["shots", "scenes"]


@dataclass(frozen=True)
class Part:
    index: int  # Of the shot or scene in which it starts, from zero.
    start: float
    end: float


def list_parts(programme: Programme, unit: Unit, *, trim: bool = False) -> list[Part]:
    """`trim` leaves gradual transitions out; else they are divided in the middle."""
    shots, rate = programme.transitions, programme.rate
    if unit == "scenes":
        shots = [shots[scene.shot - 1] for scene in programme.scene_changes]
    starts = [0.0, *(shot.end if trim else _edge(shot, rate) for shot in shots)]
    ends = [*(shot.start if trim else _edge(shot, rate) for shot in shots), programme.duration]
    parts = map(Part, range(len(starts)), starts, ends)
    return [part for part in parts if part.end - part.start > 0.002]


def bound(parts: list[Part], rate: Fraction, shortest: float, longest: float | None) -> list[Part]:
    """Join each part under `shortest` to a neighbour, then divide those over `longest`."""
    joined: list[Part] = []
    for part in parts:
        if joined and min(p.end - p.start for p in (joined[-1], part)) < shortest - 0.002:
            joined[-1] = replace(joined[-1], end=part.end)
        else:
            joined.append(part)
    if longest is None:
        return joined
    most = max(math.floor(longest * rate + 1e-6), 1)
    pieces = (divide(part, rate, math.ceil(_frames(part, rate) / most)) for part in joined)
    return list(chain.from_iterable(pieces))


def divide(part: Part, rate: Fraction, pieces: int) -> list[Part]:
    """Equal pieces of whole frames, or fewer if it has too few."""
    frames = _frames(part, rate)
    pieces = min(pieces, frames)
    edges = [part.start + float(frames * i // pieces / rate) for i in range(pieces)]
    return [Part(part.index, *span) for span in pairwise([*edges, part.end])]


def describe(part: Part, programme: Programme) -> dict[str, Any]:
    """A part's entry in a manifest."""
    return {
        "index": part.index,
        "start": round(part.start, 6),
        "end": round(part.end, 6),
        "start_timecode": programme.timecode(part.start),
        "end_timecode": programme.timecode(part.end),
    }


def _frames(part: Part, rate: Fraction) -> int:
    return max(round((part.end - part.start) * rate), 1)


def _edge(shot: Shot, rate: Fraction) -> float:
    """The middle of a transition may fall between two frames."""
    return shot.start + float(math.ceil((shot.time - shot.start) * rate - 0.1) / rate)


class Folder:
    """Where one command writes its numbered files for one source, with a manifest."""

    def __init__(self, path: Path, name: str, unit: Unit, kind: Literal["clips", "stills"]) -> None:
        safe = re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]', "_", name).lstrip(".-")
        self._prefix = f"{safe.encode()[:150].decode(errors='ignore')}-{unit[:-1]}"
        self._path, self._unit, self._kind = path, unit, kind

    @contextmanager
    def ready(self, endings: Sequence[str], force: bool) -> Iterator[None]:
        """Fails before the analysis if the files cannot be written; leaves no empty folder."""
        existed = os.path.exists(self._path)
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            names = sorted(path.name for path in self._path.iterdir())
            with TemporaryFile(dir=self._path):
                pass
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise StreamsalError(f"cannot write in {self._path}: {reason}") from None
        numbered = "|".join(map(re.escape, endings))
        ours = re.compile(rf"{re.escape(self._prefix)}-(\d+({numbered})|{self._kind}\.json)")
        if not force and (name := next(filter(ours.fullmatch, names), None)):
            raise UsageError(f"{self._path / name} exists; add --force to replace it")
        try:
            yield
        finally:
            if not existed:
                with suppress(OSError):
                    self._path.rmdir()

    def file(self, number: int, count: int, ending: str) -> Path:
        """File `number` of `count`, from 1, with enough zeros to sort by name."""
        return self._path / f"{self._prefix}-{number:0{max(len(str(count)), 3)}}{ending}"

    def write_manifest(self, programme: Programme, entries: list[dict[str, Any]]) -> None:
        manifest = {
            "v": MANIFEST_VERSION,
            "source": programme.started.url,
            "frame_rate": programme.started.frame_rate,
            "by": self._unit,
            self._kind: entries,
        }
        with whole_file(self._path / f"{self._prefix}-{self._kind}.json") as partial:
            partial.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
