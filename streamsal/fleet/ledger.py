"""What a batch remembers in its output folder: whose each file is, and what it was made from."""

import itertools
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from streamsal.errors import StreamsalError
from streamsal.ingest.source import default_name
from streamsal.pipeline.tasks import Events, Task
from streamsal.programme.recipe import digest

FILE_NAME = ".batch.db"

_LONGEST_NAME = 140  # In bytes, which leaves room for numbers and endings.
_FORMAT = 1
_SCHEMA = f"""
PRAGMA user_version = {_FORMAT};
CREATE TABLE IF NOT EXISTS outputs (
    source BLOB PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, recipe BLOB, size INTEGER
);
"""


class Ledger:
    """Sources and recipes are kept as digests, since a URL may hold a secret."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self._folder, self._db = folder, db

    def name(self, source: str, task: Task, *, force: bool = False) -> str:
        """The same on every run; never another source's, nor that of files which we did not make.

        With `force`, clips and stills do replace those, as they would for one source.
        """
        folder, suffix = self._folder, task.result(self._folder, "").name
        key = digest(source) if type(task) is Events else digest(source, suffix)
        find = "SELECT name FROM outputs WHERE source = ?"
        claim = "INSERT OR IGNORE INTO outputs (source, name) VALUES (?, ?)"
        names, replaces = _names(source), force and not isinstance(task, Events)
        while not (row := self._db.execute(find, [key]).fetchone()):
            if not task.taken(folder, name := next(names)) or replaces:
                self._db.execute(claim, [key, task.result(folder, name).name])
        return row[0].removesuffix(suffix)

    def is_done(self, output: Path, recipe: bytes) -> bool:
        row = self._db.execute("SELECT recipe, size FROM outputs WHERE name = ?", [output.name])
        return output.is_file() and row.fetchone() == (recipe, output.stat().st_size)

    def note_done(self, output: Path, recipe: bytes) -> None:
        change = "UPDATE outputs SET recipe = ?, size = ? WHERE name = ?"
        self._db.execute(change, [recipe, output.stat().st_size, output.name])


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / FILE_NAME, 0, isolation_level=None)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) not in (0, _FORMAT):
                raise sqlite3.DatabaseError(f"{FILE_NAME} has the unknown format {version}")
            db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
            yield Ledger(folder, db)
    except sqlite3.Error as error:
        cause = "another batch is writing there" if "locked" in str(error) else error
        raise StreamsalError(f"cannot use {folder}: {cause}") from None
    except FileExistsError:
        raise StreamsalError(f"cannot use {folder}: it is not a folder") from None
    except OSError as error:
        raise StreamsalError(f"cannot use {folder}: {error.strerror}") from None


def _names(source: str) -> Iterator[str]:
    """`clip`, then `clip-2` and so on, where sources share a name."""
    stem = default_name(source).rpartition("/")[2]
    stem = stem.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))
