"""`streamsal group`: scenes from a user's own per-shot features."""

from pathlib import Path
from typing import Annotated

import typer

from streamsal.cli.display import show
from streamsal.cli.options import Assignments, Config, gather_settings, length_option


def command(
    shots: Annotated[
        Path,
        typer.Argument(
            metavar="SHOTS.npz",
            help="Arrays `start` and `end` in seconds, and any others with one row per shot.",
        ),
    ],
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="affinity (the default) or stg.")
    ] = None,
    deadline: Annotated[float | None, length_option("The longest wait; 30 unless set.")] = None,
    granularity: Annotated[
        float | None, typer.Option(help="Above 1 for finer scenes, below 1 for coarser.")
    ] = None,
    features: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="Use only these arrays.")
    ] = None,
    fusion: Annotated[
        str | None, typer.Option(metavar="NAME", help="For stg: sum, max, avg, and, or, xor.")
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Group shots into scenes by your own features, as a live run would."""
    from streamsal.bus.numbering import Numbering
    from streamsal.events import Event, Stream
    from streamsal.ingest.source import default_name, public_name
    from streamsal.scenes.table import group_table, read_table

    flags = {
        "method": method and method.lower(),
        "deadline": deadline,
        "granularity": granularity,
        "features": features and [name.strip() for name in features.split(",")],
        "fusion": fusion and fusion.lower(),
    }
    settings = gather_settings(config, assignments, scenes=flags)
    scenes = settings.scenes
    table = read_table(shots)
    events = group_table(table, scenes)
    numbering = Numbering()

    def publish(event: Event) -> None:
        event.source = settings.name or default_name(str(shots))
        show(numbering.stamp(event))

    duration = float(table.end[-1])
    url, delays = public_name(str(shots)), {"scene": duration if scenes.count else scenes.deadline}
    started = Stream(time=0, decided=0, state="started", url=url, live=False, delays=delays)
    started.analyses = ["scenes"]
    publish(started)
    for event in events:
        publish(event)
    publish(Stream(time=duration, decided=duration, state="ended"))
