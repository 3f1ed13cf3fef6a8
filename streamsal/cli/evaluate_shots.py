"""`streamsal evaluate shots`: precision, recall and F1 against labels, with every mistake."""

import logging
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import clock, progress_bar
from streamsal.cli.options import Assignments, Config, Force, gather_settings, refuse_existing
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Shot, Stream
from streamsal.files import whole_file

if TYPE_CHECKING:
    from streamsal.evaluation.shots import Score
    from streamsal.settings import Settings
    from streamsal.shots.scores import FrameScores

log = logging.getLogger(__name__)

# Shots, the frame rate where it is known, and the media time that was reached.
Found = tuple[list[Shot], str | None, float]


def command(
    source: Annotated[
        str, typer.Argument(help="Video, its saved analysis, or its events as .jsonl.")
    ],
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="True boundaries: JSON, or a list of times.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every frame's scores as CSV.")
    ] = None,
    tolerance: Annotated[
        int, typer.Option(min=0, max=1000, metavar="FRAMES", help="How far out a boundary may be.")
    ] = 2,
    force: Force = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Precision, recall and F1 for cuts and gradual transitions, with each mistake listed."""
    from fractions import Fraction

    from streamsal.cli.results import refuse_excerpt
    from streamsal.evaluation.labels import read_labels
    from streamsal.evaluation.shots import score_shots
    from streamsal.programme.saved import is_analysis

    if not (labels or scores):
        raise UsageError("give --labels to score the shots, or --scores to save each frame's")
    truth = read_labels(labels) if labels else None
    if not (source.lower().endswith((".jsonl", ".ndjson", ".json")) or is_analysis(source)):
        from streamsal.shots.scores import FrameScores

        settings, frames = gather_settings(config, assignments, only=["shots"]), FrameScores()
        refuse_excerpt(settings)
        with ExitStack() as output:
            if scores:
                refuse_existing(scores, force)
                scores = output.enter_context(whole_file(scores, [source, labels or source]))
            shots, rate, reached = _detect(source, settings, frames)
            if scores:
                frames.save(scores)
    elif scores or config or assignments:
        raise UsageError("--scores, --config and --set need the video, not its saved events")
    else:
        shots, rate, reached = _saved(Path(source))
    if truth is None:
        return
    if (last := max([0, *truth.cuts, *(start for start, _ in truth.gradual)])) > reached + 1:
        log.warning("the labels run to %g s, but the source ends at %.2f s", last, reached)
    frame = truth.frame_seconds or 1 / float(Fraction(rate or 25) or 25)
    found = [(shot.time, shot.transition != "cut") for shot in shots]
    score = score_shots(found, truth, tolerance * frame)
    rows = {"cuts": score.only(gradual=False), "gradual": score.only(gradual=True), "all": score}
    (_print_table if sys.stdout.isatty() else _print_lines)(rows)


def _detect(source: str, settings: "Settings", frames: "FrameScores") -> Found:
    from streamsal.pipeline.ingest import read_blocks
    from streamsal.shots.detector import ShotDetector

    detector = ShotDetector(settings.shots, frames)
    shots, rate, duration, reached = [], None, None, 0.0
    with progress_bar("detecting") as progress:
        for block in read_blocks(source, settings):
            for event in block.select(Stream):
                if event.state == "started":
                    rate, duration = event.frame_rate, event.duration
            shots += detector.push(block).select(Shot)
            progress(reached := block.now, duration)
    if not frames.times:
        raise StreamsalError("the source has no pictures, so it has no shots to score")
    return shots + detector.flush().select(Shot), rate, reached


def _saved(path: Path) -> Found:
    from streamsal.cli.results import events_of
    from streamsal.outputs.exports.saved import choose_run

    events = list(events_of(str(path), "shots", None, None))
    if (sources := len({event.source for event in events})) != 1:
        raise StreamsalError(f"{path} must hold the events of one source, not of {sources}")
    run = choose_run(events, "shots")
    shots = [event for event in run.events if isinstance(event, Shot)]
    return shots, run.started.frame_rate if run.started else None, run.reached


def _print_lines(rows: dict[str, "Score"]) -> None:
    import json

    for name, score in rows.items():
        fields = {
            "transitions": name,
            "precision": score.precision,
            "recall": score.recall,
            "f1": score.f1,
            "hits": len(score.hits),
            "misses": [miss[:2] if miss.gradual else miss.start for miss in score.misses],
            "false_alarms": [alarm.start for alarm in score.false_alarms],
        }
        print(json.dumps(fields), flush=True)


def _print_table(rows: dict[str, "Score"]) -> None:
    print(f"{'':8} precision  recall      F1   found  missed   false")
    for name, score in rows.items():
        shares = (score.precision, score.recall, score.f1)
        cells = ["-" if share is None else f"{100 * share:.1f}" for share in shares]
        print(f"{name:10}" + "".join(f"{cell:>8}" for cell in (*cells, *map(len, score))))
    mistakes = [(miss, "missed") for miss in rows["all"].misses]
    mistakes += [(alarm, "false") for alarm in rows["all"].false_alarms]
    print(end="\n" if mistakes else "")
    for (start, end, gradual), fault in sorted(mistakes):
        until = f" to {clock(end)}" if end > start else ""
        print(f"{clock(start)}  {fault} {'gradual transition' if gradual else 'cut'}{until}")
