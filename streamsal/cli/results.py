"""The results behind an argument that is saved events, a saved analysis or a video."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamsal.bus.event_file import read_events
from streamsal.cli.display import progress_bar
from streamsal.cli.options import gather_settings, gather_table
from streamsal.errors import UsageError
from streamsal.events import AnyEvent
from streamsal.ingest.source import is_sequence

if TYPE_CHECKING:
    from streamsal.programme import Programme
    from streamsal.settings import Settings

_HEAD = 4096
# How a journal begins, and text in UTF-16 as PowerShell saves it.
_SAVED_STARTS = (b"SQLite format 3\0", b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")
_PLAYLIST_STARTS = (b"#EXTM3U", b"ffconcat")


def events_of(
    source: str, analysis: str, config: Path | None, assignments: list[str] | None
) -> Iterable[AnyEvent]:
    """A video is analysed for `analysis` alone, with hindsight where that has any."""
    if not is_media(source):
        if config or assignments:
            raise UsageError("--config and --set need the video, not its saved events")
        return read_events(source)
    programme = programme_of(source, config, assignments, only=[analysis])
    return events_in(programme.require_whole(), analysis)


def events_in(programme: "Programme", analysis: str) -> list[AnyEvent]:
    return programme.with_skim() if analysis == "skim" else programme.events


def programme_of(
    source: str, config: Path | None, assignments: list[str] | None, **flags: Any
) -> "Programme":
    """Of a video, or of its saved analysis."""
    from streamsal.pipeline.survey import reopen, survey
    from streamsal.programme.saved import is_analysis
    from streamsal.settings import parse_settings

    table = gather_table(config, assignments, **flags)
    if is_analysis(source):
        return reopen(source, table)
    with progress_bar("analysing") as progress:
        return survey(source, parse_settings(table), progress)


def whole_programme_of(
    source: str, config: Path | None, assignments: list[str] | None, **flags: Any
) -> "Programme":
    """For scoring against labels, which are of a whole source."""
    refuse_excerpt(gather_settings(config, assignments))
    programme = programme_of(source, config, assignments, **flags)
    refuse_excerpt(programme.settings)
    return programme.require_whole()


def refuse_excerpt(settings: "Settings") -> None:
    if settings.input.is_excerpt:
        raise UsageError("labels are of a whole source, so a part of it cannot be scored")


def is_media(source: str) -> bool:
    """Or a saved analysis. By its content, since logs and recordings come under any name."""
    if "://" in source or is_sequence(source):
        return True
    if source.lower().endswith((".jsonl", ".ndjson", ".json")):
        return False
    # A pipe cannot be looked into and then read again.
    if not (os.path.isfile(source) and os.access(source, os.R_OK)):
        return False
    with open(source, "rb") as file:
        head = file.read(_HEAD)
    is_binary = b"\0" in head and not head.startswith(_SAVED_STARTS)
    return is_binary or head.startswith(_PLAYLIST_STARTS)
