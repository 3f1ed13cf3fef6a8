"""skim, split, stills and catchup, run as a user would."""

import csv
import functools
import http.server
import json
import subprocess
import sys
import threading

import av
import cv2
import numpy as np
import opentimelineio as otio
import pytest
import typer

from streamsal.cli.options import parse_length
from streamsal.cli.skim import parse_ranges
from streamsal.errors import UsageError
from tests.outputs.video.media import B_FRAMES, NTSC, make, numbers_of, sound_of

CUTS = [60, 130, 215, 330]
QUICK = "--crf", 8, "--speed", "ultrafast"


@pytest.fixture(scope="module")
def source(tmp_path_factory, program):
    program("ffmpeg")
    path = tmp_path_factory.mktemp("media") / "a b.ts"
    return make(path, 500, cuts=CUTS, options=f"{B_FRAMES} -c:a aac -output_ts_offset 95435")


@pytest.fixture
def address(source):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=source.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/a%20b.ts?token=SECRET"
        server.shutdown()


def test_skim_of_a_pipe_holds_the_segments_that_it_prints(cli, source, tmp_path):
    subtitles, output = tmp_path / "a.srt", tmp_path / "skim.mp4"
    subtitles.write_text("1\n00:00:10,200 --> 00:00:11,000\nBonjour\n")
    options = "--duration", 6, "--pin", "0:10-0:12", "--exclude", "0-4", "--subtitles", subtitles
    with source.open("rb") as pipe:
        done = cli("skim", "-", "-o", output, *options, *QUICK, "--set=skim.overlap=0", stdin=pipe)
    assert done.returncode == 0, done.stderr
    started, *segments, ended = events = list(map(json.loads, done.stdout.splitlines()))
    assert (started["state"], ended["state"]) == ("started", "ended")
    assert [(e["seq"], e["source"]) for e in events] == [(n, "stdin") for n in range(len(events))]
    assert "did not look for shots" in cli("export", "-", "--to", "edl", input=done.stdout).stderr
    numbers = numbers_of(output)
    assert len(numbers) == pytest.approx(150, abs=3)
    assert numbers == [n for e in segments for n in range(e["frame"], round(25 * e["end"]))]
    assert {*range(250, 300)} <= {*numbers} and min(numbers) >= 100
    with av.open(output) as clip:
        [line] = (packet for packet in clip.demux(subtitles=0) if packet.size > 2)
        shown = numbers.index(255) / 25 - 0.064  # The sound begins one AAC frame earlier.
        assert float(line.pts * line.time_base) == pytest.approx(shown, abs=0.04)


def test_a_bad_output_is_refused_before_the_source_is_read(cli, tmp_path):
    junk, old = tmp_path / "junk.mp4", tmp_path / "old.mp4"
    for path in (junk, old):
        path.write_text("precious")
    for options, message in (
        (("-o", junk, "--force"), "is an input"),
        (("-o", old), "add --force"),
        (("-o", tmp_path / "no" / "out.mp4"), "No such file"),
        (("-o", tmp_path / "out.avi"), "must end in .mp4"),
        (("-o", old, "--force"), "cannot read"),
        (("-o", tmp_path / "out.edl"), "cannot read"),
        (("-o", tmp_path / "out.edl", "--aspect", "1:1"), "are for a clip"),
        (("-o", tmp_path / "out.mp4", "--aspect", "9:0"), "such as 9:16"),
        (("--duration", "1:75"), "M:SS"),
    ):
        done = cli("skim", junk, *options)
        assert done.returncode and message in done.stderr and done.stderr.count("\n") == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "junk.mp4": "precious",
        "old.mp4": "precious",
    }


def test_a_list_never_replaces_the_subtitles_beside_the_source(cli, tmp_path):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "a.vtt").write_text("WEBVTT\n")
    done = cli("skim", tmp_path / "a.mp4", "-o", tmp_path / "a.vtt", "--force")
    assert done.returncode == 2 and "is an input" in done.stderr


def test_an_edit_list_names_the_frames_of_the_rendered_skim(cli, tmp_path, program):
    program("ffmpeg")
    source = make(tmp_path / "a.mp4", 600, NTSC, CUTS, sound=False)
    # Each of these would round to other frames by itself than in a running total.
    pins = [f"--pin={start}-{start + 1.015}" for start in (1.01, 5.02, 9.03, 13.04)]
    command = "skim", source, "--duration", "0:05.08", *pins, "--pin=19-21", "--set=skim.overlap=0"
    assert cli(*command, "-o", tmp_path / "skim.mp4", *QUICK).returncode == 0
    rendered = numbers_of(tmp_path / "skim.mp4")
    assert len(rendered) > 140

    assert cli(*command, "-o", tmp_path / "skim.edl").returncode == 0
    timeline = otio.adapters.read_from_file(str(tmp_path / "skim.edl"), rate=float(NTSC))
    ranges = [clip.source_range for clip in timeline.find_clips()]
    edges = [(r.start_time.to_frames(), r.end_time_exclusive().to_frames()) for r in ranges]
    assert [frame for pair in edges for frame in range(*pair)] == rendered

    printed = cli(*command).stdout
    rows = csv.DictReader(
        cli("export", "-", "--what=skim", "--to=csv", input=printed).stdout.split("\n")
    )
    assert [(int(row["Start Frame"]) - 1, int(row["End Frame"])) for row in rows] == edges
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mp4", "skim.edl", "skim.mp4"]


