import numpy as np
import pytest

from streamsal.breaks.finder import BreakFinder
from streamsal.breaks.settings import BreakSettings
from streamsal.events import Stream
from streamsal.stream.block import Block, Track, Word
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run
from tests.breaks.made import advert, content, cut, pause, scene, span, speech


def breaks(events, words=(), curves=None, **settings):
    finder = BreakFinder(BreakSettings(**settings), deadline=30)
    found = run(finder, [Block(now=400, events=events, words=words, curves=curves or {})]).events
    assert all(event.decided - event.time <= finder.lookahead for event in found)
    return found


def test_it_conforms():
    events = [e for time in range(10, 560, 7) for e in scene(time)]
    events += [e for time in range(50, 500, 100) for e in advert(time, time + 20)]
    talk = speech(*((time, time + 4) for time in range(0, 600, 5)), seconds=600)
    looks = Track(0, np.ones((600 * 25, 48), np.float32))
    stream = Block(now=600, events=events, curves={"speech": talk, "look": looks})
    check_operator(lambda: BreakFinder(BreakSettings(), 30), stream)


def test_more_signs_rank_higher_and_a_plain_cut_is_no_break():
    both = [*scene(200), *span("black", 199.9, 201), *span("silence", 199.9, 201)]
    plain, best = breaks([cut(20), *scene(100), *both])
    assert (plain.time, plain.reasons) == (100, ["scene", "cut"])
    assert (best.time, best.reasons) == (200, ["scene", "black", "silence", "cut"])
    assert plain.score < best.score <= 1


def test_breaks_keep_their_distance():
    events = [event for time in range(10, 300, 25) for event in scene(time)]
    assert [event.time for event in breaks(events, spacing=60)] == [10, 85, 160, 235]


def test_a_scene_yields_to_a_black_silence_just_after_it():
    events = [*scene(15), cut(31), *span("black", 31, 33), *span("silence", 31, 33)]
    assert [event.time for event in breaks(events)] == [31]


def test_never_inside_a_word():
    assert breaks(scene(100), [Word(101, 99.8, 100.3, "Lisbon", 1)]) == []


def test_fast_mode_uses_black_silence_and_cuts_within_two_seconds():
    events = [*scene(10), cut(100), *span("black", 100, 101), *span("silence", 100, 101)]
    assert [(e.time, e.reasons) for e in breaks(events, fast=True)] == [
        (100, ["black", "silence", "cut"])
    ]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("spoken", "allowed"),
    [
        ([(98, 102)], False),
        ([(98, 99.88), (100.12, 102)], False),
        ([(98, 100), (100.36, 102)], False),
        ([(98, 99.8), (100.2, 102)], True),
        ([(98, 100)], True),
        ([(100, 102)], True),
    ],
)
def test_never_inside_speech_or_a_short_pause_though_the_curve_trails(spoken, allowed, fast):
    finder, blocks = BreakFinder(BreakSettings(fast=fast), 30), []
    rest, curve = Block(now=200, events=pause(100)), speech(*spoken)
    for now in np.arange(0.5, 200, 0.5).tolist():
        (block, rest), (rows, curve) = rest.split(now), curve.split(now - 1)
        blocks.append(Block(now=now, events=block.events, curves={"speech": rows}))
    assert [event.time for event in run(finder, blocks).events] == [100] * allowed


def test_never_between_two_words_of_a_phrase():
    words = [Word(101, 99.5, 99.9, "to", 0), Word(101, 100.1, 100.6, "Lisbon", 1)]
    assert breaks(scene(100), words) == []


def test_speech_that_runs_into_missing_input_is_taken_to_go_on_for_a_while():
    curve = speech((95, 99))
    curve.values[99 * 25 : 300 * 25] = np.nan
    assert [e.time for e in breaks([*scene(100), *scene(150)], curves={"speech": curve})] == [150]


def test_a_block_has_a_break_at_each_edge_whatever_else_and_none_inside():
    events = [
        *scene(60),
        *advert(95, 110),
        *pause(100),
        *scene(120),
        *advert(130, 200),
        *pause(165),
    ]
    found = breaks(events, curves={"speech": speech((90, 210))}, spacing=40, min_score=0.4)
    assert [(e.time, e.reasons[0]) for e in found] == [
        (60, "scene"),
        (95, "advert start"),
        (110, "advert end"),
        (130, "advert start"),
        (200, "advert end"),
    ]
    assert [e.time for e in breaks([*advert(100, 200), *pause(150)], min_score=1)] == [100, 200]
    assert [e.time for e in breaks([*advert(100, 200), *pause(150)])] == [100, 200]


def test_an_edge_takes_the_place_and_the_signs_of_the_cut_that_it_lies_on():
    start, end = breaks([*pause(100), *advert(100, 200), *scene(200)], spacing=0)
    assert start.reasons == ["advert start", "black", "silence", "cut"]
    assert end.reasons == ["advert end", "scene", "cut"]


def test_a_block_gives_its_length_where_its_end_is_in_sight():
    start, end = breaks(advert(100, 120, delay=5))
    assert (start.duration, start.auto_return, start.out_of_network) == (20, True, True)
    assert (end.start, end.duration, end.out_of_network) == (100, None, False)
    start, end = breaks(advert(100, 300), duration=120)
    assert (start.duration, start.auto_return, end.start) == (120, False, 100)


def test_a_source_that_opens_on_adverts_has_only_their_end():
    events = [content(0, "advert"), *pause(30), content(65, "programme"), content(300, "credits")]
    assert [(e.time, e.reasons) for e in breaks(events)] == [(65, ["advert end"])]


def test_fast_breaks_are_the_same_whether_content_runs_or_not():
    events = [*advert(100, 200), *pause(150), *pause(250)]
    assert [e.time for e in breaks(events, fast=True)] == [150, 250]


def test_none_in_the_first_seconds_of_a_file():
    feed = Stream(time=0, decided=0, state="started", live=True)
    assert breaks(pause(4)) == []
    assert len(breaks(pause(4), opening=3)) == len(breaks([feed, *pause(4)])) == 1
