"""The options that choose what to take of a source, which every command that reads one takes."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from streamsal.cli.options import parse_length


def _time(help: str) -> Any:
    return Annotated[float | None, typer.Option(metavar="TIME", parser=parse_length, help=help)]


def _text(metavar: str, help: str) -> Any:
    return Annotated[str | None, typer.Option(metavar=metavar, help=help)]


_OPTIONS = {
    "start": _time("Begin here, such as 1:30. Times stay those of the whole source."),
    "end": _time("Stop here."),
    "crop": _text("WxH+X+Y", "Analyse only this region of the picture."),
    "rate": _text("FPS", "The frame rate of an image sequence."),
    "audio": _text("TRACKS", "A sound track's index or language, or several, such as 3,4."),
    "channels": _text("LIST", "Channels of that sound, from 1, such as 7,8."),
}


def with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with a flag for each of these `[input]` keys that it has not declared itself."""
    signature = inspect.signature(command)
    added = [key for key in _OPTIONS if key not in signature.parameters]

    @wraps(command)
    def extended(assignments: list[str] | None, **arguments: Any) -> None:
        given = {key: value for key in added if (value := arguments.pop(key)) is not None}
        flags = [f"input.{key}={json.dumps(value)}" for key, value in given.items()]
        command(assignments=[*(assignments or ()), *flags], **arguments)

    parameters = list(signature.parameters.values())
    at = list(signature.parameters).index("config")
    parameters[at:at] = (parameters[at].replace(name=k, annotation=_OPTIONS[k]) for k in added)
    extended.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return extended
