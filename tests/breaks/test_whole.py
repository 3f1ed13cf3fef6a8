from itertools import pairwise

from streamsal.breaks.finder import BreakFinder
from streamsal.breaks.settings import BreakSettings
from streamsal.breaks.whole import select_breaks
from streamsal.stream.block import Block
from streamsal.stream.operator import run
from tests.breaks.made import advert, cut, pause, scene, speech


def chosen(events, curves=None, **settings):
    whole = Block(now=1200, events=events, curves=curves or {})
    return select_breaks(whole, BreakSettings(**settings))


def times(breaks):
    return [found.time for found in breaks]


def test_the_best_so_many():
    events = [*pause(3), cut(50), *scene(200), *pause(500), *pause(510), *pause(900), *pause(1195)]
    assert times(chosen(events, count=2)) == [500, 900]
    assert times(chosen(events, count=3)) == times(chosen(events)) == [200, 500, 900]
    assert times(chosen(events, count=9)) == [50, 200, 500, 900]
    assert times(chosen(events, {"speech": speech((495, 515), seconds=600)}, count=2)) == [200, 900]


def test_edges_come_first_and_carry_the_length_of_their_block():
    events = [*advert(300, 480), *pause(400), *pause(490), *scene(800)]
    start, end = chosen(events, count=1)
    assert (start.time, start.duration, end.time, end.start) == (300, 180, 480, 300)
    assert times(chosen(events, count=3)) == [300, 480, 800]


def test_one_about_every_so_often_goes_a_little_out_of_its_way_for_a_good_point():
    cuts = [cut(time) for time in range(5, 1200, 5) if time not in (330, 450)]
    found = times(chosen([*cuts, *pause(330), *pause(450)], every=300))
    assert found[0] == 330
    assert len(found) == 3
    assert all(255 <= after - before <= 345 for before, after in pairwise([0, *found, 1200]))
    assert chosen(cuts, every=3000) == chosen([], every=300) == []


def test_intervals_count_from_the_edges_of_a_block():
    events = [*(cut(time) for time in range(5, 1200, 5)), *advert(400, 600)]
    assert times(chosen(events, every=200)) == [200, 400, 600, 800, 1000]


def test_it_scores_as_a_feed_is_scored():
    events = [*scene(100), *pause(200), *advert(300, 320, delay=1)]
    live = run(BreakFinder(BreakSettings(), 30), [Block(now=1200, events=events)]).events
    assert len(live) == 4
    assert [(e.time, e.score, e.reasons, e.duration) for e in live] == [
        (e.time, e.score, e.reasons, e.duration) for e in chosen(events)
    ]
