"""`streamsal train`: a nearest-neighbour saliency model from a user's labels."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from streamsal.cli.display import progress_bar
from streamsal.cli.options import (
    Assignments,
    Config,
    Force,
    Subtitles,
    gather_settings,
    refuse_existing,
)
from streamsal.errors import UsageError
from streamsal.files import whole_file

log = logging.getLogger(__name__)


def command(
    pairs: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE LABELS...",
            help="Each video, then its table of salient ranges: start, end and perhaps a score.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL.npz")],
    neighbours: Annotated[
        int | None, typer.Option(min=1, help="How many vote; 250, or fewer for few labels.")
    ] = None,
    subtitles: Subtitles = None,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Learn what is salient to you. Use the result with --set saliency.model=MODEL.npz."""
    import numpy as np

    from streamsal.evaluation.graded_ranges import read_ranges
    from streamsal.pipeline.survey import survey
    from streamsal.saliency.neighbours import describe_programme, save_model, train
    from streamsal.skim.whole import gather

    if len(pairs) % 2:
        raise UsageError("give a file of labels after each source")
    if subtitles and len(pairs) > 2:
        raise UsageError("--subtitles fits one source; put each source's subtitles beside it")
    refuse_existing(output, force)
    settings = gather_settings(config, assignments, subtitles=subtitles, only=["saliency"])
    ranges = [read_ranges(Path(path)) for path in pairs[1::2]]
    with whole_file(output, [*pairs, *filter(None, (subtitles, config))]) as partial:
        examples, labels = [], []
        for number, (source, marked) in enumerate(zip(pairs[::2], ranges, strict=True), 1):
            with progress_bar(f"source {number} of {len(ranges)}") as progress:
                programme = gather(survey(source, settings, progress).require_whole().values)
            labels.append(marked.by_step(programme.now))
            examples.append(describe_programme(programme.curves, len(labels[-1])))
        model = train(np.concatenate(examples), np.concatenate(labels), neighbours)
        save_model(model, partial)
    log.info("kept %d examples, of which the nearest %d vote", len(model.labels), model.neighbours)
