import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamsal.events import Cue, Shot, Signal
from streamsal.scenes.grouper import make_grouper
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.table import group_table
from streamsal.stream.block import TICK, Block, Features, Track
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run

METHODS = ["affinity", "stg"]


def scenes_of(count, seed=0, noise=0.3):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count // 8 + 1, 32)).repeat(8, axis=0)[:count]
    return rows + noise * random.normal(size=rows.shape)


def live(*blocks, **settings):
    return run(make_grouper(SceneSettings(**settings)), [Block.join(blocks)]).events


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shots", "length", "deadline"), [(300, 0.4, 30), (1000, 0.04, 2)])
def test_it_conforms_even_with_a_thousand_tiny_shots(table, method, shots, length, deadline):
    stream = Block.join(table(length, x=scenes_of(shots)).blocks())
    check_operator(lambda: make_grouper(SceneSettings(method=method, deadline=deadline)), stream)


@given(st.integers(0, 99), st.floats(2, 60), st.sampled_from(METHODS), st.booleans())
def test_every_event_keeps_its_deadline_and_names_its_shot(table, seed, deadline, method, ticked):
    shots = table(np.random.default_rng(seed).lognormal(1, 1.2, 40), x=scenes_of(40, seed))
    grouper = make_grouper(SceneSettings(method=method, deadline=deadline), ticked=ticked)
    scenes = run(grouper, shots.blocks()).events
    assert scenes
    for scene in scenes:
        assert 0 <= scene.decided - scene.time <= deadline
        assert scene.time == shots.start[scene.shot]
        assert 0 <= scene.confidence <= 1


@pytest.mark.parametrize("method", METHODS)
def test_a_decision_uses_no_row_that_is_known_later(table, method):
    lengths = np.random.default_rng(0).uniform(1, 9, 60)
    shots = table(lengths, x=scenes_of(60, noise=0.8))
    settings = SceneSettings(method=method, deadline=10)
    scenes = list(group_table(shots, settings))
    for count in range(1, 5):
        later = shots.start + np.minimum(lengths / 2, 2) > scenes[count - 1].decided
        rows = np.where(later[:, None], scenes_of(60, seed=9), shots.features["x"])
        assert list(group_table(table(lengths, x=rows), settings))[:count] == scenes[:count]


def test_an_hour_long_shot_is_judged_on_its_first_seconds(table):
    shots = table([4.1] * 24 + [3600], x=scenes_of(25))
    last = list(group_table(shots, SceneSettings(deadline=2)))[-1]
    assert (last.shot, last.decided) == (24, pytest.approx(last.time + 2))


def test_live_decisions_fall_on_ticks(table):
    scenes = live(*table(4.1, x=scenes_of(31)).blocks(), deadline=10)
    assert [scene.shot for scene in scenes] == [8, 16, 24]
    assert all(scene.decided % TICK == 0 for scene in scenes)


def test_a_plugin_adds_to_a_shot_and_a_later_record_replaces_an_earlier(table):
    rows = scenes_of(32)
    built_in = table(flat=np.ones((32, 9))).blocks()
    first = [Features(4 * i + 1, i, 0, 0, {"plugin": rows[i - 3]}) for i in range(32)]
    second = [Features(4 * i + 2.5, i, 0, 0, {"plugin": rows[i]}) for i in range(32)]
    assert [scene.shot for scene in live(*built_in, Block(features=first + second))] == [8, 16, 24]


@pytest.mark.parametrize("mark", ["fade", "black"])
def test_a_fade_or_black_makes_a_boundary_likelier(table, mark):
    plain = Block.join(table(x=scenes_of(48, noise=2.5)).blocks())
    if mark == "fade":
        events = [replace(e, transition="fade") if e.time == 128 else e for e in plain.events]
    else:
        events = [*plain.events, Signal(time=128, decided=128.5, kind="black", state="end")]
    before, after = (
        {scene.shot: scene.confidence for scene in live(block)}
        for block in (plain, replace(plain, events=events))
    )
    assert after[32] > before.get(32, 0) + 0.05


def test_a_transition_reported_past_the_deadline_gives_no_late_event(table):
    stream = Block.join(table(x=scenes_of(24)).blocks())
    slow = Shot(time=32, decided=35, transition="dissolve", start=30, end=34, confidence=1)
    events = [slow if event.time == 32 else event for event in stream.events]
    features = [replace(f, known=35) if f.shot == 8 else f for f in stream.features]
    scenes = live(replace(stream, events=events, features=features), method="stg", deadline=2.5)
    assert [scene.shot for scene in scenes] == [16]


def test_a_feature_that_never_comes_is_named_once(table, caplog):
    assert live(*table(x=scenes_of(40)).blocks(), features=("color",)) == []
    assert caplog.messages == ["scenes: nothing provides the feature color"]


def test_a_sentence_across_a_cut_joins_its_shots(table):
    stream = Block.join(table(4, x=scenes_of(48, noise=0.9)).blocks())
    doubtful = min(live(stream), key=lambda scene: scene.confidence).time

    def spoken(start, end):
        steps = np.arange(25 * 192) / 25
        speech = Track(0, ((doubtful + start <= steps) & (steps < doubtful + end)).astype("f4"))
        return Block.join([stream, Block(curves={"speech": speech})])

    assert doubtful in [scene.time for scene in live(spoken(-2, 0.1))]
    assert doubtful not in [scene.time for scene in live(spoken(-2, 1))]
    check_operator(lambda: make_grouper(SceneSettings()), spoken(-2, 1))


def test_a_cued_advert_block_opens_and_closes_a_scene(table):
    stream = Block.join(table(x=scenes_of(48)).blocks())
    cue = Cue(
        time=80, decided=76, command="splice_insert", scte35="", out_of_network=True, duration=32
    )
    cued = Block.join([stream, Block(events=[cue])])
    assert [scene.shot for scene in live(cued)] == [8, 16, 20, 24, 28, 32, 40]
    check_operator(lambda: make_grouper(SceneSettings()), cued)


@pytest.mark.parametrize("deadline", [2, 3, 30])
@pytest.mark.parametrize("time", [80.6, 81, 81.4])
def test_among_brief_shots_each_edge_of_a_cued_block_opens_one_scene(table, deadline, time):
    shots = table(1.5, x=np.ones((96, 9))).blocks()
    cue = Cue(
        time=time, decided=70, command="splice_insert", scte35="", out_of_network=True, duration=30
    )
    scenes = live(*shots, Block(events=[cue]), deadline=deadline)
    assert [scene.time for scene in scenes] == [81, 111]
