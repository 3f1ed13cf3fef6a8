"""No reader holds up an event, and none is left without an end."""

import asyncio
import fcntl
import os
import resource
from contextlib import ExitStack
from subprocess import PIPE

import pytest

import streamsal
from streamsal.bus.journal import read_journal
from streamsal.pipeline import run as run_module
from streamsal.pipeline import sink
from tests.support import CUTS, analysed, times, wait_until

MANY = "--set=saliency.interval=0.04"  # More events than a pipe holds.


def states(events):
    return [event.state for event in events if event.type == "stream"]


def test_a_feed_is_published_while_nobody_reads_standard_output(launch, recode, port):
    endpoint = f"tcp://127.0.0.1:{port()}"
    with (
        streamsal.subscribe(endpoint, from_start=True) as events,
        launch("run", "-", "--set=input.live=true", "--publish", endpoint, MANY, stdin=PIPE) as run,
    ):
        fcntl.fcntl(run.stdout, fcntl.F_SETPIPE_SZ, 4096)
        run.stdin.write(recode("a.ts", seconds=20).read_bytes())
        run.stdin.flush()
        assert next(event for event in events if event.seq == 300)
        run.terminate()
        assert next(event for event in events if getattr(event, "state", "") == "ended")
        assert run.wait(60) == 0


def test_a_publishing_run_outlives_its_standard_output(launch, recode, tmp_path):
    journal = tmp_path / "events.db"
    with launch("run", recode("a.ts", seconds=5), "--realtime", "--journal", journal) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.wait(100) == 0
        assert b"the run goes on" in run.stderr.read()
    *_, last = read_journal(journal)
    assert (last.state, last.time, last.reason) == ("ended", 5, None)


def test_a_full_disk_under_standard_output_fails_only_at_the_end(launch, recode, tmp_path):
    with (
        open("/dev/full", "w") as full,
        launch("run", recode("a.ts"), "--journal", tmp_path / "events.db", stdout=full) as run,
    ):
        assert run.wait(100) == 1
    assert states(read_journal(tmp_path / "events.db")) == ["started", "ended"]


def test_a_run_that_is_left_early_still_ends_for_its_subscribers(demo_video, tmp_path):
    with streamsal.analyze(demo_video, realtime=True, journal=tmp_path / "events.db") as run:
        next(run)
    *_, last = read_journal(tmp_path / "events.db")
    assert (last.state, last.reason) == ("ended", "it was cut off")


@pytest.mark.parametrize("live", [False, True])
def test_a_full_queue_slows_a_file_and_costs_a_feed_its_oldest(recode, monkeypatch, caplog, live):
    monkeypatch.setattr(run_module, "READER_EVENTS", 3)
    with streamsal.analyze(recode("a.ts"), input={"live": live}) as run:
        next(run)
        wait_until(lambda: run.finished if live else run.status.now > 1)
        numbers = [event.seq for event in run]
    assert len(numbers) == 3 if live else numbers == list(range(1, 1 + len(numbers)))
    assert ("loses the oldest" in caplog.text) == live


def test_a_wait_that_times_out_loses_nothing(recode):
    async def collect(run):
        events, timeouts = [], 0
        while not (events and getattr(events[-1], "state", "") == "ended"):
            try:
                events.append(await asyncio.wait_for(anext(run), 0.01))
            except TimeoutError:
                timeouts += 1
        return events, timeouts

    run = streamsal.analyze(recode("a.ts", seconds=4), realtime=True, only="shots")
    events, timeouts = asyncio.run(collect(run))
    assert timeouts
    assert [event.type for event in events] == ["stream", "shot", "stream"]


def test_a_program_with_many_open_files_can_analyse(recode):
    video, limits = recode("a.ts"), resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as files:
        files.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        for _ in range(1100):
            files.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        assert times(analysed(video, only="shots")) == pytest.approx(CUTS)


def test_nor_does_an_unread_log_hold_up_a_feed(launch, ffmpeg, tmp_path):
    ffmpeg(
        "-f", "lavfi", "-i", "color=black:s=64x36:d=9", "-preset", "ultrafast", tmp_path / "a.ts"
    )
    journal, (unread, both) = tmp_path / "events.db", os.pipe()
    os.write(both, bytes(fcntl.fcntl(both, fcntl.F_SETPIPE_SZ, 4096)))
    arguments = tmp_path / "a.ts", "--realtime", "--journal", journal
    with open(unread), open(both, "w"), launch("run", *arguments, stdout=both, stderr=both):
        wait_until(lambda: journal.exists() and "ended" in states(read_journal(journal)))


def test_a_sink_that_hangs_is_given_up_at_the_end(install_plugin, recode, monkeypatch):
    module = "import time\nclass Hung:\n    send = close = lambda *_: time.sleep(60)"
    install_plugin(module, "[streamsal.sink]\nhung = my_plugin:Hung")
    monkeypatch.setattr(sink, "_HUNG_SECONDS", 0.1)
    with pytest.raises(streamsal.StreamsalError, match="a sink hung"):
        analysed(recode("a.ts"), only="shots", plugins={"hung": {}})
