"""The block: everything that became known during one stretch of media time.

Ingest fills in pictures, stills, greys, sound and captions. Each operator reads what it needs and
returns a block of what it adds. Arrays in a block are read-only and may be kept.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from streamsal.events import AnyEvent, Event

PICTURE_WIDTH, PICTURE_HEIGHT = 64, 36
GREY_WIDTH, GREY_HEIGHT = 320, 180
SAMPLE_RATE = 16_000
STEP_RATE = 25  # Rows of a curve per second, whatever the frame rate.
TICK = 0.5  # Operators that join several inputs decide this often.
SOUND_LAG = 0.4  # Sound trails pictures by this much, so that no cut waits for the multiplexer.

E = TypeVar("E", bound=Event)


class Pictures(Struct, frozen=True):
    """One small picture per frame: uint8 (frames, 3, height, width) in limited-range Y, U, V."""

    times: np.ndarray
    pixels: np.ndarray
    smoothed: bool = False  # They were decoded at a reduced size, which averages noise away.

    def split(self, time: float) -> tuple[Self, Self]:
        at = int(self.times.searchsorted(time, "right"))
        kind, times, pixels = type(self), self.times, self.pixels
        return (
            kind(times[:at], pixels[:at], self.smoothed),
            kind(times[at:], pixels[at:], self.smoothed),
        )

    def __len__(self) -> int:
        return len(self.times)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.times for part in parts]),
            np.concatenate([part.pixels for part in parts]),
            parts[-1].smoothed,
        )


class Track(Struct, frozen=True):
    """Evenly spaced float32 rows; row `i` covers the time from `(start + i) / rate`.

    `start` jumps ahead where input is missing or was shed.
    """

    start: int
    values: np.ndarray
    rate: int = STEP_RATE

    @property
    def stop(self) -> int:
        return self.start + len(self.values)

    def split(self, time: float) -> tuple[Self, Self]:
        at = min(max(int(time * self.rate + 1e-6) - self.start, 0), len(self))
        kind = type(self)
        return (
            kind(self.start, self.values[:at], self.rate),
            kind(self.start + at, self.values[at:], self.rate),
        )

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Rows that no part holds become silence in sound, and NaN in a curve."""
        first = parts[0]
        missing = 0 if first.rate == SAMPLE_RATE else np.nan
        shape = (parts[-1].stop - first.start, *first.values.shape[1:])
        values = np.full(shape, missing, np.float32)
        for part in parts:
            values[part.start - first.start : part.stop - first.start] = part.values
        return cls(first.start, values, first.rate)


class Still(Struct, frozen=True):
    """A larger picture, about twice a second: upright, undistorted uint8 RGB, 320 pixels across."""

    known: float
    rgb: np.ndarray


class Grey(Struct, frozen=True):
    """One frame a second, as upright, full-range luma of `GREY_WIDTH` by `GREY_HEIGHT`."""

    known: float
    luma: np.ndarray


class Caption(Struct, frozen=True):
    """Subtitle text as it was carried. `known` is when it arrived, which may be after `end`.

    One whose end was only estimated may come again, with the same start and text.
    """

    known: float
    start: float
    end: float
    text: str
    language: str | None = None


class Word(Struct, frozen=True):
    """A spoken word as it was written, with its punctuation, and its text saliency."""

    known: float
    start: float
    end: float
    text: str
    weight: float


class Features(Struct, frozen=True):
    """Named vectors that describe the shot of index `shot` from `start`, as seen up to `end`."""

    known: float
    shot: int
    start: float
    end: float
    vectors: dict[str, np.ndarray]


class Lettering(Struct, frozen=True):
    """The lines of text in a picture."""

    lines: int = 0
    share: float = 0.0  # Of the picture's strong edges that belong to them.
    light: bool = False  # On a darker ground.
    rolling: bool = False
    held: int = 0  # For how many seconds they have stood unchanged.


