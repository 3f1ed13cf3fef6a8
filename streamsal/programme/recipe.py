"""What a result was made from, to tell whether it still stands."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from streamsal import plugins
from streamsal.errors import StreamsalError
from streamsal.ingest.captions.sidecar import find_sidecar
from streamsal.ingest.source import is_sequence
from streamsal.settings import Settings

_TABLES = ("input", "shots", "signals", "saliency", "text", "scenes", "breaks", "plugins")
# These change how a source is fetched, or are applied anew to a saved analysis.
_UNRELATED = {
    "input": ("variant", "reconnect", "timeout", "hardware", "options"),
    "scenes": ("count",),
    "breaks": ("count", "every"),
}
_LIST_STARTS = (b"#EXTM3U", b"<", b"ffconcat")  # What they list may change while they do not.
_READ_WHOLE = 64 << 20  # Such a file is known by its bytes, so a copy of it fits too.


class Recipe(Struct):
    """Digests, which give no secret away. A source that cannot be known again has none."""

    source: bytes | None
    subtitles: bytes
    settings: bytes
    software: bytes

    def difference(self, other: "Recipe") -> str | None:
        if self.source is None or self.source != other.source:
            return "of another source, or of another state of it"
        for key, words in (
            ("subtitles",) * 2,
            ("settings",) * 2,
            ("software", "software or models"),
        ):
            if getattr(self, key) != getattr(other, key):
                return f"made with other {words}"
        return None


def recipe_for(source: str | None, settings: Settings) -> Recipe:
    subtitles = settings.subtitles or (source and find_sidecar(source, settings.text.language))
    tables, software = digest(analysis_tables(settings)), software_digest(settings)
    if not source or (subtitles and not os.path.isfile(subtitles)):  # A pipe can be read once.
        return Recipe(None, b"", tables, software)
    return Recipe(
        _source_digest(source), digest(subtitles and _known_by(subtitles)), tables, software
    )


def analysis_tables(settings: Settings) -> dict[str, Any]:
    """The settings that an analysis depends on."""
    tables = {key: msgspec.to_builtins(getattr(settings, key), order="sorted") for key in _TABLES}
    for name, keys in _UNRELATED.items():
        tables[name] = {key: value for key, value in tables[name].items() if key not in keys}
    return tables


def software_digest(settings: Settings) -> bytes:
    """Of streamsal, the plugins, and the models and other files that the settings name."""
    named = [Path(text) for text in _texts(analysis_tables(settings)) if os.path.exists(text)]
    files = (file for path in named for file in (sorted(path.glob("*")) or [path]))
    models = [_known_by(file) for file in files if file.is_file()]
    return digest(_own_digest(), plugins.versions(settings.plugins), models)


def digest(*facts: object) -> bytes:
    return hashlib.sha256(ascii(facts).encode()).digest()


def stats(paths: Iterable[str | Path]) -> list[tuple[int, int]]:
    return [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, paths)]


def sequence_digest(source: str) -> bytes | None:
    """Of the images, if the source is a sequence of them."""
    if "://" in source or not is_sequence(source):
        return None
    from streamsal.ingest.images import list_images

    try:
        images = list_images(source)
        return digest([place for place, _ in images], stats(path for _, path in images))
    except (OSError, StreamsalError):
        return None  # Whoever reads it says what is wrong.


def _source_digest(source: str) -> bytes | None:
    if not (os.path.isfile(source) and os.access(source, os.R_OK)):
        return sequence_digest(source)
    with open(source, "rb") as file:
        is_list = file.read(256).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(_LIST_STARTS)
    return None if is_list else _known_by(source)


def _known_by(path: str | Path) -> bytes | None:
    try:
        with open(path, "rb") as file:
            large = os.fstat(file.fileno()).st_size > _READ_WHOLE
            content = hashlib.sha256(file.read(1 << 20 if large else -1)).digest()
    except OSError:
        return None  # Whoever reads it says what is wrong.
    return digest(content, stats([path]) if large else None)


@cache
def _own_digest() -> bytes:
    """By content, since the version's number does not change with every upgrade."""
    package, found = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.npz")]):
        found.update(path.read_bytes())
    return found.digest()


def _texts(table: Any) -> Iterator[str]:
    if isinstance(table, dict):
        for value in table.values():
            yield from _texts(value)
    elif isinstance(table, str):
        yield table
