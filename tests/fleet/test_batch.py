import glob
import json
import os
import shutil
import signal

import psutil
import pytest

from streamsal.errors import StreamsalError, UsageError
from streamsal.fleet.batch import Tally, run_batch
from streamsal.fleet.inputs import find_sources
from streamsal.fleet.ledger import open_ledger
from streamsal.programme import recipe
from streamsal.settings import load_settings

SHOTS = load_settings(only="shots")


def cuts(path):
    events = [json.loads(line) for line in path.read_text().splitlines()]
    assert [event["seq"] for event in events] == list(range(len(events)))
    assert events[-1]["state"] == "ended"
    return [event["time"] for event in events if event["type"] == "shot"]


@pytest.fixture
def footage(tmp_path, clip):
    folder = tmp_path / "in [raw]"
    (folder / "day2").mkdir(parents=True)
    for name in "a.mp4", "b.MP4", "day2/a.mp4":
        shutil.copy(clip, folder / name)
    for name in "notes.txt", "._a.mp4":
        (folder / name).write_text("not media")
    return folder


def test_folders_patterns_and_files(footage, monkeypatch):
    monkeypatch.chdir(footage)

    def find(*arguments):
        return [os.path.relpath(source) for source in find_sources(arguments)]

    assert find(str(footage)) == find("*") == ["a.mp4", "b.MP4", "day2/a.mp4"]
    assert find("**/a.mp4", "./a.mp4") == ["a.mp4", "day2/a.mp4"]
    assert find("*.txt", "missing.mp4") == ["notes.txt", "missing.mp4"]
    with pytest.raises(UsageError, match="is a feed"):
        find("udp://127.0.0.1:5000")


def test_a_bad_file_stops_no_other_and_a_rerun_resumes(footage, tmp_path, cli, clip):
    out = tmp_path / "out"
    out.mkdir()
    (out / "b.jsonl").write_text("someone else's")
    (footage / "bad.mp4").write_text("not media")
    first = cli("batch", footage, "-o", out, "--only=shots")
    assert first.returncode == 1
    assert "bad.mp4" in first.stderr
    assert "3 analysed, 0 done before, 1 failed" in first.stderr
    assert sorted(path.stem for path in out.glob("[!.]*")) == ["a", "a-2", "b", "b-2"]
    assert (out / "b.jsonl").read_text() == "someone else's"
    kept = (out / "a.jsonl").read_bytes()

    shutil.copy(clip, footage / "bad.mp4")
    (out / "a-2.jsonl").unlink()
    second = cli("batch", footage, "-o", out, "--only=shots")
    assert (second.returncode, second.stdout) == (0, "")
    assert "2 analysed, 2 done before, 0 failed" in second.stderr
    assert (out / "a.jsonl").read_bytes() == kept
    assert all(cuts(out / f"{name}.jsonl") == [2.0] for name in ("a", "a-2", "b-2", "bad"))


def test_changed_inputs_and_settings_are_redone(footage, tmp_path):
    sources = [str(footage / "a.mp4"), str(footage / "b.MP4")]
    assert run_batch(sources, SHOTS, tmp_path, jobs=1) == Tally(done=2)
    os.utime(sources[0], (0, 0))
    assert run_batch(sources, SHOTS, tmp_path, jobs=1) == Tally(done=1, skipped=1)
    other = load_settings(only="shots", ratio=0.5)
    assert run_batch(sources, other, tmp_path, jobs=1) == Tally(done=2)


def test_a_crash_costs_one_file_and_one_process_serves_the_rest(footage, long_clip, tmp_path):
    seen = []

    def crash_the_first(done, total):
        for child in psutil.Process().children():
            if child.pid not in seen and "streamsal.fleet.worker" in command_of(child):
                seen.append(child.pid)
                if len(seen) == 1:
                    child.send_signal(signal.SIGSEGV)

    def command_of(child):
        try:
            return child.cmdline()
        except psutil.Error:
            return []

    sources = [str(long_clip), *find_sources([str(footage)])]
    tally = run_batch(sources, SHOTS, tmp_path / "out", jobs=1, progress=crash_the_first)
    assert tally == Tally(done=3, failed=1)
    assert len(seen) == 2
    assert not (tmp_path / "out" / "long.jsonl").exists()


