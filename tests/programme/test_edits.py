"""Lists that a person corrected."""

import json
import os

import av
import opentimelineio as otio
import pytest

import streamsal
from streamsal.bus.event_file import encode_line
from streamsal.errors import StreamsalError
from streamsal.outputs.exports.cutlist import Choices
from streamsal.outputs.exports.formats import export
from streamsal.outputs.exports.table import write_table
from streamsal.programme.edits import check_edits, read_edits
from streamsal.programme.timelines import from_edl

SHOTS = [(0, 3.6), (3.6, 6.4), (6.4, 8)]
EVENT = "001  AX  V  C  00:00:01:00 00:00:02:10 01:00:00:00 01:00:01:10\n"


@pytest.fixture
def read(programme, tmp_path):
    def spans(text, encoding="utf-8"):
        (path := tmp_path / "list").write_text(text, encoding)
        return [(part.start, part.end) for part in read_edits(path, programme, "shots")]

    return spans


@pytest.mark.parametrize("to", ["csv", "edl", "otio"])
def test_our_own_lists_come_back(programme, read, to):
    assert read(export(programme.events, "shots", to)) == SHOTS


def test_the_table_and_events_come_back(programme, read):
    assert read(write_table(programme, "shots", Choices())) == SHOTS
    lines = [encode_line(event).decode() for event in programme.events]
    kept = [line for line in lines if '"shot","v"' not in line or '"time":3.6' not in line]
    assert read("".join(kept)) == [(0, 6.4), (6.4, 8)]
    assert read("".join(line for line in lines if line.startswith('{"type":"shot"'))) == SHOTS
    with pytest.raises(StreamsalError, match="shot at 36 s, after its end"):
        read("".join(lines).replace('"time":3.6,', '"time":36,'))


def test_a_pipe_is_refused_before_it_is_used_up(tmp_path):
    os.mkfifo(tmp_path / "list")
    with pytest.raises(StreamsalError, match="is a pipe"):
        check_edits(tmp_path / "list")


@pytest.mark.parametrize(
    "text",
    [
        "1,2.4\n5,7\n",
        "My list\n\nStart;End;Note\n1,0;2,4;good\n;;\n5;7;\n",
        "name\tin\tout\na\t0:01\t0:02.4\nb\t00:00:05.000\t00:00:07:00\n",
        "start,end,to do\n1,2.4,trim\n5,7\nTotal,6,9.4\n",
        "start,duration\n1,1.4\n5,2\n",
        "Start Frame,End Frame\n26,60\n126,175\n",
        "start_frame,end_frame\n25,60\n125,175\n",
        "Timecode List:,00:00:05.000\nScene Number,Start Frame,Start Timecode,End Frame,"
        "End Timecode\n1,26,00:01.0,60,00:02.4\n2,126,00:05.0,175,00:07.0\n",
        "TITLE: x\nFCM: NON-DROP FRAME\n\n"
        "001  AX  V  C  00:00:01:00 00:00:02:10 01:00:00:00 01:00:01:10\n"
        "001  AX  AA C  00:00:01:00 00:00:02:10 01:00:00:00 01:00:01:10\n"
        "002  AX  V  C  00:00:02:10 00:00:02:10 01:00:01:10 01:00:01:10\n"
        "002  AX  V  D 010 00:00:05:00 00:00:07:00 01:00:01:10 01:00:03:10\n* FROM CLIP NAME: x\n",
    ],
)
def test_lists_as_people_make_them(read, text):
    assert read(text) == read(text.replace("\n", "\r\n"), "utf-16") == [(1, 2.4), (5, 7)]


@pytest.mark.parametrize(
    ("old", "new"),
    [(",3.600,90,", ",3.000,90,"), (",90,00:00:03.600,3.600,90", ",75,00:00:03.600,3.000,90")],
)
def test_a_corrected_column_wins_over_those_left_alone(programme, read, old, new):
    assert read(export(programme.events, "shots", "csv").replace(old, new, 1))[0] == (0, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end\n", "lists nothing"),
        ("start,end\n1,soon\n", "line 2: expected a start and an end"),
        ("start,end,duration\n1,2,1\n1,4..5,3\n", "line 3: expected a start and an end"),
        ("1,2,4\n2,5,7\n", "three columns of numbers"),
        ("<?xml version='1.0'?>", "as an EDL or as OTIO"),
        (EVENT + EVENT.replace("02:10", "2:10"), "line 2: expected four timecodes"),
        (EVENT.replace("02:10", "02:29"), "no span at 25 frames a second"),
        (EVENT.replace("AX", "A1") + EVENT.replace("AX", "B2"), "clips of A1, B2, and none"),
        ("5,2\n", "ends before it starts"),
        ("90,160\n", "holds no frame of the source, which lasts 8.000 s"),
        ("start,start_frame,end\n1,50,4\n", "line 2 has 1 or 50 for one time"),
        ('{"OTIO_SCHEMA": "Clip.2"', "not an OTIO timeline"),
    ],
)
def test_what_cannot_be_cut_is_named(read, text, message):
    with pytest.raises(StreamsalError, match=message):
        read(text)


