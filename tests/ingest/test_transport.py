"""Bytes that are not media, a change of service, and what is worth another try."""

import os
import random
import re
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from streamsal.ingest import demuxer
from streamsal.ingest.protocols.rtp import rtp_payloads
from tests.ingest.servers import failing, follow, states, tcp_server, until_failure, web_server
from tests.support import CUTS, analysed, of, times

NULLS = (b"\x47\x1f\xff\x10" + bytes(184)) * 7
SMALL = "-s 160x90 -c:a aac -bf 0"


@pytest.fixture(scope="module")
def first(recode):
    return recode("a.ts", SMALL).read_bytes()


@pytest.fixture(scope="module")
def second(recode):
    other = "-mpegts_service_id 2 -mpegts_start_pid 800 -mpegts_pmt_start_pid 900"
    return recode("b.ts", f"{SMALL} {other} -output_ts_offset 500").read_bytes()


def datagrams(data):
    return [data[at : at + 1316] for at in range(0, len(data), 1316)]


def rtp(number, payload, sender=b"abcd"):
    return b"\x80\x21" + (number % 65536).to_bytes(2) + bytes(4) + sender + payload


def scrambled(data):
    """The same tables, with cipher text for the picture and sound."""
    noise, packets = random.Random(1), (data[at : at + 188] for at in range(0, len(data), 188))
    return b"".join(
        p[:3] + bytes([p[3] & 0x0F | 0x90]) + noise.randbytes(184) if p[1] & 0x1F == 1 else p
        for p in packets
    )


@contextmanager
def sender(kind, tmp_path, port, current):
    """A feed that sends `current()` over and over, to whoever is connected."""
    done = threading.Event()

    def pump(write):
        while not done.is_set():
            for chunk in datagrams(current()):
                write(chunk)
                done.wait(0.002)

    def serve(connection, _):
        if kind == "http":
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        pump(connection.sendall)

    def send():
        if kind == "pipe":
            with suppress(OSError), open(tmp_path / "pipe", "wb", buffering=0) as pipe:
                return pump(pipe.write)
        numbers = iter(range(10**9))
        with socket.socket(type=socket.SOCK_DGRAM) as out:
            out.bind(("127.0.0.1", 0))
            wrap = (lambda chunk: rtp(next(numbers), chunk)) if kind == "rtp" else bytes
            return pump(lambda chunk: out.sendto(wrap(chunk), ("127.0.0.1", port)))

    os.mkfifo(tmp_path / "pipe")
    with tcp_server(serve) as address:
        if kind not in ("tcp", "http"):
            address = f"127.0.0.1:{port}"
            threading.Thread(target=send, daemon=True).start()
        try:
            yield tmp_path / "pipe" if kind == "pipe" else f"{kind}://{address}"
        finally:
            done.set()


@pytest.mark.parametrize(
    ("kind", "junk"),
    [
        *((kind, None) for kind in ("udp", "rtp", "tcp", "http", "pipe")),
        *((kind, "nulls") for kind in ("udp", "http", "pipe")),
        ("tcp", "scrambled"),
    ],
)
def test_another_service_is_taken_up(first, second, tmp_path, port, kind, junk):
    stages = [first, {None: second, "nulls": NULLS, "scrambled": scrambled(first)}[junk], second]
    now = [first]

    def step(events):
        now[0] = stages[1 + bool(of(events, "gap"))]
        back = times(events, "reconnected")
        return back and max(times(events), default=0) > back[0]

    with sender(kind, tmp_path, port(), lambda: now[0]) as source:
        events = follow(source, step, input={"live": True, "timeout": 1})
    told = [e["state"] for e in of(events, "stream") if "jumped" not in e.get("reason", "")]
    told = [state for state in told if state != "dropped"]
    assert told[:4] == ["started", "gap", "reconnected", "format"]
    assert of(events, "format")[0]["program"] == 2


def test_a_connection_with_only_padding_is_opened_again(first):
    def serve(connection, number):
        connection.sendall(first)
        while not threading.Event().wait(0.01):
            connection.sendall(NULLS)

    with tcp_server(serve) as address:
        events = follow(f"tcp://{address}", lambda e: len(times(e)) > 2, input={"timeout": 1})
    assert states(events)[:3] == ["started", "gap", "reconnected"]


def test_a_connection_in_which_nothing_decodes_is_opened_again(recode, monkeypatch):
    monkeypatch.setattr(demuxer, "KEY_FRAME_WAIT", 10**9)
    good = recode("a.ts", "-s 160x90 -an -bf 0").read_bytes()
    # Each slice names a parameter set that does not exist.
    broken = re.sub(rb"(?s)(?<=\0\0\x01[\x41\x65]).", b"\xc3", good)

    def serve(connection, number):
        connection.sendall(good)
        while True:
            for chunk in datagrams(broken):
                threading.Event().wait(0.01)
                connection.sendall(chunk)

    with tcp_server(serve) as address:
        events = follow(f"tcp://{address}", lambda e: len(times(e)) > 2, input={"timeout": 1})
    assert of(events, "reconnected")


@pytest.mark.parametrize("name", ["both.ts", "list.m3u8"])
def test_a_files_second_service_is_analysed(first, second, tmp_path, name):
    (tmp_path / "both.ts").write_bytes(first + second)
    (tmp_path / "list.m3u8").write_text("#EXTM3U\n#EXTINF:16,\nboth.ts\n#EXT-X-ENDLIST")
    events = analysed(tmp_path / name, only="shots")
    assert [state for state in states(events) if state != "format"] == [
        *("started", "gap", "reconnected", "ended")
    ]
    assert times(events) == pytest.approx([*CUTS, *(8 + cut for cut in CUTS)], abs=0.1)


def test_rtp_is_put_back_in_order(monkeypatch):
    monkeypatch.setattr("streamsal.ingest.protocols.rtp._WAIT", 1000)
    control = b"\x80\xc8" + bytes(26)
    sent = [rtp(65534 + at, bytes([at])) for at in (0, 2, 1, 1, 3, 5)]
    sent += [control, rtp(7, b"\6", b"next"), b"junk"]
    assert b"".join(rtp_payloads(iter(sent))) == bytes([0, 1, 2, 3, 5, 6])


@pytest.mark.parametrize("status", [408, 429, 503])
def test_a_failure_that_may_pass_is_tried_again(first, status):
    with web_server({"/a": failing(first, status, status)}) as site:
        assert times(analysed(f"{site}/a", only="shots")) == pytest.approx(CUTS)


@pytest.mark.parametrize(
    ("status", "live", "tries"), [(401, True, 1), (403, True, 1), (404, None, 1), (503, None, 5)]
)
def test_tries_are_few_or_none(status, live, tries):
    requests = []
    with web_server({"/a": status}, requests) as site:
        _, error = until_failure(f"{site}/a?SECRET", input={"live": live})
    assert (str(status) in error, len(requests)) == (True, tries)


def test_a_feed_that_is_not_there_yet_is_awaited(first, monkeypatch):
    monkeypatch.setattr(demuxer, "_LONGEST_RETRY", 0.01)
    with web_server({"/a": failing(first, *[404, 503] * 5)}) as site:
        assert follow(f"{site}/a", times, input={"live": True})


@pytest.mark.parametrize("url", ["http://127.0.0.1:99999/SECRET", "no://SECRET@a"])
def test_a_bad_url_fails_at_once(url):
    assert "cannot read" in until_failure(url, input={"live": True})[1]
