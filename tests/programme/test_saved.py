"""A saved analysis: when it is read, when it is made again, and who reads it."""

import csv
import io
import json
import shutil

import pytest

import streamsal
from streamsal.pipeline import survey
from streamsal.programme import recipe
from streamsal.settings import Settings
from tests.support import parsed, without


@pytest.fixture
def analyses(monkeypatch, programme):
    """Counts the analyses that are made."""
    made, analyse = [], survey._analyse
    monkeypatch.setattr(survey, "_analyse", lambda *given: made.append(1) or analyse(*given))
    return made


@pytest.fixture
def copy(programme, saved, tmp_path):
    return shutil.copy(saved, tmp_path / "copy.analysis")


def test_it_gives_what_the_video_gave(programme, saved):
    again = streamsal.load(saved)
    assert (again.events, again.shots) == (programme.events, programme.shots)
    assert again.skim(duration=3) == programme.skim(duration=3)


def test_it_is_read_for_a_copy_or_another_skim(video, copy, analyses, tmp_path):
    moved = shutil.copy(video, tmp_path / "moved.mp4")
    programme = streamsal.load(moved, analysis=copy, ratio=0.5, skim={"shortest": 1})
    assert not analyses
    assert {event.source for event in programme.events} == {"moved"}
    assert programme.started.url == str(moved)


@pytest.mark.parametrize("change", ["source", "settings", "part", "subtitles", "software"])
def test_it_is_made_again_when_it_does_not_fit(
    video, copy, analyses, tmp_path, monkeypatch, caplog, change
):
    video = shutil.copy(video, tmp_path / "film.mp4")
    settings = {"settings": {"shots": {"min_length": 3}}, "part": {"end": 2}}.get(change, {})
    if change == "source":
        video.write_bytes(video.read_bytes().replace(b"Lavf", b"Lavg"))
    elif change == "subtitles":
        video.with_suffix(".srt").write_text("1\n00:00:04,000 --> 00:00:05,000\nHello\n")
    elif change == "software":
        monkeypatch.setattr(recipe, "_own_digest", lambda: b"newer")
    caplog.set_level("INFO")
    for _ in range(2):
        streamsal.load(video, analysis=copy, **settings)
    assert analyses == [1]
    assert change.replace("part", "settings") in caplog.text


def test_a_list_of_files_is_never_known_again(tmp_path):
    for name, text in (
        ("a.m3u", "#EXTM3U\na.ts\n"),
        ("a.txt", "ffconcat version 1.0\nfile a.ts\n"),
    ):
        (tmp_path / name).write_text(text)
        assert recipe.recipe_for(str(tmp_path / name), Settings()).source is None


def test_missing_images_are_named(tmp_path):
    with pytest.raises(streamsal.StreamsalError, match="cannot read"):
        streamsal.load(tmp_path / "absent" / "%d.png", rate=25, analysis=tmp_path / "a")


def test_damage_a_later_format_and_a_foreign_file(video, copy, analyses):
    whole = copy.read_bytes()
    for data, message in (
        (whole[:-100], "damaged or cut short"),
        (whole[:9000] + b"\xff" * 8 + whole[9008:], "damaged or cut short"),
        (whole.replace(b"analysis 1", b"analysis 2", 1), "has format 2"),
    ):
        copy.write_bytes(data)
        with pytest.raises(streamsal.StreamsalError, match=message):
            streamsal.load(copy)
    copy.write_text("my notes")
    with pytest.raises(streamsal.UsageError, match="not a saved analysis"):
        streamsal.load(video, analysis=copy)
    assert (copy.read_text(), analyses) == ("my notes", [])
    copy.write_bytes(whole[:-100])
    assert streamsal.load(video, analysis=copy).shots == streamsal.load(copy).shots


def test_it_holds_no_secret_and_refuses_settings_that_it_cannot_meet(video, tmp_path):
    streamsal.load(video, analysis=(path := tmp_path / "a"), input={"options": {"key": "s3cret"}})
    assert b"s3cret" not in path.read_bytes()
    with pytest.raises(streamsal.UsageError, match="shots need the video"):
        streamsal.load(path, shots={"sensitivity": 0.9})


def test_commands_share_it(video, copy, cli, tmp_path):
    written = copy.stat().st_mtime_ns
    plain = cli("skim", video, "--duration", 3)
    again = cli("skim", video, "--duration", 3, "--analysis", copy)
    assert without(parsed(again.stdout), "run") == without(parsed(plain.stdout), "run") != []
    for command, output in (("split", "clips"), ("stills", "stills"), ("report", "page.html")):
        done = cli(command, video, "--analysis", copy, "-o", tmp_path / output)
        assert done.returncode == 0, done.stderr
    assert copy.stat().st_mtime_ns == written
    clips = json.loads((tmp_path / "clips" / "film-shot-clips.json").read_text())["clips"]
    assert without(clips, "file") == streamsal.load(copy).shots


def test_a_template_that_repeats_a_name_writes_nothing(video, copy, cli, tmp_path):
    options = ("--analysis", copy, "--count", 2, "--template", "{part}")
    assert "two files" in cli("stills", video, *options, "-o", tmp_path / "stills").stderr
    assert not (tmp_path / "stills").exists()


def test_export_and_evaluate_read_it(programme, video, saved, cli, tmp_path):
    for what in ("shots", "skim"):
        options = ("--what", what, "--to", "csv")
        assert cli("export", saved, *options).stdout == cli("export", video, *options).stdout != ""
    rows = list(csv.DictReader(io.StringIO(cli("export", saved, "--to", "table").stdout)))
    expected = [{k: "" if v is None else str(v) for k, v in s.items()} for s in programme.shots]
    assert rows == expected
    (labels := tmp_path / "labels.json").write_text("[3.6, 6.4]")
    assert parsed(cli("evaluate", "shots", saved, "--labels", labels).stdout)[-1]["f1"] == 1


def test_one_made_with_a_program_s_operators_serves_no_other_run(video, tmp_path):
    def red(rgb):
        return rgb[..., 0].mean()

    path = tmp_path / "own.analysis"
    assert "red" in streamsal.load(video, operators=[red], analysis=path).shots[0]
    assert "red" not in streamsal.load(video, analysis=path).shots[0]


def test_it_is_no_source_to_cut(programme, saved, cli):
    assert "name the video" in cli("skim", saved).stderr
