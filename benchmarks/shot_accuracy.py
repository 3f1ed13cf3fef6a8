"""Shot detection against PySceneDetect: labelled films, spliced unseen clips, and single shots.

python -m benchmarks.shot_accuracy [films] [spliced] [kinds] [single] [--weights FILE]
"""

import argparse
import csv
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import spliced, staged
from benchmarks.inputs import DATA
from benchmarks.peers import BUILD, scenedetect
from streamsal.evaluation.labels import Labels, read_labels
from streamsal.evaluation.shots import Score, score_shots
from streamsal.events import Shot
from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from streamsal.shots import network
from streamsal.shots.detector import ShotDetector
from streamsal.stream.operator import run

FOLDER = BUILD / "shot_accuracy"
# Single shots that training never reads.
UNSEEN = (
    *("derf_tractor.webm", "intel_asl_book.mkv", "intel_asl_walk.mkv", "intel_bottle.mp4"),
    *("marathon.mkv", "mdn_flower.webm", "mdn_friday.mp4", "thorn_v1.m4v", "thorn_v2.m4v"),
    "toronto_highway.mp4",
)
STILL_CAMERA = ("intel_asl_book.mkv", "intel_asl_walk.mkv", "intel_bottle.mp4", "mdn_friday.mp4")
STILL_CAMERA += ("mdn_flower.webm",)
EDITED = ("cityCC0.mpg", "nasa_rocket.webm", "news_stanley_cup_riot.mp4")

Found = list[tuple[float, bool]]  # Each boundary's time, and whether it is said to be gradual.
Cases = dict[str, list[tuple[Path, Labels]]]


def ours(video: Path) -> Found:
    blocks = read_blocks(str(video), load_settings(only="shots"))
    shots = run(ShotDetector(), blocks).select(Shot)
    return [(shot.time, shot.transition != "cut") for shot in shots]


def theirs(video: Path) -> Found:
    """PySceneDetect's default, the adaptive detector."""
    with tempfile.TemporaryDirectory() as folder:
        listing = ["list-scenes", "--skip-cuts", "--output", folder, "--filename", "found.csv"]
        subprocess.run([scenedetect(), "-q", "-i", video, "detect-adaptive", *listing], check=True)
        with open(Path(folder) / "found.csv") as file:
            starts = [float(row["Start Time (seconds)"]) for row in csv.DictReader(file)]
    return [(start, False) for start in starts[1:]]


def films() -> Cases:
    return {
        video.stem: [(video, read_labels(labels))]
        for video in sorted((DATA / "films").iterdir())
        if video.suffix != ".json" and (labels := video.with_suffix(".shots.json")).exists()
    }


def splices() -> Cases:
    return _spliced(spliced.CONDITIONS, "spliced")


def kinds() -> Cases:
    """Each kind of boundary that is hard to find, and what is easily taken for one."""
    clips, still = _unseen(), [DATA / "clips" / name for name in STILL_CAMERA]

    def jumps(lengths: tuple[int, int], filters: str = "null") -> list[Callable]:
        make = partial(staged.jump_cuts, lengths=lengths, filters=filters)
        return [partial(make, clip, seed) for seed, clip in enumerate(still)]

    makers = {
        "jump cuts": jumps((15, 40)),
        "jump cuts in runs": jumps((4, 9)),
        "jump cuts, upright": jumps((15, 40), "crop=152:270,scale=304:540"),
        "jump cuts, 1080p with B frames": jumps((15, 40), "scale=1920:1080"),
        "slides": [partial(staged.slides, seed) for seed in range(8)],
        "split cuts": [partial(staged.split_cuts, clips, seed) for seed in range(4)],
        "lost frames": [partial(staged.lost_frames, clip) for clip in clips],
        "approaches": [partial(staged.approach, clip, seed) for seed, clip in enumerate(clips)],
        "dives": [partial(staged.dive, clip, seed) for seed, clip in enumerate(clips)],
    }
    cases = _spliced(spliced.KINDS, "kind")
    for name, each in makers.items():
        videos = [FOLDER / f"{name}-{i}.mp4" for i in range(len(each))]
        cases[name] = [(video, make(video)) for make, video in zip(each, videos, strict=True)]
    return cases


def _unseen() -> list[Path]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    return [spliced.shrink(DATA / "clips" / name, FOLDER) for name in UNSEEN]


def _spliced(conditions: dict[str, spliced.Condition], stem: str) -> Cases:
    clips = _unseen()
    cases: Cases = {}
    for seed, (name, condition) in enumerate([*conditions.items()] * 2):
        video = FOLDER / f"{stem}-{seed}.mp4"
        cases.setdefault(name, []).append((video, spliced.splice(clips, condition, seed, video)))
    return cases


def single_shots() -> Cases:
    cases: Cases = {"unseen": [], "trained on": []}
    for clip in sorted((DATA / "clips").iterdir()):
        if clip.name not in EDITED:
            cases["unseen" if clip.name in UNSEEN else "trained on"].append((clip, Labels([])))
    return cases


def compare(cases: Cases, detectors: list[Callable]) -> None:
    print(
        "| | Detector | F1 | Cuts F1 | Gradual F1 | Found | Missed | False |",
        "|---" * 8 + "|",
        sep="\n",
    )
    for detect in detectors:
        scores = {
            name: Score.total(
                score_shots(detect(video), labels, 2 * (labels.frame_seconds or 0))
                for video, labels in videos
            )
            for name, videos in cases.items()
        }
        for name, score in (scores | {"**all**": Score.total(scores.values())}).items():
            parts = (score, score.only(gradual=False), score.only(gradual=True))
            shares = ["-" if part.recall is None else f"{100 * part.f1:.1f}" for part in parts]
            who = "streamsal" if detect is ours else "PySceneDetect"
            print(f"| {name}", who, *shares, *map(len, score), sep=" | ", end=" |\n", flush=True)


def main() -> None:
    suites = {"films": films, "spliced": splices, "kinds": kinds, "single": single_shots}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"Any of {', '.join(suites)}; else all.")
    parser.add_argument("--weights", type=Path, help="Score these alone, not the shipped ones.")
    arguments = parser.parse_args()
    network.WEIGHTS = arguments.weights or network.WEIGHTS
    for name in arguments.suites or suites:
        print(f"\n{name}\n")
        compare(suites[name](), [ours] if arguments.weights else [ours, theirs])


if __name__ == "__main__":
    main()
