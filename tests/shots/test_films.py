import pytest

from streamsal.evaluation.labels import read_labels
from streamsal.evaluation.shots import score_shots
from streamsal.events import Shot
from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from streamsal.shots.detector import ShotDetector
from streamsal.stream.operator import run
from tests.support import analysed, times


def shots(video):
    return run(ShotDetector(), read_blocks(str(video), load_settings(only="shots"))).select(Shot)


# Training has seen these films' shots, so the floors guard against damage and prove no more.
@pytest.mark.parametrize(
    ("film", "floor"),
    [
        ("big_buck_bunny.ts", 0.99),
        ("elephants_dream_opening.mp4", 0.99),
        ("sol_levante.mp4", 0.94),
        ("tears_of_steel_battle.webm", 0.97),
        ("tears_of_steel_opening.mp4", 0.99),
    ],
)
def test_accuracy(data, film, floor):
    video = data / "films" / film
    labels = read_labels(video.with_suffix(".shots.json"))
    found = [(shot.time, shot.transition != "cut") for shot in shots(video)]
    assert score_shots(found, labels, 2 * labels.frame_seconds).f1 >= floor


def test_each_slide_of_a_talk_is_a_shot(data):
    found = [(shot.transition, shot.time) for shot in shots(data / "faults" / "slides.mp4")]
    assert found == [("cut", 6.0 * slide) for slide in range(1, 8)]


def test_slides_that_are_one_frame_each(data, ffmpeg, tmp_path):
    ffmpeg("-i", data / "faults/slides.mp4", "-vf", "fps=1/6", path := tmp_path / "slides.mp4")
    assert times(analysed(path, only="shots")) == [6, 12, 18, 24, 30, 36, 42]