def test_frames_count_from_0_where_there_is_one(read):
    assert read("Start Frame,End Frame\n0,90\n90,160\n") == SHOTS[:2]


def test_a_list_that_outlasts_the_source_is_noted(read, caplog):
    assert read("start,end\n0,5000\n") == [(0, 8)]
    assert "runs to 5000.000 s" in caplog.text


def test_only_the_source_s_own_clips_are_taken_from_a_timeline(programme, read, caplog):
    edl = export(programme.events, "shots", "edl")
    assert read(edl.replace("film.mp4", "proxy.mov")) == SHOTS
    assert read(edl.replace("film.mp4", "logo.png", 1)) == SHOTS[1:]
    assert "leaving out the clips of logo.png" in caplog.text
    timeline = otio.adapters.read_from_string(export(programme.events, "shots", "otio"))
    first, second, _ = timeline.video_tracks()[0]
    first.media_reference.target_url, second.enabled = "file:///b%20roll.mov", False
    assert read(otio.adapters.write_to_string(timeline)) == SHOTS[2:]


@pytest.fixture(scope="module")
def uneven(video, ffmpeg):
    """At 29.97 frames a second, of which every third is missing after the first two seconds."""
    picture = "fps=30000/1001,select='lt(t,2)+mod(n,3)'"
    ffmpeg("-i", video, "-vf", picture, "-fps_mode", "vfr", path := video.with_name("uneven.mkv"))
    return streamsal.load(path)


@pytest.mark.parametrize("what", ["shots", "skim"])
def test_our_tables_come_back_at_a_variable_drop_frame_rate(uneven, what, tmp_path):
    rows, path = uneven.shots if what == "shots" else uneven.skim(), tmp_path / "list.csv"
    edges = pytest.approx([edge for row in rows for edge in (row.start, row.end)], abs=0.04)
    for text in (export(uneven.with_skim(), what, "csv"), write_table(uneven, what, Choices())):
        path.write_text(text)
        parts = read_edits(path, uneven, what)
        assert [edge for part in parts for edge in (part.start, part.end)] == edges


def test_at_a_variable_rate_times_overrule_frames(uneven, tmp_path):
    (path := tmp_path / "list.csv").write_text(
        "Start Frame,Start,End Frame,End\n23,1.001,45,2.002\n"
    )
    [part] = read_edits(path, uneven, "shots")
    assert (part.start, part.end) == pytest.approx((1.001, 2.002), abs=0.04)


def test_an_edl_counts_each_event_as_the_line_above_it_says(uneven, tmp_path):
    event = EVENT.replace("00:00:02:10", "00:10:00:00")
    (path := tmp_path / "list.edl").write_text(
        f"FCM: DROP FRAME\n{event}FCM: NON-DROP FRAME\n{event}"
    )
    assert [end for _, end in from_edl(path, uneven)] == pytest.approx([599.9994, 600.6])


def frames(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="gray").mean() for frame in container.decode(video=0)]


def test_commands_follow_a_list_in_its_order(programme, video, saved, cli, tmp_path):
    (listed := tmp_path / "list.csv").write_text("start,end\n4,6\n0,1\n0.4,2\n")
    options = ("--edit", listed, "--analysis", saved)
    source = frames(video)
    expected = [source[100:150], source[:25], source[10:50]]
    cli("split", video, *options, "-o", tmp_path, "--template", "{start_frame}-{end:.1f}")
    for name, clip in zip(("100-6.0", "0-1.0", "10-2.0"), expected, strict=True):
        assert frames(tmp_path / f"{name}.mp4") == pytest.approx(clip, abs=1)
    cli("stills", video, *options, "-o", tmp_path)
    stills = json.loads((tmp_path / "film-shot-stills.json").read_text())["stills"]
    assert [still["start"] < still["time"] < still["end"] for still in stills] == [True] * 3
    cli("skim", video, *options, "--set", "skim.overlap=0", "-o", tmp_path / "skim.mp4")
    assert frames(tmp_path / "skim.mp4") == pytest.approx(sum(expected, []), abs=1)  # noqa: RUF017
    cli("skim", video, *options, "-o", tmp_path / "skim.edl")
    again = read_edits(tmp_path / "skim.edl", programme, "skim")
    assert [(part.start, part.end) for part in again] == [(4, 6), (0, 1), (0.4, 2)]
