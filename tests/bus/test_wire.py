"""The wire as a program in any language sees it: plain sockets and MessagePack."""

import random

import msgpack
import pytest
import zmq

from streamsal.bus import wire
from streamsal.bus.subscriber import subscribe


def plain(context, endpoint, topic):
    socket = context.socket(zmq.SUB)
    socket.subscribe(topic)
    socket.connect(endpoint)
    return socket


def replay(context, endpoint, kind=zmq.REQ):
    with plain(context, endpoint, "heartbeat/") as beats:
        beat = msgpack.unpackb(beats.recv_multipart()[1])
    socket = context.socket(kind)
    socket.connect(f"tcp://127.0.0.1:{beat['replay_port']}")
    return socket


def answer(socket):
    return [msgpack.unpackb(frame) for frame in socket.recv_multipart()]


def test_a_plain_socket_filters_by_type_and_source(hub, endpoint, feed, context):
    with hub() as engine:
        socket = plain(context, endpoint, "scene/news/")
        socket.subscribe("heartbeat/")
        socket.recv_multipart()
        socket.unsubscribe("heartbeat/")
        for source in "news2", "news/x", "news":
            sent = [engine.emit(event) for event in feed(source).whole(3)]
    topic, body = socket.recv_multipart()
    assert (topic, msgpack.unpackb(body)) == (b"scene/news/", sent[1].to_dict())


def test_replay_by_sequence_number(hub, endpoint, feed, context):
    with hub(linger=0) as engine:
        sent = [engine.emit(event).to_dict() for event in feed().whole(600)]
        socket = replay(context, endpoint)
        socket.send(msgpack.packb({"type": "events", "source": "news", "from_seq": 50}))
        header, first = answer(socket)
        socket.send(msgpack.packb({"type": "events", "after": header["after"], "until_end": True}))
        header, rest = answer(socket)
    assert first + rest == sent[50:]
    assert header["ended"]


def test_a_request_with_no_filter_names_no_types():
    """An engine refuses the types that it does not know, and null."""
    assert msgpack.unpackb(wire.pack(wire.EventsRequest())) == {"type": "events"}


def test_a_plain_socket_that_never_reads_holds_up_nobody(hub, endpoint, feed, context):
    with hub(linger=0) as engine:
        stalled = plain(context, endpoint, "")
        stalled.subscribe("heartbeat/")
        stalled.recv_multipart()
        events = subscribe(endpoint, until_end=True)
        count = len([engine.emit(event) for event in feed("n" * 255).whole(20_000)])
        assert sum(1 for _ in events) == count


@pytest.mark.parametrize("kind", [zmq.REQ, zmq.DEALER])
def test_malformed_requests_are_refused(hub, endpoint, context, kind):
    wrong = [
        [],
        {"type": "drop table"},
        {"type": "events", "from_seq": 2**64 - 1},
        {"type": "events", "from_seq": -1},
        {"type": "events", "since": float("nan")},
        {"type": "events", "types": ["shots"]},
        {"type": "events", "after": {"seq": 1}},
        {"type": "events", "colour": "red"},
        msgpack.ExtType(1, b"x"),
    ]
    raw = [b"", b"\xc1", b"\x91" * 5000, b"\xdd\xff\xff\xff\xff", b"\x81\x90\x01", b"\xa1\xff"]
    with hub(linger=0):
        socket = replay(context, endpoint, kind)
        for frames in [*([body] for body in [*map(msgpack.packb, wrong), *raw]), [b"a"] * 9]:
            socket.send_multipart(frames)
            header, events = answer(socket)
            assert header["error"].startswith("refused: ")
            assert events == []


def test_the_engine_outlives_mangled_and_huge_requests(hub, endpoint, feed, context, monkeypatch):
    monkeypatch.setattr(wire, "MAX_REQUESTS_PER_SECOND", 10**6)  # So that each is parsed.
    chance = random.Random(0)
    cursor = {"source": "news", "run": "r", "seq": 2**40}
    monkeypatch.setattr("streamsal.bus.replay._HOLD_SECONDS", 0)
    good = msgpack.packb({"type": "events", "after": cursor, "since": 1.5, "types": ["shot"]})
    with hub(linger=0) as engine:
        sent = [engine.emit(event) for event in feed().whole(5)]
        socket = replay(context, endpoint, zmq.DEALER)
        refused = 0
        for _ in range(3000):
            body = bytearray(good)
            for _ in range(chance.randint(1, 3)):
                at = chance.randrange(len(body))
                body[at : at + chance.randint(0, 2)] = chance.randbytes(chance.randint(0, 2))
            socket.send(body)
            refused += bool(answer(socket)[0]["error"])
        assert 2000 < refused < 3000
        huge = replay(context, endpoint, zmq.DEALER)
        dropped = huge.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        huge.send(bytes(wire.MAX_REQUEST_BYTES + 1))
        assert dropped.recv_multipart()
        assert list(subscribe(endpoint, from_start=True, until_end=True)) == sent


def test_requests_past_the_rate_are_refused(hub, endpoint, context, monkeypatch):
    monkeypatch.setattr(wire, "MAX_REQUESTS_PER_SECOND", 2)
    with hub(linger=0):
        socket = replay(context, endpoint)
        errors = set()
        for _ in range(50):
            socket.send(msgpack.packb({"type": "statuses"}))
            errors.add(answer(socket)[0]["error"])
    assert errors == {None, "refused: over 2 requests a second"}
