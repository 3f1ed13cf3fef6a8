import numpy as np
import pytest

from streamsal.demo.sound import make_sound
from streamsal.speech.detector import DELAY, SpeechDetector
from streamsal.stream.block import SAMPLE_RATE, SOUND_LAG, STEP_RATE, TICK, Block, Track
from streamsal.stream.conformance import check_operator, sample_stream
from streamsal.stream.operator import run
from streamsal.stream.sound import STEP_SAMPLES
from tests.support import decoded

CLOCK = np.arange(5 * SAMPLE_RATE) / SAMPLE_RATE
NOISE = np.random.default_rng(0).normal(0, 0.05, 20 * SAMPLE_RATE).astype(np.float32)
# Model-labelled: the steps in which Silero VAD hears speech, with gaps under 0.2 s closed.
ELEPHANTS_DREAM = [
    *((380, 651), (657, 677), (682, 788), (795, 799), (1172, 1196), (1305, 1328), (1340, 1352)),
    *((1358, 1365), (1387, 1388), (1393, 1512), (1518, 1572), (1590, 1609), (1618, 1646)),
]


def stream(samples, start=0):
    sound = Track(start, np.asarray(samples, np.float32), SAMPLE_RATE)
    return Block(now=sound.stop / SAMPLE_RATE, sound=sound)


def speech(samples):
    return run(SpeechDetector(), [stream(samples)]).curves["speech"].values


def talk(sentences, pause):
    """The sentences with a pause around each, and the steps in which they are spoken."""
    gap = np.zeros(round(pause * SAMPLE_RATE))
    parts = [gap, *(part for sentence in sentences for part in (sentence, gap))]
    spoken = np.concatenate([np.full(len(part), part is not gap) for part in parts])
    return np.concatenate(parts), spoken[::STEP_SAMPLES]


def f1(said, true):
    return 2 * (said & true).sum() / (said.sum() + true.sum())


def lagging(samples, late=()):
    """Ticks as ingest makes them. Those numbered in `late` leave their sound to the next."""
    rest = stream(samples).sound
    for number in range(1, int(len(samples) / SAMPLE_RATE / TICK) + 3):
        sound = None
        if number not in late:
            sound, rest = rest.split(number * TICK - SOUND_LAG)
        yield Block(now=number * TICK, sound=sound or None)


def test_it_conforms(sentences):
    check_operator(SpeechDetector, sample_stream(20))
    check_operator(SpeechDetector, stream(talk(sentences, 1)[0]))


def test_it_keeps_its_lookahead_when_sound_lags():
    detector, stop = SpeechDetector(), 0
    assert detector.lookahead <= 1
    for block in lagging(NOISE):
        if curve := detector.push(block).curves.get("speech"):
            assert curve.start == stop
            stop = curve.stop
        assert (stop + 1) / STEP_RATE > block.now - detector.lookahead or block.now > 20


def test_sound_that_comes_ticks_late_gives_the_same_curve(sentences):
    samples, _ = talk(sentences, 1)
    curve = run(SpeechDetector(), lagging(samples, late={4, 5, 6, 11})).curves["speech"]
    assert curve.values == pytest.approx(speech(samples), abs=1e-4)


@pytest.mark.parametrize("length", [1, 639, 640, 641, 6400, 8000, 16_001])
def test_there_is_one_probability_for_each_step(length):
    values = speech(NOISE[:length])
    assert values.shape == (-(-length // STEP_SAMPLES),)
    assert values.dtype == np.float32


def test_missing_sound_has_no_rows_and_leaves_no_trace(sentences):
    assert not run(SpeechDetector(), [Block(now=5)]).curves
    detector, before, after = SpeechDetector(), sentences[0][: 2 * SAMPLE_RATE], sentences[1]
    early = Block.join(map(detector.push, [stream(before), Block(now=60)])).curves["speech"]
    late = run(detector, [stream(after, 60 * SAMPLE_RATE)]).curves["speech"]
    assert (early.start, early.stop) == (0, 2 * STEP_RATE - DELAY - 1)
    assert late.start == 60 * STEP_RATE
    assert late.values == pytest.approx(speech(after), abs=1e-4)


@pytest.mark.parametrize("decibels", [-25, 0, 12])
def test_speech_is_found_at_any_usual_level(sentences, decibels):
    samples, spoken = talk(sentences, 2)
    assert f1(speech(samples * 10 ** (decibels / 20)) > 0.5, spoken) > 0.95


@pytest.mark.parametrize("background", [NOISE, make_sound()], ids=["noise", "music"])
def test_speech_is_found_6_db_above_a_background(sentences, background):
    samples, spoken = talk(sentences, 2)
    background = background[: len(samples)]
    assert f1(speech(samples + background * 0.025 / background.std()) > 0.5, spoken) > 0.92


def test_pauses_of_a_fifth_of_a_second_are_found(sentences):
    samples, spoken = talk(sentences, 0.2)
    said = speech(samples + NOISE[: len(samples)] / 50) > 0.5
    _, *starts, _ = np.flatnonzero(np.diff(spoken, prepend=True) & ~spoken)
    assert [said[start : start + 6].all() for start in starts] == [False, False]


@pytest.mark.parametrize(
    "samples",
    [
        0 * CLOCK,
        0 * CLOCK + 4,
        NOISE,
        0.1 * np.sin(2 * np.pi * 1000 * CLOCK),
        4 * np.sign(np.sin(2 * np.pi * 120 * CLOCK)),
        np.resize([4] + [0] * 3999, len(CLOCK)),
        1e-30 * NOISE,
    ],
    ids=["silence", "offset", "noise", "tone", "buzz", "clicks", "tiny"],
)
def test_plain_signals_are_not_speech(samples):
    values = speech(samples)
    assert ((values >= 0) & (values < 0.5)).all()


def test_the_demos_music_and_effects_are_not_speech():
    assert (speech(make_sound()) > 0.5).mean() < 0.01


def test_spontaneous_speech_agrees_with_its_word_times(data):
    said, true = [], []
    for path in sorted((data / "speech").glob("*.wav")):
        said.append(speech(decoded(path).sound.values) > 0.5)
        words = np.loadtxt(path.with_suffix(".words.tsv"), skiprows=1, usecols=(0, 1))
        middles = (np.arange(len(said[-1]))[:, None] + 0.5) / STEP_RATE
        true.append(((words[:, 0] <= middles) & (middles < words[:, 1])).any(axis=1))
    assert f1(np.concatenate(said), np.concatenate(true)) > 0.88


def test_a_films_dialogue_agrees_with_silero(data):
    said = speech(decoded(data / "films" / "elephants_dream_opening.mp4").sound.values) > 0.5
    true = np.zeros_like(said)
    for start, stop in ELEPHANTS_DREAM:
        true[start:stop] = True
    assert f1(said, true) > 0.92


@pytest.mark.parametrize("film", ["tears_of_steel_battle.webm", "sol_levante.mp4"])
def test_a_films_score_and_effects_are_not_speech(data, film):
    assert (speech(decoded(data / "films" / film).sound.values) > 0.5).mean() < 0.02
