"""What the DINOv2 plugin adds to scene detection, and what it costs.

    python -m benchmarks.plugin_gain [VIDEO]

NAME.scenes.json beside the video holds `scene_starts`, `labelled_from` and `labelled_to`, in
seconds. It needs the plugin: pip install . plugins/dinov2
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np

from streamsal.evaluation.scenes import nearest_shots, score_blind, score_scenes
from streamsal.events import Scene, Shot
from streamsal.pipeline.survey import survey
from streamsal.plugins import load_operator
from streamsal.scenes.grouper import make_grouper
from streamsal.scenes.settings import SceneSettings
from streamsal.settings import load_settings
from streamsal.stream.block import Block
from streamsal.stream.conformance import sample_stream
from streamsal.stream.operator import run

FILM = Path(__file__).parents[2] / "shared" / "data" / "films" / "big_buck_bunny.ts"
PLUGINS = {"dinov2": {}}
NEAR = 5  # Shots; those further apart are rarely compared.


def timed_survey(video: Path, plugins: dict) -> tuple[Block, float]:
    began = time.process_time()
    programme = survey(str(video), load_settings(only="shots,signals,scenes", plugins=plugins))
    return programme.values, time.process_time() - began


def separation(vectors: dict[int, np.ndarray], truth: list[int], shots: range) -> float:
    """How often two near shots of one scene are more alike than two of different scenes."""
    have = np.array([shot for shot in shots if shot in vectors])
    rows = np.array([vectors[shot] for shot in have], float).reshape(len(have), -1)
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    scenes = np.searchsorted(truth, have - shots.start, "right")
    gaps, same = np.subtract.outer(have, have), np.equal.outer(scenes, scenes)
    likeness, near = rows @ rows.T, (gaps > 0) & (gaps <= NEAR)
    return float(np.greater.outer(likeness[near & same], likeness[near & ~same]).mean())


def main(video: Path) -> None:
    labels = json.loads(video.with_suffix(".scenes.json").read_text("utf-8"))
    timed_survey(video, {})  # Loads the kernels.
    _, plain_cost = timed_survey(video, {})
    plain_memory, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    run(load_operator("dinov2", "features", {}), [sample_stream(1)])
    loading = time.process_time() - began
    whole, cost = timed_survey(video, PLUGINS)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - plain_memory

    starts = np.array([0.0, *(shot.time for shot in whole.select(Shot))])
    shots = range(*nearest_shots([labels["labelled_from"], labels["labelled_to"]], starts))
    truth = [shot - shots.start for shot in nearest_shots(labels["scene_starts"], starts)]
    vectors: dict[str, dict[int, np.ndarray]] = {}
    for features in whole.features:
        for name, vector in features.vectors.items():
            vectors.setdefault(name, {})[features.shot] = vector
    built_in = tuple(name for name in vectors if name not in PLUGINS)

    every, blind = score_blind(truth, len(shots))
    scores = {f"a boundary every {every} shots": blind}
    for label, names in {"built in": built_in, "with dinov2": (), "dinov2 alone": PLUGINS}.items():
        scenes = run(make_grouper(SceneSettings(features=tuple(names))), [whole]).select(Scene)
        found = [scene.shot - shots.start for scene in scenes]
        scores[label] = score_scenes(found, truth, len(shots))
    print("| Features | Coverage/overflow F | Boundary F1 |\n|---|---|---|")
    for label, score in scores.items():
        print(f"| {label} | {100 * score.f:.1f} | {100 * score.boundary_f1:.1f} |")
    print("\n| Feature | Same scene told from another (AUC) |\n|---|---|")
    for name, by_shot in vectors.items():
        print(f"| {name} | {separation(by_shot, truth, shots):.3f} |")
    print(
        f"\nCPU for {whole.now:.0f} s and {len(starts)} shots: {plain_cost:.1f} s without the"
        f" plugin, {cost:.1f} s with it, and {loading:.1f} s to load it; {memory >> 10} MB more."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FILM)
