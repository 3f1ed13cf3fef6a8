"""Where the clips or stills of one source go, how they are named, and their manifest."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from string import Formatter
from tempfile import TemporaryFile
from typing import Any, Literal

import msgspec

from streamsal.errors import StreamsalError, UsageError
from streamsal.files import whole_file
from streamsal.programme import Programme, Row
from streamsal.programme.parts import Unit

MANIFEST_VERSION = 1
TEMPLATE = "{name}-{by}-{number}"

_COUNTS = ("number", "part", "image")  # From 1.
_PLACES = ("start", "end", "start_frame", "end_frame", "start_timecode")
_FIELDS = ("name", "by", *_COUNTS, *_PLACES)
_FORMAT = re.compile(r"(0?\d)?(\.\d)?[df]?")


def file_name(name: str) -> str:
    """`name` as it may begin a file's name on any system."""
    safe = re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]', "_", name).lstrip(".-")
    return safe.encode()[:150].decode(errors="ignore")


class Folder:
    """Where one command writes its files for one source."""

    def __init__(
        self,
        path: Path,
        name: str,
        unit: Unit,
        kind: Literal["clips", "stills"],
        template: str | None = None,
    ) -> None:
        self._path, self.unit, self._kind = path, unit, kind
        self._fixed = {"name": file_name(name), "by": unit[:-1]}
        self._pieces = _parse(template or TEMPLATE)
        self._named: set[Path] = set()
        self.manifest = path / "{name}-{by}-{kind}.json".format(kind=kind, **self._fixed)

    def taken(self, endings: Sequence[str]) -> Path | None:
        """A file that is there already, and that this might replace."""
        if os.path.lexists(self.manifest):
            return self.manifest
        pattern = "".join(
            re.escape(text + self._fixed.get(field, "")) + r"[\d. -]+" * (field in _FIELDS[2:])
            for text, field, _ in self._pieces
        )
        found = [self._path]
        for level in f"{pattern}({'|'.join(map(re.escape, endings))})".split("/"):
            fits = re.compile(level).fullmatch
            folders = filter(os.path.isdir, found)
            found = [at / name for at in folders for name in sorted(os.listdir(at)) if fits(name)]
        return found[0] if found else None

    @contextmanager
    def ready(self, endings: Sequence[str], force: bool) -> Iterator[None]:
        """Fails before the analysis if the files cannot be written; leaves no empty folder."""
        existed = os.path.exists(self._path)
        with self._writing():
            self._path.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=self._path):
                pass
            if not force and (path := self.taken(endings)):
                raise UsageError(f"{path} exists; add --force to replace it")
        try:
            yield
        finally:
            if not existed:
                with suppress(OSError):
                    self._path.rmdir()

    def file(self, row: Row, number: int, count: int, ending: str, image: int = 1) -> Path:
        """The path of file `number` of `count`, which has enough zeros to sort by name."""
        digits = max(len(str(count)), 3)
        values = row | self._fixed | {"number": number, "part": row.index + 1, "image": image}
        values["start_timecode"] = re.sub("[:;]", "-", row.start_timecode)
        formats = {"number": f"0{digits}", "part": f"0{digits}", "image": "02"}
        formats |= {"start": ".3f", "end": ".3f"}
        name = "".join(
            text + (format(values[field] or 0, given or formats.get(field, "")) if field else "")
            for text, field, given in self._pieces
        )
        path = self._path / f"{name}{ending}"
        if path in self._named:
            raise UsageError(f"the template gives two files the name {path}; add {{number}} to it")
        self._named.add(path)
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def sheet(self, number: int, ending: str) -> Path:
        return self._path / "{name}-{by}-{:03}{}".format(number, ending, **self._fixed)

    def entry(self, path: Path) -> str:
        """How a manifest names a file."""
        return path.relative_to(self._path).as_posix()

    def write_manifest(self, programme: Programme, entries: Sequence[Row]) -> None:
        manifest = {
            "v": MANIFEST_VERSION,
            "source": programme.started.url,
            "frame_rate": programme.started.frame_rate,
            "by": self.unit,
            self._kind: entries,
        }
        with whole_file(self.manifest) as partial:
            partial.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise StreamsalError(f"cannot write in {self._path}: {reason}") from None


def _parse(template: str) -> list[tuple[str, Any, str]]:
    """Its pieces: literal text, then any field and its format."""
    template = re.sub(r"\.(mp4|jpe?g|png|webp)$", "", template)  # The ending is added.
    try:
        pieces = [
            (text, field, given or "") for text, field, given, _ in Formatter().parse(template)
        ]
        for _, field, given in (piece for piece in pieces if piece[1] is not None):
            if field not in _FIELDS:
                raise ValueError(f"{{{field}}} is not one of {', '.join(_FIELDS)}")
            if not _FORMAT.fullmatch(given) or (given and field in ("name", "by", _PLACES[-1])):
                raise ValueError(f"{{{field}}} takes no format {given!r}")
            format(0.0 if field in ("start", "end") else 0, given)
        if not any(field in _FIELDS[2:] for _, field, _ in pieces):
            raise ValueError("it needs a field that tells files apart, such as {number}")
        if {"", ".", ".."} & {*re.split(r"[/\\]", template)} or not template.isprintable():
            raise ValueError("it must name a file within the folder")
    except ValueError as error:
        raise UsageError(f"the template {template!r} will not do: {error}") from None
    return pieces
