import numpy as np
import pytest
from scipy import ndimage

from streamsal.saliency.visual import VisualSaliency, saliency_map
from streamsal.stream.block import Block, Pictures
from streamsal.stream.conformance import check_operator, sample_stream
from streamsal.stream.operator import run

PLACES = [(y, x) for y in (6, 18, 30) for x in (8, 24, 40, 56)]


def grey(frames):
    return np.full((frames, 3, 36, 64), 128, np.uint8)


def texture(seed):
    noise = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(36, 64)), 2, mode="wrap"
    )
    return 128 + 30 * noise / noise.std()


def panning(times, speed=8, seed=0):
    pixels, still = grey(len(times)), texture(seed)
    for picture, time in zip(pixels, times, strict=True):
        picture[0] = ndimage.shift(still, (0, speed * time), order=1, mode="grid-wrap")
    return pixels


def cues(times, pixels, now=3.0):
    return run(VisualSaliency(), [Block(now=now, pictures=Pictures(times, pixels))]).curves[
        "visual"
    ]


@pytest.mark.parametrize("odd", [(18, 24), (6, 56)])
@pytest.mark.parametrize("kind", ["moving", "coloured", "oriented"])
def test_the_odd_one_out_wins(kind, odd):
    pixels = grey(7)
    for frame, picture in enumerate(pixels):
        for y, x in PLACES:
            is_odd = (y, x) == odd
            x += frame - 3 if is_odd and kind == "moving" else 0
            tall, wide = (4, 1) if is_odd and kind == "oriented" else (1, 4)
            bar = np.s_[y - tall : y + tall, x - wide : x + wide]
            picture[0][bar] = 200
            if kind == "coloured":
                picture[2][bar] = 180 if is_odd else 76  # Red among green.
    found = saliency_map(pixels)
    assert found.shape == (36, 64)
    assert 0 <= found.min() < found.max() <= 1
    peaks = {(y, x): found[y - 3 : y + 3, x - 3 : x + 3].mean() for y, x in PLACES}
    assert peaks.pop(odd) > 1.1 * max(peaks.values())


def test_one_picture_is_enough_for_a_map():
    assert saliency_map(grey(1)).max() < 0.01


def test_motion_grows_with_speed():
    times = np.arange(75) / 25
    still, slow, fast = (
        cues(times, panning(times, v)).values[10:-10, 2].mean() for v in (0, 3, 12)
    )
    assert still < 1e-10
    assert 1e-6 < slow < fast / 4


@pytest.mark.parametrize(("rate", "held"), [(10, 1), (24, 2), (24, 3), (30, 1), (60, 5), (60, 1)])
def test_frame_rates_and_repeats_give_the_same_steady_motion(rate, held):
    times, smooth = np.arange(3 * rate) / rate, np.arange(75) / 25
    motion = cues(times, panning(np.arange(3 * rate) // held * held / rate)).values[10:-10, 2]
    assert motion.mean() == pytest.approx(
        cues(smooth, panning(smooth)).values[10:-10, 2].mean(), rel=0.15
    )
    # On threes a picture outlasts an exposure by half, which leaves some ripple.
    assert motion.std() < (0.3 if held == 3 else 0.2) * motion.mean()


@pytest.mark.parametrize("speed", [0, 8])
@pytest.mark.parametrize("frame", [36, 37])
def test_a_cut_is_not_motion(speed, frame):
    times = np.arange(75) / 25
    shots = [panning(times, speed, seed) for seed in (0, 1)]
    joined = cues(times, np.concatenate([shots[0][:frame], shots[1][frame:]])).values[:, 2]
    assert joined.max() <= 1.1 * max(cues(times, shot).values[:, 2].max() for shot in shots) + 1e-10


@pytest.mark.parametrize("bars", [np.s_[:, :, :7, :], np.s_[:, :, :, :8], np.s_[:, :, :, :21]])
def test_black_bars_are_no_contrast(bars):
    pixels = grey(25)
    pixels[:, :1][bars] = pixels[:, :1, ::-1, ::-1][bars] = 16
    assert saliency_map(pixels[:7]).max() < 0.01
    assert cues(np.arange(25) / 25, pixels, 1).values.max() < 1e-3


def test_missing_pictures_are_absent():
    times = np.concatenate([np.arange(25, 50), np.arange(200, 250)]) / 25
    curve = cues(times, panning(times), now=10)
    present = np.flatnonzero(~np.isnan(curve.values[:, 2])) + curve.start
    assert present.tolist() == [*range(24, 100), *range(200, 250)]


def test_it_conforms():
    assert VisualSaliency.lookahead <= 0.5
    check_operator(VisualSaliency, sample_stream(20, 29.97))
