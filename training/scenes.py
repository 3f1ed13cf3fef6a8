"""Fit the network of the default scene method: `python -m training.scenes FOLDER`.

FOLDER holds, at any depth, pairs of NAME.npz (as `streamsal group` reads) and NAME.scenes.json.
Each programme is used whole, with each of its features alone, and joined part of the way through.
Made-up programmes add what those lack: clean features, long scenes, and sets with few cameras.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct, structs

from streamsal.evaluation.scenes import read_scene_labels
from streamsal.scenes import chain
from streamsal.scenes.affinity import AffinityClassifier
from streamsal.scenes.chain import LENGTHS, Network
from streamsal.scenes.grouper import Grouper
from streamsal.scenes.history import SeenShot
from streamsal.scenes.similarity import similarities
from streamsal.scenes.table import ShotTable, read_table
from streamsal.stream.operator import run

HIDDEN = 24
STEPS = 800
LEARNING_RATE = 0.03
DECAY = 3e-3
REAL_PER_STEP, MADE_PER_STEP = 6, 2
MADE_PROGRAMMES = 100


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
        self.rows += (chain.measure(known, similarities(known), position)[0] for position in due)
        return [None] * len(due)


def read_programmes(folder: Path) -> list[LabelledVideo]:
    return [read_labelled(path) for path in sorted(folder.rglob("*.npz"))]


def read_labelled(path: Path) -> LabelledVideo:
    table = read_table(path)
    _, scenes = read_scene_labels(path.with_suffix(".scenes.json")).align(table.edges)
    return LabelledVideo(f"{path.parent.name}/{path.stem}", table, scenes)


def examples(programme: LabelledVideo) -> list[Example]:
    return [_example(view) for view in _views(programme)]


def made_examples() -> list[Example]:
    return [_example(make_programme(seed)) for seed in range(MADE_PROGRAMMES)]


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
    edges = np.append(0, random.lognormal(random.uniform(0.7, 2), 0.6, len(rows)).cumsum())
    table = ShotTable(edges[:-1], edges[1:], {"made": np.array(rows)})
    return LabelledVideo(f"made {seed}", table, scenes)


def fit(real: Sequence[Example], made: Sequence[Example], seed: int = 0) -> Network:
    """Maximise the likelihood of the true paths with Adam."""
    random = np.random.default_rng(seed)
    sample = np.concatenate([example.cues[::5] for example in real])
    mean, spread = sample.mean(axis=(0, 1)), sample.std(axis=(0, 1))
    weights = [
        random.normal(0, 0.7 / np.sqrt(len(mean)), (len(mean), HIDDEN)).astype(np.float32),
        np.zeros(HIDDEN, np.float32),
        random.normal(0, 0.1, (HIDDEN, 2)).astype(np.float32),
        np.array([0, -2], np.float32),
    ]
    momenta, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    for step in range(1, STEPS + 1):
        batch = [real[i] for i in random.integers(len(real), size=REAL_PER_STEP)]
        batch += [made[i] for i in random.integers(len(made), size=MADE_PER_STEP)]
        gradients = _gradients(Network(*weights), batch, mean, spread)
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


def _gradients(
    network: Network, batch: Sequence[Example], mean: np.ndarray, spread: np.ndarray
) -> list[np.ndarray]:
    """Of the negative log likelihood per shot; a long programme counts by its length's root."""
    parts = []
    share = 1 / sum(len(example.cues) ** 0.5 for example in batch)
    for example in batch:
        cues = ((example.cues - mean) / spread).reshape(-1, len(mean))
        hidden = network.hidden(cues)
        scores = network.scores(hidden).reshape(example.moves.shape)
        chances, _ = chain.move_chances(scores, chain.first_belief())
        error = (chances - example.moves).reshape(-1, 2) * share / len(scores) ** 0.5
        error = error.astype(np.float32)
        back = (hidden > 0) * (error @ network.outer.T)
        parts.append((cues.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)))
    return [sum(arrays) for arrays in zip(*parts, strict=True)]


def _views(programme: LabelledVideo) -> Iterator[LabelledVideo]:
    table, scenes = programme.table, programme.scenes
    yield programme
    for name, rows in table.features.items():
        yield structs.replace(programme, table=structs.replace(table, features={name: rows}))
    first = scenes[len(scenes) // 3]
    features = {name: rows[first:] for name, rows in table.features.items()}
    start, end = (times[first:] - table.start[first] for times in (table.start, table.end))
    later = [scene - first for scene in scenes if scene >= first]
    yield LabelledVideo(programme.name, ShotTable(start, end, features), later)


def _example(programme: LabelledVideo) -> Example:
    recorder = _EvidenceRecorder()
    run(Grouper(recorder, deadline=30, ticked=False), programme.table.blocks())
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
