"""What both skims promise, on made-up programmes."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Scene, Shot, Signal
from streamsal.saliency.settings import SaliencySettings
from streamsal.skim import paper
from streamsal.skim.context import SkimContext
from streamsal.skim.live import LiveSkim
from streamsal.skim.settings import SkimSettings
from streamsal.skim.whole import select, select_skim
from streamsal.stream.block import Block, Track, Word
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run

PRESETS = ["smooth", "paper"]


def calm(seconds, peaks=(), **fields):
    values = np.random.default_rng(0).uniform(0.05, 0.15, round(25 * seconds)).astype(np.float32)
    for start, end, height in peaks:
        values[round(25 * start) : round(25 * end)] = height
    curves = {"fused": Track(0, values), **fields.pop("curves", {})}
    return Block(now=seconds, curves=curves, **fields)


def lively(seconds, seed=0):
    """Wandering saliency, shots of 1.5 to 8 s, and sentences whose words touch."""
    random = np.random.default_rng(seed)
    knots = np.arange(0, seconds + 2, 1.5)
    level = random.random(len(knots)) * (0.6 + 0.4 * np.sin(knots / 40 + seed))
    values = np.interp(np.arange(np.ceil(25 * seconds)) / 25, knots, level).astype(np.float32)
    cuts = [t for t in random.uniform(1.5, 8, 999).cumsum().tolist() if t < seconds - 1.5]
    shot = {"transition": "cut", "confidence": 1}
    events = [Shot(time=t, decided=t + 0.2, start=t, end=t, **shot) for t in cuts]
    edges = [t for t in random.uniform(0.15, 0.6, 9999).cumsum().tolist() if t < seconds]
    words = [Word(a, a, b, "word", 0.5) for i, (a, b) in enumerate(pairwise(edges)) if i % 15 < 9]
    return Block(now=seconds, curves={"fused": Track(0, values)}, events=events, words=words)


def live(block, ratio=0.2, **settings):
    return run(LiveSkim(SkimSettings(**settings), ratio, 1.0), [block]).events


def whole(block, ratio=0.2, **settings):
    return select(block, block.curves["fused"], SkimSettings(**settings), ratio * block.now)


def held(segments, start=0, end=np.inf):
    return sum(max(min(end, each.end) - max(start, each.time), 0) for each in segments)


def assert_orderly(segments, seconds):
    edges = [0, *(edge for each in segments for edge in (each.time, each.end)), seconds + 1e-6]
    assert edges == sorted(edges)
    assert all(0 < each.end - each.time <= 30 and 0 <= each.score <= 1 for each in segments)


both = pytest.mark.parametrize("skim", [live, whole])


@given(
    st.floats(0.5, 150),
    st.floats(0.01, 1),
    st.sampled_from(PRESETS),
    st.sampled_from([0, 0, 1.5, 20]),
    st.booleans(),
)
def test_a_file_skim_has_the_length_asked_for(seconds, ratio, preset, lead_in, flat):
    block = calm(seconds, [(0, seconds, 0)]) if flat else lively(seconds)
    segments = whole(block, ratio, preset=preset, lead_in=lead_in)
    assert_orderly(segments, seconds)
    assert held(segments) == pytest.approx(ratio * seconds, rel=0.02)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("ratio", "lead_in"), [(0.05, 0), (0.2, 0), (0.2, 5), (0.2, 20), (0.6, 0), (1, 0)]
)
def test_a_live_skim_keeps_its_budget_and_deadline(preset, ratio, lead_in):
    segments = live(lively(600, seed=round(10 * ratio)), ratio, preset=preset, lead_in=lead_in)
    assert_orderly(segments, 600)
    assert held(segments) / 600 == pytest.approx(ratio, abs=0.02)
    assert max(each.decided - each.end for each in segments) <= 10


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("slope", [-1, 0, 1])
def test_the_budget_holds_while_saliency_drifts_or_is_flat(preset, slope):
    values = (0.5 + slope * np.linspace(-0.4, 0.4, 25 * 620)).astype(np.float32)
    segments = live(Block(now=620, curves={"fused": Track(0, values)}), preset=preset)
    assert held(segments, 0, 600) / 600 == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("seconds", [8, 30, 45, 60])
def test_a_short_stream_gets_a_skim_near_the_ratio(seconds):
    shares = [held(live(lively(seconds, seed))) / seconds for seed in range(8)]
    assert 0.12 < min(shares) <= max(shares) < 0.2 + 4.5 / seconds
    assert np.mean(shares) * seconds == pytest.approx(0.2 * seconds, abs=2)


@both
@pytest.mark.parametrize("preset", PRESETS)
def test_events_in_a_calm_programme_are_held(skim, preset):
    peaks = [(7.3 + 21 * i, 8.9 + 21 * i, 0.3 + 0.1 * (i % 6)) for i in range(10)]
    segments = skim(calm(220, peaks), preset=preset)
    assert all(held(segments, start, end) > 1.2 for start, end, _ in peaks)


@both
def test_edges_split_no_word_and_leave_no_sliver(skim):
    block = lively(400)
    segments = skim(block)
    assert len(segments) > 10
    for each in segments:
        for word in block.words:
            assert not any(word.start + 1e-3 < t < word.end - 1e-3 for t in (each.time, each.end))
        cuts = [
            shot.time for shot in block.events if each.time + 1e-3 < shot.time < each.end - 1e-3
        ]
        assert all(min(cut - each.time, each.end - cut) > 0.75 for cut in cuts)


@both
@pytest.mark.parametrize("known_by", ["signal", "look"])
def test_black_is_left_out(skim, known_by):
    looks = np.random.default_rng(0).uniform(30, 200, (2500, 48)).astype(np.float32)
    looks[1000:1250] = 16
    edges = (("start", 40), ("end", 50))
    signals = [Signal(time=t, decided=t + 1, kind="black", state=state) for state, t in edges]
    fields = {"events": signals} if known_by == "signal" else {"curves": {"look": Track(0, looks)}}
    assert held(skim(calm(100, [(38, 52, 1)])), 40, 50) > 1
    assert held(skim(calm(100, [(38, 52, 1)], **fields)), 40, 50) < 1e-3


@both
def test_a_repeat_gives_way_to_something_new(skim):
    peaks = [(10 + 10 * i, 12 + 10 * i, 0.8 if i % 2 else 0.9) for i in range(29)]
    looks = np.random.default_rng(0).uniform(30, 200, (30, 48)).astype(np.float32)
    looks[1::2] = looks[1]  # Around each of the higher peaks.
    curves = {"look": Track(0, np.roll(looks.repeat(250, axis=0), -100, axis=0))}
    seen, unseen = (
        sum(held(segments, start, end) > 1 for start, end, _ in peaks[::2])
        for segments in (skim(calm(300, peaks, curves=curves), 0.1), skim(calm(300, peaks), 0.1))
    )
    assert seen <= (1 if skim is whole else unseen / 2)
    assert unseen >= 6


def test_a_replay_gives_way_even_to_something_far_less_salient():
    looks = (
        128
        + np.random.default_rng(0).normal(0, 4, (1250, 48)).cumsum(axis=0).repeat(2, axis=0) % 100
    )
    looks[1000:1250] = looks[250:500]
    peaks = [(14, 16, 0.9), (44, 46, 0.9), (74, 76, 0.3)]
    segments = whole(calm(100, peaks, curves={"look": Track(0, looks.astype(np.float32))}), 0.05)
    assert sorted(held(segments, start, end) > 1 for start, end, _ in peaks[:2]) == [False, True]
    assert held(segments, 74, 76) > 1


def test_a_dull_scene_is_covered():
    starts = (60, 70)
    scenes = [Scene(time=t, decided=t + 9, shot=1, confidence=1) for t in starts]
    peaks = [(start, start + 2, 0.25) for start in (*range(4, 58, 9), *range(73, 120, 9))]
    assert not held(whole(calm(120, peaks)), *starts)
    assert held(whole(calm(120, peaks, events=scenes)), *starts) > 1


@both
@pytest.mark.parametrize("preset", PRESETS)
def test_pins_and_exclusions(skim, preset):
    ranges = {"pin": ((20.01, 20.4), (100, 135.5)), "exclude": ((50, 61.3), (135.5, 140))}
    segments = skim(calm(300, [(48, 63, 1), (130, 142, 1)]), preset=preset, lead_in=1, **ranges)
    assert_orderly(segments, 300)
    assert all(held(segments, a, b) == pytest.approx(b - a, abs=1e-3) for a, b in ranges["pin"])
    assert all(held(segments, a, b) < 1e-3 for a, b in ranges["exclude"])
    assert held(segments) == pytest.approx(60, rel=0.02 if skim is whole else 0.2)


@both
@pytest.mark.parametrize("preset", PRESETS)
def test_the_lead_in_comes_before_the_event(skim, preset):
    segments = skim(calm(100, [(30, 32, 1), (70, 72, 1)]), preset=preset, lead_in=3)
    assert held(segments, 27, 30.5) + held(segments, 67, 70.5) > 6.8


def test_late_words_count_for_a_live_skim():
    block = calm(120, [(start, start + 1.5, 0.25) for start in range(5, 120, 20)])
    late = [Word(76, 71, 72.5, "Lisbon", 1.0)]
    assert not held(live(block), 71, 72.5)
    assert held(live(replace(block, words=late)), 71, 72.5) == pytest.approx(1.5)


def test_the_paper_drops_short_runs_and_joins_near_ones():
    context = SkimContext(SkimSettings(preset="paper"), 20)
    context.add(Block(now=20))
    above = np.zeros(500, bool)
    for start, stop in ((0, 19), (50, 70), (80, 100), (111, 150), (155, 160)):
        above[start:stop] = True
    assert paper.runs(context, 0, above, 0) == [(2, 4), (4.44, 6)]


def test_the_paper_smooths_away_what_is_under_half_its_median():
    segments = whole(calm(50, [(10, 10.7, 1), (30, 35, 0.4)]), 0.1, preset="paper")
    assert [(each.time, each.end) for each in segments] == [(30, 35)]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_live_skim_conforms(preset):
    check_operator(lambda: LiveSkim(SkimSettings(preset=preset), 0.2, 1.0), lively(100))


def test_a_survey_is_fused_afresh_with_all_its_words():
    misleading = calm(60, [(10, 12, 1)], words=[Word(55, 40, 41.5, "Lisbon", 1.0)])
    (segment,) = select_skim(misleading, SaliencySettings(), SkimSettings(), ratio=None, duration=3)
    assert segment.time <= 40 < 41.5 <= segment.end


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pin": ((0, 30),)}, "pins last 30 s"),
        ({"pin": ((70, 71),)}, "past the end"),
        ({"exclude": ((0, 99),)}, "whole programme"),
    ],
)
def test_impossible_wishes_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        whole(calm(60), **settings)


def test_the_length_is_met_beyond_an_exclusion():
    assert held(whole(calm(4.7), 0.9, lead_in=2, exclude=((3.4, 3.6),))) == pytest.approx(4.23)


def test_a_programme_of_nothing_has_no_skim():
    assert live(calm(60, [(0, 60, np.nan)])) == []
    with pytest.raises(StreamsalError, match="no picture, sound or text"):
        select_skim(Block(now=60), SaliencySettings(), SkimSettings(), ratio=0.2, duration=None)
