import math

import numpy as np
import pytest

from streamsal.errors import StreamsalError
from streamsal.events import Scene, Shot
from streamsal.saliency.fusion import Fusion
from streamsal.saliency.rules import alpha_mean
from streamsal.saliency.settings import SaliencySettings
from streamsal.stream.block import Block, Track
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run

STEPS = 500
A, V, T = np.random.default_rng(0).random((3, STEPS), np.float32)


def stream(events=(), **curves):
    tracks = {name: Track(0, values.astype(np.float32)) for name, values in curves.items()}
    return Block(now=STEPS / 25, curves=tracks, events=events)


def boundaries(*times):
    shot = {"transition": "cut", "confidence": 1}
    return [
        *(Shot(time=t, decided=t + 0.2, start=t, end=t, **shot) for t in times),
        Scene(time=times[0], decided=times[0] + 5, shot=1, confidence=1),
    ]


def fused(block, wait=math.inf, **settings):
    settings = SaliencySettings(**{"scale": "range", "weights": {"text": 1}} | settings)
    return run(Fusion(settings, wait), [block]).curves["fused"].values


def scaled(values):
    return (values - values.min(axis=0)) / np.ptp(values, axis=0)


def by_variance(curves):
    weights = 1 / curves.var(axis=1)
    return weights @ curves / weights.sum()


RULES = {
    "linear": lambda curves: curves.mean(axis=0),
    "min": lambda curves: curves.min(axis=0),
    "max": lambda curves: curves.max(axis=0),
    "variance": by_variance,
    "alpha": lambda curves: np.sqrt((curves**2).mean(axis=0)),
}


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_within_and_across_modalities(rule):
    features = np.stack([7 * A, V**3, T + 1], axis=1)
    within = scaled(RULES[rule](scaled(features).T))
    expected = RULES[rule](np.array([within, scaled(V), T]))
    block = stream(visual=features, faces=V, text=T)
    found = fused(block, within=rule, across=rule, visual_weights=(1, 1, 1))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("alpha", "mean"), [(-1e6, 0.8), (-1, 0.5), (1, 0.4), (1.001, 0.4), (3, 0.32), (1e6, 0.2)]
)
def test_the_alpha_mean_covers_the_classic_means(alpha, mean):
    values = np.array([[0.2, np.nan], [0.8, np.nan], [np.nan, np.nan]])
    found = alpha_mean(values, 1.0 * (values == values), alpha)
    np.testing.assert_allclose(found, [mean, np.nan], atol=1e-3)


@pytest.mark.parametrize(
    ("scope", "edges"), [("global", []), ("scene", [100]), ("shot", [100, 300])]
)
def test_each_scope_is_scaled_on_its_own(scope, edges):
    values = A * np.repeat([1, 5, 5, 0.2, 0.2], 100)
    block = stream(boundaries(4, 12), faces=values)
    expected = np.concatenate([scaled(part) for part in np.split(values, edges)])
    np.testing.assert_allclose(fused(block, scope=scope), expected, atol=1e-5)

    curves = np.array([scaled(values), T])
    expected = np.concatenate([by_variance(part) for part in np.split(curves, edges, axis=1)])
    block = stream(boundaries(4, 12), faces=values, text=T)
    found = fused(block, across="variance", variance_scope=scope)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_live_scopes_use_what_has_been_seen():
    block = stream(boundaries(4), faces=A * np.repeat([50, 1, 1, 1, 1], 100))
    assert fused(block, 0.5, scope="global")[100:].max() < 0.03
    assert fused(block, 0.5, scope="shot")[100:125].max() == 1
    assert fused(block, 0.5, window=4)[225:].max() == 1
    late = fused(block, 0.5, scope="scene")  # The boundary is announced at 9 s.
    assert late[100:200].max() < 0.03
    assert late[225:].max() == 1


@pytest.mark.parametrize("rule", ["min", "variance"])
@pytest.mark.parametrize("text", [np.zeros(STEPS), np.full(STEPS, np.nan)])
def test_an_absent_or_mute_modality_is_left_out(rule, text):
    found = fused(stream(faces=A, text=text, audio=np.zeros((STEPS, 3))), across=rule)
    np.testing.assert_allclose(found, scaled(A), atol=1e-5)


def test_minimum_fusion_recovers_after_speech_stops():
    found = fused(stream(faces=A, text=np.where(np.arange(STEPS) < 100, 0.2, 0)), across="min")
    assert found[:100].max() == pytest.approx(0.2)
    np.testing.assert_allclose(found[150:], scaled(A)[150:], atol=1e-5)


@pytest.mark.parametrize(
    ("interval", "count"), [(1, 20), (0.5, 40), (0.04, 500), (3, 7), (0.3, 67)]
)
def test_events_are_regular_prompt_and_null_where_absent(interval, count):
    fusion = Fusion(SaliencySettings(interval=interval), 0.5)
    events = run(fusion, [stream(visual=np.stack([A, V, T], axis=1), text=T[:250])]).events
    assert [event.time for event in events] == pytest.approx(interval * np.arange(count))
    assert fusion.lookahead == 1
    assert max(event.decided - event.time - interval for event in events) <= 1
    assert all(event.audio is None and 0 <= event.fused <= 1 for event in events)
    assert events[0].text == pytest.approx(T[: int(25 * interval)].mean(), abs=1e-4)
    assert events[-1].text is None


def test_with_no_cues_everything_is_null():
    events = run(Fusion(SaliencySettings(), 0.5), [Block(now=2.2)]).events
    assert [(event.time, event.fused) for event in events] == [(0, None), (1, None), (2, None)]


def test_a_curve_at_another_rate_is_refused():
    with pytest.raises(StreamsalError, match="25 rows a second"):
        Fusion(SaliencySettings(), 0.5).push(Block(now=1, curves={"faces": Track(0, A[:5], 5)}))


@pytest.mark.parametrize(
    "settings", [{}, {"scope": "scene", "within": "min", "across": "variance", "scale": "range"}]
)
def test_it_conforms(settings):
    block = stream(boundaries(4, 12), audio=np.stack([A, V, T], axis=1), faces=V, text=T)
    check_operator(lambda: Fusion(SaliencySettings(**settings), 0.5), block)


def test_speech_is_reported_as_a_share_and_is_not_fused():
    speech = np.where(np.arange(STEPS) < 35, 0.9, 0.1)
    speech[75:] = np.nan
    plain, spoken = (
        run(Fusion(SaliencySettings(), 1), [stream(audio=np.tile(A, (3, 1)).T, **more)]).events
        for more in ({}, {"speech": speech})
    )
    assert [event.speech for event in spoken[:4]] == [1, 0.4, 0, None]
    assert [(event.fused, None) for event in spoken] == [(e.fused, e.speech) for e in plain]
