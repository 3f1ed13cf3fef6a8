"""Scenes with hindsight, and in the number that is asked for."""

import json
import shutil

import pytest

import streamsal
from streamsal.pipeline import survey
from tests.support import parsed


def starts(programme):
    return [scene.start for scene in programme.scenes]


def test_scenes_are_decided_at_the_end_and_stamped_like_their_shots(video):
    part = streamsal.load(video, start=2, end=7, scenes={"count": 3})
    assert [(s.start, s.start_frame) for s in part.scenes] == [(2, 50), (3.6, 90), (6.4, 160)]
    for scene, shot in zip(part.scene_changes, part.transitions, strict=True):
        assert (scene.time, scene.pts, scene.timecode) == (shot.time, shot.pts, shot.timecode)
        assert scene.decided == pytest.approx(7, abs=0.05)
    assert part.events[-1] is part.ended


def test_a_saved_analysis_serves_any_count_and_keeps_none(video, programme, tmp_path, monkeypatch):
    path = tmp_path / "counted.analysis"
    assert starts(streamsal.load(video, analysis=path, scenes={"count": 3})) == [0, 3.6, 6.4]
    monkeypatch.delattr(survey, "_analyse")
    assert len(streamsal.load(video, analysis=path, scenes={"count": 2}).scenes) == 2
    assert starts(streamsal.load(path, scenes={"count": 1})) == [0]
    assert starts(streamsal.load(path)) == starts(programme) != [0, 3.6, 6.4]


def test_a_programme_is_regrouped_and_stays_as_it_was(programme):
    finer = programme.with_scenes(3)
    assert starts(finer) == [0, 3.6, 6.4] != starts(programme)
    assert finer.with_scenes().events == programme.events


@pytest.mark.parametrize("count", [0, -1, 2.5, "two", 4])
def test_an_impossible_count_is_refused(programme, count):
    with pytest.raises(streamsal.UsageError, match=r"whole number from 1|only 3 shots"):
        programme.with_scenes(count)


def test_commands_take_a_count(programme, video, saved, cli, tmp_path):
    given = video, "--analysis", shutil.copy(saved, tmp_path), "--scenes"
    cli("split", *given, 2, "--copy", "-o", tmp_path)
    assert len(json.loads((tmp_path / "film-scene-clips.json").read_text())["clips"]) == 2
    refused = cli("stills", *given, 4, "-o", tmp_path / "stills")
    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
    assert "only 3 shots" in refused.stderr and not (tmp_path / "stills").exists()
    cli("report", *given, 3, "-o", page := tmp_path / "page.html")
    assert page.read_text().count('"type":"scene"') == 2


def test_evaluate_reads_a_saved_analysis_and_refuses_a_part(programme, video, saved, cli, tmp_path):
    (labels := tmp_path / "labels.json").write_text("[3.6, 6.4]")
    given = "evaluate", "scenes", "--labels", labels
    assert parsed(cli(*given, saved, "--set", "scenes.count=3").stdout)[0]["f"] == 1
    (events := tmp_path / "part.jsonl").write_text(cli("run", video, "--start", 2).stdout)
    for part in ((video, "--set", "input.start=2"), (events,)):
        refused = cli(*given, *part)
        assert refused.returncode == 2 and "whole source" in refused.stderr
