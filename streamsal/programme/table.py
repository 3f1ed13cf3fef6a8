"""The table of a programme's parts: where each lies, and its mean of every measure."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from streamsal.events import Custom, Shot
from streamsal.programme.parts import Part
from streamsal.saliency.curves import LOOK, MEASURED, MEASURES
from streamsal.scenes.settings import OWN_FEATURES
from streamsal.speech.curve import SPEECH, THRESHOLD
from streamsal.stream.block import STEP_RATE, Track

if TYPE_CHECKING:
    from streamsal.programme.programme import Programme

_OWN_CURVES = ("audio", "visual", "text", "fused", LOOK, MEASURES, SPEECH)
_QUIETEST = 1e-10  # -100 dBFS, which stands for digital silence too.
_SLACK = 0.03  # Of a step; Matroska rounds times to milliseconds.


class Row(dict[str, Any]):
    """A plain dict whose keys also read as attributes.

    >>> Row(start=2.0).start
    2.0
    """

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"a row has no {key!r}, only {', '.join(self)}")
        return self[key]


class Series:
    """Values that each hold from a start to an end, in time order. NaN is no value."""

    def __init__(self, starts: Any, ends: Any, values: Any) -> None:
        self._starts, self._ends, self._values = map(np.asarray, (starts, ends, values))

    def mean(self, start: float, end: float) -> Any:
        """Of those that lie within the span; if none does, of those that reach into it."""
        slack = _SLACK / STEP_RATE
        first, stop = self._starts.searchsorted((start - slack, end - slack))
        within = int(self._ends.searchsorted(end + slack, "right"))
        rows = self._values[first : min(stop, within)]
        if not len(rows):
            rows = self._values[min(first, self._ends.searchsorted(start + slack)) : stop]
        rows = rows[np.isfinite(rows).all(axis=tuple(range(1, rows.ndim)))]
        return rows.mean(axis=0, dtype=float) if len(rows) else None


class Table:
    def __init__(self, programme: "Programme") -> None:
        self._programme, values = programme, programme.values
        self._times = [shot.time for shot in programme.transitions]
        own = [(name, MEASURES, column) for column, name in enumerate(MEASURED)]
        self._columns = {
            name: self._steps(name, values.curves.get(curve), column)
            for name, curve, column in (*own, ("speech", SPEECH, 0), ("saliency", "fused", 0))
        }
        taken = {*self._columns, *self._place(Part(0, programme.start, programme.end))}
        for name, series in self._of_plugins().items():
            name = re.sub(r"\W", "_", name)
            self._columns[f"plugin_{name}" if name in taken else name] = series

    def rows(self, parts: Sequence[Part]) -> list[Row]:
        return [Row(self._place(part), **self._means(part)) for part in parts]

    def _place(self, part: Part) -> dict[str, Any]:
        programme, start, end = self._programme, part.start, part.end
        at = bisect_right(self._times, start + 1 / STEP_RATE / 2) - 1
        shot = programme.transitions[at] if at >= 0 else None
        opens = shot and start <= shot.end + 0.75 / programme.rate
        return {
            "index": part.index,
            "start": round(start, 6),
            "end": round(end, 6),
            "duration": round(end - start, 6),
            "start_frame": programme.index.number(start - programme.start),
            "end_frame": programme.index.number(end - programme.start),
            "start_timecode": programme.timecode(start),
            "end_timecode": programme.timecode(end),
            "transition": shot.transition if shot and opens else None,
            "confidence": part.confidence or (shot.confidence if shot and opens else None),
        }

    def _means(self, part: Part) -> dict[str, Any]:
        start, end = part.start - self._programme.start, part.end - self._programme.start
        means = {name: c.mean(start, end) for name, c in self._columns.items()}
        if (power := means["loudness"]) is not None:
            means["loudness"] = 10 * math.log10(max(power, _QUIETEST))
        return {name: None if v is None else np.round(v, 6).tolist() for name, v in means.items()}

    def _steps(self, name: str, curve: Track | None, column: int | None = None) -> Series:
        if not curve:
            return Series([], [], [])
        values = curve.values if column is None else curve.values.reshape(len(curve), -1)[:, column]
        if name == "speech":
            values = np.where(np.isnan(values), values, values > THRESHOLD)
        elif name == "motion":  # A transition changes the picture, but nothing in it moves.
            values = values.copy()
            for shot in self._programme.values.select(Shot):
                first, last = (
                    int(t * STEP_RATE + 1e-3) - curve.start for t in (shot.start, shot.end)
                )
                values[max(first, 0) : last + 1] = np.nan
        edges = np.arange(curve.start, curve.stop + 1) / STEP_RATE
        return Series(edges[:-1], edges[1:], values)

    def _of_plugins(self) -> dict[str, Series]:
        """Their curves, their features of shots, and the numbers in their events."""
        values = self._programme.values
        columns = {
            name: self._steps("", curve)
            for name, curve in values.curves.items()
            if name not in _OWN_CURVES
        }
        spans: defaultdict[str, dict[Any, tuple[float, float, Any]]] = defaultdict(dict)
        starts = [0.0, *(time - self._programme.start for time in self._times), values.now]
        for features in values.features:  # A shot's last report is its best.
            for name in features.vectors.keys() - OWN_FEATURES:
                edges = starts[min(features.shot, len(starts) - 2) :][:2]
                spans[name][features.shot] = edges[0], edges[1], features.vectors[name].squeeze()
        for number, event in enumerate(values.select(Custom)):
            plugin = event.name.partition(".")[0]
            for field, value in event.fields.items():
                if _is_numeric(value):
                    name = plugin if field == "value" else f"{plugin}_{field}"
                    spans[name][number] = event.time, event.time, value
        for name, found in spans.items():
            rows = sorted(found.values(), key=lambda row: row[0])
            alike = [row for row in rows if np.shape(row[2]) == np.shape(rows[0][2])]
            columns[name] = Series(*zip(*alike, strict=True))
        return columns


def _is_numeric(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return bool(items) and all(isinstance(item, int | float) for item in items)
