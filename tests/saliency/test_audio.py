import numpy as np
import pytest

from streamsal.saliency.audio import AudioSaliency
from streamsal.stream.block import SAMPLE_RATE, SOUND_LAG, Block, Track
from streamsal.stream.conformance import check_operator, sample_stream
from streamsal.stream.operator import run

CLOCK = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE


def cues(samples, start=0):
    sound = Track(start, samples.astype(np.float32), SAMPLE_RATE)
    return run(AudioSaliency(), [Block(now=sound.stop / SAMPLE_RATE, sound=sound)]).curves["audio"]


def by_step(values):
    return values.reshape(-1, 640).mean(axis=1)


def teager(x):
    return x**2 - np.roll(x, 1, -1) * np.roll(x, -1, -1)


def plain_reading(samples):
    """Equations 3, 8 and 9 at every sample, with DESA-1 and the filter's gain undone."""
    taps = np.arange(-40, 41)
    bell = np.exp(-0.5 * (taps * np.pi * 400 / SAMPLE_RATE) ** 2 / np.log(2))
    filters = 2 * bell / bell.sum() * np.cos(np.outer(np.arange(1, 26) * np.pi / 26, taps))
    bands = np.array([np.convolve(samples, each, "same") for each in filters])
    energies = teager(bands)
    slopes = teager(bands - np.roll(bands, 1, -1))
    slopes += np.roll(slopes, -1, -1)
    steps = {}
    for centre in range(120, len(samples) - 120, 120):
        frame = slice(centre - 120, centre + 120)
        band = energies[:, frame].mean(axis=1).argmax()
        energy = energies[band, frame].mean()
        omega = np.arccos(1 - slopes[band, frame].mean() / (4 * energy))
        energy /= (filters[band] @ np.cos(omega * taps)) ** 2
        row = energy, np.sqrt(energy) / np.sin(omega), omega * SAMPLE_RATE / (2 * np.pi)
        steps.setdefault(centre // 640, []).append(row)
    return np.array([np.mean(rows, axis=0) for rows in steps.values()])


@pytest.mark.parametrize("carrier", [180, 1000, 3900, 7400])
def test_an_am_fm_tone_gives_back_its_amplitude_and_frequency(carrier):
    amplitude = 0.4 + 0.2 * np.sin(2 * np.pi * 1.5 * CLOCK)
    frequency = carrier + 80 * np.sin(2 * np.pi * 2 * CLOCK)
    found = cues(amplitude * np.cos(2 * np.pi * frequency.cumsum() / SAMPLE_RATE)).values[1:-1]
    energy = (amplitude * np.sin(2 * np.pi * frequency / SAMPLE_RATE)) ** 2
    np.testing.assert_allclose(found[:, 0], by_step(energy)[1:-1], rtol=0.1)
    np.testing.assert_allclose(found[:, 1], by_step(amplitude)[1:-1], rtol=0.04)
    np.testing.assert_allclose(found[:, 2], by_step(frequency)[1:-1], atol=6)


def test_the_component_with_most_teager_energy_dominates():
    low, high = (np.sin(2 * np.pi * pitch * CLOCK) for pitch in (300, 3000))
    assert cues(0.5 * low + 0.2 * high).values[9, 1:] == pytest.approx([0.2, 3000], rel=0.01)
    assert cues(0.5 * low + 0.02 * high).values[9, 1:] == pytest.approx([0.5, 300], rel=0.01)


def test_it_agrees_with_a_plain_reading_of_the_equations():
    random = np.random.default_rng(0)
    samples = random.normal(0, 0.02, len(CLOCK))
    for pitch, beat in random.uniform((300, 0.5), (5000, 3), (6, 2)):
        samples += 0.15 * np.sin(2 * np.pi * beat * CLOCK) * np.sin(2 * np.pi * pitch * CLOCK)
    error = abs(cues(samples).values / plain_reading(samples) - 1)[1:-1]
    assert np.median(error, axis=0).max() < 0.005
    assert np.quantile(error, 0.9) < 0.03


def test_silence_is_zero_and_hostile_sound_is_finite():
    assert not cues(np.zeros(8000)).values.any()
    for samples in (np.ones(8000), np.resize([1, -1], 8000), np.resize([1] + [0] * 999, 8000)):
        values = cues(samples).values
        assert np.isfinite(values).all()
        assert values.min() >= 0


def test_sound_that_starts_late_or_jumps_keeps_its_time():
    tone = np.sin(2 * np.pi * 500 * CLOCK).astype(np.float32)
    assert cues(tone, start=48_100).start == 75
    blocks = [Block(now=t + 2, sound=Track(t * SAMPLE_RATE, tone, SAMPLE_RATE)) for t in (0, 10)]
    amplitude = run(AudioSaliency(), blocks).curves["audio"].values[:, 1]
    assert len(amplitude) == 300
    assert np.isnan(amplitude[50:250]).all()
    assert amplitude[251:299] == pytest.approx(1, abs=0.01)


def test_it_conforms_and_keeps_up_with_lagging_sound():
    check_operator(AudioSaliency, sample_stream(20))
    operator = AudioSaliency()
    sound = Track(0, np.ones(round((2 - SOUND_LAG) * SAMPLE_RATE), np.float32), SAMPLE_RATE)
    assert operator.lookahead <= 0.5
    assert operator.push(Block(now=2, sound=sound)).curves["audio"].stop >= 25 * 1.52
