"""Feeds that stall, stop, restart and drift. Times are compared with the sender's own record."""

import io
import os
import threading
import time
from types import SimpleNamespace

import pytest

import streamsal
from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from tests.ingest.servers import until_failure
from tests.ingest.test_time import remux, rewrite
from tests.support import CUTS, analysed, of, times

SECONDS = 16


@pytest.fixture(scope="module")
def video(recode):
    return recode("feed.ts", "-c:a aac -muxrate 3M", seconds=SECONDS)


@pytest.fixture(scope="module")
def clean(video):
    return analysed(video, only="shots")


def between(video, start, end):
    """The bytes of a stretch, which a constant multiplex rate makes easy to find."""
    return video.read_bytes()[slice(*(int(3e6 / 8 * at) // 188 * 188 for at in (start, end)))]


def interrupted(tmp_path, first, second, until, **settings):
    """The events of a pipe that is silent between two parts, and for how long it was."""
    os.mkfifo(pipe := tmp_path / "pipe")
    resume, events, silence = threading.Event(), [], []

    def send():
        with pipe.open("wb", buffering=0) as file:
            file.write(first)
            began = time.monotonic()
            resume.wait(100)
            silence.append(time.monotonic() - began)
            file.write(second)

    threading.Thread(target=send, daemon=True).start()
    settings["input"] = {"live": True, **settings.get("input", {})}
    for event in streamsal.analyze(pipe, **settings):
        events.append(event.to_dict())
        if until(events):
            resume.set()
    return events, silence[0]


def saliency_reaches(second):
    return lambda events: second in times(events, "saliency")


def states(events):
    return [event["state"] for event in of(events, "stream")]


def test_decisions_go_on_through_an_outage_and_later_times_are_true(video, clean, tmp_path):
    parts = between(video, 0, 5), between(video, 10.5, 99)
    events, _ = interrupted(tmp_path, *parts, saliency_reaches(6), input={"timeout": 2})
    assert states(events) == ["started", "gap", "reconnected", "ended"]
    (gap,), (back,) = of(events, "gap"), of(events, "reconnected")
    assert gap["time"] == pytest.approx(5.2, abs=0.6)
    assert back["duration"] == pytest.approx(5.5, abs=1)
    kept = [(e["time"], e["frame"]) for e in of(clean, "shot") if not 5 < e["time"] < 11.5]
    assert [(shot["time"], shot["frame"]) for shot in of(events, "shot")] == kept
    assert not of(events, "signal")
    assert [event["fused"] for event in of(events, "saliency")[7:10]] == [None] * 3


@pytest.mark.parametrize("resumed", [0, 5], ids=["restarted", "paused"])
def test_time_follows_the_wall_where_timestamps_do_not(video, clean, tmp_path, resumed):
    parts = between(video, 0, 5), between(video, resumed, 99)
    events, silence = interrupted(tmp_path, *parts, saliency_reaches(7), input={"timeout": 2})
    assert states(events) == ["started", "gap", "reconnected", "ended"]
    shift = times(events)[-1] - times(clean)[-1]
    assert silence > 3
    assert shift == pytest.approx(silence + 5 - resumed, abs=1.5)
    later = [at + shift for at in times(clean) if at > resumed]
    assert times(events) == pytest.approx([3.6, *later], abs=0.05)
    assert not of(events, "signal")


@pytest.mark.parametrize("at", [5, 6.44, 6.52, 6.64])  # Around a cut.
def test_media_that_is_only_late_keeps_its_times_and_its_shots(video, clean, tmp_path, at):
    parts = between(video, 0, at), between(video, at, 99)
    events, _ = interrupted(tmp_path, *parts, saliency_reaches(7), input={"timeout": 60})
    assert states(events) == ["started", "dropped", "ended"]
    assert "too late" in of(events, "dropped")[0]["reason"]
    assert times(events) == times(clean)
    assert (events[-1]["frames"], of(events, "signal")) == (25 * SECONDS, [])


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("delay", [-1, 0, 1])
def test_a_hole_is_one_gap_and_no_cut_freeze_or_silence(video, clean, tmp_path, live, delay):
    holed = remux(video, tmp_path / "a.ts", keep=lambda kind, t: not 5.3 < t < 10.4)
    holed = rewrite(holed, tmp_path / "b.ts", delay=delay)
    events = analysed(holed, input={"live": live})
    assert [(gap["time"], gap["duration"]) for gap in of(events, "gap")] == [
        pytest.approx((5.3, 5.7), abs=0.2)  # Until the key frame at 11 s.
    ]
    assert times(events) == [at for at in times(clean) if not 5.3 < at < 11]
    assert not of(events, "signal")


def test_a_loss_of_under_a_second_is_told_and_its_frames_are_counted(video, clean, tmp_path):
    holed = remux(video, tmp_path / "a.ts", keep=lambda kind, t: not 4.18 < t < 4.98)
    events = analysed(holed)
    assert [gap["duration"] for gap in of(events, "gap")] == [pytest.approx(0.8, abs=0.2)]
    assert [e["frame"] for e in of(events, "shot")] == [e["frame"] for e in of(clean, "shot")]
    assert not of(events, "signal")


@pytest.mark.parametrize("length", [0.65, 0.75, 0.85, 0.95])
def test_a_short_loss_that_takes_more_sound_than_picture_is_no_silence(video, tmp_path, length):
    (tmp_path / "a.ts").write_bytes(between(video, 0, 4.2) + between(video, 4.2 + length, 8))
    events, _ = until_failure(tmp_path / "a.ts", only="signals")
    assert of(events, "gap") and not of(events, "signal")


@pytest.mark.parametrize("live", [False, True])
def test_a_picture_that_is_held_is_no_loss(recode, live):
    held = "-an -c:v libx264 -preset superfast -g 999 -sc_threshold 0 -fps_mode vfr"
    video = recode("held.ts", f"{held} -vf select=not(between(t\\,2\\,3.59))")
    events = analysed(video, only="shots", input={"live": live})
    assert (times(events), events[-1]["frames"]) == (pytest.approx(CUTS), 160)


def test_bytes_lost_from_a_stream_without_sound_give_no_cut(recode, tmp_path):
    video = recode("a.ts", "-an -muxrate 3M", seconds=SECONDS)
    (tmp_path / "b.ts").write_bytes(between(video, 0, 5.3) + between(video, 8.3, 99))
    events, _ = until_failure(tmp_path / "b.ts")
    assert times(events) == [at for at in times(analysed(video)) if not 5.3 < at < 9]
    assert (len(of(events, "gap")), of(events, "signal")) == (1, [])


@pytest.mark.parametrize("drift", [0.1, -0.1])
def test_sound_that_drifts_far_from_the_picture_is_followed(ffmpeg, video, tmp_path, drift):
    ffmpeg("-stream_loop", 12, "-i", video, "-c", "copy", long := tmp_path / "long.ts")
    drifting = rewrite(long, tmp_path / "a.ts", lambda kind, t: drift * t * (kind == "audio"))
    feed = {"only": "shots,signals", "input": {"live": True}}
    events = analysed(drifting, **feed)
    assert times(events) == times(analysed(long, only="shots"))
    assert all(at > events[-1]["time"] - 10 for at in times(events, "signal"))  # One ends first.
    blocks = read_blocks(str(drifting), load_settings(**feed))
    assert all(block.sound for block in blocks if block.now < events[-1]["time"] - 8)


def test_frames_that_are_late_up_to_the_end_are_told_as_dropped(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x48:d=6", "-g", 5, path := tmp_path / "a.ts")
    file, overdue = io.BytesIO(data := path.read_bytes()), threading.Event()

    def read(size):
        if file.tell() > 0.7 * len(data):
            overdue.wait(60)
        return file.read(min(size, 1880))

    events, feed = [], SimpleNamespace(read=read, close=file.close)
    for event in streamsal.analyze(feed, only="saliency", input={"live": True, "timeout": 60}):
        events.append(event.to_dict())
        if event.time > 6:
            overdue.set()
    assert any(e["start"] + e["duration"] == pytest.approx(6) for e in of(events, "dropped"))
