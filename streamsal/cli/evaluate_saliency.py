"""`streamsal evaluate saliency`: every fusion and normalisation against a user's labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import printable
from streamsal.cli.options import Assignments, Config, Source, Subtitles
from streamsal.errors import StreamsalError, UsageError

if TYPE_CHECKING:
    from streamsal.evaluation.saliency import Row


def command(
    source: Source,
    labels: Annotated[
        Path, typer.Option(metavar="FILE", help="Salient ranges: rows of start, end and any score.")
    ],
    audio_labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also score the sound alone, by these.")
    ] = None,
    visual_labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also score the picture alone, by these.")
    ] = None,
    ratio: Annotated[
        list[float] | None, typer.Option(help="A skim's share; repeatable. Else 0.2, 0.33 and 0.5.")
    ] = None,
    subtitles: Subtitles = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Frame precision and rank correlation of each fusion, beside random and even selection."""
    import msgspec

    from streamsal.cli.results import whole_programme_of
    from streamsal.evaluation.graded_ranges import read_ranges
    from streamsal.evaluation.saliency import RATIOS, compare
    from streamsal.skim.whole import gather

    ratios = ratio or list(RATIOS)
    if not all(0 < share <= 1 for share in ratios):
        raise UsageError("--ratio must be above 0 and at most 1")
    only = ["shots", "signals", "saliency", "scenes"]
    paths = {"all": labels, "audio": audio_labels, "visual": visual_labels}
    layers = {cues: read_ranges(path) for cues, path in paths.items() if path}
    found = whole_programme_of(source, config, assignments, subtitles=subtitles, only=only)
    whole, settings = gather(found.values), found.settings

    for cues, ranges in layers.items():
        programme = whole
        if cues != "all":
            if cues not in whole.curves:
                raise StreamsalError(f"the source has no {cues} cues to score by {ranges.path}")
            programme = msgspec.structs.replace(whole, curves={cues: whole.curves[cues]})
        truth = ranges.by_step(whole.now)
        rows = list(compare(programme, truth, settings.saliency, settings.skim, ratios))
        if sys.stdout.isatty():
            _print_table(f"{cues} cues against {ranges.path}", rows, ratios)
            continue
        for row in rows:
            precision = dict(zip(map(str, ratios), row.precision, strict=True))
            fields = {"cues": cues, **msgspec.structs.asdict(row), "precision": precision}
            print(msgspec.json.encode(fields).decode(), flush=True)


def _print_table(title: str, rows: list["Row"], ratios: list[float]) -> None:
    from rich import box, get_console
    from rich.table import Table
    from rich.text import Text

    table = Table("Scope", "Fusion", title=Text(printable(title)), box=box.SIMPLE_HEAD)
    for heading in (*(f"Precision\nat {ratio:.0%}" for ratio in ratios), "Spearman", "Kendall"):
        table.add_column(heading, justify="right")
    for row in rows:
        scores = (f"{100 * precision:.1f}" for precision in row.precision)
        table.add_row(row.scope, row.fusion, *scores, f"{row.spearman:.2f}", f"{row.kendall:.2f}")
    get_console().print(table)
