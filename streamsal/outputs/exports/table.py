"""The table of a programme's spans as CSV, with every measure."""

import csv
import io
from typing import Any

from streamsal.errors import StreamsalError
from streamsal.outputs.exports.cutlist import Choices, CutList
from streamsal.outputs.exports.saved import choose_run
from streamsal.programme import Programme
from streamsal.programme.parts import Part, on_frames_of


def write_table(programme: Programme, what: str, choices: Choices) -> str:
    """A plugin's vector is a column for each of its numbers."""
    events = programme.with_skim() if what == "skim" else programme.events
    spans = CutList(choose_run(events, what), what, choices).sequence
    if not spans:
        raise StreamsalError(f"there are no {what} to export")
    parts = [
        Part(index, start.time, end.time, start.confidence if index or what == "skim" else None)
        for index, (_, start, end) in enumerate(spans)
    ]
    rows = [_flat(row) for row in programme.table.rows(on_frames_of(programme, parts))]
    file = io.StringIO()
    writer = csv.DictWriter(file, [*{key: 0 for row in rows for key in row}], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        is_vector = isinstance(value, list)
        flat |= _flat({f"{key}_{i}": v for i, v in enumerate(value)}) if is_vector else {key: value}
    return flat
