"""`streamsal mark` on feeds."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing

import m3u8
import pytest

from streamsal.ingest.settings import InputSettings
from streamsal.outputs.marking.receiver import Receiver
from tests.ingest.servers import tcp_server
from tests.outputs.marking.streams import EARLY, cues, leads, others
from tests.support import analysed, of, parsed, times


def test_a_file_in_real_time_is_marked_as_it_would_be_at_once(paused, cli, tmp_path):
    began = time.monotonic()
    paced = cli("mark", paused, "-o", tmp_path / "paced.ts", "--realtime", "--fast-breaks", *EARLY)
    assert time.monotonic() - began > 9.9
    cli("mark", paused, "-o", tmp_path / "quick.ts", "--fast-breaks", *EARLY)
    assert len(of(parsed(paced.stdout), "break")) == 1
    assert (tmp_path / "paced.ts").read_bytes() == (tmp_path / "quick.ts").read_bytes()


def test_a_feed_survives_an_outage_and_loses_nothing_on_ctrl_c(paused, launch, tmp_path):
    out, data = tmp_path / "out.ts", paused.read_bytes()
    options = "--fast-breaks", "--set=breaks.spacing=5", "--set=input.timeout=60", *EARLY
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        with launch("mark", url, "-o", out, *options) as process:
            for _ in range(2):
                with server.accept()[0] as connection:
                    connection.sendall(data)
                while (event := json.loads(process.stdout.readline()))["type"] != "break":
                    assert event.get("url", url) == url
            with server.accept()[0]:  # It has read to the end of the second connection.
                assert not out.exists()
                process.send_signal(signal.SIGINT)
                assert process.wait(120) == 0
            errors = process.stderr.read().decode()
    assert f"{url} is back" in errors
    assert "Traceback" not in errors
    assert "/dev/fd" not in errors
    assert others(out.read_bytes()) == others(2 * data)
    assert len(cues(out)) == 2
    assert all(4 <= lead < 5 for lead in leads(out))
    first, second = times(analysed(out, only="cues"), "cue")
    assert (round(first), round(second)) == (5, 15)


def test_a_feed_of_several_programmes_is_marked_in_the_one_analysed(paused, ffmpeg, cli, tmp_path):
    source, out = tmp_path / "two.ts", tmp_path / "out.ts"
    programmes = "-program", "program_num=1:st=0", "-program", "program_num=2:st=1:st=2"
    ffmpeg("-i", paused, "-map", "0:a", "-map", 0, "-c", "copy", *programmes, source)
    done = cli("mark", source, "-o", out, "--set=input.live=true", "--fast-breaks", *EARLY)
    assert done.returncode == 0, done.stderr
    counts = [len(of(analysed(out, only="cues", input={"program": n}), "cue")) for n in (1, 2)]
    assert counts == [0, 1]


def test_a_connection_that_ends_within_a_packet_spoils_no_other(paused):
    data, stop, received = paused.read_bytes(), threading.Event(), b""
    with (
        tcp_server(lambda connection, _: connection.sendall(data[:-100])) as address,
        closing(Receiver(f"tcp://{address}", InputSettings(timeout=60), stop)) as receiver,
    ):
        for chunk, _ in receiver:
            if len(received := received + chunk) > 2 * len(data):
                break
    assert received.startswith(2 * data[:-188])


def test_a_piped_feed_gets_a_live_playlist_that_ends_with_it(paused, launch, tmp_path):
    out, options = tmp_path / "live.m3u8", ("--set=input.live=true", "--deadline=2", *EARLY)
    with launch("mark", "-", "-o", out, *options, stdin=subprocess.PIPE) as process:
        _, errors = process.communicate(paused.read_bytes(), 200)
    assert process.returncode == 0, errors
    playlist = m3u8.load(str(out))
    assert (playlist.is_endlist, playlist.playlist_type) == (True, None)
    assert [(s.duration, s.cue_out_start) for s in playlist.segments] == [(5, False), (5, True)]


@pytest.mark.parametrize("scheme", ["tcp", "http", "rtmp", "rtsp"])
def test_a_server_that_says_nothing_is_timed_out(cli, tmp_path, scheme):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"{scheme}://127.0.0.1:{server.getsockname()[1]}/live/secret"
        options = "--set=input.timeout=0.5", "--set=input.reconnect=false"
        done = cli("mark", url, "-o", tmp_path / "out.ts", *options, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot read" in done.stderr
    assert "secret" not in done.stderr