class Glimpse(Struct, frozen=True, tag=True):
    """What the frame at `time` and its sound say about the content. There is one a second."""

    known: float
    time: float
    layout: bytes  # A coarse grid of brightness.
    edges: bytes  # In the corners, where logos are; one bit each.
    shape: int | None  # Above 0 for a letterbox, below for a pillarbox; None if too dark to tell.
    bars: bool
    lettering: Lettering
    level: float | None  # In dBFS; None without sound.
    steady: bool  # The sound is silence or a tone.
    captioned: bool


class Junction(Struct, frozen=True, tag=True):
    """A place where one item may end and the next begin. Black lies from `start` to `end`."""

    known: float
    start: float
    end: float
    strength: float  # From 0 for a plain cut to 1 for black with silence.
    reasons: tuple[str, ...]
    fingerprint: int | None  # Of the frame at `end`.


class Missing(Struct, frozen=True):
    """Pictures were lost or shed after `known`: those before and after it do not join.

    If the feed has only `stalled`, they may still come, in a later block.
    """

    known: float
    stalled: bool = False


class Block(Struct, frozen=True, kw_only=True):
    """`now` is the media time reached: every picture up to it has been delivered, or is missing."""

    now: float = 0.0
    pictures: Pictures | None = None
    sound: Track | None = None
    missing: Sequence[Missing] = ()
    stills: Sequence[Still] = ()
    greys: Sequence[Grey] = ()
    captions: Sequence[Caption] = ()
    words: Sequence[Word] = ()
    features: Sequence[Features] = ()
    evidence: Sequence[Glimpse | Junction] = ()
    curves: dict[str, Track] = {}
    events: Sequence[AnyEvent] = ()

    def select(self, kind: type[E]) -> list[E]:
        """The events of one type."""
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def is_empty(self) -> bool:
        return not any(getattr(self, name) for name in (*_ARRAYS, *_LISTS, "curves"))

    def without_media(self) -> "Block":
        return replace(self, pictures=None, sound=None, stills=(), greys=())

    def split(self, time: float) -> tuple["Block", "Block"]:
        """What was known at `time`, and the rest."""
        early: dict[str, Any] = {"curves": {}}
        late: dict[str, Any] = {"curves": {}}
        for name in _ARRAYS:
            if rows := getattr(self, name):
                early[name], late[name] = (part or None for part in rows.split(time))
        for name, curve in self.curves.items():
            for half, part in zip((early, late), curve.split(time), strict=True):
                if part:
                    half["curves"][name] = part
        for name in _LISTS:
            items = sorted(getattr(self, name), key=_known)
            at = bisect_right(items, time, key=_known)
            early[name], late[name] = items[:at], items[at:]
        return Block(now=time, **early), Block(now=self.now, **late)

    @staticmethod
    def join(blocks: Iterable["Block"]) -> "Block":
        """Consecutive blocks, or a block and what operators added to it, as one."""
        blocks = list(blocks)
        if len(blocks) == 1:
            return blocks[0]
        fields: dict[str, Any] = {name: [] for name in _LISTS}
        for name in _ARRAYS:
            if parts := [rows for block in blocks if (rows := getattr(block, name))]:
                fields[name] = _join_rows(parts)
        curves: dict[str, list[Track]] = {}
        for block in blocks:
            for name in _LISTS:
                fields[name] += getattr(block, name)
            for name, curve in block.curves.items():
                if curve:
                    curves.setdefault(name, []).append(curve)
        return Block(
            now=max((block.now for block in blocks), default=0.0),
            curves={name: _join_rows(parts) for name, parts in curves.items()},
            **fields,
        )


_ARRAYS = ("pictures", "sound")
_LISTS = ("missing", "stills", "greys", "captions", "words", "features", "evidence", "events")


def _known(item: Any) -> float:
    return item.decided if isinstance(item, Event) else item.known


def _join_rows(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else type(parts[0]).join(parts)
