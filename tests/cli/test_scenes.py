import json

import numpy as np
import pytest

from streamsal.scenes.vocabulary import load_vocabularies


@pytest.fixture
def shots(tmp_path):
    random = np.random.default_rng(0)
    rows = random.normal(size=(3, 32)).repeat(8, axis=0) + 0.3 * random.normal(size=(24, 32))
    np.savez(tmp_path / "film.npz", start=np.arange(24) * 5, end=np.arange(1, 25) * 5, mine=rows)
    return tmp_path / "film.npz"


def lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("method", ["affinity", "stg"])
def test_group_prints_a_whole_numbered_stream(cli, shots, method):
    events = lines(cli("group", shots, "--method", method))
    assert [(e["seq"], e["source"], e.get("state", e.get("shot")), e["time"]) for e in events] == [
        (0, "film", "started", 0),
        (1, "film", 8, 40),
        (2, "film", 16, 80),
        (3, "film", "ended", 120),
    ]


def test_group_takes_its_deadline_in_minutes_and_seconds(cli, shots):
    assert lines(cli("group", shots, "--deadline", "1:30"))[0]["delays"] == {"scene": 90}


@pytest.mark.parametrize("flags", [("--deadline", "1"), ("--features", "x"), ("--fusion", "or")])
def test_group_refuses_wrong_usage_before_any_event(cli, shots, flags):
    result = cli("group", shots, *flags)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_group_gives_the_number_of_scenes_that_is_asked_for(cli, shots):
    started, *scenes, _ = lines(cli("group", shots, "--set", "scenes.count=5"))
    assert len(scenes) == 4 and {8, 16} < {scene["shot"] for scene in scenes}
    assert all(each["decided"] - each["time"] <= started["delays"]["scene"] for each in scenes)


def test_a_count_is_refused_where_the_source_is_not_known_whole(cli, tmp_path):
    result = cli("run", tmp_path / "feed.ts", "--set", "scenes.count=5")
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert "scenes.count needs the whole source" in result.stderr


def test_evaluate_scores_features_beside_the_blind_baseline(cli, shots):
    (labels := shots.with_suffix(".txt")).write_text("40\n80\n115\n")
    found, blind = lines(cli("evaluate", "scenes", shots, "--labels", labels))
    assert (found["coverage"], found["boundary_f1"]) == (1, 0.8)
    assert blind["scenes"] == "blind, every 6 shots"


def test_a_fitted_vocabulary_serves_a_run_whose_events_can_be_scored(cli, ffmpeg, tmp_path):
    video, words = tmp_path / "two.mkv", tmp_path / "words.npz"
    parts = "testsrc2=d=3:s=320x180[a];smptebars=d=3:s=320x180[b];sine=200:d=3[c];sine=3000:d=3[d]"
    ffmpeg("-filter_complex", f"{parts};[a][c][b][d]concat=2:1:1", "-preset", "ultrafast", video)
    assert cli("vocabulary", video, "-o", words).returncode == 0
    assert set(load_vocabularies(words)) == {"sift", "mfcc"}
    again = cli("vocabulary", video, "-o", words)
    assert again.returncode == 2 and "--force" in again.stderr
    settings = ("--set", "scenes.method=stg", "--set", f"scenes.vocabulary={words}")
    (events := tmp_path / "two.jsonl").write_text(
        cli("run", video, "--only", "shots,scenes", *settings).stdout
    )
    (labels := tmp_path / "two.txt").write_text("3.0\n")
    assert lines(cli("evaluate", "scenes", events, "--labels", labels))[0]["f"] == 1
