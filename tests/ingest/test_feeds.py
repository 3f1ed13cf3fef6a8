"""Real senders on loopback."""

import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from itertools import pairwise

import pytest

import streamsal
from streamsal.ingest import demuxer
from tests.ingest.servers import follow, tcp_server, web_server
from tests.support import CUTS, analysed, of, times

SERVER = """
logLevel: info
rtspAddress: 127.0.0.1:{rtsp}
rtspTransports: [tcp]
rtmpAddress: 127.0.0.1:{rtmp}
hlsAddress: 127.0.0.1:{http}
hlsVariant: mpegts
hlsAlwaysRemux: yes
srtAddress: 127.0.0.1:{srt}
webrtc: no
paths:
  all_others:
"""


@pytest.fixture(scope="module")
def clip(recode):
    return recode("clip.ts", "-c:a aac -bf 0")


@pytest.fixture
def background():
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def send(background, program, clip):
    loop = [program("ffmpeg"), "-v", "fatal", "-nostdin", "-re", "-stream_loop", 20, "-i", clip]
    return lambda format, url, *more: background(*loop, "-c", "copy", *more, "-f", format, url)


def has_both_cuts(events):
    found = times(events)
    return any(abs(b - a - 2.8) < 0.03 for a, b in pairwise(found))


def check(events):
    assert has_both_cuts(events)
    assert events[0]["live"]
    assert events[-1]["state"] == "ended"
    assert all(shot["wall"] and shot["pts"] is not None for shot in of(events, "shot"))
    assert "SECRET" not in str(events)


@pytest.mark.parametrize(("scheme", "format"), [("udp", "mpegts"), ("rtp", "rtp_mpegts")])
def test_datagrams(send, port, scheme, format):
    url = f"{scheme}://127.0.0.1:{port()}"
    send(format, f"{url}?pkt_size=1328&localaddr=127.0.0.1")
    check(follow(url, has_both_cuts))


def test_multicast(background, program, need, clip):
    # A private network that has nothing but a loopback interface.
    private = [program("unshare"), "--map-root-user", "--net", "--pid", "--kill-child"]
    need(subprocess.call([*private, "true"]) == 0, "needs network namespaces")
    script = f"""
        {program("ip")} link set lo up multicast on && ip route add 224.0.0.0/4 dev lo || exit
        ffmpeg -v fatal -nostdin -re -stream_loop 20 -i "$1" -c copy -f mpegts "$2" &
        "$0" -m streamsal run "$2" --only shots
    """
    arguments = sys.executable, clip, "udp://239.255.0.1:5000"
    run = background(*private, "sh", "-c", script, *arguments, stdout=subprocess.PIPE)
    events = []
    while not has_both_cuts(events):
        events.append(json.loads(run.stdout.readline()))
    assert events[0]["live"]


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://127.0.0.1:{rtsp}/SECRET",
        "rtmp://127.0.0.1:{rtmp}/SECRET",
        "http://127.0.0.1:{http}/SECRET/index.m3u8",
        "srt://127.0.0.1:{srt}?streamid=read:SECRET",
    ],
    ids=["rtsp", "rtmp", "hls", "srt"],
)
def test_a_media_server(background, send, program, port, tmp_path, caplog, url):
    ports = {name: port() for name in ("rtsp", "rtmp", "http", "srt")}
    (tmp_path / "server.yml").write_text(SERVER.format(**ports))
    server = background(program("mediamtx"), "server.yml", cwd=tmp_path, stdout=subprocess.PIPE)
    next(line for line in server.stdout if b"[SRT]" in line)
    send(
        "rtsp", f"rtsp://127.0.0.1:{ports['rtsp']}/SECRET", "-rtsp_transport", "tcp", "-c:a", "aac"
    )
    check(follow(url.format(**ports), has_both_cuts, input={"live": True}))
    assert "SECRET" not in caplog.text


def test_a_sender_that_falls_silent_is_left_and_time_goes_on(clip):
    def serve(connection, number):
        if number != 1:  # The second time it accepts and says nothing.
            connection.sendall(clip.read_bytes())
        connection.recv(1)

    with tcp_server(serve) as address:
        events = follow(f"tcp://{address}", lambda e: len(of(e, "gap")) > 1, input={"timeout": 1})
    states = [event["state"] for event in of(events, "stream")]
    assert states == ["started", "gap", "reconnected", "gap", "ended"]
    back = 8 + of(events, "reconnected")[0]["duration"]
    assert back > 9  # It was silent for a timeout, and then a connection gave nothing.
    assert times(events) == pytest.approx([*CUTS, *(back + cut for cut in CUTS)], abs=0.2)


