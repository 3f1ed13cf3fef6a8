"""The table of formats, and the one call that exports events in any of them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import AnyEvent
from streamsal.outputs.exports import editors, lists, xmeml
from streamsal.outputs.exports.cutlist import Choices, CutList
from streamsal.outputs.exports.saved import KINDS, choose_run


class Format(NamedTuple):
    write: Callable[[CutList], str]
    endings: tuple[str, ...]
    for_editors: bool = False


FORMATS = {
    "csv": Format(lists.write_csv, (".csv",)),
    "otio": Format(editors.write_otio, (".otio",), for_editors=True),
    "edl": Format(editors.write_edl, (".edl",), for_editors=True),
    "fcpxml": Format(editors.write_fcpxml, (".fcpxml",), for_editors=True),
    "fcp7": Format(xmeml.write_fcp7, (".xml",), for_editors=True),
    "vtt": Format(lists.write_vtt, (".vtt",)),
    "ffmetadata": Format(lists.write_ffmetadata, (".ffmetadata", ".ffmeta")),
    "youtube": Format(lists.write_youtube, (".youtube", ".txt")),
    "keyframes": Format(lists.write_keyframes, (".keyframes",)),
    "qp": Format(lists.write_qp, (".qp",)),
    "aegisub": Format(lists.write_aegisub, ()),
    "kodi": Format(lists.write_kodi, ()),  # Its ending is that of CMX 3600.
}
TABLE = "table"  # It needs a programme, where the others need only events.


def format_for(path: Path | None, what: str = "shots") -> str:
    """The format that a file's ending stands for. An EDL of adverts is for a player."""
    if path and path.suffix.lower() == ".edl" and what == "adverts":
        return "kodi"
    for name, candidate in FORMATS.items():
        if path and path.suffix.lower() in candidate.endings:
            return name
    raise UsageError(f"choose a format with --to: {', '.join(FORMATS)}")


def export(
    events: Iterable[AnyEvent],
    what: str,
    to: str,
    choices: Choices | None = None,
    *,
    source: str | None = None,
    run: int | None = None,
) -> str:
    """The text of a file in the format `to` that lists `what`, which is one of `KINDS`."""
    choices = choices or Choices()
    check_request(what, to, choices)
    cuts = CutList(choose_run(events, what, source, run), what, choices)
    if not cuts.spans and to != "kodi":  # To a player, an empty list says to skip nothing.
        raise StreamsalError(f"the events hold no {what} to export")
    return FORMATS[to].write(cuts)


def check_request(what: str, to: str, choices: Choices) -> None:
    """Raise `UsageError` for what no events could satisfy."""
    for option, value, known in (("what", what, KINDS), ("to", to, (*FORMATS, TABLE))):
        if value not in known:
            raise UsageError(f"--{option} takes one of {', '.join(known)}, not {value!r}")
    for_editors = to in FORMATS and FORMATS[to].for_editors
    if not for_editors and (choices.handles or choices.reel or choices.start_timecode):
        names = ", ".join(name for name, other in FORMATS.items() if other.for_editors)
        raise UsageError(f"--handles, --reel and --start-timecode are for {names}, not for {to}")
    if not 0 <= choices.handles <= 3600:
        raise UsageError("--handles takes from 0 to 3600 seconds")
    if not 0 <= choices.min_confidence <= 1:
        raise UsageError("--min-confidence takes from 0 to 1")
    if choices.reel and not choices.reel.isprintable():
        raise UsageError("--reel holds a control character")
    if to == "kodi" and what != "adverts":
        raise UsageError("kodi lists what a player should skip, so it needs --what adverts")
