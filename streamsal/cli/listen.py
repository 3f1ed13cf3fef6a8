"""`streamsal listen`: the events of a running engine."""

from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamsal.cli.display import show
from streamsal.cli.options import Assignments, Config, gather_settings

if TYPE_CHECKING:
    from collections.abc import Callable

    from streamsal.events import Event


def command(
    endpoint: Annotated[str, typer.Argument(help="Such as tcp://127.0.0.1:5555.")],
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="TYPES", help="Only these types, such as shot,scene."),
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")] = None,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Begin with the oldest event that is kept.")
    ] = False,
    from_seq: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Begin with this sequence number.")
    ] = None,
    until_end: Annotated[
        bool, typer.Option("--until-end", help="Stop when the chosen sources have ended.")
    ] = False,
    append: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add events to FILE, going on from its last line."),
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Show the events that an engine publishes, each once and in order."""
    from streamsal.bus.event_file import appending
    from streamsal.bus.subscriber import subscribe

    bus = gather_settings(config, assignments).bus
    write: Callable[[Event], object] = partial(show, named=source is None)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        after, write = stack.enter_context(appending(append)) if append else (None, write)
        events = subscribe(
            endpoint,
            types=",".join(types or ()),
            source=source,
            from_start=from_start,
            until_end=until_end,
            after=after,
            from_seq=from_seq,
            bus=bus,
        )
        for event in stack.enter_context(events):
            write(event)
