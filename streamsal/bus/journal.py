"""The store of recent events in SQLite: a journal on disk, or a temporary one just for replay."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from streamsal.bus.settings import BusSettings
from streamsal.bus.wire import Cursor, EventsRequest, pack, unpack
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Event

PAGE = 500  # Rows read at once: this bounds how long any reader holds up the writer.

_APPLICATION_ID = int.from_bytes(b"ssal")
_FORMAT = 1
_PRUNE_EVERY = 64
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_FORMAT};
CREATE TABLE events (
    id INTEGER PRIMARY KEY, source TEXT, run TEXT, seq INTEGER, type TEXT, stored REAL, body BLOB
);
CREATE INDEX by_run ON events (run, source, seq);
CREATE INDEX by_seq ON events (seq);
CREATE INDEX by_age ON events (stored);
-- Numbering goes on from here, even when a source's events have all expired.
CREATE TABLE latest (source TEXT, type TEXT, seq INTEGER, PRIMARY KEY (source, type)) WITHOUT ROWID;
CREATE TRIGGER note_latest AFTER INSERT ON events BEGIN
    INSERT OR REPLACE INTO latest VALUES (new.source, new.type, new.seq);
END;
COMMIT;
"""
_PAGE_QUERY = "SELECT id, source, run, seq, type, body FROM events WHERE id > ? ORDER BY id LIMIT ?"


class Row(NamedTuple):
    id: int
    source: str
    run: str
    seq: int
    type: str
    body: bytes

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.source, self.run, self.seq)


class Journal:
    """Events in the order of their emission. A position is the `id` of the last row read.

    Without a `path`, SQLite keeps a private database that takes at most 2 MB of memory.
    """

    def __init__(self, path: str | None, settings: BusSettings) -> None:
        self._name = f"the journal {path}" if path else "the temporary replay store"
        self._keep_events = settings.keep_events or (10_000_000 if path else 100_000)
        self._keep_seconds = settings.keep_days * 86_400
        self._lock = threading.Lock()
        with _explained(self._name), ExitStack() as stack:
            file = _find(path) if path else None
            self._db = stack.enter_context(closing(_connect(file or "")))
            if file:
                _check_format(self._db)
                stack.enter_context(_sole_writer(file))
            # A commit then survives any crash of the process, without waiting for the disk.
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            if not _check_format(self._db):
                self._db.executescript(_SCHEMA)
            self._db.executescript("BEGIN IMMEDIATE; COMMIT")  # A read-only file fails here.
            self.head = self._first("id FROM events ORDER BY id DESC") or 0
            self._stored: float = self._first("stored FROM events ORDER BY id DESC") or 0
            self.close = stack.pop_all().close

    def latest(self) -> dict[str, dict[str, int]]:
        """The last `seq` by source and type."""
        latest: dict[str, dict[str, int]] = {}
        for source, kind, seq in self._query("SELECT source, type, seq FROM latest"):
            latest.setdefault(source, {})[kind] = seq
        return latest

    def append(self, event: Event) -> None:
        """Commit one event. Only one thread at a time may append."""
        self._stored = max(self._stored, time.time())
        row = self.head + 1, event.source, event.run, event.seq, event.type, self._stored
        self._query("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", *row, pack(event.to_dict()))
        self.head += 1
        if self.head % _PRUNE_EVERY == 0:
            self._prune()

    def read(self, position: int) -> list[Row]:
        """The next page of rows."""
        return list(map(Row._make, self._query(_PAGE_QUERY, position, PAGE)))

    def locate(self, request: EventsRequest) -> int:
        """The position that `request` goes on from: the first of its hints that is known here."""
        if cursor := request.after:
            # The nearest before it, as a power cut can take the journal's last moments.
            query = "id FROM events WHERE run = ? AND source = ? AND seq <= ? ORDER BY seq DESC"
            if position := self._first(query, cursor.run, cursor.source, cursor.seq):
                return position
        if request.from_seq and request.source:
            query = "id - 1 FROM events WHERE seq = ? AND source = ?"
            return self._first(query, request.from_seq, request.source) or 0
        return 0 if request.since is None else self._before(request.since)

    def _before(self, wall: float) -> int:
        query = "id FROM events WHERE stored < ? ORDER BY stored DESC, id DESC"
        return self._first(query, wall) or 0

    def _prune(self) -> None:
        expired = max(
            self.head - self._keep_events, self._before(self._stored - self._keep_seconds)
        )
        # A little at a time, so that a journal opened after weeks holds up no event.
        oldest = self._first("id FROM events ORDER BY id") or 0
        self._query("DELETE FROM events WHERE id <= ?", min(expired, oldest + PAGE))

    def _first(self, query: str, *values: object) -> int | None:
        rows = self._query(f"SELECT {query} LIMIT 1", *values)
        return rows[0][0] if rows else None

    def _query(self, query: str, *values: object) -> list[tuple]:
        with self._lock, _explained(self._name):
            return self._db.execute(query, values).fetchall()


def read_journal(path: str | Path, source: str | None = None) -> Iterator[AnyEvent]:
    """The events in a journal, oldest first. An engine may be writing to it."""
    with _explained(f"the journal {path}"):
        file = _find(path).resolve(strict=True)
        with closing(_connect(file)) as db:
            position = 0
            while _check_format(db) and (
                rows := db.execute(_PAGE_QUERY, (position, PAGE)).fetchall()
            ):
                position = rows[-1][0]
                for row in map(Row._make, rows):
                    if source in (None, row.source):
                        yield unpack(row.body, AnyEvent)


def _find(path: str | Path) -> Path:
    """Refuses what SQLite would explain badly, and the one-byte file that it would overwrite."""
    file = Path(path).expanduser()
    file = file.parent.resolve(strict=True).joinpath(file.name).resolve()
    if file.is_dir():
        raise ValueError("it is a directory")
    if file.exists() and (not file.is_file() or file.stat().st_size == 1):
        raise ValueError("file is not a database")
    return file


def _connect(path: str | Path, timeout: float = 5) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False)


def _check_format(db: sqlite3.Connection) -> bool:
    """Whether `db` is a journal rather than empty. Raises `ValueError` if it is neither."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise ValueError("it is another program's database")
    if tables and version != _FORMAT:
        raise ValueError(f"it has format {version}, and this version reads format {_FORMAT}")
    return bool(tables)


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    """Holds a lock beside the journal, which the system drops if the process dies."""
    with closing(_connect(f"{path}-lock", timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise ValueError("another engine is writing to it") from None
        try:
            yield
        finally:
            Path(f"{path}-lock").unlink(missing_ok=True)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise StreamsalError(f"cannot use {name}: {reason}") from None
