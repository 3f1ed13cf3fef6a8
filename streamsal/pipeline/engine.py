"""One source through all three stages."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from threading import Thread

from streamsal.errors import StreamsalError
from streamsal.ingest.source import Source, source_name
from streamsal.pipeline.decide import Decider, Emit
from streamsal.pipeline.health import HealthTracker
from streamsal.pipeline.link import Abandoned
from streamsal.pipeline.plan import Plan
from streamsal.pipeline.stages import Stages
from streamsal.settings import Settings
from streamsal.status import Progress
from streamsal.stream.block import Block


class Engine:
    """Ingest and analysis run on threads, and decisions on the thread that calls `run`.

    Without a source, the first two stages are other processes, which `settings.stages` connects.
    """

    def __init__(
        self,
        source: Source | None,
        settings: Settings,
        progress: Progress | None = None,
        plan: Plan | None = None,
    ) -> None:
        self.name = source_name(source, settings.name)
        self.health = HealthTracker(progress)
        self._source = source
        self._stages = Stages(settings, plan)
        self.plan = self._stages.plan
        self._fault: BaseException | None = None

    def stop(self) -> None:
        """End the source here, from any thread. What is pending is decided, and `ended` follows."""
        self._stages.stop.set()
        if self._source is None:
            self.abort()

    def abort(self) -> None:
        """Give up at once, from any thread."""
        self._stages.stop.set()
        self._stages.abort.set()

    def run(self, emit: Emit, keep: Callable[[Block], None] | None = None) -> Decider:
        """Call `emit` with the events of every analysis that runs, asked for or not."""
        stages, source = self._stages, self._source
        decider = Decider(self.name, self.plan, self.health, emit, keep)
        with ExitStack() as resources, suppress(Abandoned):
            resources.enter_context(stages)
            inlet = resources.enter_context(closing(stages.inlet("decide")))
            if source is not None:
                # All links are made here, where a failure to make one can be told.
                middle = resources.enter_context(closing(stages.inlet("analyse")))
                first = resources.enter_context(closing(stages.outlet("analyse")))
                second = resources.enter_context(closing(stages.outlet("decide")))
                resources.callback(self._spawn("ingest", stages.ingest, source, first).join)
                resources.callback(self._spawn("analyse", stages.analyse, middle, second).join)
                resources.callback(self.abort)
            decider.run(inlet)
        if self._fault:
            raise self._fault
        return decider

    def _spawn(self, name: str, stage: Callable[..., None], *links: object) -> Thread:
        def guarded() -> None:
            try:
                stage(*links)
            except StreamsalError:
                pass  # The stage has sent it on, as its `End`.
            except BaseException as fault:
                self._fault = fault
                self.abort()

        thread = Thread(target=guarded, name=f"streamsal-{name}", daemon=True)
        thread.start()
        return thread
