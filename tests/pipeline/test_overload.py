"""A feed goes on, and tells the truth, when an analysis or the decoder cannot keep up."""

import threading

import numpy as np
import pytest

import streamsal
from streamsal.ingest import demuxer
from streamsal.ingest.decoding.video import VideoDecoder
from streamsal.pipeline import analyse, health
from streamsal.pipeline.background import Background
from tests.support import CUTS, analysed, of, times, wait_until

PLUGIN = """
import threading
from streamsal.stream.block import Block

released = threading.Event()

class Stuck:
    lookahead = 0.0

    def push(self, block):
        released.wait(120)
        return Block()

    def flush(self):
        return Block()
"""
STUCK = {"plugins": {"stuck": {}}, "input": {"live": True}}


@pytest.fixture
def released(install_plugin):
    install_plugin(PLUGIN, "[streamsal.cue]\nstuck = my_plugin:Stuck")
    import my_plugin

    yield my_plugin.released
    my_plugin.released.set()


def test_a_stuck_analysis_delays_no_shot_signal_or_fast_break_and_shows_as_delay(recode, released):
    video = recode("feed.ts", "-vf drawbox=t=fill:c=black:enable=between(t\\,2\\,3)")
    with streamsal.analyze(video, breaks={"fast": True}, **STUCK) as run:
        seen = set()
        while not {"shot", "signal", "break"} <= seen:
            seen.add(next(run).type)
        assert "saliency" not in seen
        wait_until(lambda: run.status.delay > 2)
        released.set()
        assert "saliency" in {event.type for event in run}


def test_shed_ticks_take_no_room_and_decisions_go_on(recode, released, monkeypatch):
    monkeypatch.setattr(analyse, "_OVERLOAD_TICKS", 4)
    events, lengths, put = [], [], Background.put

    def watched(self, item):
        put(self, item)
        lengths.append(len(self) * isinstance(self, analyse.BackgroundAnalysis))

    monkeypatch.setattr(Background, "put", watched)
    for event in streamsal.analyze(recode("feed.ts"), **STUCK):
        events.append(event.to_dict())
        if len(times(events, "saliency")) == 4:
            released.set()
    assert 0 < max(lengths) <= 4
    assert times(events) == pytest.approx(CUTS)
    assert times(events, "saliency") == list(range(8))
    assert of(events, "saliency")[2]["fused"] is None
    dropped = of(events, "dropped")
    assert 100 <= sum(event["frames"] for event in dropped) <= 200
    assert all(abs(25 * event["duration"] - event["frames"]) <= 1 for event in dropped)
    assert not of(events, "signal")


@pytest.fixture
def stall(monkeypatch):
    """Holds the decoder while the packets between two times are read, and sheds those."""

    def hold(start, end):
        admit, now = demuxer.Demuxer._admit, {}

        def watched(self, timed, is_feed):
            now["time"] = (timed.clock - now.setdefault("first", timed.clock)) / 1e9
            return admit(self, timed, is_feed)

        monkeypatch.setattr(demuxer.Demuxer, "_admit", watched)
        monkeypatch.setattr(demuxer.Demuxer, "_is_behind", lambda *_: start < now["time"] < end)

    return hold


def test_shed_packets_are_missing_and_later_frames_keep_their_numbers(recode, stall):
    video = recode("feed.ts", "-c:a aac", seconds=26)
    clean = analysed(video)
    stall(4, 17.5)
    events = analysed(video, input={"live": True})
    (dropped,) = of(events, "dropped")
    assert (dropped["time"], dropped["duration"]) == pytest.approx((4, 14), abs=0.5)
    assert dropped["frames"] == 650 - events[-1]["frames"]
    assert dropped["frames"] == pytest.approx(25 * dropped["duration"], abs=3)
    assert of(events, "signal") == of(events, "gap") == []
    kept = [(e["time"], e["frame"]) for e in of(clean, "shot") if not 4 < e["time"] < 18]
    assert [(shot["time"], shot["frame"]) for shot in of(events, "shot")] == kept
    assert {event["fused"] for event in of(events, "saliency")[6:16]} == {None}
    assert (events[-1]["time"], events[-1]["frame"]) == (26, 650)


def test_shedding_ends_though_the_picture_has_stopped(recode, stall):
    stall(2, 6)
    events = analysed(recode("feed.ts", "-c:a aac -vf trim=0:4", seconds=26), input={"live": True})
    assert len(of(events, "dropped")) == 1
    assert np.all([event["audio"] is not None for event in of(events, "saliency")[8:]])
    assert [(e["kind"], e["state"]) for e in of(events, "signal")][:1] == [("freeze", "start")]


def test_a_feed_is_drained_while_decoding_is_stuck_and_does_not_look_healthy(recode, monkeypatch):
    drained, resume = threading.Event(), threading.Event()
    decode, put, decoded = VideoDecoder.decode, demuxer.Backlog.put, []

    def stuck(self, timed):
        decoded.append(timed)
        if len(decoded) > 10:
            resume.wait(120)
        return decode(self, timed)

    def watched(self, item, size=0):
        put(self, item, size)
        if isinstance(item, demuxer.Closed):
            drained.set()

    monkeypatch.setattr(VideoDecoder, "decode", stuck)
    monkeypatch.setattr(demuxer.Backlog, "put", watched)
    monkeypatch.setattr(demuxer, "_OVERLOAD_BYTES", 400_000)
    monkeypatch.setattr(health, "STALE_SECONDS", 1)
    with streamsal.analyze(recode("feed.ts", "-an"), only="shots", input={"live": True}) as run:
        events = [next(run).to_dict()]
        assert drained.wait(120)
        wait_until(lambda: not run.status.connected and run.status.delay > 1)
        resume.set()
        events += [event.to_dict() for event in run]
    assert sum(e["frames"] for e in of(events, "dropped")) + events[-1]["frames"] == 200
    assert 0 < events[-1]["frames"] < 200
    assert events[-1]["time"] == 8
