"""A user's content labels: JSON, a table of start, end and kind, or a player's EDL."""

import re
from pathlib import Path

import msgspec

from streamsal.errors import StreamsalError
from streamsal.evaluation.content import Stretch
from streamsal.evaluation.labels import Row, read_rows, to_seconds
from streamsal.files import read_text

_NAMES = {
    "programme": ("programme", "program", "show"),
    "advert": ("advert", "ad", "advertisement", "commercial", "trailer", "promo", "ident"),
    "credits": ("credit",),
    "bars": ("bar",),
    "slate": ("slate",),
}
_KINDS = {name + plural: k for k, names in _NAMES.items() for name in names for plural in ("", "s")}
# An EDL's actions: a cut and a commercial break are skipped; a mute and a scene marker are not.
_ACTIONS = {"0": "advert", "3": "advert", "1": None, "2": None}
_HEADINGS = (
    ("start", "begin", "from", "in"),
    ("end", "stop", "to", "out"),
    ("kind", "type", "label", "content", "action"),
)


class _Entry(msgspec.Struct):
    start: float | str
    end: float | str
    kind: str = "advert"


def read_content_labels(path: Path) -> list[Stretch]:
    """Without a column of kinds, all are adverts. An empty file has only programme."""
    text = read_text(path).strip()
    rows = _json_rows(path, text) if text.startswith(("{", "[")) else _table_rows(path)
    stretches = (_stretch(cells, f"{path}, {place}") for place, cells in rows)
    return [stretch for stretch in stretches if stretch]


def _json_rows(path: Path, text: str) -> list[tuple[str, list[str]]]:
    """A list of entries or of rows, or lists of starts and ends by kind."""
    try:
        found = msgspec.json.decode(
            text, type=list[_Entry | list[float | str]] | dict[str, list[list[float | str]]]
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise StreamsalError(f"{path} does not hold content labels: {error}") from None
    if isinstance(found, dict):
        rows = [[*row, kind] for kind, listed in found.items() for row in listed]
    else:
        rows = [[e.start, e.end, e.kind] if isinstance(e, _Entry) else e for e in found]
    return [(f"entry {number}", [*map(str, row)]) for number, row in enumerate(rows, 1)]


def _table_rows(path: Path) -> list[tuple[str, list[str]]]:
    rows = [row for row in read_rows(path) if not row[1][0].startswith("```")]
    if rows and rows[0][1][0].startswith("FILE"):  # Comskip's .txt
        raise StreamsalError(f"{path} counts frames; give Comskip's .edl, which is in seconds")
    return [(f"line {number}", cells) for number, cells in _under_headings(path, rows)]


def _under_headings(path: Path, rows: list[Row]) -> list[Row]:
    """The cells of start, end and kind, below the first line of headings if there is one."""
    for index, (_, cells) in enumerate(rows):
        words = [re.split(r"[\W_]+", cell.lower().strip("# ")) for cell in cells]
        columns = [[i for i, w in enumerate(words) if w[0] in names] for names in _HEADINGS]
        if not (columns[0] and columns[1]):
            continue
        columns = [[i for i in found if "frame" not in "".join(words[i])] for found in columns]
        if not (columns[0] and columns[1]):
            raise StreamsalError(f"{path} counts frames; give the times in seconds")
        chosen = [found[0] for found in columns if found]
        if len(chosen) == 2 and len(cells) == 3 and all(cells):  # Its heading may be any word.
            chosen += {0, 1, 2} - {*chosen}
        return [(n, ["".join(row[c : c + 1]) for c in chosen]) for n, row in rows[index + 1 :]]
    return rows


def _stretch(cells: list[str], where: str) -> Stretch | None:
    start, end = (to_seconds(cell) for cell in [*cells, "", ""][:2])
    name = cells[2].lower() if len(cells) > 2 else "advert"
    if name not in _KINDS and name not in _ACTIONS:
        raise StreamsalError(f"{where}: the kind is one of {', '.join(_NAMES)}, not {name[:40]!r}")
    if not (kind := (_KINDS | _ACTIONS)[name]):
        return None
    if start is None or end is None or not start <= end < 1e9:
        raise StreamsalError(
            f"{where}: expected a start and a later end, in seconds or H:MM:SS,"
            f" not {' '.join(cells)[:40]!r}"
        )
    return Stretch(start, end, kind)
