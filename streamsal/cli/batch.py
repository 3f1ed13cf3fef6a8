"""`streamsal batch`: many files in parallel."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import progress_bar
from streamsal.cli.options import Assignments, Config, Jobs, gather_settings
from streamsal.cli.serve import Scheduler
from streamsal.cores import usable_cores
from streamsal.errors import StreamsalError, UsageError

if TYPE_CHECKING:
    from streamsal.pipeline.tasks import Paths, Task
    from streamsal.settings import Settings

log = logging.getLogger(__name__)


def command(
    sources: Annotated[list[str], typer.Argument(help="Files, folders, patterns or URLs.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Gets a NAME.jsonl for each.")
    ],
    only: Annotated[
        str | None, typer.Option(metavar="LIST", help="Some analyses, such as shots,scenes.")
    ] = None,
    ratio: Annotated[float | None, typer.Option(help="The share that a skim keeps.")] = None,
    analysis: Annotated[
        bool, typer.Option("--analysis", help="Write NAME.analysis, which later commands can use.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Annotated[bool, typer.Option("--force", help="Redo finished files too.")] = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Analyse many files in parallel. A rerun goes on where the last one stopped."""
    from streamsal.pipeline.tasks import Events, Paths, Save

    if analysis and only:
        raise UsageError("--analysis holds everything, so it takes no --only")
    settings = gather_settings(config, assignments, only=only, ratio=ratio)
    task = Save() if analysis else Events()
    work_through(sources, settings, Paths(output), task, jobs, force, scheduler)


def work_through(
    sources: list[str],
    settings: "Settings",
    paths: "Paths",
    task: "Task",
    jobs: int | None,
    force: bool,
    scheduler: str | None = None,
) -> None:
    from streamsal.fleet.batch import run_batch
    from streamsal.fleet.inputs import find_sequences, find_sources
    from streamsal.pipeline.tasks import Split
    from streamsal.plugins import require_installed

    for key in filter(lambda key: getattr(settings, key), ("publish", "journal", "realtime")):
        raise UsageError(f"{key}: a batch only writes files; use `run` or `serve`")
    require_installed(settings.plugins)
    clips = paths.output if isinstance(task, Split) else None
    found = find_sequences(sources) if settings.input.rate else find_sources(sources, clips)
    if not found:
        raise StreamsalError(f"no media files in {', '.join(sources)}; images need --rate")
    jobs = jobs or usable_cores()
    try:
        with progress_bar("batch", media=False) as progress:
            tally = run_batch(
                found,
                settings,
                paths.output,
                task=task,
                analyses=paths.analysis,
                jobs=jobs,
                scheduler=scheduler,
                force=force,
                progress=progress,
            )
    except KeyboardInterrupt:
        raise StreamsalError("stopped; the same command goes on from here") from None
    summary = f"{tally.done} analysed, {tally.skipped} done before, {tally.failed} failed"
    if tally.failed:
        raise StreamsalError(summary)
    log.info("%s", summary)
