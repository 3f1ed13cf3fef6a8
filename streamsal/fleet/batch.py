"""Many files in parallel, each to its own files, going on from where the last run stopped."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from streamsal.errors import StreamsalError
from streamsal.files import whole_file
from streamsal.fleet.cluster import open_executor, outcome
from streamsal.fleet.file_task import Result, analyse_file, close_idle_workers
from streamsal.fleet.inputs import subtitles_beside
from streamsal.fleet.ledger import Ledger, open_ledger
from streamsal.fleet.messages import Report, decode
from streamsal.fleet.process import pack_job
from streamsal.ingest.source import public_name, scheme
from streamsal.pipeline.tasks import Events, Save, Task
from streamsal.programme.recipe import digest, sequence_digest, software_digest, stats
from streamsal.settings import Settings

log = logging.getLogger(__name__)

_IN_FLIGHT = 4096  # Tasks handed over at once; enough to fill any cluster.


@dataclass
class Tally:
    done: int = 0
    skipped: int = 0
    failed: int = 0


@dataclass
class _Item:
    source: str
    output: Path
    job: bytes
    recipe: bytes
    stop: threading.Event
    share: float = 0.0  # How much of it is done, where that can be seen.

    def watch(self, report: Report) -> None:
        if self.stop.is_set():
            raise StreamsalError("stopped")
        if report.status and report.status.duration:
            self.share = min(report.status.now / report.status.duration, 1)


def run_batch(
    sources: list[str],
    settings: Settings,
    folder: Path,
    *,
    task: Task | None = None,
    analyses: Path | None = None,
    jobs: int,
    scheduler: str | None = None,
    force: bool = False,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Tally:
    """Do the task for each source. Those that fail are logged, and stop no other.

    `analyses` is the folder in which a task keeps the analysis of each.
    """
    task, software = task or Events(), software_digest(settings)
    with ExitStack() as stack:
        stack.callback(close_idle_workers)
        executor = stack.enter_context(open_executor(scheduler, jobs))
        ledger = stack.enter_context(open_ledger(folder))
        stop = threading.Event()
        stack.callback(stop.set)
        if analyses:
            analyses.mkdir(parents=True, exist_ok=True)

        def plan(source: str) -> _Item:
            name = ledger.name(source, task, force=force)
            named = structs.replace(settings, name=name)
            inputs = source, settings.subtitles, *subtitles_beside(source)
            files = stats(path for path in inputs if path and os.path.isfile(path))
            saved = analyses and os.fsencode(Save().result(analyses, name))
            job = pack_job(source, named, task=task, output=os.fsencode(folder), analysis=saved)
            recipe = digest(named, files, sequence_digest(source), task, software)
            return _Item(source, task.result(folder, name), job, recipe, stop)

        items = map(plan, sources)
        waiting = [item for item in items if force or not ledger.is_done(item.output, item.recipe)]
        tally, total = Tally(skipped=len(sources) - len(waiting)), len(waiting)
        waiting.reverse()
        running: dict[Future, _Item] = {}
        while waiting or running:
            while waiting and len(running) < (_IN_FLIGHT if scheduler else 2 * jobs):
                item = waiting.pop()
                watch = None if scheduler else item.watch
                running[executor.submit(analyse_file, item.job, watch)] = item
            for future in wait(running, 0.25, FIRST_COMPLETED).done:
                succeeded = _save(running.pop(future), future, ledger)
                tally.done += succeeded
                tally.failed += not succeeded
            progress(tally.done + tally.failed + sum(it.share for it in running.values()), total)
    return tally


def _save(item: _Item, future: Future, ledger: Ledger) -> bool:
    try:
        result = decode(outcome(future), Result)
    except StreamsalError as error:
        result = Result(error=str(error))
    name = public_name(item.source)
    if scheme(item.source):  # Many URLs may show as the same host.
        name = f"{name} ({item.output.name})"
    for level, message in result.logs:
        log.log(level, "%s: %s", name, message)
    # What was decided before a failure is kept, under a name that cannot pass for a whole result.
    incomplete = item.output.with_name(f"{item.output.name}.incomplete")
    if result.lines:
        with whole_file(incomplete if result.error else item.output) as partial:
            partial.write_bytes(result.lines)
    if not (result.error or item.output.is_file()):
        result.error = f"its worker does not share the folder {item.output.parent}"
    stale = item.output.with_name(f"{item.output.name}.stale")
    if result.error:
        if item.output.is_file():  # It is of an earlier state of the source.
            item.output.replace(stale)
        log.error("%s", result.error if name in result.error else f"{name}: {result.error}")
        return False
    ledger.note_done(item.output, item.recipe)
    incomplete.unlink(missing_ok=True)
    stale.unlink(missing_ok=True)
    return True
