import numpy as np
import pytest
from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.events import Shot
from streamsal.scenes import descriptors
from streamsal.scenes.bags import MfccFrames, fit_vocabularies
from streamsal.scenes.describer import Sample, ShotSamples, StillEmbedder
from streamsal.scenes.features import ShotFeatures
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.vocabulary import load_vocabularies, save_vocabularies, unit
from streamsal.stream.block import SAMPLE_RATE, Block, Still, Track, Word
from streamsal.stream.conformance import check_operator, cut, sample_stream
from streamsal.stream.operator import run


@pytest.fixture(scope="module")
def stream():
    return sample_stream(30)


def final(block, name):
    return {one.shot: one.vectors[name] for one in block.features if name in one.vectors}


def shot(start, end=None):
    end = end or start
    kind = "dissolve" if end > start else "cut"
    middle = (start + end) / 2
    return Shot(time=middle, decided=end + 0.2, transition=kind, start=start, end=end, confidence=1)


def numbered_stills(seconds):
    return [Still(time, np.full((1, 1, 3), time)) for time in np.arange(0, seconds, 0.5).tolist()]


def test_the_default_features_conform(stream):
    words = [Word(time + 3, time, time + 0.3, f"boat{time}", 0.7) for time in range(26)]
    check_operator(lambda: ShotFeatures(SceneSettings()), replace(stream, words=words))


def test_the_papers_features_conform():
    stream = sample_stream(36)
    stills = [Still(still.known, still.rgb[:72, :96].copy()) for still in stream.stills]
    events = [shot(time) for time in np.arange(0.5, 35.5, 0.25).tolist()]
    busy = replace(stream, stills=stills, events=events)
    check_operator(lambda: ShotFeatures(SceneSettings(features=("mfcc",))), busy)
    check_operator(
        lambda: ShotFeatures(SceneSettings(features=("sift",))), replace(busy, events=[shot(26.0)])
    )


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({}, {"colour", "layout", "texture", "sound"}),
        ({"method": "stg"}, {"sift", "mfcc"}),
        ({"features": ("colour", "from_a_plugin")}, {"colour"}),
    ],
)
def test_only_what_is_used_is_computed(settings, names):
    found = run(ShotFeatures(SceneSettings(**settings)), [sample_stream(6)])
    assert {name for one in found.features for name in one.vectors} == names


def test_black_and_silence_have_no_features(stream):
    found = run(ShotFeatures(SceneSettings()), [stream])
    assert set(final(found, "colour")) == set(final(found, "sound")) == set(range(10)) - {3}


def test_words_count_for_the_shot_in_which_they_were_spoken():
    words = [
        Word(0.0, 5.0, 5.3, "Boats,", 0.7),
        Word(9.0, 1.0, 1.3, "BOATS", 0.7),
        Word(9.0, 8.5, 8.7, "the", 0.2),
    ]
    stream = Block(now=12, words=words, events=[shot(4.0), shot(8.0)])
    counts = final(run(ShotFeatures(SceneSettings()), [stream]), "words")
    assert set(counts) == {0, 1}
    assert counts[0].tolist() == counts[1].tolist()


def test_an_embedder_sees_few_stills_and_none_inside_a_transition():
    seen = []
    embedder = StillEmbedder("time", lambda rgb: seen.append(rgb[0, 0, 0]) or rgb[0, 0, :1])
    events = [shot(4.0), shot(7.0, 9.0), shot(12.1), shot(12.3), shot(3612.3)]
    found = run(embedder, [Block(now=3613, stills=numbered_stills(3613), events=events)])
    times = final(found, "time")
    assert set(times) == {0, 1, 2, 4, 5}
    assert times[0] < 4 <= times[1] < 7 < 9 <= times[2] < 12.1 < times[4] < 3612.3
    assert len(seen) <= 20
    assert min(one.known for one in found.features if one.shot == 1) == 5


def test_a_reel_keeps_an_hour_evenly_in_little_room():
    reel = ShotSamples(16)
    for time in range(3600):
        reel.extend([Sample(time, None)], time)
    times = [sample.time for sample in reel.before(3600)]
    assert 8 <= len(times) <= 17
    assert times == list(range(0, 3600, reel.stride))


def test_mfcc_frames_run_on_across_blocks():
    sound = np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE).astype(np.float32)
    take = MfccFrames()
    blocks = cut(Block(now=1, sound=Track(0, sound, SAMPLE_RATE)), [0.01, 0.33, 0.5])
    samples = [sample for block in blocks for sample in take(block)]
    assert [sample.time for sample in samples] == pytest.approx(np.arange(49) * 0.02)
    rows = np.array([sample.item for sample in samples])
    assert rows == pytest.approx(descriptors.mfcc(sound)[1], abs=1e-3)


def test_histograms_stay_comparable_while_the_words_are_learnt():
    """Two sounds take turns, past the point where the vocabulary settles."""
    random = np.random.default_rng(0)
    noise = random.normal(0, 0.1, (30, 2 * SAMPLE_RATE)).astype(np.float32)
    noise[1::2] += np.roll(noise[1::2], 1, axis=1)
    events = [shot(2.0 * index) for index in range(1, 30)]
    stream = Block(now=60, sound=Track(0, noise.ravel(), SAMPLE_RATE), events=events)
    counts = final(run(ShotFeatures(SceneSettings(method="stg")), [stream]), "mfcc")
    rows = unit(np.array([counts[index] for index in range(30)]))
    assert counts[5].sum() == 100
    assert (rows[:-2] * rows[2:]).sum(axis=1).min() > (rows[:-1] * rows[1:]).sum(axis=1).max() + 0.2


def test_saved_words_are_used_as_they_are(tmp_path):
    stream, path = sample_stream(6), tmp_path / "words.npz"
    words = fit_vocabularies([stream])
    save_vocabularies(path, words)
    assert {name: rows.shape for name, rows in load_vocabularies(path).items()} == {
        "sift": (100, 128),
        "mfcc": (100, 13),
    }
    found = run(ShotFeatures(SceneSettings(method="stg", vocabulary=str(path))), [stream])
    nearest = (descriptors.sift(stream.stills[3].rgb) @ words["sift"].T).argmax(axis=1)
    assert final(found, "sift")[0].tolist() == np.bincount(nearest, minlength=100).tolist()


@pytest.mark.parametrize(
    "arrays", [{"version": 2, "sift": np.ones((100, 128))}, {"version": 1, "sift": np.ones(3)}, {}]
)
def test_other_files_are_no_vocabulary(tmp_path, arrays):
    np.savez(tmp_path / "words.npz", **arrays)
    with pytest.raises(StreamsalError, match=r"words\.npz"):
        load_vocabularies(tmp_path / "words.npz")
