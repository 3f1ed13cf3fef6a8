import numpy as np
import pytest

from streamsal.speech.detector import DELAY, VERSION, WEIGHTS, SpeechDetector
from streamsal.stream.block import SAMPLE_RATE, Block, Track
from streamsal.stream.network import Network
from streamsal.stream.operator import run
from training.speech import acoustics
from training.speech.corpus import Corpus
from training.speech.examples import examples
from training.speech.mixer import LENGTH, Mix, Mixer
from training.speech.sources import HELD_OUT, TRAINING

NOISE = np.random.default_rng(0).standard_normal(2 * SAMPLE_RATE, np.float32)
CORPUS = Corpus({source: [NOISE, NOISE[:4000]] for source in TRAINING})


def test_a_seed_gives_one_mix_within_full_scale():
    for seed in range(8):
        sound = Mixer(CORPUS, seed).mix().sound
        assert sound.shape == (LENGTH,)
        assert 0 < abs(sound).max() < 2
    assert np.array_equal(sound, Mixer(CORPUS, seed).mix().sound)


@pytest.mark.parametrize("seed", range(3))
def test_a_codec_does_not_shift_sound_against_its_labels(seed):
    coded = acoustics.encode(NOISE / 10, np.random.default_rng(seed))
    assert np.correlate(coded[:8000], NOISE[2000:6000]).argmax() == pytest.approx(2000, abs=2)


def test_training_hears_what_the_detector_hears():
    sound = Mixer(CORPUS, 1).mix().sound
    features, targets = examples(Mix(sound, 0 * sound))
    trained = Network(WEIGHTS, VERSION, "speech").push(features[0].astype(np.float32))
    live = run(SpeechDetector(), [Block(now=20, sound=Track(0, sound, SAMPLE_RATE))])
    counted = ~np.isnan(targets[0, :, 0])
    assert live.curves["speech"].values[:-DELAY] == pytest.approx(trained[counted, 0], abs=0.02)


def test_held_out_sources_are_not_trained_on():
    assert not {source[1:3] for source in HELD_OUT} & {source[1:3] for source in TRAINING}
