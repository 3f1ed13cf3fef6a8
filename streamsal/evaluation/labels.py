"""A user's shot labels: JSON, or a list or table of times."""

import csv
import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from streamsal.errors import StreamsalError
from streamsal.files import read_text

Time = Annotated[float, Meta(ge=0, le=1e9)]
Row = tuple[int, list[str]]  # A line's number and its cells.

_TIME = re.compile(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d\d?)?", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # Not a spreadsheet's error, such as #REF!
_DROP_FRAME = re.compile(r"\b(\d\d:\d\d:|0\d;\d\d;)\d\d;\d\d(?![\d:])")  # Its ";" parts no cells.
_STARTS, _ENDS = ("start", "time", "cuts", "seconds"), ("end", "stop")


class Labels(Struct, frozen=True):
    """Seconds from the first frame. Nothing is scored in an `unsure` span."""

    cuts: list[Time]
    gradual: list[tuple[Time, Time]] = []
    unsure: list[tuple[Time, Time]] = []
    frame_seconds: Annotated[float, Meta(gt=0, le=10)] | None = None

    def __post_init__(self) -> None:
        for start, end in self.gradual + self.unsure:
            if end < start:
                raise ValueError(f"the span from {start:g} to {end:g} s ends before it starts")


def read_labels(path: Path) -> Labels:
    text = read_text(path).strip()
    if not text.startswith(("{", "[")):
        return _from_table(path, read_rows(path))
    try:
        labels = msgspec.json.decode(text, type=Labels | list[Time], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise StreamsalError(f"{path} does not hold shot labels: {error}") from None
    return labels if isinstance(labels, Labels) else Labels(labels)


def read_rows(path: Path) -> list[Row]:
    """The rows of a table as people type or save one, without blank lines and comments."""
    lines = [
        (number, line)
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip(' \t,;|"') and not _COMMENT.match(line)
    ]
    bare = [_DROP_FRAME.sub("", line) for _, line in lines]
    common = (mark for mark in "\t;|," if 2 * sum(mark in line for line in bare) >= len(bare))
    delimiter = next(common, "," if any("," in line for line in bare) else " ")
    try:
        return [
            (number, [cell.strip() for cell in cells])
            for number, line in lines
            for cells in csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise StreamsalError(f"{path} is not a table: {error}") from None


def to_seconds(cell: str) -> float | None:
    """Seconds or H:MM:SS, with a decimal point or comma; None for anything else."""
    if not _TIME.fullmatch(cell):
        return None
    parts = reversed(cell.replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))


def _from_table(path: Path, rows: list[Row]) -> Labels:
    """A row with one time is a cut; one with a later second time is a gradual transition.

    Where each row starts as the one before ends, the rows are shots, and their starts are cuts.
    """
    rows = _under_headings(path, rows) or _without_headings(path, rows)
    if not rows:
        raise StreamsalError(f"{path} holds no times; for a single shot, write []")
    spans = [_span(cells, f"{path}, line {number}") for number, cells in rows]
    touching = [abs(late[0] - early[1]) < 0.11 for early, late in pairwise(spans)]
    if touching and all(touching) and all(start < end for start, end in spans):
        return Labels([start for start, _ in spans[1:]])
    cuts = [start for start, end in spans if start == end]
    return Labels(cuts, [(start, end) for start, end in spans if start < end])


def _under_headings(path: Path, rows: list[Row]) -> list[Row]:
    """The start and end cells of the rows below the last line of headings, if there is one."""
    for index, (_, cells) in reversed(list(enumerate(rows))):
        words = [re.split(r"[\W_]+", cell.lower()) for cell in cells]
        timed = {w[0]: i for i, w in enumerate(words) if not {"frame", "frames"} & set(w)}
        starts, ends = ([timed[n] for n in names if n in timed] for names in (_STARTS, _ENDS))
        below = rows[index + 1 :]
        if any(to_seconds(cell) is not None for cell in cells) or not below:
            continue
        # In a list of one column, the spaces of a heading split it into cells.
        if "frame" in "".join(cells).lower() and (not starts or len(below[0][1]) < 2):
            raise StreamsalError(f"{path} counts frames; give the times in seconds")
        if starts:
            columns = starts[:1] + ends[:1]
            return [(n, ["".join(row[c : c + 1]) for c in columns]) for n, row in below]
    return []


def _without_headings(path: Path, rows: list[Row]) -> list[Row]:
    if len(rows) == 1 and len(rows[0][1]) > 2:
        return [(rows[0][0], [cell]) for cell in rows[0][1] if cell]
    for number, cells in rows:
        if len(cells) > 1 and all(cell.isdigit() for cell in cells):
            raise StreamsalError(
                f"{path}, line {number}: {','.join(cells)[:40]} may be one time or two;"
                " write decimal points, or add the headings start,end"
            )
    return rows


def _span(cells: list[str], where: str) -> tuple[float, float]:
    times = [to_seconds(cell) for cell in cells[:1] + [cell for cell in cells[1:] if cell]]
    start, end = times[0], times[-1]
    if start is None or end is None or len(times) > 2 or not start <= end < 1e9:
        raise StreamsalError(
            f"{where}: expected a time, or a start and a later end, in seconds or H:MM:SS,"
            f" not {' '.join(cells)[:40]!r}"
        )
    return start, end