@pytest.mark.parametrize("scheme", ["tcp", "http"])
def test_a_thousand_reconnections_leak_nothing(recode, monkeypatch, scheme):
    import psutil

    monkeypatch.setattr(demuxer, "_FIRST_RETRY", 0)
    logging.disable()
    burst, process, usage = recode("burst.ts", "-s 64x36", 0.2).read_bytes(), psutil.Process(), {}

    def enough(events):
        if events[-1].get("state") == "reconnected":
            held = process.memory_info().rss >> 20, process.num_threads(), process.num_fds()
            usage[len(usage)] = held
        return len(usage) > 1000

    def serve(connection, _):
        if scheme == "http":
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        connection.sendall(burst)

    try:
        with tcp_server(serve) as address:
            follow(f"{scheme}://{address}", enough)
    finally:
        logging.disable(logging.NOTSET)
    early, late = (
        list(map(min, zip(*(usage[i + at] for i in range(20)), strict=True))) for at in (200, 980)
    )
    assert all(b - a <= slack for a, b, slack in zip(early, late, (15, 2, 2), strict=True))


def playlist(*segments, end="#EXT-X-ENDLIST", seconds=8):
    entries = (f"#EXTINF:{seconds},\n{segment}" for segment in segments)
    return "\n".join(["#EXTM3U", "#EXT-X-TARGETDURATION:1", *entries, end]).encode()


@pytest.mark.parametrize("page", ["clip.ts", "list.m3u8"])
def test_a_url_that_ends_is_a_file(clip, page):
    with web_server({"/clip.ts": clip.read_bytes(), "/list.m3u8": playlist("clip.ts")}) as site:
        events = analysed(f"{site}/{page}?token=SECRET", only="shots")
    assert times(events) == pytest.approx(CUTS)
    assert "SECRET" not in str(events)


def test_a_missing_page_fails_without_its_secrets():
    with web_server({}) as site, pytest.raises(streamsal.StreamsalError, match="404") as failure:
        analysed(f"{site}/gone.ts?token=SECRET")
    assert "SECRET" not in str(failure.value)


def test_a_frozen_playlist_is_one_gap_and_is_not_analysed_twice(clip):
    pages = {"/a.ts": clip.read_bytes(), "/list.m3u8": playlist("a.ts", end="", seconds=1)}
    with web_server(pages) as site:
        url, events = f"{site}/list.m3u8", []
        with streamsal.analyze(url, only="shots", input={"timeout": 1}) as run:
            for event in run:
                events.append(event.to_dict())
                if events[-1].get("state") == "gap":
                    threading.Timer(5, run.stop).start()
    assert times(events) == pytest.approx(CUTS)
    assert [event["state"] for event in of(events, "stream")] == ["started", "gap", "ended"]


def test_segments_longer_than_the_timeout_are_no_loss(recode):
    parts = [recode("a.ts", f"-an -ss {at} -output_ts_offset {at + 1}", at + 4) for at in (0, 4)]
    pages = {f"/{number}.ts": part.read_bytes() for number, part in enumerate(parts)}
    pages["/list.m3u8"] = playlist("0.ts", end="", seconds=4)
    with web_server(pages) as site:

        def enough(events):
            pages["/list.m3u8"] = playlist("0.ts", "1.ts", end="", seconds=4)
            return has_both_cuts(events)

        events = follow(f"{site}/list.m3u8", enough, input={"timeout": 1})
    assert [event["state"] for event in of(events, "stream")] == ["started", "ended"]


def test_a_web_stream_that_falls_silent_is_a_gap(clip):
    def serve(connection, _):
        connection.recv(4096)
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + clip.read_bytes())
        connection.recv(1)

    with tcp_server(serve) as address:
        events = follow(f"http://{address}", lambda e: of(e, "gap"), input={"timeout": 1})
    assert times(events)[:2] == pytest.approx(CUTS)


def test_a_web_stream_that_has_run_outlasts_a_refusal(clip, caplog):
    def serve(connection, number):
        connection.recv(4096)
        refusal = b"HTTP/1.1 401 No\r\n\r\n"
        stream = b"HTTP/1.1 200 OK\r\n\r\n" + clip.read_bytes()
        connection.sendall(refusal if number in (1, 2) else stream)

    with tcp_server(serve) as address:
        events = follow(f"http://{address}", lambda e: of(e, "reconnected"))
    assert of(events, "reconnected") and "401 Unauthorized" in caplog.text


@pytest.mark.parametrize("scheme", ["tcp", "rtsp", "rtmp"])
def test_closing_a_run_ends_a_read_that_waits(scheme):
    """Left waiting, the thread could crash the process as that exits."""
    connected, left = threading.Event(), threading.Event()

    def serve(connection, _):
        connected.set()
        while connection.recv(4096):
            pass
        left.set()

    with tcp_server(serve) as address:
        with streamsal.analyze(f"{scheme}://{address}/a", input={"timeout": 3600}) as run:
            threading.Thread(target=list, args=(run,), daemon=True).start()
            assert connected.wait(100)
        assert left.wait(100)


def test_a_microphone(launch, need, tmp_path):
    import ctypes.util

    need(ctypes.util.find_library("portaudio"), "needs PortAudio")
    (tmp_path / ".asoundrc").write_text("pcm.quiet { type null }")
    with launch("run", "mic:quiet", "--realtime", env=os.environ | {"HOME": str(tmp_path)}) as run:
        assert b'"sample_rate":16000' in run.stdout.readline()
        assert any(b'"saliency"' in line for line in run.stdout)


def test_a_missing_camera_is_named():
    with pytest.raises(streamsal.StreamsalError, match="video99"):
        analysed("/dev/video99")
