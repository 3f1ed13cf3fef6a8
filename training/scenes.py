"""Fit the network of the default scene method: `python -m training.scenes FOLDER`.

FOLDER holds, at any depth, pairs of NAME.npz (as `streamsal group` reads) and NAME.scenes.json.
Each programme is used whole, with each of its features alone, backwards, joined part of the way
through, in brief clips, and recut as a trailer; each as it is seen live and with hindsight.
Made-up programmes add what those lack: clean features, long scenes, and sets with few cameras.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from msgspec import Struct, structs

from streamsal.evaluation.scenes import read_scene_labels
from streamsal.scenes import chain
from streamsal.scenes.affinity import AffinityClassifier, windows
from streamsal.scenes.chain import LENGTHS, Network
from streamsal.scenes.grouper import Grouper
from streamsal.scenes.history import SeenShot
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.similarity import similarities
from streamsal.scenes.table import ShotTable, read_table
from streamsal.scenes.whole import review
from streamsal.stream.block import Block
from streamsal.stream.operator import run

MEMBERS, HIDDEN = 3, 12  # The scores of several small networks are averaged.
STEPS = 600
LEARNING_RATE = 0.02
DECAY = 2e-3
REAL_PER_STEP, MADE_PER_STEP = 10, 2
RUN = 70  # Shots of an example that are used at a time.
MADE_PROGRAMMES = 70
CLIPS = 6  # Of each programme.
DEADLINES = (30, 30, 10, 30, 30, 2)  # At which the views of a programme are seen, in turn.


class LabelledVideo(Struct, frozen=True):
    name: str
    table: ShotTable
    scenes: list[int]


class Example(Struct, frozen=True):
    """The cues of a run of shots, and the move that each one truly makes."""

    cues: np.ndarray
    moves: np.ndarray


class _EvidenceRecorder(AffinityClassifier):
    """Notes the cues of each shot just as the default method would see them."""

    def __init__(self) -> None:
        self.rows: list[np.ndarray] = []

    def judge(self, shots: Sequence[SeenShot], due: range) -> list[float | None]:
        known = [shot for shot in shots if shot.vectors]
        self.rows += list(chain.measure(known, similarities(known), due))
        return [None] * len(due)

    def review(self, shots: Sequence[SeenShot], count: int | None) -> dict[int, float]:
        for part, positions in windows(shots):
            self.judge(part, positions)
        return {}


def read_programmes(folder: Path) -> list[LabelledVideo]:
    return [read_labelled(path) for path in sorted(folder.rglob("*.npz"))]


def read_labelled(path: Path) -> LabelledVideo:
    table = read_table(path)
    _, scenes = read_scene_labels(path.with_suffix(".scenes.json")).align(table.edges)
    return LabelledVideo(f"{path.parent.name}/{path.stem}", table, scenes)


def examples(programme: LabelledVideo) -> list[Example]:
    return [
        _example(view, wait)
        for view, deadline in zip(_views(programme), cycle(DEADLINES))
        for wait in (deadline, None)
    ]


def made_examples() -> list[Example]:
    wholes = [make_programme(seed) for seed in range(MADE_PROGRAMMES)]
    clips = [make_clip(whole, seed) for seed, whole in enumerate(wholes)]
    trailers = [make_trailer(whole, seed) for seed, whole in enumerate(wholes[::3])]
    waits = cycle((30, None, 10, 30, None, 2, 30))
    return [_example(each, next(waits)) for each in (*wholes, *clips, *trailers)]


def make_programme(seed: int, shots: int = 100) -> LabelledVideo:
    """Scenes in which a few cameras take turns, with random lengths and amounts of noise."""
    random = np.random.default_rng(seed)
    width, usual = int(2 ** random.uniform(4, 8)), 5 + 100 * random.random() ** 3
    apart, noise, reuse = random.uniform((0, 0.15, 0), (1.6, 0.8, 1.3))
    scenes: list[int] = []
    rows: list[np.ndarray] = []
    while len(rows) < shots:
        scenes.append(len(rows))
        cameras = random.normal(size=width) + apart * random.normal(size=(64, width))
        count = int(random.integers(2, 6))
        camera = 0
        for _ in range(2 + int(random.gamma(3, (usual - 2) / 3))):
            camera = (camera + int(random.integers(1, count))) % count
            chosen = camera if random.random() < reuse else random.integers(count, 64)
            rows.append(cameras[chosen] + noise * random.normal(size=width))
    pace = random.uniform(max(np.log(15 / usual), -0.3), 3)  # However fast, a scene takes time.
    edges = np.append(0, random.lognormal(pace, 0.6, len(rows)).cumsum())
    table = ShotTable(edges[:-1], edges[1:], {"made": np.array(rows)})
    return LabelledVideo(f"made {seed}", table, scenes)


def make_clip(programme: LabelledVideo, seed: int) -> LabelledVideo:
    """Too few shots to show how alike those of one scene usually are."""
    random = np.random.default_rng(seed)
    first = int(random.integers(len(programme.table) - 30))
    return excerpt(programme, first, first + int(random.integers(6, 30)))


def excerpt(programme: LabelledVideo, first: int, stop: int) -> LabelledVideo:
    table = programme.table
    features = {name: rows[first:stop] for name, rows in table.features.items()}
    start, end = (times[first:stop] - table.start[first] for times in (table.start, table.end))
    scenes = [scene - first for scene in programme.scenes if first < scene < stop]
    return LabelledVideo(programme.name, ShotTable(start, end, features), [0, *scenes])


def make_trailer(programme: LabelledVideo, seed: int) -> LabelledVideo:
    """One scene of two minutes or so: a few brief shots from here, and a few from there."""
    random = np.random.default_rng(seed)
    table, pace = programme.table, random.uniform(-0.5, 0.6)
    firsts = random.integers(len(table), size=30)
    shots = np.concatenate([first + np.arange(random.geometric(0.3)) for first in firsts])
    edges = np.append(0, random.lognormal(pace, 0.6, len(shots)).cumsum())
    features = {name: rows[shots % len(table)] for name, rows in table.features.items()}
    return LabelledVideo(programme.name, ShotTable(edges[:-1], edges[1:], features), [0])


def fit(real: Sequence[Example], made: Sequence[Example], seed: int = 0) -> Network:
    """The mean of several networks, as one wide one."""
    random = np.random.default_rng(seed)
    members = [structs.astuple(_fit_member(real, made, random)) for _ in range(MEMBERS)]
    inner, inner_bias, outer, outer_bias = zip(*members, strict=True)
    mean = np.vstack(outer) / MEMBERS, np.mean(outer_bias, axis=0)
    return Network(np.hstack(inner), np.hstack(inner_bias), *mean)


def _fit_member(
    real: Sequence[Example], made: Sequence[Example], random: np.random.Generator
) -> Network:
    """Maximise the likelihood of the true paths with Adam."""
    shares = np.sqrt([len(example.cues) for example in real])  # So that short films count too.
    sample = np.concatenate([example.cues[::25] for example in real])
    mean, spread = sample.mean(axis=(0, 1)), sample.std(axis=(0, 1))
    weights = [
        random.normal(0, 0.7 / np.sqrt(len(mean)), (len(mean), HIDDEN)).astype(np.float32),
        np.zeros(HIDDEN, np.float32),
        random.normal(0, 0.1, (HIDDEN, 2)).astype(np.float32),
        np.array([0, -2], np.float32),
    ]
    momenta, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    for step in range(1, STEPS + 1):
        batch = [real[i] for i in random.choice(len(real), REAL_PER_STEP, p=shares / shares.sum())]
        batch += [made[i] for i in random.integers(len(made), size=MADE_PER_STEP)]
        gradients = _gradients(Network(*weights), _runs(batch, random), mean, spread)
        rate = LEARNING_RATE * (1 - (step - 1) / STEPS)
        for array, slope, momentum, square in zip(
            weights, gradients, momenta, squares, strict=True
        ):
            slope += DECAY * array * (array.ndim == 2)
            momentum += 0.1 * (slope - momentum)
            square += 0.01 * (slope**2 - square)
            array -= rate * momentum / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step) + 1e-16)
    inner = weights[0] / spread[:, None]
    return Network(inner, weights[1] - mean @ inner, *weights[2:])


def _runs(batch: Sequence[Example], random: np.random.Generator) -> Example:
    """A run from the start of a scene in each example, side by side; short ones are padded."""
    shape = (RUN, len(batch), LENGTHS)
    cues, moves = (np.zeros((*shape, n), np.float32) for n in (batch[0].cues.shape[2], 2))
    for column, example in enumerate(batch):
        starts = np.flatnonzero(example.moves[:, 0].any(axis=1))
        first = random.choice(starts[starts <= max(len(example.cues) - RUN // 2, 0)])
        count = min(RUN, len(example.cues) - first)
        cues[:count, column] = example.cues[first : first + count]
        moves[:count, column] = example.moves[first : first + count]
    return Example(cues, moves)


def _gradients(
    network: Network, runs: Example, mean: np.ndarray, spread: np.ndarray
) -> list[np.ndarray]:
    """Of the negative log likelihood per shot."""
    real = runs.moves.any(axis=(2, 3), keepdims=True)
    cues = ((runs.cues - mean) / spread).reshape(-1, len(mean))
    hidden = network.hidden(cues)
    chances = chain.move_chances(network.scores(hidden).reshape(runs.moves.shape) * real)
    error = ((chances - runs.moves) * real / real.sum()).reshape(-1, 2).astype(np.float32)
    back = (hidden > 0) * (error @ network.outer.T)
    return [cues.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)]


def _views(programme: LabelledVideo) -> Iterator[LabelledVideo]:
    table, scenes, end = programme.table, programme.scenes, programme.table.end[-1]
    features = {name: rows[::-1] for name, rows in table.features.items()}
    mirrored = ShotTable(end - table.end[::-1], end - table.start[::-1], features)
    backwards = LabelledVideo(programme.name, mirrored, [len(table) - first for first in scenes])
    for view in (programme, backwards):
        yield view
        for name, rows in view.table.features.items():
            yield structs.replace(view, table=structs.replace(view.table, features={name: rows}))
    yield excerpt(programme, scenes[len(scenes) // 3], len(table))
    yield from (make_clip(programme, len(table) + seed) for seed in range(CLIPS))
    yield from (make_trailer(programme, seed) for seed in (len(table), len(table) + 1))


def _example(programme: LabelledVideo, deadline: float | None) -> Example:
    """As it is seen within `deadline`, or without one with hindsight."""
    recorder, blocks = _EvidenceRecorder(), programme.table.blocks()
    if deadline:
        run(Grouper(recorder, deadline, ticked=False), blocks)
    else:
        review(Block.join(blocks), SceneSettings(), recorder)
    moves = np.zeros((len(recorder.rows), LENGTHS, 2), np.float32)
    state = 0
    for shot, move in enumerate(moves, start=1):
        opens = shot in programme.scenes
        move[state, chain.OPEN if opens else chain.JOIN] = 1
        state = 0 if opens else min(state + 1, LENGTHS - 1)
    return Example(np.array(recorder.rows), moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    programmes = read_programmes(parser.parse_args().folder)
    network = fit([one for each in programmes for one in examples(each)], made_examples())
    np.savez(chain.WEIGHTS_FILE, version=chain.WEIGHTS_VERSION, **structs.asdict(network))
    print(f"fitted on {len(programmes)} programmes: {chain.WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
