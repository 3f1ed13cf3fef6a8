"""Stages as processes, their messages, and overload."""

import socket
import subprocess
import threading
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsal import StreamsalError
from streamsal.ingest import demuxer
from streamsal.ingest.decoding.video import VideoDecoder
from streamsal.ingest.message import StageMessage
from streamsal.pipeline import analyse, plan
from streamsal.pipeline.wire import pack, unpack
from streamsal.stream.block import Block
from streamsal.stream.conformance import sample_stream
from tests.support import CUTS, analysed, of, parsed, times, without

PARCEL = StageMessage(block=sample_stream(5), tick=True)
FRAMES = [bytes(frame) for frame in pack(PARCEL)]


@pytest.fixture
def stages(launch, port):
    links = [f"--set=stages.{name}=tcp://127.0.0.1:{port()}" for name in ("analyse", "decide")]
    with ExitStack() as processes:
        yield lambda source, *more: [
            processes.enter_context(launch("stage", *arguments, *links, "--set=name=a", *more))
            for arguments in (["ingest", source], ["analyse"], ["decide"])
        ]


def test_three_processes_give_the_same_events(stages, demo_video):
    ingest, analysis, decide = stages(demo_video)
    events = parsed(decide.communicate(timeout=200)[0])
    assert without(events, "run") == without(analysed(demo_video, name="a"), "run")
    assert [stage.wait(20) for stage in (ingest, analysis, decide)] == [0, 0, 0]


@pytest.mark.parametrize(("victim", "name"), [(0, "ingest"), (1, "analyse"), (2, "decide")])
def test_a_dead_stage_is_reported(stages, demo_video, victim, name):
    processes = stages(demo_video, "--set=realtime=true", "--set=only=shots")
    assert b"started" in processes[2].stdout.readline()
    processes.pop(victim).kill()
    for survivor in processes:
        output, errors = survivor.communicate(timeout=60)
        assert survivor.returncode == 1
        assert errors.count(b"\n") == 1
    assert f"the {name} stage went away".encode() in errors
    assert name == "decide" or name in parsed(output)[-1]["reason"]


def test_a_port_check_is_not_a_dead_stage(stages, recode):
    ingest, analysis, decide = stages(recode("a.ts"), "--set=realtime=true", "--set=only=shots")
    assert b"started" in decide.stdout.readline()
    for link in ingest.args[-5:-3]:
        socket.create_connection(("127.0.0.1", int(link.rpartition(":")[2]))).close()
    assert [stage.wait(60) for stage in (ingest, analysis, decide)] == [0, 0, 0]


def test_a_signal_ends_ingest_though_no_stage_takes_its_parcels(launch, port, recode):
    links = [f"--set=stages.{name}=tcp://127.0.0.1:{port()}" for name in ("analyse", "decide")]
    with launch("stage", "ingest", "-", *links, stdin=subprocess.PIPE) as ingest:
        ingest.stdin.write(recode("a.ts").read_bytes())  # More than a pipe holds, so it has begun.
        ingest.stdin.flush()
        ingest.terminate()
        assert ingest.wait(30) == 0


def test_a_parcel_survives_the_wire():
    block = unpack(FRAMES).block
    assert np.array_equal(block.pictures.pixels, PARCEL.block.pictures.pixels)
    assert np.array_equal(block.sound.values, PARCEL.block.sound.values)
    assert list(block.events) == PARCEL.block.events


@settings(max_examples=500)
@given(
    st.dictionaries(st.integers(0, len(FRAMES[1]) - 1), st.integers(0, 255), max_size=4),
    st.integers(0, 20),
)
def test_a_damaged_message_is_read_or_refused(changes, kept):
    header = bytearray(FRAMES[1])
    for at, value in changes.items():
        header[at] = value
    with suppress(StreamsalError):
        assert isinstance(unpack([FRAMES[0], bytes(header), *FRAMES[2:]][:kept]), StageMessage)


def test_stuck_costly_analysis_is_shed_and_delays_no_shot(recode, monkeypatch):
    import streamsal

    released = threading.Event()

    class Stuck:
        lookahead = 0.0

        def push(self, block):
            released.wait(120)
            return Block()

        def flush(self):
            return Block()

    built = plan.costly_operators
    monkeypatch.setattr(plan, "costly_operators", lambda *given: [Stuck(), *built(*given)])
    monkeypatch.setattr(analyse, "_OVERLOAD_TICKS", 4)
    events = []
    for event in streamsal.analyze(recode("feed.ts"), input={"live": True}):
        events.append(event.to_dict())
        if len(times(events)) == 2:
            released.set()
    assert times(events) == pytest.approx(CUTS)
    assert events.index(of(events, "shot")[1]) < events.index(of(events, "saliency")[0])
    assert 0 < sum(event["frames"] for event in of(events, "dropped")) <= 200
    assert times(events, "saliency") == list(range(8))


def test_a_feed_is_drained_while_decoding_is_stuck(recode, monkeypatch):
    drained = threading.Event()
    decode, put = VideoDecoder.decode, demuxer.Backlog.put

    def stuck(self, timed):
        drained.wait(120)
        return decode(self, timed)

    def watched(self, item, size=0):
        put(self, item, size)
        if isinstance(item, demuxer.Closed):
            drained.set()

    monkeypatch.setattr(VideoDecoder, "decode", stuck)
    monkeypatch.setattr(demuxer.Backlog, "put", watched)
    monkeypatch.setattr(demuxer, "_OVERLOAD_BYTES", 400_000)
    events = analysed(recode("feed.ts"), only="shots", input={"live": True})
    assert sum(e["frames"] for e in of(events, "dropped")) + events[-1]["frames"] == 200
    assert 0 < events[-1]["frames"] < 200
