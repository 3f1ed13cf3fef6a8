"""The store of recent events in SQLite: a journal on disk, or a temporary one just for replay."""

import logging
import math
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from streamsal.bus.settings import BusSettings
from streamsal.bus.wire import Cursor, EventsRequest, pack, pack_array, unpack_events
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Event

log = logging.getLogger(__name__)

PAGE = 500  # Rows read at once: this bounds how long any reader holds up the writer.

_APPLICATION_ID = int.from_bytes(b"ssal")
_FORMAT = 1
_PRUNE_EVERY = 64
_MAX_UNSAVED = 100_000  # About 50 MB.
_COMPLAIN_SECONDS = 60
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
# Tells a filtered reader whose place has expired whether any event of its own went too.
_EXPIRED_SCHEMA = """
CREATE TABLE IF NOT EXISTS expired (
    source TEXT, type TEXT, seq INTEGER, run TEXT, PRIMARY KEY (source, type)
) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS note_expired AFTER DELETE ON events BEGIN
    INSERT OR REPLACE INTO expired VALUES (old.source, old.type, old.seq, old.run);
END;
"""


class Row(NamedTuple):
    id: int
    source: str
    run: str
    seq: int
    type: str
    stored: float
    body: bytes

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.source, self.run, self.seq)


class Journal:
    """Events in the order of their emission. A position is the `id` of the last row read.

    Without a `path`, SQLite keeps a private database that takes at most 2 MB of memory.
    While writing fails, `error` says why, and new rows wait in memory, where readers find them.
    """

    def __init__(self, path: str | None, settings: BusSettings) -> None:
        self._name = f"the journal {path}" if path else "the temporary replay store"
        self._keep_events = settings.keep_events or (10_000_000 if path else 100_000)
        self._keep_seconds = settings.keep_days * 86_400
        self._lock = threading.RLock()
        self._unsaved: deque[Row] = deque(maxlen=_MAX_UNSAVED)
        self._complained = -math.inf
        self.error: str | None = None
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
            # A read-only file fails here.
            self._db.executescript(f"BEGIN IMMEDIATE; {_EXPIRED_SCHEMA} COMMIT")
            self._db.execute("PRAGMA busy_timeout = 20")  # Another's lock must not hold up events.
            self.head = self._saved = self._first("id FROM events ORDER BY id DESC") or 0
            self._stored: float = self._first("stored FROM events ORDER BY id DESC") or 0
            stack.callback(self._save_rest)
            self.close = stack.pop_all().close

    def latest(self) -> dict[str, dict[str, int]]:
        """The last `seq` by source and type."""
        latest: dict[str, dict[str, int]] = {}
        for source, kind, seq in self._query("SELECT source, type, seq FROM latest"):
            latest.setdefault(source, {})[kind] = seq
        return latest

    def append(self, event: Event) -> None:
        """Commit one event, or keep it until that can be done."""
        body = pack(event.to_dict())
        with self._lock:
            self._stored = max(self._stored, time.time())
            fields = event.source, event.run, event.seq, event.type, self._stored, body
            self._unsaved.append(Row(self.head + 1, *fields))
            self._save(PAGE)
            self.head += 1

    def read(self, position: int) -> list[Row]:
        """The next page of rows."""
        if position >= self.head:
            return []
        with self._lock, _explained(self._name):
            rows = _page(self._db, position) if position < self._saved else []
            skipped = max(len(self._unsaved) - (self.head - position), 0)
            return [*rows, *islice(self._unsaved, skipped, skipped + PAGE - len(rows))]

    def locate(self, request: EventsRequest) -> tuple[int, bool]:
        """The position that `request` goes on from, and whether it may have missed events.

        That is the first of its hints that is known here.
        """
        with self._lock:
            if request.after and (position := self._position_of(request.after)):
                return position, False
            gap = self._lost_after(request.after, request) if request.after else False
            if request.from_seq and request.source:
                query = "id - 1 FROM events WHERE seq = ? AND source = ?"
                return self._first(query, request.from_seq, request.source) or 0, gap
            return 0 if request.since is None else self._before(request.since), gap

    def _position_of(self, cursor: Cursor) -> int | None:
        """Or of the nearest before it, as a power cut can take the journal's last moments."""
        for row in reversed(self._unsaved):
            if row.seq <= cursor.seq and row.run == cursor.run and row.source == cursor.source:
                return row.id
        query = "id FROM events WHERE run = ? AND source = ? AND seq <= ? ORDER BY seq DESC"
        return self._first(query, cursor.run, cursor.source, cursor.seq)

    def _lost_after(self, cursor: Cursor, request: EventsRequest) -> bool:
        """False only if the cursor's run expired here, and took nothing later that is wanted."""
        expired = self._query("SELECT source, type, seq, run FROM expired")
        return all(run != cursor.run for *_, run in expired) or any(
            request.wants(source, kind, seq) and (source != cursor.source or seq > cursor.seq)
            for source, kind, seq, _ in expired
        )

    def _before(self, wall: float) -> int:
        query = "id FROM events WHERE stored < ? ORDER BY stored DESC, id DESC"
        unsaved = (row.id for row in reversed(self._unsaved) if row.stored < wall)
        return next(unsaved, None) or self._first(query, wall) or 0

    def _save(self, most: int) -> None:
        try:
            for _ in range(min(most, len(self._unsaved))):
                self._query("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", *self._unsaved[0])
                self._saved = self._unsaved.popleft().id
            # After a failure too, so that one that keeps events from expiring stays known.
            if self._saved % _PRUNE_EVERY == 0 or self.error:
                self._prune()
        except StreamsalError as error:
            self.error = str(error)
            if time.monotonic() - self._complained >= _COMPLAIN_SECONDS:
                self._complained = time.monotonic()
                log.error("%s; events go on, but a restart would lose them", error)
        else:
            if self.error and not self._unsaved:
                self.error = None
                log.info("%s is written again", self._name)

    def _save_rest(self) -> None:
        if self._unsaved:
            self._save(_MAX_UNSAVED)
        if self._unsaved:
            log.error("%s; it lacks the last %d events", self.error, self.head - self._saved)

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
        with closing(_connect_to_read(file)) as db:
            position = 0
            while _check_format(db) and (rows := _page(db, position)):
                position = rows[-1].id
                bodies = [row.body for row in rows if source in (None, row.source)]
                yield from unpack_events(pack_array(bodies))


def _page(db: sqlite3.Connection, position: int) -> list[Row]:
    rows = db.execute("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", (position, PAGE))
    return msgspec.convert(rows.fetchall(), list[Row])  # Damage can put any value anywhere.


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


def _connect_to_read(file: Path) -> sqlite3.Connection:
    """SQLite shares a journal through a file beside it, which a read-only folder cannot take."""
    if os.access(file.parent, os.W_OK) or os.path.exists(f"{file}-shm"):
        return _connect(file)
    # No engine has it open, but one that was killed leaves its last events in the -wal file.
    how = "mode=ro&vfs=unix-none" if os.path.exists(f"{file}-wal") else "immutable=1"
    db = sqlite3.connect(f"{file.as_uri()}?{how}", uri=True, check_same_thread=False)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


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
    except (sqlite3.Error, OSError, ValueError, msgspec.DecodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise StreamsalError(f"cannot use {name}: {reason}") from None
