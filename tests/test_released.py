"""What version 0.1.0 stored still opens."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import av
import pytest

from streamsal.bus.event_file import read_events
from tests.support import of, parsed


@pytest.fixture
def folder(data, tmp_path):
    copy = shutil.copytree(data / "released", tmp_path / "released", copy_function=shutil.copyfile)
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o700)
    return copy


@pytest.fixture
def run(cli, folder):
    def succeed(*arguments):
        done = cli(*arguments, cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return succeed


@pytest.mark.parametrize("saved", ["events.jsonl", "journal.db"])
@pytest.mark.parametrize("what", ["shots", "scenes", "skim"])
def test_events_export_as_they_did(run, folder, saved, what):
    expected = (folder / f"expected-{what}.csv").read_text()
    assert run("export", saved, "--what", what, "--to", "csv") == expected


def test_an_engine_continues_the_journal(run, folder):
    old = [event.to_dict() for event in read_events(folder / "journal.db")]
    new = parsed(run("run", "clip.mp4", "--only", "shots", "--journal", "journal.db"))
    assert [event.to_dict() for event in read_events(folder / "journal.db")] == old + new
    assert [event["seq"] for event in old + new] == list(range(len(old + new)))
    assert of(new, "shot")[0]["previous"] == of(old, "shot")[-1]["seq"]


def test_the_vocabulary_and_the_saliency_model_are_used(run, folder):
    settings = "--set=scenes.vocabulary=vocabulary.npz", "--set=saliency.model=saliency-model.npz"
    events = parsed(run("run", "clip.mp4", "--only", "scenes,saliency", *settings))
    curve = [event["fused"] for event in of(events, "saliency")]
    assert len(curve) == 40
    assert curve != [
        e["fused"] for e in of(parsed((folder / "events.jsonl").read_text()), "saliency")
    ]


def test_the_recording_gives_a_catch_up(run, folder):
    run("catchup", "clips", "-o", "catchup.mp4")
    notes = [json.loads(path.read_text()) for path in folder.glob("clips/clip/*.json")]
    with av.open(folder / "catchup.mp4") as clip:
        selected = sum(note["end"] - note["start"] for note in notes)
        assert clip.duration / av.time_base == pytest.approx(selected, abs=1)


def test_stills_know_the_manifest_as_their_own(run, cli, folder):
    manifest = folder / "clip-shot-stills.json"
    old, command = json.loads(manifest.read_text()), ("stills", "clip.mp4", "--by=shots", "-o", ".")
    assert f"{manifest.name} exists" in cli(*command, cwd=folder).stderr
    run(*command, "--force")
    new = json.loads(manifest.read_text())
    new["stills"] = [{key: still[key] for key in old["stills"][0]} for still in new["stills"]]
    assert new == old


def test_a_batch_keeps_the_names_in_its_ledger(run, folder):
    (output := folder / "batch").mkdir()
    stale = output / "clip-2.jsonl"
    stale.write_text("made with other settings")
    source = hashlib.sha256(ascii((str(folder / "clip.mp4"),)).encode()).digest()
    with closing(sqlite3.connect(output / ".batch.db", isolation_level=None)) as db:
        db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA user_version = 1;
            CREATE TABLE outputs (
                source BLOB PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, recipe BLOB, size INTEGER
            );
        """)
        row = source, stale.name, bytes(32), stale.stat().st_size
        db.execute("INSERT INTO outputs VALUES (?, ?, ?, ?)", row)
    run("batch", "clip.mp4", "--only", "shots", "-o", output)
    assert list(output.glob("*.jsonl")) == [stale]
    assert of(parsed(stale.read_text()), "ended")
