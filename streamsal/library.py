"""The two ways in for a program: `analyze` for events as they come, `load` for the whole."""

import os
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from streamsal.errors import UsageError
from streamsal.ingest.source import Arrays, OpenFile, Source
from streamsal.settings import merge, parse_settings, read_toml

if TYPE_CHECKING:
    from streamsal.pipeline.run import Run
    from streamsal.programme import Programme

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

    chosen, rows = parse_settings(_table(config, settings)), supplied_analyses(operators)
    return Run(_source(source, sound, sample_rate), chosen, supplied=rows)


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
    A source that is badly damaged raises `IncompleteError`, whose `programme` is what is there.
    """
    from streamsal.pipeline.survey import reopen, survey
    from streamsal.plugins import supplied_analyses
    from streamsal.programme.saved import is_analysis

    source = _source(source, sound, sample_rate)
    if isinstance(source, str) and is_analysis(source):
        if analysis or operators:
            raise UsageError("analysis and operators need the video, not its saved analysis")
        return reopen(source, _table(config, settings)).require_whole()
    chosen = replace(parse_settings(_table(config, settings)), only=None)
    saved = None if analysis is None else Path(analysis)
    return survey(source, chosen, None, saved, supplied_analyses(operators)).require_whole()


def _source(source: Any, sound: Any, sample_rate: int | None) -> Source:
    if isinstance(source, bytes) and b"\0" in source:
        raise UsageError("for a video in memory, pass io.BytesIO(data)")
    if isinstance(source, str | bytes | PathLike):
        found: Source = os.fsdecode(source)
    elif hasattr(source, "read") and hasattr(source, "close"):
        found = OpenFile(source)
    elif isinstance(source, Iterable):
        return Arrays(source, sound, sample_rate and round(sample_rate))
    else:
        kind = type(source).__name__
        raise UsageError(f"a source is a path, a URL, a binary file or RGB arrays, not {kind}")
    if sound is not None or sample_rate:
        raise UsageError("sound and sample_rate go with arrays; any other source has its own sound")
    return found


def _table(config: File | None, keywords: dict[str, Any]) -> dict[str, Any]:
    part = {key: keywords.pop(key) for key in _INPUT_KEYWORDS if keywords.get(key) is not None}
    part |= {"rate": str(part["rate"])} if "rate" in part else {}
    return merge(read_toml(fspath(config)) if config else {}, merge(keywords, {"input": part}))
