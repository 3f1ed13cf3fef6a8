"""The events of an argument that is either saved events or a video."""

import os
from collections.abc import Iterable
from pathlib import Path

from streamsal.bus.event_file import read_events
from streamsal.cli.display import progress_bar
from streamsal.cli.options import gather_settings
from streamsal.errors import UsageError
from streamsal.events import AnyEvent

_HEAD = 4096
# How a journal begins, and text in UTF-16 as PowerShell saves it.
_SAVED_STARTS = (b"SQLite format 3\0", b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")
_PLAYLIST_STARTS = (b"#EXTM3U", b"ffconcat")


def events_of(
    source: str, analysis: str, config: Path | None, assignments: list[str] | None
) -> Iterable[AnyEvent]:
    """A video is analysed for `analysis` alone, with hindsight where that has any."""
    if not _is_media(source):
        if config or assignments:
            raise UsageError("--config and --set need the video, not its saved events")
        return read_events(source)
    from streamsal.pipeline.survey import survey

    settings = gather_settings(config, assignments, only=[analysis])
    with progress_bar("analysing") as progress:
        return survey(source, settings, progress).values.events


def _is_media(source: str) -> bool:
    """By its content, since logs and recordings both come under any name."""
    if "://" in source:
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
