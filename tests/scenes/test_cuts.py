import numpy as np
import pytest

from streamsal.events import Shot
from streamsal.scenes.features import ShotFeatures
from streamsal.scenes.history import SeenShot
from streamsal.scenes.marks import log_odds
from streamsal.scenes.settings import SceneSettings
from streamsal.stream.block import SAMPLE_RATE, Block, Track
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run

TIMES = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
NOISE = np.random.default_rng(0).normal(0, 0.01, len(TIMES))


def chord(root):
    partials = [root * note * harmonic for note in (1, 1.26, 1.5) for harmonic in range(1, 7)]
    return NOISE + 0.02 * np.sin(2 * np.pi * np.outer(TIMES, partials)).sum(axis=1)


@pytest.mark.parametrize(
    ("sound", "marks"),
    [
        (chord(220), {"cut:music"}),
        (np.where(TIMES < 3, chord(220), chord(239)), set()),
        (NOISE, set()),
        (0 * NOISE, set()),
        (NOISE * (np.abs(TIMES - 3) > 0.05), {"cut:junction"}),
    ],
    ids=["held notes", "other notes", "noise", "silence", "an inserted silence"],
)
def test_the_sound_at_a_cut_marks_it(sound, marks):
    cut = Shot(time=3, decided=3.1, transition="cut", start=3, end=3, confidence=1)
    stream = Block(now=6, sound=Track(0, sound.astype("f4"), SAMPLE_RATE), events=[cut])
    features = run(ShotFeatures(SceneSettings()), [stream]).features
    found = {(one.shot, name) for one in features for name in one.vectors if name != "sound"}
    assert found == {(1, mark) for mark in marks}
    check_operator(lambda: ShotFeatures(SceneSettings()), stream)


@pytest.mark.parametrize(("mark", "sign"), [("fade", 1), ("junction", 1), ("music", -1)])
def test_a_mark_counts_by_how_far_it_stands_out(mark, sign):
    def odds(marked):
        shots = [SeenShot(i, 2.0 * i, {mark} if i in marked else set()) for i in range(60)]
        return sign * log_odds(shots, range(30, 31))[0]

    assert odds([30]) > 0.4 and 0 <= odds(range(60)) < odds([30]) / 10
