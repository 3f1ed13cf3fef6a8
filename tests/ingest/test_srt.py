"""SRT, against `srt-live-transmit` on loopback."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.ingest.servers import follow, until_failure
from tests.support import of, times

PHRASE = "passphrase=SECRET-SECRET"


@pytest.fixture
def transmit(program, recode):
    data = recode("a.ts", "-s 160x90 -c:a aac").read_bytes()

    def pump(pipe):
        with suppress(OSError, ValueError):
            while True:
                for at in range(0, len(data) - 1316, 1316):
                    pipe.write(data[at : at + 1316])
                    threading.Event().wait(0.005)

    @contextmanager
    def start(url):
        command = [program("srt-live-transmit"), "-q", "-chunk:1316", "file://con", url]
        with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as sender:
            threading.Thread(target=pump, args=(sender.stdin,), daemon=True).start()
            try:
                yield sender
            finally:
                sender.kill()

    return start


@pytest.mark.parametrize("mode", ["caller", "listener", "rendezvous"])
def test_each_mode_with_no_helper_process(transmit, port, mode):
    here, local = port(), "adapter=127.0.0.1"
    ours, theirs = {
        "caller": (f"{here}?streamid=#!::r=SECRET,m=request", f"{here}?mode=listener&{local}"),
        "listener": (f"{here}?mode=listener", f"{here}?mode=caller"),
        "rendezvous": (
            f"{here}?mode=rendezvous&{local}&port={here + 1}",
            f"{here + 1}?mode=rendezvous&{local}&port={here}",
        ),
    }[mode]
    before, children = set(psutil.Process().children()), set()

    def enough(events):
        children.update(child.pid for child in set(psutil.Process().children()) - before)
        return times(events)

    with transmit(f"srt://127.0.0.1:{theirs}&{PHRASE}") as sender:
        events = follow(f"srt://127.0.0.1:{ours}&latency=200&{PHRASE}", enough)
    assert children == {sender.pid} and "SECRET" not in str(events)


def test_a_wrong_passphrase_fails_at_once(transmit, port):
    address = f"srt://127.0.0.1:{port()}"
    with transmit(f"{address}?mode=listener&adapter=127.0.0.1&{PHRASE}"):
        _, error = until_failure(address, input={"options": {"passphrase": "SECRET-but-wrong"}})
    assert "passphrase is wrong" in error


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("latency=200000", "write latency=200"),
        ("latency=soon", "whole number"),
        ("latancy=1", "unknown SRT option latancy"),
        ("passphrase=SECRET", "10 to 79"),
        ("passphrase=long-enough&SECRET", "unknown SRT option"),
        ("mode=other", "caller, listener or rendezvous"),
    ],
)
def test_a_bad_option_is_named(port, query, message):
    assert message in until_failure(f"srt://127.0.0.1:{port()}?{query}")[1]


@pytest.mark.parametrize("given", [f"&{PHRASE}", f" --set input.options.{PHRASE}"])
def test_a_passphrase_leaves_the_process_list(launch, port, given):
    address = f"srt://127.0.0.1:{port()}"
    arguments = f"{address}?mode=listener{given} --set input.timeout=0.1".split()
    with launch("run", *arguments, env=os.environ | {"KEPT": "1"}) as run:
        assert any(b"waiting for" in line for line in run.stderr)
        process = psutil.Process(run.pid)
        title = " ".join(process.cmdline())
        assert "SECRET" not in title and f"streamsal run {address} " in title
        assert process.environ()["KEPT"] == "1"
        assert process.name() == os.path.basename(sys.executable)


def test_a_second_caller_takes_over_from_one_that_dies(program, recode, port):
    address, senders = f"srt://127.0.0.1:{port()}", []
    clip = recode("a.ts", "-s 160x90 -c:a aac")

    def call(service):
        command = [program("ffmpeg"), "-v", "quiet", "-nostdin", "-re", "-stream_loop", "20"]
        command += ["-i", clip, "-c", "copy", "-mpegts_service_id", service, "-f", "mpegts"]
        senders.append(subprocess.Popen([*command, f"{address}?connect_timeout=100000"]))

    def enough(events):
        if len(senders) == 1:
            senders[0].kill()  # Its connection stays, for as long as the timeouts below.
            call("9")
        return of(events, "format")

    try:
        call("1")
        url = f"{address}?mode=listener&peeridletimeo=3600000"
        events = follow(url, enough, input={"timeout": 3600})
    finally:
        for sender in senders:
            sender.kill()
            sender.wait()
    assert of(events, "format")[0]["program"] == 9
