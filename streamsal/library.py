"""The two ways in for a program: `analyze` for events as they come, `load` for the whole."""

import os
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from streamsal.errors import UsageError
from streamsal.ingest.source import Arrays, OpenFile, Source
from streamsal.settings import Settings, load_settings, merge

if TYPE_CHECKING:
    from streamsal.pipeline.run import Run
    from streamsal.programme.programme import Programme

File = str | PathLike[str]
Operators = Iterable[Any] | Mapping[str, Any]

_INPUT_KEYWORDS = ("start", "end", "crop", "rate")


def analyze(
    source: Any,
    config: File | None = None,
    *,
    sound: Any = None,
    sample_rate: int | None = None,
    operators: Operators = (),
    **settings: Any,
) -> "Run":
    """The events of a source, for `for` or `async for`.

    `source` is a path, URL or device, a binary file, or RGB arrays with their `rate`, and perhaps
    `sound` with its `sample_rate`. `start`, `end` and `crop` choose a part of it. `operators` are
    your own, or functions of a picture. `config` is a TOML file, and other keywords are its keys:
    `only="shots"`, `scenes={"deadline": 10}`.
    """
    from streamsal.pipeline.run import Run
    from streamsal.plugins import supplied_analyses

    rows = supplied_analyses(operators)
    return Run(_source(source, sound, sample_rate), _settings(config, settings), supplied=rows)


def load(
    source: Any,
    config: File | None = None,
    *,
    analysis: File | None = None,
    sound: Any = None,
    sample_rate: int | None = None,
    operators: Operators = (),
    **settings: Any,
) -> "Programme":
    """A whole source with its shots, scenes and words, or a saved analysis of one.

    It takes what `analyze` does. `analysis` names a file to read if it fits, and else to write.
    """
    raise NotImplementedError


def _source(source: Any, sound: Any, sample_rate: int | None) -> Source:
    if isinstance(source, str | bytes | PathLike):
        found: Source = os.fsdecode(source)
    elif hasattr(source, "read") and hasattr(source, "close"):
        found = OpenFile(source)
    elif isinstance(source, Iterable):
        return Arrays(source, sound, sample_rate)
    else:
        kind = type(source).__name__
        raise UsageError(f"a source is a path, a URL, a binary file or RGB arrays, not {kind}")
    if sound is not None or sample_rate:
        raise UsageError("sound and sample_rate go with arrays; any other source has its own sound")
    return found


def _settings(config: File | None, keywords: dict[str, Any]) -> Settings:
    part = {key: keywords.pop(key, None) for key in _INPUT_KEYWORDS}
    part["rate"] = part["rate"] if part["rate"] is None else str(part["rate"])
    return load_settings(fspath(config) if config else None, **merge(keywords, {"input": part}))
