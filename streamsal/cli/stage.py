"""`streamsal stage`"""

import threading
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from streamsal.cli.options import Assignments, Config, gather_settings
from streamsal.cli.run import follow, on_signal
from streamsal.errors import UsageError

if TYPE_CHECKING:
    from streamsal.pipeline.stages import Stages

_GRACE_SECONDS = 5


def command(
    stage: Annotated[Literal["ingest", "analyse", "decide"], typer.Argument()],
    source: Annotated[str | None, typer.Argument(help="What ingest reads.")] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Run one stage as a process of its own, joined to the others by [stages]."""
    from streamsal.pipeline.stages import Stages

    settings = gather_settings(config, assignments)
    if not (settings.stages.analyse and settings.stages.decide):
        raise UsageError("set stages.analyse and stages.decide to the endpoints of those stages")
    if (source is None) == (stage == "ingest"):
        raise UsageError("the ingest stage takes a source, and the others none")
    if stage == "decide":
        follow(None, settings)
        return
    with Stages(settings) as stages:
        if source:
            on_signal(lambda: _wind_down(stages))
            with closing(stages.outlet("analyse")) as outlet:
                stages.ingest(source, outlet)
        else:
            on_signal(stages.abort.set)
            with closing(stages.inlet("analyse")) as inlet, closing(stages.outlet("decide")) as out:
                stages.analyse(inlet, out)


def _wind_down(stages: "Stages") -> None:
    """End the source, and give up on a next stage that is not there to take the rest."""
    stages.stop.set()
    timer = threading.Timer(_GRACE_SECONDS, stages.abort.set)
    timer.daemon = True
    timer.start()
