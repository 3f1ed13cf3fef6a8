"""The table of formats, and the one call that exports events in any of them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from streamsal.errors import UsageError
from streamsal.events import AnyEvent
from streamsal.outputs.exports import editors, lists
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
    "fcp7": Format(editors.write_fcp7, (".xml",), for_editors=True),
    "vtt": Format(lists.write_vtt, (".vtt",)),
    "ffmetadata": Format(lists.write_ffmetadata, (".ffmetadata", ".ffmeta")),
    "youtube": Format(lists.write_youtube, (".youtube", ".txt")),
    "keyframes": Format(lists.write_keyframes, (".keyframes",)),
    "qp": Format(lists.write_qp, (".qp",)),
}


def format_for(path: Path | None) -> str:
    """The format that a file's ending stands for."""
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
    """The text of a file in the format `to` that lists the shots, scenes, skim or breaks."""
    choices = choices or Choices()
    for option, value, known in (("what", what, KINDS), ("to", to, FORMATS)):
        if value not in known:
            raise UsageError(f"--{option} takes one of {', '.join(known)}, not {value!r}")
    if not FORMATS[to].for_editors and (choices.handles or choices.reel or choices.start_timecode):
        names = ", ".join(name for name, other in FORMATS.items() if other.for_editors)
        raise UsageError(f"--handles, --reel and --start-timecode are for {names}, not for {to}")
    if not 0 <= choices.handles <= 3600:
        raise UsageError("--handles takes from 0 to 3600 seconds")
    if choices.reel and not choices.reel.isprintable():
        raise UsageError("--reel holds a control character")
    chosen = choose_run(events, what, source, run)
    return FORMATS[to].write(CutList(chosen, what, choices))
