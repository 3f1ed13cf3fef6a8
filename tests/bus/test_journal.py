import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import msgpack
import pytest
import zmq

from streamsal.bus import journal
from streamsal.bus.hub import Hub
from streamsal.bus.journal import read_journal
from streamsal.bus.settings import BusSettings
from streamsal.bus.subscriber import subscribe
from streamsal.errors import StreamsalError


def record(path, events, **settings):
    with Hub(None, str(path), BusSettings(**settings)) as hub:
        return [hub.emit(event) for event in events]


def test_numbers_go_on_across_restarts(tmp_path, feed):
    path = tmp_path / "what? #1.db"
    sent = record(path, feed().whole(700)) + record(path, feed().whole(3) + feed("b").whole(0))
    assert list(read_journal(path)) == sent
    assert [event.seq for event in read_journal(path, "news")] == list(range(707))
    assert list(tmp_path.iterdir()) == [path]


def test_an_event_can_be_read_as_soon_as_it_is_emitted(tmp_path, feed):
    with Hub(None, str(tmp_path / "j"), BusSettings()) as hub:
        sent = hub.emit(feed().stream("started"))
        assert list(read_journal(tmp_path / "j")) == [sent]


def test_threads_share_a_hub(tmp_path, feed):
    with Hub(None, str(tmp_path / "j"), BusSettings()) as hub, ThreadPoolExecutor(4) as pool:
        list(pool.map(hub.emit, feed().middle(400)))
    assert [event.seq for event in read_journal(tmp_path / "j")] == list(range(400))


def test_old_events_expire_but_their_numbering_does_not(tmp_path, feed):
    path = tmp_path / "j"
    record(path, feed("quiet").whole(3) + feed().middle(1000), keep_events=100)
    assert 100 <= len(list(read_journal(path))) < 200
    assert not list(read_journal(path, "quiet"))
    assert record(path, feed("quiet").whole(0))[0].seq == 5


def test_events_expire_by_age(tmp_path, feed, monkeypatch):
    record(tmp_path / "j", feed("old").whole(3))
    later = time.time() + 8 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    sent = record(tmp_path / "j", feed().whole(100))
    assert list(read_journal(tmp_path / "j")) == sent


def test_two_engines_cannot_share_a_journal(tmp_path, feed):
    with Hub(None, str(tmp_path / "j"), BusSettings()):
        for _ in range(2):
            with pytest.raises(StreamsalError, match="another engine is writing"):
                record(tmp_path / "j", [])


def test_other_files_are_refused_untouched(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes\n" * 50)
    (tmp_path / "tiny.txt").write_text("x")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE events (x)")
    record(tmp_path / "newer.db", [])
    with closing(sqlite3.connect(tmp_path / "newer.db")) as db:
        db.execute("PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, cause in {
        "notes.txt": "not a database",
        "tiny.txt": "not a database",
        "other.db": "another program's",
        "newer.db": "format 2",
        "missing/j.db": "No such file",
        ".": "directory",
    }.items():
        with pytest.raises(StreamsalError, match=cause):
            record(tmp_path / name, [])
        with pytest.raises(StreamsalError, match=cause):
            list(read_journal(tmp_path / name))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_bad_page_fails_only_the_reader_that_needs_it(hub, endpoint, feed, tmp_path):
    old = record(path := tmp_path / "j", feed().whole(2000))
    with path.open("r+b") as file:
        file.seek(file.read().index(msgpack.packb(old[700].to_dict())) // 4096 * 4096)
        file.write(b"\xff" * 4096)
    with hub(path, linger=0) as engine:
        with pytest.raises(StreamsalError, match=r"cannot use the journal .* malformed"):
            list(subscribe(endpoint, from_start=True))
        sent = [engine.emit(event) for event in feed().whole(5)]
        assert list(subscribe(endpoint, after=old[-1], until_end=True)) == sent
        assert engine.journal_error is None


def limit_pages(hub, pages):
    """Past this many, or the present size, SQLite fails as it does on a full disk."""
    hub._journal._query(f"PRAGMA max_page_count = {pages}")


def test_a_full_disk_stops_only_the_journal(hub, endpoint, feed, tmp_path, context, caplog):
    def receive(kind):
        while (message := msgpack.unpackb(plain.recv_multipart()[1]))["type"] != kind:
            pass
        return message

    news, plain = feed(), context.socket(zmq.SUB)
    plain.subscribe("stream/")
    plain.subscribe("heartbeat/")
    plain.connect(endpoint)
    with hub(tmp_path / "j", linger=0) as engine, subscribe(endpoint, from_start=True) as events:
        assert not receive("heartbeat")["journal_failing"]
        limit_pages(engine, 1)
        sent = [engine.emit(event) for event in [*news.middle(1200), news.stream("gap")]]
        assert list(islice(events, len(sent))) == sent
        assert receive("stream") == sent[-1].to_dict()
        assert receive("heartbeat")["journal_failing"]
        assert "full" in engine.journal_error
        assert 1 <= caplog.text.count("disk is full") < 10

        limit_pages(engine, 10**6)
        sent += [engine.emit(event) for event in news.middle(3)]
        assert engine.journal_error is None
        assert list(read_journal(tmp_path / "j")) == sent
        assert list(islice(events, 3)) == sent[-3:]
        assert events.gaps == 0


def test_a_disk_that_stays_full_takes_bounded_memory(hub, endpoint, feed, monkeypatch, caplog):
    monkeypatch.setattr(journal, "_MAX_UNSAVED", 100)
    monkeypatch.setattr(journal, "_COMPLAIN_SECONDS", 0)
    with hub(linger=0) as engine:
        limit_pages(engine, 1)
        sent = [engine.emit(event) for event in feed().whole(500)]
        late = subscribe(endpoint, from_start=True, until_end=True)
        events = list(late)
    assert events == sent[: len(events) - 100] + sent[-100:]
    assert late.gaps == 1
    assert caplog.text.count("disk is full") > 100


@pytest.mark.parametrize("files", [["j"], ["j", "j-wal"], ["j", "j-wal", "j-shm"]], ids=" ".join)
def test_a_journal_in_a_read_only_folder_can_be_read(tmp_path, feed, program, files):
    (folder := tmp_path / "archive #1").mkdir()
    with Hub(None, str(tmp_path / "j"), BusSettings()) as hub:
        sent = [hub.emit(event) for event in feed().whole(5)]
        if files == ["j"]:
            hub.close()
        for name in files:
            os.chmod(shutil.copy(tmp_path / name, folder), 0o444)
    folder.chmod(0o555)
    # Without this capability, root too must obey a folder's mode.
    drop = "--bounding-set=-dac_override", "--inh-caps=-dac_override"
    user = [] if os.getuid() else [program("setpriv"), *drop]
    assert subprocess.run([*user, "touch", folder / "x"], capture_output=True).returncode
    command = [sys.executable, "-m", "streamsal", "export", folder / "j", "--to", "keyframes"]
    done = subprocess.run([*user, *command], capture_output=True, text=True)
    assert (done.stderr, done.stdout.count(",")) == ("", sum(e.type == "shot" for e in sent))
