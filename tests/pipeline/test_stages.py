"""Stages as processes, and their messages."""

import socket
import subprocess
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsal import StreamsalError
from streamsal.ingest.message import Data, Tick
from streamsal.pipeline.wire import pack, unpack
from streamsal.stream.conformance import sample_stream
from tests.support import analysed, parsed, without

DATA = Data(sample_stream(5))
FRAMES = [bytes(frame) for frame in pack([DATA, Tick(5)])]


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


def test_a_signal_ends_ingest_though_no_stage_takes_its_messages(launch, port, recode):
    links = [f"--set=stages.{name}=tcp://127.0.0.1:{port()}" for name in ("analyse", "decide")]
    with launch("stage", "ingest", "-", *links, stdin=subprocess.PIPE) as ingest:
        ingest.stdin.write(recode("a.ts").read_bytes())  # More than a pipe holds, so it has begun.
        ingest.stdin.flush()
        ingest.terminate()
        assert ingest.wait(30) == 0


def test_a_message_survives_the_wire():
    block = unpack(FRAMES)[0].block
    assert np.array_equal(block.pictures.pixels, DATA.block.pictures.pixels)
    assert np.array_equal(block.sound.values, DATA.block.sound.values)
    assert list(block.events) == DATA.block.events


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
        assert unpack([FRAMES[0], bytes(header), *FRAMES[2:]][:kept])


@pytest.mark.parametrize("stage", ["analyse", "decide"])
def test_a_link_that_cannot_be_made_is_named(cli, demo_video, stage):
    result = cli("run", demo_video, f"--set=stages.{stage}=tcp://127.0.0.1:*", timeout=100)
    assert (result.returncode, result.stdout) == (2, "")
    assert (
        result.stderr == "streamsal: cannot connect to tcp://127.0.0.1:*: name a host and a port\n"
    )
