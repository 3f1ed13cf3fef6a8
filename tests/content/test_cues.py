import pytest

from streamsal.events import Cue
from streamsal.stream.block import Block
from tests.content.made import Channel, both, live, with_logo


def insert(time, out, event_id=1, sent=None, **fields):
    sent = max(time - 4, 0) if sent is None else sent
    fields |= {"event_id": event_id, "out_of_network": out}
    return Cue(time=time, decided=sent, command="splice_insert", scte35="", **fields)


def signal(time, type_id, event_id=1, duration=None):
    segment = {"event_id": event_id, "type_id": type_id, "duration": duration}
    return Cue(time=time, decided=time - 4, command="time_signal", scte35="", segments=[segment])


@pytest.mark.parametrize(
    ("cues", "edges"),
    [
        ([insert(20.04, True), insert(50.5, False)], [20.04, 50.5]),
        ([insert(20, True, duration=30)], [20, 50]),
        ([insert(20, True, duration=30), insert(41, False, event_id=2)], [20, 41]),
        ([insert(20, True, duration=30, sent=10), insert(20, True, duration=30)], [20, 50]),
        ([insert(20, True, duration=10), insert(30.03, True, 2, duration=15)], [20, 45.03]),
        ([insert(20, True, sent=10), insert(15, None, sent=15, cancel=True)], []),
        ([insert(20, True)], [20, 320]),
        ([insert(20, False)], []),
        ([signal(20, 0x34), signal(25, 0x30, 2), signal(35, 0x31, 2), signal(60, 0x35)], [20, 60]),
        ([signal(20, 0x36, duration=15)], [20, 35]),
        ([signal(20, 0x22, duration=15)], [20, 35]),
        ([signal(20, 0x22), signal(30, 0x10), signal(40, 0x38, duration=9)], []),
    ],
)
def test_cues_settle_it_even_without_a_picture(cues, edges):
    kinds = zip(edges, ("advert", "programme"), strict=False)
    assert both(Block(now=400.0, events=cues)) == [(0, "programme"), *kinds]


def test_a_stream_may_open_on_a_cued_block():
    cues = [insert(0, True, duration=12)]
    assert both(Block(now=60.0, events=cues)) == [(0, "advert"), (12, "programme")]


def test_a_cue_outweighs_the_logo_and_does_not_wait_for_the_deadline():
    cues = Block(events=[insert(130.5, True, duration=20)])
    evidence = Channel().shots(200, mark=with_logo).evidence(cues)
    assert both(evidence) == [(0, "programme"), (130.5, "advert"), (150.5, "programme")]
    for event in live(evidence)[1:]:
        assert (event.confidence, event.reasons) == (1, ["an SCTE-35 cue"])
        assert event.decided - event.time <= 1


def test_a_cue_that_comes_after_its_deadline_counts_from_then_on():
    late = insert(10, True, sent=60, duration=90)
    _, advert, programme = live(Block(now=200.0, events=[late]))
    assert 0 <= advert.decided - advert.time <= 30
    assert programme.time == 100