def test_subtitles_title_chapters_highlights_and_scene_clips(cli, source, tmp_path):
    subtitles = tmp_path / "a.en.srt"
    subtitles.write_text("1\n00:00:01,000 --> 00:00:02,000\n[thunder] That is the old harbour.\n")
    given = source, "--subtitles", subtitles, "--set=text.align=false"
    events = cli("run", *given, "--only", "scenes,keywords").stdout
    assert "\nOld harbour\n" in cli("export", "-", "--what=scenes", "--to=vtt", input=events).stdout
    cli("skim", *given, "--pin=0-3", "-o", tmp_path / "a.edl")
    assert "Highlight 1: Old harbour\n" in (tmp_path / "a.edl").read_text()
    cli("split", *given, "--by=scenes", "-o", tmp_path, *QUICK)
    manifest = json.loads((tmp_path / "a b-scene-clips.json").read_text())
    assert manifest["clips"][0]["title"] == "Old harbour"


@pytest.mark.parametrize("text", ["", "-3", "nan", "1:60", "1:2:3:4", "1.5:00", "90s"])
def test_what_is_no_length_is_refused(text):
    with pytest.raises(typer.BadParameter):
        parse_length(text)


def test_ranges_as_people_type_them():
    assert parse_ranges(["1:30 - 1:45.5", "90-1:00:00"]) == [[90, 105.5], [90, 3600]]
    with pytest.raises(UsageError, match="START-END"):
        parse_ranges(["90"])


@pytest.mark.parametrize("options", [QUICK, ("--copy",)])
def test_split_of_a_url(cli, address, tmp_path, options):
    done = cli("split", address, "-o", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    [manifest] = tmp_path.glob("*.json")
    clips = [tmp_path / clip["file"] for clip in json.loads(manifest.read_text())["clips"]]
    assert clips == sorted(tmp_path.glob("*.mp4"))
    assert list(map(numbers_of, clips)) == [p.tolist() for p in np.split(np.arange(500), CUTS)]
    assert "SECRET" not in f"{manifest.read_text()} {clips} {done.stderr}"


def test_split_bounds_lengths_and_replaces_nothing_unasked(cli, source, tmp_path):
    command = "split", source, "-o", tmp_path, "--min-length", 2.5, "--max-length", "0:06", *QUICK
    assert cli(*command).returncode == 0
    lengths = [len(numbers_of(path)) for path in sorted(tmp_path.glob("*.mp4"))]
    assert lengths == [130, 85, 115, 85, 85]
    again = cli(*command)
    assert again.returncode == 2 and "--force" in again.stderr


def test_stills_are_sharp_and_come_with_a_sheet_and_heat_maps(cli, tmp_path, program):
    program("ffmpeg")
    blurred = f"{B_FRAMES} -vf gblur=2:enable=lt(n\\,60)+gt(n\\,140)"
    source = make(tmp_path / "a.mp4", 200, cuts=[100], options=blurred, sound=False)
    done = cli("stills", source, "-o", tmp_path / "out", "--heat", "--format", "png")
    assert done.returncode == 0, done.stderr
    stills = json.loads((tmp_path / "out" / "a-shot-stills.json").read_text())["stills"]
    assert [60 <= 25 * still["time"] <= 140 for still in stills] == [True, True]
    image, heat = (cv2.imread(tmp_path / "out" / stills[1][key]) for key in ("file", "heat"))
    assert image.shape == heat.shape == (64, 112, 3)
    assert np.ptp(image, axis=2).max() < 8 and np.ptp(heat, axis=2).max() > 60
    assert cv2.imread(tmp_path / "out" / "a-shot-001-sheet.png").shape[1] > 640


def test_a_run_writes_clips_and_catchup_joins_them(cli, source, tmp_path):
    settings = f"--set=clips.folder={tmp_path}", "--set=clips.speed=ultrafast", "--set=clips.crf=8"
    done = cli("run", source, "--only", "skim", "--ratio", 0.4, *settings)
    segments = [e for e in map(json.loads, done.stdout.splitlines()) if e["type"] == "skim"]
    expected = [list(range(round(25 * e["time"]), round(25 * e["end"]))) for e in segments]
    assert expected
    assert list(map(numbers_of, sorted(tmp_path.glob("a b/*.mp4")))) == expected
    done = cli("catchup", tmp_path, "--minutes", 1, "-o", tmp_path / "all.mp4", *QUICK)
    assert done.returncode == 0, done.stderr
    assert len(numbers_of(tmp_path / "all.mp4")) == sum(map(len, expected))


def test_sound_that_starts_late_is_in_the_skim(cli, source, tmp_path):
    silent = make(tmp_path / "silent.ts", 200, sound=False)
    (tmp_path / "a.ts").write_bytes(silent.read_bytes() + source.read_bytes())
    options = "--pin", "1-2", "--pin", "20-21", "--duration", 2, *QUICK
    done = cli("skim", tmp_path / "a.ts", "-o", tmp_path / "skim.mp4", *options)
    assert done.returncode == 0, done.stderr
    first, *_, last = np.array_split(sound_of(tmp_path / "skim.mp4"), 4)
    assert first.std() < 0.001 < 0.05 < last.std()


@pytest.mark.parametrize("piped", [False, True])
def test_clips_need_no_file_locks_which_windows_lacks(source, tmp_path, piped):
    script = "import sys; sys.modules['fcntl'] = None; from streamsal.cli.app import main; main()"
    job = ("split", "-", "-o", tmp_path) if piped else ("skim", source, "-o", tmp_path / "a.mp4")
    with source.open("rb") as pipe:
        command = map(str, (sys.executable, "-c", script, *job, *QUICK))
        done = subprocess.run(list(command), stdin=pipe, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
