import sys

import pytest

import streamsal
from streamsal.bus.journal import read_journal
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Scene
from streamsal.plugins import load_operator, sink_makers
from streamsal.stream.block import Block
from tests.support import CUTS, analysed, of, times

MODULE = """
import numpy as np
from streamsal.analyses import Analysis
from streamsal.events import Custom, Shot
from streamsal.stream.block import Block, Track

class Spotlight:
    lookahead, step = 0.0, 0

    def push(self, block):
        steps = np.arange(self.step, int(block.now * 25))
        curve = Track(self.step, (steps // 25 == 3).astype(np.float32))
        self.step = curve.stop
        return Block(now=block.now, curves={"spotlight": curve})

    def flush(self):
        return Block()

class Plugin:
    lookahead = 0.5

    def __init__(self, fault=None):
        self.fault = fault
        if fault == "start":
            raise OSError("no model at\\nhttps://me:hush@example.org/model")

    def push(self, block):
        if self.fault == "run":
            raise KeyError("oops")
        return None if self.fault == "result" else Block(now=block.now)

    def send(self, event):
        raise KeyError(event.shot)

    def close(self):
        pass

class Pace:
    lookahead, start = 1.5, 0.0

    def __init__(self, setup):
        self.unit = setup.options["unit"]

    def push(self, block):
        events = []
        for shot in block.select(Shot):
            fields = {"length": np.round(shot.time - self.start, 2), "unit": self.unit}
            when = {"time": shot.time, "decided": block.now}
            events.append(Custom(name="pace.shot", fields=fields, **when))
            self.start = shot.time
        return Block(events=events)

    def flush(self):
        return Block()

pace = Analysis(name="pace", emits="pace.shot", build=Pace, needs=("shots",))
usurper = Analysis(name="usurper", emits="shot", build=Pace)
slow = Analysis(name="slow", emits="slow.seen", build=Pace, needs=("scenes",), cost="heavy")
needy = Analysis(name="needy", emits="needy.seen", build=Pace, needs=("faces",))
"""
POINTS = """
[streamsal.cue]
mine = my_plugin:Plugin
spotlight = my_plugin:Spotlight
absent = my_missing_module:Plugin
[streamsal.analysis]
pace = my_plugin:pace
usurper = my_plugin:usurper
needy = my_plugin:needy
slow = my_plugin:slow
[streamsal.sink]
drain = my_plugin:Plugin
"""


@pytest.fixture(autouse=True)
def installed(install_plugin):
    install_plugin(MODULE, POINTS)


def test_only_the_plugins_that_an_analysis_needs_are_loaded(recode):
    assert times(analysed(recode("a.ts"), only="shots", plugins={"mine": {}})) == CUTS
    assert "my_plugin" not in sys.modules


def test_an_unknown_plugin_is_refused_with_the_installed_ones():
    with pytest.raises(UsageError, match=r"'mien' is not installed \(installed: .*mine"):
        streamsal.analyze("film.mp4", plugins={"mien": {}})


def test_one_row_adds_a_type_of_event(recode, cli, tmp_path):
    video, journal = recode("a.ts"), tmp_path / "events.db"
    events = analysed(video, only="pace", plugins={"pace": {"unit": "s"}}, journal=journal)
    assert (events[0]["analyses"], events[0]["delays"]["pace.shot"]) == (["pace"], 1.5)
    found = [(e["type"], e["frame"], e["length"], e["unit"]) for e in events[1:-1]]
    assert found == [("pace.shot", 90, 3.6, "s"), ("pace.shot", 160, 2.8, "s")]
    assert [event.to_dict() for event in read_journal(journal)] == events
    assert len(of(analysed(video, plugins={"pace": {"unit": "s"}}), "pace.shot")) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("usurper", "must emit a type that begins with 'usurper.'"),
        ("needy", "needs 'faces'"),
        ("slow", "neither be heavy"),
    ],
)
def test_a_wrong_row_is_refused(name, message):
    with pytest.raises(StreamsalError, match=message):
        streamsal.analyze("film.mp4", plugins={name: {}})


def test_a_broken_sink_ends_the_run_in_good_order(recode):
    events = []
    with pytest.raises(StreamsalError, match="plugin 'drain' failed: AttributeError"):
        events.extend(streamsal.analyze(recode("a.ts"), realtime=True, plugins={"drain": {}}))
    assert "plugin 'drain' failed" in events[-1].reason


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("absent", {}, "could not be imported: ModuleNotFoundError"),
        ("mine", {"colour": 1}, "could not start: .*'colour'"),
        (
            "mine",
            {"fault": "start"},
            r"could not start: OSError: no model at https://example.org$",
        ),
        ("mine", {"fault": "run"}, "failed: KeyError: 'oops'"),
        ("mine", {"fault": "result"}, "failed: .*NoneType, not a Block"),
    ],
)
def test_a_broken_operator_is_named(name, settings, message):
    with pytest.raises(StreamsalError, match=f"^plugin '{name}' {message}"):
        load_operator(name, "cue", settings).push(Block())


def test_a_broken_sink_is_named():
    (sink,) = (make() for make in sink_makers({"drain": {}}))
    with pytest.raises(StreamsalError, match="plugin 'drain' failed: KeyError: 3"):
        sink.send(Scene(time=1, decided=2, shot=3, confidence=1))


def test_a_cue_moves_the_fused_saliency(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "smptebars=s=64x36:d=6", "-preset", "ultrafast", tmp_path / "a.mp4")
    events = streamsal.analyze(str(tmp_path / "a.mp4"), only="saliency", plugins={"spotlight": {}})
    fused = [event.fused for event in events if event.type == "saliency"]
    assert fused[3] > 2 * max(fused[:3] + fused[4:])
