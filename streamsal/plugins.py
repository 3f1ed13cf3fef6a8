"""Plugins: analyses and event sinks from other packages, found through entry points.

In the group `streamsal.analysis` a package names an `Analysis`. In `streamsal.text`,
`streamsal.features`, `streamsal.cue`, `streamsal.embedding` and `streamsal.sink` it names a
callable, which is called with the plugin's settings as keywords, once for each source.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Protocol, get_args

import msgspec
from msgspec.structs import replace

from streamsal.analyses import SUPPLIED, TABLE, Analysis, Cost, Setup
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Custom, Event
from streamsal.redaction import redact

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint, EntryPoints

    import numpy as np

    from streamsal.skim.topic import Embedder
    from streamsal.stream.block import Block
    from streamsal.stream.operator import Operator

Chosen = Mapping[str, Mapping[str, Any]]  # Each plugin's name, with its settings.

_GROUPS = ("analysis", "embedding", "sink", *(row.group for row in TABLE if row.group))
_OURS = ("dinov2", "webhook", "whisper")


class Sink(Protocol):
    def send(self, event: Event) -> None:
        """Take a numbered event, without ever blocking."""

    def close(self) -> None:
        """Deliver what is left, within a bounded time."""


def fill(slot: Analysis, chosen: Chosen) -> Iterator[Analysis]:
    """A copy of the row `slot` for each chosen plugin of its group. This imports no plugin."""
    group = slot.group or ""
    for point in _points(chosen, group):

        def build(setup: Setup, name: str = point.name) -> "Operator":
            return load_operator(name, group, setup.options)

        yield replace(slot, build=build, plugin=point.name)


def load_operator(name: str, group: str, options: Mapping[str, Any]) -> "Operator":
    """The plugin of this name in the group "text", "features" or "cue"."""
    return _NamedOperator(name, _start(_group(group)[name], options))


def load_analyses(chosen: Chosen) -> Iterator[Analysis]:
    """The rows that the chosen plugins add to the table, each under its plugin's name."""
    for point in _points(chosen, "analysis"):
        yield _named_row(point.name, _import(point))


def supplied_analyses(operators: Iterable[Any] | Mapping[str, Any]) -> list[Analysis]:
    """A row for each operator, class of one, function of a picture or `Analysis` of a program."""
    if not isinstance(operators, Iterable):
        operators = [operators]
    if isinstance(operators, Mapping):
        named = list(operators.items())
    else:
        named = [(_name_of(each), each) for each in operators]
    names = [name for name, each in named if not hasattr(each, "push")]
    for name in (name for name in names if names.count(name) > 1):
        raise UsageError(f"two operators are called {name!r}; name them in a dict")
    return [_supplied_row(name, each) for name, each in named]


def _name_of(operator: Any) -> str:
    name = operator.name if isinstance(operator, Analysis) else getattr(operator, "__name__", "")
    return name.strip("<>") or type(operator).__name__


def _supplied_row(name: str, given: Any) -> Analysis:
    from streamsal.stream.functions import StillFunction

    if isinstance(given, Analysis):
        return _named_row(name, given)
    if not (callable(given) or hasattr(given, "push")):
        raise UsageError(f"{name!r} is no operator, function or Analysis")
    if "." in name:  # It parts the name from the type in events, so columns would merge.
        raise UsageError(f"the name of an operator may hold no dot, as {name!r} does")

    def build(_: Setup) -> "Operator":
        if not hasattr(given, "push"):
            return StillFunction(name, given)
        return given() if isinstance(given, type) else given

    return replace(SUPPLIED, build=partial(_build, name, build))


def _named_row(name: str, row: Any) -> Analysis:
    with _blame(name, "is not an analysis"):
        if not (isinstance(row, Analysis) and row.build and row.cost in get_args(Cost)):
            raise TypeError("it must be an Analysis, with build and a known cost")
        if not (row.emits or "").startswith(f"{name}."):
            raise ValueError(f"it must emit a type that begins with '{name}.'")
    return replace(row, name=name, plugin=name, build=partial(_build, name, row.build))


def load_embedder(chosen: Chosen, topic: str | None) -> "Embedder | None":
    """The sentence embeddings of the chosen plugin that has them, if there is a topic to find."""
    points = _points(chosen, "embedding") if topic else []
    if len(points) > 1:
        names = ", ".join(point.name for point in points)
        raise UsageError(f"choose one plugin for sentence embeddings, not several: {names}")
    if not points:
        return None
    return partial(_embed, points[0].name, _start(points[0], chosen[points[0].name]))


