"""What follows from the table of analyses and the settings: what runs, where, and how late."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from streamsal import plugins
from streamsal.analyses import TABLE, Analysis, Setup
from streamsal.errors import UsageError
from streamsal.events import Custom, Event, Stream
from streamsal.settings import Settings
from streamsal.stream.operator import Chain

# The first three are parts of the analyse stage.
Place = Literal["frames", "ticks", "background", "decide"]


class Plan:
    """Every stage makes the same plan from the same settings, and builds its own part of it.

    `supplied` holds a program's own rows, which always run. With `hindsight`, a `Programme` is
    being made: it chooses its own skim, and if it has everything, it has measures too.
    """

    def __init__(
        self, settings: Settings, supplied: Sequence[Analysis] = (), hindsight: bool = False
    ) -> None:
        self._settings, self._supplied = settings, supplied
        table = list(self._table())
        offered = {row.name: row.emits for row in table if row.emits}
        wanted = {*(settings.only or offered), *(row.name for row in supplied)}
        self.asked = [name for name in offered if name in wanted]
        for name in {*(settings.only or ())} - offered.keys():
            raise UsageError(f"only: the plugin {name!r} emits no events")
        self._types = {"stream", *(offered[name] for name in self.asked)}
        self.needed = {*wanted, *(["measures"] if hindsight and not settings.only else [])}
        if hindsight and "scenes" in wanted:  # They then start wherever the content changes.
            self.needed.add("content")
        for row in reversed(table):
            if row.name in self.needed:
                self.needed.update(self._resolve(row.needs))
        self.needed -= {"skim"} if hindsight else set()
        self.rows = [row for row in table if row.name in self.needed]
        self.reads = {item for row in self.rows for item in self._resolve(row.reads)}
        self._places: dict[str, Place] = {}
        for row in self.rows:
            self._places[row.name] = self._place(row)

    def is_asked(self, event: Event) -> bool:
        return event.type in self._types or (bool(self._supplied) and isinstance(event, Custom))

    def build(
        self, place: Place, started: Stream, lookaheads: dict[str, float], start: float = 0.0
    ) -> Chain:
        """The operators that run in one place. Adds their lookaheads to `lookaheads`."""
        operators = []
        for row in self.rows:
            if row.build and self._places[row.name] == place:
                options = self._settings.plugins.get(row.plugin or "", {})
                setup = Setup(self._settings, started, lookaheads, options, start)
                operators.append(row.build(setup))
                lookaheads[row.name] = max(operators[-1].lookahead, lookaheads.get(row.name, 0))
        return Chain(operators)

    def delays(self, started: Stream, lookaheads: dict[str, float]) -> dict[str, float]:
        """The bound on each kind of decision."""
        delays: dict[str, float] = {}
        setup = Setup(self._settings, started, lookaheads, {})
        for row in self.rows:
            if row.emits and row.build:
                lookahead = lookaheads[row.name]
                delays |= row.delays(lookahead, setup) if row.delays else {row.emits: lookahead}
        return delays

    def _table(self) -> Iterator[Analysis]:
        chosen = self._settings.plugins
        plugins.require_installed(chosen)
        for row in TABLE:
            yield from plugins.fill(row, chosen) if row.group else [row]
            yield from (own for own in self._supplied if own.name == row.name and not own.emits)
        known = {row.name for row in TABLE}
        for row in (*plugins.load_analyses(chosen), *(own for own in self._supplied if own.emits)):
            for name in {*self._resolve(row.needs)} - known:
                raise UsageError(
                    f"plugin {row.name!r} needs {name!r}, which does not run before it"
                )
            if row.name in known:
                raise UsageError(f"plugin {row.name!r} has the name of a built-in analysis")
            known.add(row.name)
            yield row

    def _place(self, row: Analysis) -> Place:
        """The earliest that its cost allows and where all that it needs is known."""
        order: list[Place] = ["frames", "ticks", "background", "decide"]
        before = [self._places[name] for name in self._resolve(row.needs) if name in self._places]
        own: Place = {"frame": order[0], "light": order[1], "heavy": order[2]}[row.cost]
        place = max([own, *before], key=order.index)
        place = "decide" if place == "background" and row.cost != "heavy" else place
        if place == "decide" and (row.cost == "heavy" or row.reads):
            raise UsageError(
                f"plugin {row.name!r} needs the results of heavy analyses,"
                " so it can neither be heavy nor read pictures or sound"
            )
        return place

    def _resolve(self, column: Any) -> tuple[str, ...]:
        return column(self._settings) if callable(column) else column