def test_on_a_cluster(footage, tmp_path, cluster):
    scheduler, add_worker = cluster
    add_worker()
    sources = find_sources([str(footage), str(footage / "notes.txt")])
    tally = run_batch(sources, SHOTS, tmp_path / "out", jobs=1, scheduler=scheduler)
    assert tally == Tally(done=3, failed=1)
    assert cuts(tmp_path / "out" / "a-2.jsonl") == [2.0]


def test_one_batch_to_a_folder(tmp_path):
    with open_ledger(tmp_path), pytest.raises(StreamsalError, match="another batch"):
        run_batch([], SHOTS, tmp_path, jobs=1)


def test_links_loops_and_pipes(footage, tmp_path, clip, caplog):
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(clip, tmp_path / "elsewhere" / "c.mp4")
    for name, target in (("linked", tmp_path / "elsewhere"), ("up", footage), ("again", footage)):
        (footage / "day2" / name).symlink_to(target)
    os.mkfifo(footage / "pipe.mp4")
    for argument in (str(footage), f"{glob.escape(str(footage))}/**/*.[mM][pP]4"):
        found = [os.path.relpath(source, footage) for source in find_sources([argument])]
        assert found == ["a.mp4", "b.MP4", "day2/a.mp4", "day2/linked/c.mp4"]
    assert "pipe.mp4 is a pipe" in caplog.text


def test_new_software_or_a_failure_outdates_a_result(clip, tmp_path, monkeypatch):
    source, out, model = shutil.copy(clip, tmp_path / "a.mp4"), tmp_path / "out", tmp_path / "m.npz"
    settings = load_settings(only="shots", saliency={"model": model})

    def batch():
        return run_batch([str(source)], settings, out, jobs=1)

    model.write_bytes(b"old")
    assert (batch(), batch()) == (Tally(done=1), Tally(skipped=1))
    model.write_bytes(b"new")
    assert batch() == Tally(done=1)
    monkeypatch.setattr(recipe, "_own_digest", lambda: b"newer")
    assert batch() == Tally(done=1)
    source.write_text("not media")
    assert batch() == Tally(failed=1)
    assert [path.name for path in out.glob("a.*")] == ["a.jsonl.stale"]


def test_analyses_and_clips_of_a_folder(footage, tmp_path, cli):
    saved, out = tmp_path / "analyses", tmp_path / "clips"
    assert "3 analysed" in cli("batch", footage, "--analysis", "-o", saved).stderr
    written = {path.name: path.stat().st_mtime_ns for path in saved.glob("*.analysis")}
    assert sorted(written) == ["a-2.analysis", "a.analysis", "b.analysis"]
    command = ("split", footage, "--analysis", saved, "--template", "{name}/{number:02}", "-o", out)
    assert "3 analysed" in cli(*command).stderr
    assert written == {name: (saved / name).stat().st_mtime_ns for name in written}
    clips = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.mp4"))
    assert clips == [f"{name}/0{n}.mp4" for name in ("a-2", "a", "b") for n in (1, 2)]
    assert "3 done before" in cli(*command).stderr


def test_a_search_leaves_out_the_clips_of_the_last_run(tmp_path):
    (clips := tmp_path / "clips").mkdir()
    for path in (source := tmp_path / "a.mp4", clips / "a-shot-001.mp4"):
        path.touch()
    for argument in (tmp_path, tmp_path / "**" / "*.mp4"):
        assert find_sources([str(argument)], clips) == [str(source)]
    assert find_sources([str(clips)], tmp_path) == [str(clips / "a-shot-001.mp4")]
    with pytest.raises(StreamsalError, match="among their sources"):
        find_sources([str(tmp_path)], tmp_path)


def test_image_sequences_are_redone_when_an_image_changes(clip, ffmpeg, cli, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    ffmpeg("-i", clip, "-frames:v", 3, frames / "%d.png")
    options = ("--rate", 25, "--only", "shots", "-j", 1, "-o", tmp_path / "events")
    assert "1 analysed" in cli("batch", frames, *options).stderr
    (frames / "3.png").unlink()
    assert "1 analysed" in cli("batch", frames, *options).stderr
    assert "--rate is for a folder" in cli("batch", frames / "*.png", *options).stderr