def sink_makers(chosen: Chosen) -> list[Callable[[], Sink]]:
    """For each chosen plugin that takes events, a function that starts it."""
    return [partial(_NamedSink, point, chosen[point.name]) for point in _points(chosen, "sink")]


def require_installed(names: Collection[str]) -> None:
    """Raise `UsageError` for a name that no package provides. This imports no plugin."""
    if not names:
        return
    installed = sorted({name for kind in _GROUPS for name in _group(kind).names})
    for name in names:
        if name not in installed:
            found = ", ".join(installed) or "none"
            how = (
                f"in streamsal's source folder, run `pip install . plugins/{name}`"
                if name in _OURS
                else "install its package with pip, in the same Python as streamsal"
            )
            raise UsageError(f"plugin {name!r} is not installed (installed: {found}); {how}")


def versions(names: Collection[str]) -> list[tuple[str, str | None]]:
    """The entry points of these plugins, each with its package's version."""
    points = (
        point for kind in _GROUPS for name in names for point in _group(kind).select(name=name)
    )
    return [(point.value, point.dist.version if point.dist else None) for point in points]


def _points(chosen: Chosen, kind: str) -> list["EntryPoint"]:
    return [point for name in chosen for point in _group(kind).select(name=name)]


def _import(point: "EntryPoint") -> Any:
    with _blame(point.name, "could not be imported"):
        return point.load()


def _start(point: "EntryPoint", options: Mapping[str, Any]) -> Any:
    make = _import(point)
    with _blame(point.name, "could not start"):
        return make(**options)


def _build(name: str, build: Callable[[Setup], "Operator"], setup: Setup) -> "Operator":
    with _blame(name, "could not start"):
        operator = build(setup)
    return _NamedOperator(name, operator)


def _embed(name: str, embed: "Embedder", texts: Sequence[str]) -> "np.ndarray":
    import numpy as np

    with _blame(name):
        rows = np.asarray(embed(texts), float)
        if rows.ndim != 2 or len(rows) != len(texts) or not np.isfinite(rows).all():
            raise ValueError("it must return one row of numbers for each text")
    return rows


@lru_cache(maxsize=16)
def _entry_points(group: str, paths: tuple[str, ...]) -> "EntryPoints":
    """Looking takes milliseconds, and `serve` would do it for each channel."""
    from importlib.metadata import entry_points

    return entry_points(group=group)


def _group(kind: str) -> "EntryPoints":
    return _entry_points(f"streamsal.{kind}", tuple(sys.path))


@contextmanager
def _blame(name: str, failure: str = "failed") -> Iterator[None]:
    try:
        yield
    except StreamsalError as error:
        raise type(error)(f"plugin {name!r}: {error}") from error
    except (Exception, SystemExit) as error:
        cause = redact(" ".join(f"{type(error).__name__}: {error}".split()))[:300]
        raise StreamsalError(f"plugin {name!r} {failure}: {cause}") from error


class _NamedOperator:
    """Puts the plugin's name on whatever goes wrong in it."""

    def __init__(self, name: str, operator: "Operator") -> None:
        self._name, self._operator = name, operator
        with _blame(name, "is not an operator"):
            self.lookahead = float(operator.lookahead)

    def push(self, block: "Block") -> "Block":
        with _blame(self._name):
            return _checked(self._operator.push(block))

    def flush(self) -> "Block":
        with _blame(self._name):
            return _checked(self._operator.flush())


def _checked(added: object) -> "Block":
    from streamsal.stream.block import Block

    if not isinstance(added, Block):
        raise TypeError(f"it returned {type(added).__name__}, not a Block")
    for event in added.events:
        if isinstance(event, Custom):
            event.fields = msgspec.to_builtins(event.fields, enc_hook=lambda array: array.tolist())
    return added


class _NamedSink:
    def __init__(self, point: "EntryPoint", options: Mapping[str, Any]) -> None:
        self._name, self._sink = point.name, _start(point, options)

    def send(self, event: Event) -> None:
        with _blame(self._name):
            self._sink.send(event)

    def close(self) -> None:
        with _blame(self._name):
            self._sink.close()
