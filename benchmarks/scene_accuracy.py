"""How well scenes are found: `python -m benchmarks.scene_accuracy [sets] [bunny] [cost]`.

sets: accuracy against the deadline and with hindsight on the BBC and OVSD features, on features of
other kinds, and on trailers and clips cut from them; and how well confidence is calibrated.
bunny: the paper's table, the default method and its cost on Big Buck Bunny, from the video.
cost: the time that hindsight takes for an hour, and for ten.

The default method's network is fitted afresh for each programme, leaving that programme out.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, get_args

import numpy as np
from msgspec import structs

from benchmarks.inputs import DATA, FILMS
from streamsal.evaluation.scenes import SceneScores, read_scene_labels, score_blind, score_scenes
from streamsal.events import Scene, Shot
from streamsal.pipeline.ingest import read_blocks
from streamsal.pipeline.survey import survey
from streamsal.scenes.affinity import AffinityClassifier
from streamsal.scenes.bags import fit_vocabularies
from streamsal.scenes.chain import Network
from streamsal.scenes.features import ShotFeatures
from streamsal.scenes.grouper import Grouper, make_grouper
from streamsal.scenes.settings import Fusion, SceneSettings
from streamsal.scenes.table import ShotTable, group_table
from streamsal.scenes.whole import review
from streamsal.settings import load_settings
from streamsal.stream.block import Block
from streamsal.stream.operator import Operator, run
from training import scenes as training
from training.scenes import LabelledVideo

BUNNY = FILMS / "big_buck_bunny.ts"
DEADLINES = (2, 10, 30, 60)
UNBOUNDED = 86_400
BLIND_EVERY = {"bbc": 8, "ovsd": 12}
FEATURE_KINDS: dict[str, Callable[..., list[np.ndarray]]] = {
    "VGG19 alone": lambda vgg, hue, random: [vgg],
    "hue alone": lambda vgg, hue, random: [hue],
    "64 signed projections of VGG19": lambda vgg, hue, random: [
        vgg @ random.normal(size=(512, 64))
    ],
    "VGG19 as bits": lambda vgg, hue, random: [vgg > np.median(vgg, axis=0)],
    "8 hue counts": lambda vgg, hue, random: [hue.reshape(-1, 8, 32).sum(axis=2)],
    "both, 2 arrays of noise and a counter": lambda vgg, hue, random: [
        *(vgg, hue, random.normal(0, 100, vgg.shape), random.poisson(3, hue.shape)),
        np.arange(len(vgg)),
    ],
}


@cache
def programmes() -> list[LabelledVideo]:
    return training.read_programmes(DATA / "scenes")


@cache
def _examples() -> tuple[dict[str, list[training.Example]], list[training.Example]]:
    return {each.name: training.examples(each) for each in programmes()}, training.made_examples()


@cache
def network_without(name: str) -> Network:
    real, made = _examples()
    return training.fit([one for other in real if other != name for one in real[other]], made)


def held_out_scenes(
    programme: LabelledVideo,
    deadline: float | None = 30,
    granularity: float = 1,
    count: int | None = None,
) -> list[Scene]:
    """With hindsight where there is no deadline."""
    judge = AffinityClassifier(granularity, network_without(programme.name))
    blocks = programme.table.blocks()
    if deadline is None:
        return review(Block.join(blocks), SceneSettings(count=count), judge)
    return run(Grouper(judge, deadline, ticked=False), blocks).select(Scene)


def held_out(programme: LabelledVideo, *arguments: Any) -> list[int]:
    return [scene.shot for scene in held_out_scenes(programme, *arguments)]


def as_shipped(programme: LabelledVideo, deadline: float | None) -> list[int]:
    settings = SceneSettings(deadline=deadline or UNBOUNDED)
    return [scene.shot for scene in group_table(programme.table, settings)]


def by_graph(programme: LabelledVideo, deadline: float, *features: str) -> list[int]:
    settings = SceneSettings(method="stg", deadline=deadline, features=features)
    return [scene.shot for scene in group_table(programme.table, settings)]


def firsts(grouper: Operator, blocks: Iterable[Block]) -> list[int]:
    return [scene.shot for scene in run(grouper, blocks).select(Scene)]


def with_features(programme: LabelledVideo, make: Callable[..., list[np.ndarray]]) -> LabelledVideo:
    vgg, hue = (programme.table.features[name].astype(float) for name in ("vgg19", "hue"))
    arrays = make(vgg, hue, np.random.default_rng(0))
    table = structs.replace(programme.table, features=dict(zip("abcde", arrays, strict=False)))
    return structs.replace(programme, table=table)


def sets() -> None:
    heads = ("BBC: F", "F1", "OVSD: F", "F1", "Scenes:", "BBC", "OVSD")
    print(f"{'Mean over programmes, %':48}" + "".join(f"{head:>9}" for head in heads))

    def row(label: str, find: Callable[..., Iterable[int]], *arguments: Any) -> None:
        scores: dict[str, list[tuple[float, float]]] = {name: [] for name in BLIND_EVERY}
        counts = dict.fromkeys(BLIND_EVERY, 0)
        for each in programmes():
            found = {0, *find(each, *arguments)}
            score = score_scenes(found, each.scenes, len(each.table))
            scores[name := each.name.partition("/")[0]].append((score.f, score.boundary_f1))
            counts[name] += len(found)
        cells = np.concatenate([np.mean(pairs, axis=0) for pairs in scores.values()])
        numbers = "".join(f"{count:9}" for count in (sum(counts.values()), *counts.values()))
        print(f"{label:48}{_percent(cells)}{numbers}", flush=True)

    row("the labels", lambda each: each.scenes)
    row("blind", lambda each: range(0, len(each.table), BLIND_EVERY[each.name.partition("/")[0]]))
    for deadline in DEADLINES:
        row(f"default, {deadline} s", held_out, deadline)
    row("default, with hindsight", held_out, None)
    for label, wait in (("30 s", 30), ("with hindsight", None)):
        row(f"default as shipped, {label}", as_shipped, wait)
    row("default, told the count", lambda each: held_out(each, None, 1, len(each.scenes)))
    for deadline in (*DEADLINES, UNBOUNDED):
        row(f"graph on VGG19, {deadline} s", by_graph, deadline, "vgg19")
    row(f"graph on hue, {UNBOUNDED} s", by_graph, UNBOUNDED, "hue")
    for granularity in (0.5, 2):
        row(f"default, granularity {granularity}", held_out, 30, granularity)
    for label, make in FEATURE_KINDS.items():
        row(f"default on {label}", lambda each, make: held_out(with_features(each, make)), make)
    for name in ("vgg19", "hue"):
        pairs = [[set(by_graph(p, wait, name)) for wait in (30, UNBOUNDED)] for p in programmes()]
        both, live, batch = np.sum([(len(a & b), len(a), len(b)) for a, b in pairs], axis=0)
        print(f"graph on {name}: {live} boundaries at 30 s, {batch} in batch, {both} in both")
    for label, wait in (("30 s", 30), ("hindsight", None)):
        trailers = [training.make_trailer(each, seed=1) for each in programmes()]
        print(f"{label}: scenes in each trailer", [len(held_out(t, wait)) + 1 for t in trailers])
        made = [training.make_trailer(training.make_programme(s, 300), s) for s in range(200, 220)]
        print("  in each made-up one", [len(as_shipped(each, wait)) + 1 for each in made])
        clips = [len(held_out(clip, wait)) + 1 for clip in single_scenes()]
        print(f"  {clips.count(1)} of {len(clips)} single scenes stay whole: {sum(clips)} scenes")
        calibration(wait)


def single_scenes() -> list[LabelledVideo]:
    """Each true scene of five shots or more, as a clip of its own."""
    return [
        training.excerpt(each, first, stop)
        for each in programmes()
        for first, stop in pairwise(sorted({*each.scenes, len(each.table)}))
        if stop - first >= 5
    ]


def calibration(deadline: float | None) -> None:
    """How many of the boundaries of each confidence are right."""
    pairs = [pair for each in programmes() for pair in matched(each, deadline)]
    confidence, right = np.array(pairs).T
    bins, error = np.digitize(confidence, (0.45, 0.55, 0.65, 0.75)), 0.0
    for members in (bins == each for each in np.unique(bins)):
        said, true = confidence[members].mean(), right[members].mean()
        error += members.mean() * abs(said - true)
        print(f"  {members.sum():4} boundaries of mean confidence {said:.2f}: {true:.2f} are right")
    print(f"  expected calibration error {error:.3f}")


def matched(programme: LabelledVideo, deadline: float | None) -> Iterator[tuple[float, bool]]:
    """Each confidence, and whether a true boundary that no surer one took is within one shot."""
    free = set(programme.scenes) - {0}
    for scene in sorted(held_out_scenes(programme, deadline), key=lambda each: -each.confidence):
        near = [shot for shot in (scene.shot, scene.shot - 1, scene.shot + 1) if shot in free]
        free -= set(near[:1])
        yield scene.confidence, bool(near)


def cost() -> None:
    random = np.random.default_rng(0)
    widths = {"colour": 144, "layout": 384, "texture": 256, "sound": 52, "words": 512}
    for hours in (1, 10):
        edges = np.arange(1000 * hours + 1) * 3.6
        features = {name: random.random((len(edges) - 1, n), "f4") for name, n in widths.items()}
        whole = Block.join(ShotTable(edges[:-1], edges[1:], features).blocks())
        began = time.process_time()
        review(whole, SceneSettings(count=len(edges) // 8))
        print(f"{len(edges) - 1} shots in {hours} h: {time.process_time() - began:.2f} s of CPU")


def bunny() -> None:
    settings = load_settings(only="shots,scenes", scenes={"method": "stg"})
    decided = survey(str(BUNNY), load_settings(only="shots,scenes"))
    events = Block(events=decided.values.events)
    edges = [0, *(shot.time for shot in events.select(Shot)), decided.duration]
    shots, truth = read_scene_labels(BUNNY.with_suffix(".scenes.json")).align(np.array(edges))
    ticks = []
    for block in read_blocks(str(BUNNY), settings):
        known, events = events.split(block.now)
        ticks.append(structs.replace(block, events=known.events))

    def show(label: str, score: SceneScores) -> None:
        print(f"{label:48}{_percent(structs.astuple(score))}", flush=True)

    def row(label: str, found: list[int]) -> None:
        show(label, score_scenes([first - shots.start for first in found], truth, len(shots)))

    def described(features: ShotFeatures) -> list[Block]:
        return [Block.join([tick, features.push(tick)]) for tick in ticks] + [features.flush()]

    print(f"{'Big Buck Bunny, %':48}{'Coverage':>9}{'Overflow':>9}{'F':>9}{'F1':>9}")
    every, blind = score_blind(truth, len(shots))
    show(f"blind, every {every} shots", blind)
    own = described(ShotFeatures(SceneSettings()))
    row("default, as shipped", firsts(make_grouper(SceneSettings()), own))
    row("default, as shipped, with hindsight", [each.shot for each in decided.scene_changes])
    for deadline in DEADLINES:
        judge = AffinityClassifier(network=network_without("ovsd/01_big_buck_bunny"))
        row(
            f"default, fitted without this film, {deadline} s",
            firsts(Grouper(judge, deadline), own),
        )
    judge = AffinityClassifier(network=network_without("ovsd/01_big_buck_bunny"))
    reviewed = review(decided.values, SceneSettings(), judge)
    row("default, fitted without this film, hindsight", [scene.shot for scene in reviewed])

    fitted = described(ShotFeatures(settings.scenes, fit_vocabularies(ticks)))
    columns: dict[str, dict[str, Any]] = {name: {"fusion": name} for name in get_args(Fusion)}
    columns |= {"visual": {"features": ("sift",)}, "aural": {"features": ("mfcc",)}}
    columns["sum, balanced"] = {"balanced": True}
    for name, column in columns.items():
        graph = make_grouper(SceneSettings(method="stg", deadline=UNBOUNDED, **column))
        row(f"paper: {name}", firsts(graph, fitted))
    online = described(ShotFeatures(settings.scenes))
    row("paper: sum, words learnt online, 30 s", firsts(make_grouper(settings.scenes), online))

    for scenes in (SceneSettings(), settings.scenes):
        costs = []
        for _ in range(3):
            began = time.process_time()
            firsts(make_grouper(scenes), described(ShotFeatures(scenes)))
            costs.append((time.process_time() - began) / edges[-1])
        print(f"{scenes.method}: features and grouping take {np.median(costs):.3%} of one core")


def _percent(shares: Iterable[float]) -> str:
    return "".join(f"{100 * share:9.1f}" for share in shares)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sets", "bunny", "cost"):
        {"sets": sets, "bunny": bunny, "cost": cost}[part]()
