"""The jobs on one whole source that a command does itself, and a batch gives to its workers."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from msgspec import Struct
from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.files import whole_file
from streamsal.ingest.source import source_name
from streamsal.settings import Settings

if TYPE_CHECKING:
    from streamsal.outputs.video.folder import Folder
    from streamsal.programme import Programme
    from streamsal.programme.parts import Part

Bars = Callable[..., AbstractContextManager[Any]]  # Gives a progress function for each step.


class Paths(Struct):
    output: Path
    analysis: Path | None = None
    edit: Path | None = None


class Events(Struct, tag=True):
    """Gives the events of a run, which whoever set the task writes."""

    suffix: ClassVar[str] = ".jsonl"

    def result(self, output: Path, name: str) -> Path:
        """The file that is written last."""
        return output / f"{name}{self.suffix}"

    def taken(self, output: Path, name: str) -> Path | None:
        """A file that is there already, and that this might replace."""
        return path if os.path.lexists(path := self.result(output, name)) else None


class Save(Events, tag=True):
    """Saves the analysis."""

    suffix: ClassVar[str] = ".analysis"

    def perform(
        self, source: str, settings: Settings, paths: Paths, bars: Bars, force: bool
    ) -> int:
        from streamsal.pipeline.survey import survey

        path = self.result(paths.output, source_name(source, settings.name))
        with bars("analysing") as progress, whole_file(path) as empty:
            programme = survey(source, settings, progress, empty)
        programme.require_whole()
        return 1


class _Cut(Struct, kw_only=True):
    """Writes files of a source's shots or scenes, and a manifest."""

    by: Literal["shots", "scenes"] = "shots"
    template: str | None = None

    @property
    def endings(self) -> list[str]:
        raise NotImplementedError

    def folder(self, output: Path, name: str) -> "Folder":
        from streamsal.outputs.video.folder import Folder

        kind: Any = "clips" if isinstance(self, Split) else "stills"
        return Folder(output, name, self.by, kind, self.template)

    def result(self, output: Path, name: str) -> Path:
        return self.folder(output, name).manifest

    def taken(self, output: Path, name: str) -> Path | None:
        return self.folder(output, name).taken(self.endings)

    def perform(
        self, source: str, settings: Settings, paths: Paths, bars: Bars, force: bool
    ) -> int:
        """Returns the number of clips or stills."""
        from streamsal.outputs.video.copying import check_copy
        from streamsal.outputs.video.spool import spooled
        from streamsal.pipeline.survey import survey
        from streamsal.programme.edits import check_edits, read_edits

        if copies := isinstance(self, Split) and self.copy:
            check_copy(source, settings)
        check_edits(paths.edit)
        settings = replace(settings, only=None)  # A manifest holds the whole table.
        folder = self.folder(paths.output, source_name(source, settings.name))
        with (
            folder.ready(self.endings, force),
            spooled(source, settings, reread=copies) as settings,
        ):
            with bars("analysing") as progress:
                programme = survey(source, settings, progress, paths.analysis)
            programme.source = source
            listed = read_edits(paths.edit, programme, self.by) if paths.edit else None
            count = self._write(programme, folder, listed, bars)
        programme.require_whole()
        return count

    def _write(
        self, programme: "Programme", folder: "Folder", listed: "list[Part] | None", bars: Bars
    ) -> int:
        raise NotImplementedError


class Split(_Cut, tag=True, kw_only=True):
    copy: bool = False
    trim: bool = False
    min_length: float = 0.0
    max_length: float | None = None

    @property
    def endings(self) -> list[str]:
        return [".mp4"]

    def _write(
        self, programme: "Programme", folder: "Folder", listed: "list[Part] | None", bars: Bars
    ) -> int:
        from streamsal.outputs.video.split import write_clips
        from streamsal.programme.parts import bound, list_parts

        parts = listed or list_parts(programme, self.by, trim=self.trim)
        parts = bound(parts, programme.rate, self.min_length, self.max_length)
        with bars("splitting") as progress:
            rows = write_clips(programme, folder, parts, copy=self.copy, progress=progress)
        return len(rows)


class Stills(_Cut, tag=True, kw_only=True):
    count: int = 1
    format: str = "jpg"
    width: int | None = None
    sheet: bool = True
    heat: bool = False

    @property
    def endings(self) -> list[str]:
        return [f"{kind}.{self.format}" for kind in ("", "-heat", "-sheet")]

    def _write(
        self, programme: "Programme", folder: "Folder", listed: "list[Part] | None", bars: Bars
    ) -> int:
        from streamsal.outputs.video.gallery import Gallery
        from streamsal.programme.parts import divide, list_parts, without_gaps

        if not programme.has_picture:
            raise StreamsalError(f"{programme.started.url} has no picture")
        whole = without_gaps(programme, listed or list_parts(programme, self.by, trim=True))
        parts = [piece for part in whole for piece in divide(part, programme.rate, self.count)]
        gallery = Gallery(folder, f".{self.format}", self.width, self.heat, self.sheet)
        with bars("stills", media=False) as progress:
            gallery.write(programme, parts, progress)
        return len(parts)


Task = Events | Save | Split | Stills
