"""`start`, `end` and `crop`: a part of a source, in the times and frame numbers of the whole."""

import pytest

import streamsal
from streamsal.ingest import connection
from tests.support import CUTS, analysed, of, parsed, times

PLACES = ("time", "frame", "pts", "timecode")
COLOURS = "geq=lum='60+mod(floor(T/7)*67,150)+X*mod(floor(T/7),2)':cb='98+mod(floor(T/7)*23,60)'"


def places(events, start=0, end=1e9):
    return [[e[key] for key in PLACES] for e in of(events, "shot") if start < e["time"] < end]


@pytest.fixture(scope="module")
def long_video(ffmpeg, tmp_path_factory):
    """Two minutes at 29.97 fps, with a cut every 7 s."""
    path = tmp_path_factory.mktemp("long") / "long.mp4"
    picture = f"color=s=64x36:r=30000/1001:d=120,{COLOURS}"
    sound = ("-f", "lavfi", "-i", "sine=r=8000:d=120")
    ffmpeg("-f", "lavfi", "-i", picture, *sound, "-g", 90, "-sc_threshold", 0, path)
    return path


@pytest.fixture
def seeks(monkeypatch):
    """Every `Seek` that a connection makes."""
    made, iterate = [], connection.Connection.__iter__

    def watched(self):
        for item in iterate(self):
            made.extend([item] if isinstance(item, connection.Seek) else [])
            yield item

    monkeypatch.setattr(connection.Connection, "__iter__", watched)
    return made


@pytest.mark.parametrize(
    ("name", "options", "sought"),
    [
        ("a.mp4", "-c copy", True),
        ("a.mkv", "-c copy -output_ts_offset 500", True),
        ("a.flv", "-c:v copy -an", True),
        ("a.avi", "-c:v mpeg4 -an", True),
        ("reordered.avi", "-c:v mpeg4 -bf 2 -an", False),
        ("wraps.ts", "-c copy -output_ts_offset 95400", True),
        ("open_groups.ts", "-c:v mpeg2video -bf 2 -an", True),
        ("uneven.mp4", "-vf select='gt(mod(n,7),1)' -fps_mode vfr -an", True),
        ("uneven.mkv", "-vf select='gt(mod(n,7),1)' -fps_mode vfr -an", False),
        ("a.nut", "-c copy", False),
    ],
)
def test_a_part_has_the_places_of_the_whole(
    long_video, ffmpeg, tmp_path, seeks, name, options, sought
):
    ffmpeg("-i", long_video, *options.split(), path := tmp_path / name)
    whole, part = analysed(path, only="shots"), analysed(path, only="shots", start=80.5, end=101)
    assert places(part) == places(whole, 80.5, 101) != []
    assert part[0]["time"] == pytest.approx(80.5, abs=0.11)
    assert part[-1]["time"] == pytest.approx(101, abs=0.11)
    assert [event["state"] for event in of(part, "stream")] == ["started", "ended"]
    assert part[-1]["damaged"] == 0
    assert bool(seeks) == sought


def test_a_jump_before_the_start_is_bridged_as_in_the_whole(long_video, ffmpeg, tmp_path):
    ffmpeg("-t", 50, "-i", long_video, "-c", "copy", first := tmp_path / "1.ts")
    ffmpeg("-i", long_video, "-c", "copy", "-output_ts_offset", 70, second := tmp_path / "2.ts")
    (joined := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    whole, part = analysed(joined, only="shots"), analysed(joined, only="shots", start=130, end=150)
    assert places(part) == places(whole, 130, 150) != []


def test_a_part_of_a_pipe_or_of_sound_alone(long_video, ffmpeg, tmp_path):
    ffmpeg("-i", long_video, "-c", "copy", stream := tmp_path / "a.ts")
    with stream.open("rb") as file:
        piped = analysed(file, only="shots", start=30, end=45)
    assert places(piped) == places(analysed(stream, only="shots"), 30, 45) != []
    ffmpeg("-i", long_video, "-af", "volume=0:enable='between(t,70,75)'", wav := tmp_path / "a.wav")
    signals = analysed(wav, only="signals", start=60, end=80)
    assert times(signals, "signal") == pytest.approx([70, 75], abs=0.15)


def test_every_event_of_a_part_lies_in_it(demo_video):
    events = analysed(demo_video, start=10, end=30, skim={"pin": [[20, 23]]})
    assert {"saliency", "content", "skim", "shot"} <= {event["type"] for event in events}
    assert all(10 <= event["time"] <= event["decided"] <= 30 for event in events)
    assert any(event["time"] <= 20 < event["end"] for event in of(events, "skim"))


def test_a_picture_that_is_held_over_the_start_is_the_first(long_video, ffmpeg, tmp_path):
    ffmpeg("-i", long_video, "-vf", "fps=1/7", slides := tmp_path / "slides.mp4")
    started = analysed(slides, only="shots", start=30, end=60)[0]
    assert (started["time"], started["frame"]) == (30, 4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start": 500}, "so it cannot start at 500"),
        ({"start": 5, "end": 5}, "must come after the start"),
        ({"crop": "wide"}, "not WIDTHxHEIGHT"),
        ({"crop": "64x36+2+0"}, "not within its picture of 64x36"),
        ({"rate": 25}, "times of its own"),
    ],
)
def test_a_part_that_is_not_there_is_refused(long_video, settings, message):
    with pytest.raises(streamsal.UsageError, match=message):
        analysed(long_video, only="shots", **settings)


@pytest.mark.parametrize("options", ["", "-c:v mpeg2video -q 3"])
def test_a_crop_finds_a_programme_in_the_corner_of_a_slide(recode, cli, options):
    slide = recode("slide.mkv", f"-vf scale=160:90,pad=1280:720:1100:600:white {options}")
    done = cli("run", slide, "--only", "shots", "--crop", "160x90+1100+600")
    assert times(parsed(done.stdout)) == CUTS
    assert times(analysed(slide, only="shots", crop="160x90+0+0")) == []


def test_a_crop_is_of_the_upright_picture(recode, ffmpeg, tmp_path):
    slide = recode("slide.mp4", "-vf scale=160:90,pad=640:360:480:0:white")
    ffmpeg("-i", slide, "-c", "copy", "-metadata:s:v", "rotate=90", turned := tmp_path / "t.mp4")
    ffmpeg("-i", turned, upright := tmp_path / "upright.mp4")
    for corner in ("90x160+0+0", "90x160+270+480"):
        found, expected = (analysed(path, only="shots", crop=corner) for path in (turned, upright))
        assert times(found) == times(expected)
    assert times(analysed(turned, only="shots", crop="90x160+0+0")) == CUTS
