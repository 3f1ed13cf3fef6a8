from itertools import islice, product

import numpy as np
import pytest
from msgspec.structs import replace

from streamsal.evaluation.scenes import score_blind, score_scenes
from streamsal.scenes import chain
from streamsal.scenes.choice import BAR, best_first, boundary_chances
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.table import group_table, read_table
from training import scenes as training

RANDOM = np.random.default_rng(1)
KINDS = {
    "signed": lambda rows: rows,
    "tiny": lambda rows: rows * 1e-30,
    "huge": lambda rows: rows * 1e30,
    "far from zero": lambda rows: rows + 500,
    "counts": lambda rows: np.rint(np.exp(rows) * 20).astype(np.uint32),
    "bits": lambda rows: rows > 0,
    "narrow": lambda rows: rows[:, :7],
    "wide": lambda rows: np.tile(rows, 200),
}


@pytest.mark.parametrize("kind", KINDS)
def test_clear_scenes_are_found_in_features_of_any_kind(group, drama, kind):
    rows, truth = drama
    found = group({kind: KINDS[kind](rows)})
    assert set(truth) <= set(found)
    assert len(found) <= len(truth) + 2


def test_features_that_say_nothing_do_no_harm(group, drama):
    rows, truth = drama
    useless = {
        "noise": RANDOM.normal(0, 1000, (len(rows), 300)),
        "dice": RANDOM.integers(6, size=(len(rows), 1)),
        "constant": np.full(rows.shape, 0.1),
        "empty": np.zeros(rows.shape),
        "counter": np.arange(len(rows))[:, None],
    }
    assert group({"x": rows, **useless}) == truth
    assert group({"constant": useless["constant"]}) == []


def test_missing_rows_are_passed_over(group, drama):
    rows, truth = drama
    other = rows[:, ::-1].copy()
    rows[::3], other[1::3] = np.nan, np.inf
    rows[30] = other[30] = np.nan
    assert group({"x": rows, "y": other}) == truth


def test_cameras_that_take_turns_are_one_scene(group):
    cameras = RANDOM.normal(size=(12, 64))
    rows = cameras[[2 * scene + shot % 2 for scene in range(6) for shot in range(12)]]
    assert group({"x": rows + 0.2 * RANDOM.normal(size=rows.shape)}) == [12, 24, 36, 48, 60]


def test_granularity_orders_the_number_of_scenes(group):
    rows = RANDOM.normal(size=(20, 32)).repeat(6, axis=0) + 2.5 * RANDOM.normal(size=(120, 32))
    coarse, usual, fine = (len(group({"x": rows}, granularity=value)) for value in (0.3, 1, 3))
    assert coarse < usual < fine


@pytest.mark.parametrize("deadline", [30, 86_400])
def test_the_least_granularity_keeps_boundaries_that_are_certain(group, drama, deadline):
    rows, truth = drama
    found = group({"x": rows}, granularity=0.1, deadline=deadline)
    assert set(found) <= set(truth) and len(found) >= len(truth) - 1


def test_move_chances_are_the_sum_over_all_paths():
    scores = RANDOM.normal(size=(6, chain.LENGTHS, 2))
    expected, near = np.zeros_like(scores), np.zeros(7)
    for path in product((chain.JOIN, chain.OPEN), repeat=len(scores)):
        states = [chain.LENGTHS - 3]
        for move in path[:-1]:
            states.append(0 if move == chain.OPEN else min(states[-1] + 1, chain.LENGTHS - 1))
        steps = range(len(path)), states, path
        expected[steps] += np.exp(scores[steps].sum())
        near += np.exp(scores[steps].sum()) * (np.convolve([0, *path], [1, 1, 1], "same") > 0)
    # Shots that surely join come first, so that the longest state is reached.
    joining = np.tile([0, -30], (chain.LENGTHS - 3, chain.LENGTHS, 1))
    scores, total = np.concatenate([joining, scores]), expected[0].sum()
    assert chain.move_chances(scores)[-6:] == pytest.approx(expected / total, abs=1e-9)
    assert boundary_chances(scores)[1, -7:] == pytest.approx(near / total)


def test_a_change_spread_over_neighbouring_cuts_gives_one_boundary():
    chances = np.zeros((2, 40))
    chances[:, 9:14] = (0, 0.24, 0.26, 0.24, 0), (0.24, 0.5, 0.74, 0.5, 0.24)
    best, second = islice(best_first(chances), 2)
    assert best.position == 11 and best.worth > BAR > second.worth
    assert best.confidence == pytest.approx(0.74, abs=0.05) and second.confidence < 0.1


@pytest.mark.parametrize("deadline", [30, 86_400])
def test_a_trailer_with_dissolves_does_not_fall_into_many_scenes(data, deadline):
    counts = []
    for seed, film in enumerate(training.read_programmes(data / "scenes" / "ovsd")):
        trailer = training.make_trailer(film, seed).table
        trailer = replace(trailer, end=trailer.end - 0.6 * (np.arange(len(trailer)) % 5 == 0))
        counts.append(1 + len(list(group_table(trailer, SceneSettings(deadline=deadline)))))
    assert np.median(counts) <= 3


@pytest.mark.parametrize("deadline", [30, 86_400])
def test_a_made_up_trailer_of_thirty_runs_usually_stays_in_a_few_scenes(deadline):
    trailers = [training.make_trailer(training.make_programme(s, 300), s) for s in range(200, 208)]
    settings = SceneSettings(deadline=deadline)
    assert np.median([1 + len(list(group_table(each.table, settings))) for each in trailers]) <= 5


@pytest.mark.parametrize("deadline", [30, 86_400])
@pytest.mark.parametrize("shots", [3, 6, 12])
def test_a_short_clip_of_one_scene_stays_whole(group, deadline, shots):
    clips = np.random.default_rng(0).normal(size=(5, shots, 64))
    assert [group({"x": rows}, lengths=6, deadline=deadline) for rows in clips] == [[]] * 5


def test_it_beats_the_blind_baseline_on_a_real_film(data):
    """A guard against regressions only: the shipped network has seen this film."""
    path = data / "scenes" / "ovsd" / "15_meridian.npz"
    truth = training.read_labelled(path).scenes
    found = [scene.shot for scene in group_table(read_table(path), SceneSettings())]
    assert score_scenes(found, truth, 82).f > score_blind(truth, 82)[1].f + 0.1


def test_training_learns_the_moves_of_a_programme_that_it_has_not_seen(monkeypatch):
    monkeypatch.setattr(training, "STEPS", 40)
    *seen, unseen = (training.examples(training.make_programme(seed))[0] for seed in (2, 3, 8, 11))
    network = training.fit(seen, seen)
    scores = network.scores(network.hidden(unseen.cues))
    chances = chain.move_chances(scores)[:, :, chain.OPEN].sum(axis=1)
    opens = unseen.moves[:, :, chain.OPEN].any(axis=1)
    assert chances[opens].mean() > 5 * chances[~opens].mean()
