"""From the files, folders and patterns that a user names to the list of sources."""

import glob
import logging
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from streamsal.errors import UsageError
from streamsal.ingest.captions.sidecar import SUFFIXES as SUBTITLE_SUFFIXES
from streamsal.ingest.source import DEVICE_SCHEMES, FEED_SCHEMES, is_sequence, public_name, scheme

log = logging.getLogger(__name__)

_MEDIA = """
    3g2 3gp aac ac3 aif aiff asf avi caf divx dv eac3 f4v flac flv gxf h264 h265 hevc ivf m2t m2ts
    m2v m4a m4v mka mkv mov mp2 mp3 mp4 mpeg mpg mts mxf nut oga ogg ogv opus qt rm rmvb trp ts vob
    wav webm wma wmv wtv y4m
"""


def find_sources(arguments: Iterable[str], clips: Path | None = None) -> list[str]:
    """Each source once. A name that matches nothing is kept, to fail like any other bad file.

    A search does not go down into `clips`, or each run would cut the clips of the last.
    """
    sources: dict[str, str] = {}
    for argument in arguments:
        if argument == "-" or scheme(argument) in (*FEED_SCHEMES, *DEVICE_SCHEMES):
            raise UsageError(f"{public_name(argument)} is a feed; use `run` or `serve` for it")
        if scheme(argument):
            sources[argument] = argument
            continue
        avoided = _below(clips, argument) if clips else None
        for path in _expand(argument):
            if not (avoided and avoided in Path(os.path.realpath(path)).parents):
                sources.setdefault(os.path.realpath(path), os.path.abspath(path))
    return list(sources.values())


def find_sequences(arguments: list[str]) -> list[str]:
    for argument in (argument for argument in arguments if not is_sequence(argument)):
        raise UsageError(
            "--rate is for a folder of images or a pattern such as frames/%04d.png,"
            f" not for {public_name(argument)}"
        )
    return [*dict.fromkeys(map(os.path.abspath, arguments))]


def subtitles_beside(source: str) -> list[str]:
    """Every subtitle file that could be chosen for `source`."""
    path = Path(source)
    names = _subtitles_in(path.parent).get(path.name.partition(".")[0], [])
    return [str(path.parent / name) for name in names if name.startswith(f"{path.stem}.")]


@lru_cache(maxsize=64)
def _subtitles_in(folder: Path) -> dict[str, list[str]]:
    """By the start of their names; listing a large folder anew for each file would take hours."""
    found: dict[str, list[str]] = {}
    for name in sorted(glob.glob("*", root_dir=folder)):
        if name.lower().endswith(SUBTITLE_SUFFIXES):
            found.setdefault(name.partition(".")[0], []).append(name)
    return found


def _below(clips: Path, argument: str) -> Path | None:
    """The folder `clips`, if it lies below the one where a search begins."""
    fixed = argument if os.path.lexists(argument) else re.split(r"[^/]*[*?[]", argument)[0]
    top, folder = (Path(os.path.realpath(path)) for path in (os.path.expanduser(fixed), clips))
    if top == folder and os.path.isdir(argument):
        raise UsageError(
            f"the clips would lie among their sources; write them in {clips / 'clips'}"
        )
    return folder if top in folder.parents else None


def _expand(argument: str) -> Iterator[str]:
    matches = [argument] if os.path.isdir(argument) else []
    if not os.path.lexists(argument):
        matches = sorted(set(_match(os.path.expanduser(argument))))
    if not matches:
        if os.path.exists(argument) and not os.path.isfile(argument):
            raise UsageError(f"{argument} is a pipe or a device; use `run` for it")
        yield argument
        return
    seen: set[str] = set()
    files = [file for match in matches for file in _files(match, seen)]
    # A pattern such as *.xyz names its own kind of file.
    suffixes = {f".{name}" for name in _MEDIA.split()} | {Path(argument).suffix.lower()} - {""}
    media = [file for file in files if Path(file).suffix.lower() in suffixes]
    if skipped := sorted({Path(file).suffix or Path(file).name for file in {*files} - {*media}}):
        log.info("%s: not taken for media: %s", argument, " ".join(skipped[:12]))
    for file in media:
        if os.path.exists(file) and not os.path.isfile(file):
            log.warning("%s is a pipe or a device, so it is left out", file)
        else:
            yield file


def _match(pattern: str) -> Iterator[str]:
    """As `glob` does, whose own `**` never leaves a loop of links."""
    parts = Path(pattern).parts
    if "**" not in parts:
        yield from glob.glob(pattern)
        return
    at = parts.index("**")
    for top in glob.glob(str(Path(*parts[:at]))):
        for folder, _ in _walk(top, set()):
            yield from _match(str(Path(glob.escape(folder), *parts[at + 1 :])))


def _files(path: str, seen: set[str]) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    return [os.path.join(folder, name) for folder, names in _walk(path, seen) for name in names]


def _walk(top: str, seen: set[str]) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, linked or not, with its files. Hidden ones are left out."""
    warn = partial(log.warning, "%s")
    for folder, folders, names in os.walk(top, onerror=warn, followlinks=True):
        is_new = (real := os.path.realpath(folder)) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and name[0] != ".")
        if is_new:
            yield folder, sorted(name for name in names if name[0] != ".")
