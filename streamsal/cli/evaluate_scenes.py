"""`streamsal evaluate scenes`: scenes against labels, beside a baseline that sees nothing."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.options import Assignments, Config, Subtitles, gather_settings
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import AnyEvent, Scene, Shot, is_state

if TYPE_CHECKING:
    from streamsal.evaluation.scenes import SceneScores

# The start of every shot and the end of the last; and the first shot of each scene found.
Found = tuple[list[float], list[int]]


def command(
    source: Annotated[
        str,
        typer.Argument(
            help="Video, which is judged with hindsight; its analysis or events; or .npz features."
        ),
    ],
    labels: Annotated[
        Path, typer.Option(metavar="FILE", help="True scene starts: JSON, or a list of times.")
    ],
    tolerance: Annotated[
        int, typer.Option(min=0, max=1000, metavar="SHOTS", help="How far out a boundary may be.")
    ] = 1,
    subtitles: Subtitles = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Coverage, overflow, their F and boundary F1, beside a boundary every so many shots."""
    import numpy as np

    from streamsal.cli.results import refuse_excerpt, whole_programme_of
    from streamsal.evaluation.scenes import read_scene_labels, score_blind, score_scenes

    true_labels = read_scene_labels(labels)
    if source.lower().endswith(".npz"):
        from streamsal.scenes.table import group_table, read_table

        refuse_excerpt(settings := gather_settings(config, assignments))
        table = read_table(source)
        edges = table.edges.tolist()
        firsts = [scene.shot for scene in group_table(table, settings.scenes)]
    elif source.lower().endswith((".jsonl", ".ndjson", ".json")):
        if subtitles or config or assignments:
            raise UsageError("--subtitles, --config and --set do not apply to saved events")
        edges, firsts = _saved(Path(source))
    else:
        only = ["shots", "scenes"]
        programme = whole_programme_of(source, config, assignments, subtitles=subtitles, only=only)
        edges, firsts = _found(programme.events)

    shots, truth = true_labels.align(np.array(edges))
    found = [first - shots.start for first in firsts]
    every, blind = score_blind(truth, len(shots), tolerance)
    scores = score_scenes(found, truth, len(shots), tolerance)
    _print({"found": scores, f"blind, every {every} shots": blind}, tolerance)


def _saved(path: Path) -> Found:
    from streamsal.bus.event_file import read_events

    events = list(read_events(path))
    if (runs := len({(event.source, event.run) for event in events})) != 1:
        raise StreamsalError(f"{path} must hold the events of one run, not of {runs}")
    if any(is_state(event, "started") and event.time for event in events):
        raise UsageError(f"labels are of a whole source, and {path} holds a part of one")
    return _found(events)


def _found(events: list[AnyEvent]) -> Found:
    starts = [0.0, *(event.time for event in events if isinstance(event, Shot))]
    scenes = [event for event in events if isinstance(event, Scene)]
    if any(starts[scene.shot : scene.shot + 1] != [scene.time] for scene in scenes):
        raise StreamsalError("scenes are scored by their shots: give every shot event, or the .npz")
    return [*starts, max(event.decided for event in events)], [scene.shot for scene in scenes]


def _print(rows: dict[str, "SceneScores"], tolerance: int) -> None:
    import msgspec

    if sys.stdout.isatty():
        print(f"{'':24}  coverage  overflow         F   F1 (±{tolerance})")
    for name, scores in rows.items():
        fields = msgspec.structs.asdict(scores)
        if sys.stdout.isatty():
            print(f"{name:24}" + "".join(f"{100 * score:10.1f}" for score in fields.values()))
        else:
            line = {"scenes": name, **fields, "tolerance": tolerance}
            print(msgspec.json.encode(line).decode(), flush=True)
