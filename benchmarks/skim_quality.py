"""What a 20% skim holds, live and from a file, beside random and evenly spaced selection.

    python -m benchmarks.skim_quality [planted] [scenes] [budget] [bursts] [edges] [adverts]

Everything runs through the whole engine with default settings. Planting needs ffmpeg, and
`edges` the `training` extra.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import broadcasters
from benchmarks.inputs import DATA
from benchmarks.planting import plant, plant_bursts
from streamsal.evaluation.content_labels import read_content_labels
from streamsal.evaluation.saliency import DRAWS, even_spans, random_spans
from streamsal.events import Skim
from streamsal.pipeline.survey import survey
from streamsal.settings import load_settings
from streamsal.skim.whole import select_skim
from streamsal.stream.block import STEP_RATE
from streamsal.stream.spans import Span, Spans

RATIO = 0.2
BUNNY = DATA / "films" / "big_buck_bunny.ts"
# The defaults were tuned on all of these. A busy one moves like the events.
FOOTAGE = {
    "flower": ["mdn_flower.webm"],
    "palms, flower": ["hoppe_palmtrees.mp4", "mdn_flower.webm"],
    "highway": ["toronto_highway.mp4"],
    "rocket": ["nasa_rocket.webm"],
    "city and more": ["cityCC0.mpg", "toronto_highway.mp4", "hoppe_palmtrees.mp4"],
    "dialogue scene": ["mdn_friday.mp4"],
    "busy: car park": ["intel_car.mp4"],
    "busy: walkers": ["flickr_stevens.mp4"],
    "busy: bottles": ["intel_bottle.mp4"],
    "busy: passers-by": ["intel_one_by_one.mp4"],
}


def skims(
    path: Path, ratio: float = RATIO, **tables: object
) -> tuple[float, list[Skim], list[Skim]]:
    """The programme's duration, its live skim and its file skim."""
    settings = load_settings(only="skim", ratio=ratio, **tables)
    values = survey(str(path), settings).values
    live = values.select(Skim)
    whole = select_skim(values, settings.saliency, settings.skim, ratio=ratio, duration=None)
    return values.now, live, whole


def beside_baselines(
    path: Path, score: Callable[[list[Span]], float], **tables: object
) -> list[float]:
    """The scores of the live skim, the file skim, random selection and even selection."""
    duration, live, whole = skims(path, **tables)
    random = np.random.default_rng(0)
    by_chance = np.mean([score(random_spans(duration, RATIO, random)) for _ in range(DRAWS)])
    return [score(spans(live)), score(spans(whole)), by_chance, score(even_spans(duration, RATIO))]


def spans(segments: list[Skim]) -> list[Span]:
    return [(segment.time, segment.end) for segment in segments]


def shared(chosen: list[Span], start: float, end: float) -> float:
    return sum(max(min(end, stop) - max(start, first), 0) for first, stop in chosen)


def planted() -> Iterator[str]:
    yield "Percent of planted events held, at least half of each; 15 in each 4 minutes"
    yield _row("", "live", "file", "random", "even")
    absences = (None, "sound", "picture", "text")
    held = np.zeros((len(FOOTAGE), len(absences), 4))
    for row, (name, clips) in enumerate(FOOTAGE.items()):
        for column, without in enumerate(absences):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "planted.mkv"
                events = plant(path, clips, 240, without, seed=500 + 4 * row + column)

                def share(chosen, events=events):
                    return np.mean([shared(chosen, a, b) >= (b - a) / 2 for _, a, b in events])

                held[row, column] = 100 * np.array(beside_baselines(path, share))
        yield _row(name, *held[row].mean(axis=0))
    calm = held[[not name.startswith("busy") for name in FOOTAGE]]
    for column, without in enumerate(absences):
        yield _row(f"calm, without {without or 'nothing'}", *calm[:, column].mean(axis=0))
    yield _row("calm, all", *calm.mean(axis=(0, 1)))


def bursts() -> Iterator[str]:
    yield "Of five bursts of 4 s in four still minutes, those of which 90% is held"
    yield _row("", "live", "file")
    for seed in range(4):
        with tempfile.TemporaryDirectory() as folder:
            events = plant_bursts(path := Path(folder) / "bursts.mkv", seed)
            both = map(spans, skims(path)[1:])
        held = (sum(shared(skim, a, b) >= 0.9 * (b - a) for _, a, b in events) for skim in both)
        yield _row(f"seed {seed}", *held)


def edges() -> Iterator[str]:
    from benchmarks.talking import assemble
    from training.speech.silero import silero

    yield "Percent of the edges of 10% and 20% skims that lie in Silero's speech"
    yield _row("", "live", "file", "chance")
    for group, seeds in (("tuning", range(6)), ("scoring", range(100, 110))):
        inside: tuple[list[bool], ...] = ([], [], [])
        for seed in seeds:
            with tempfile.TemporaryDirectory() as folder:
                speaking = silero(assemble(path := Path(folder) / "talk.mkv", group, seed)) > 0.5
                for ratio in (0.1, 0.2):
                    for found, skim in zip(inside, skims(path, ratio)[1:], strict=False):
                        steps = (np.ravel(list(Spans(spans(skim)))) * STEP_RATE).astype(int)
                        found += speaking[steps.clip(max=len(speaking) - 1)].tolist()
            inside[2].extend(speaking)
        yield _row(group, *(100 * np.mean(found) for found in inside))


def adverts() -> Iterator[str]:
    yield "Percent of a 20% skim that is adverts, on made channels without cues"
    yield _row("", "live", "file", "random", "even")
    rows = []
    for name in broadcasters.SCORING:
        video, labels = broadcasters.build(name)
        blocks = [(a, b) for a, b, kind in read_content_labels(labels) if kind == "advert"]

        def share(chosen, blocks=blocks):
            return 100 * sum(shared(chosen, *block) for block in blocks) / Spans(chosen).total

        rows.append(beside_baselines(video, share))
        yield _row(name, *rows[-1])
    yield _row("mean", *np.mean(rows, axis=0))


def scenes() -> Iterator[str]:
    labels = json.loads(BUNNY.with_suffix(".scenes.json").read_text())
    labelled = list(pairwise([labels["labelled_from"], *labels["scene_starts"]]))
    yield f"Big Buck Bunny (tuned on): labelled scenes touched, of {len(labelled)}"
    yield _row("", "live", "file", "random", "even")

    def touched(chosen: list[Span]) -> float:
        return sum(shared(chosen, *scene) > 0 for scene in labelled)

    for preset in ("smooth", "paper"):
        yield _row(preset, *beside_baselines(BUNNY, touched, skim={"preset": preset}))


def budget() -> Iterator[str]:
    yield "Big Buck Bunny: percent kept, the longest live delay, and the file skim's mean segment"
    yield _row("", "live 600s", "live end", "file", "delay s", "segment s")
    for preset in ("smooth", "paper"):
        for ratio in (0.05, 0.2, 0.5):
            settings = {"preset": preset, "include": ["credits"]}  # So that all of it earns.
            duration, live, whole = skims(BUNNY, ratio, skim=settings)
            kept = [100 * Spans(spans(skim)).total / duration for skim in (live, whole)]
            delay = max(segment.decided - segment.end for segment in live)
            mean = ratio * duration / len(whole)
            yield _row(
                f"{preset}, {ratio:.0%}", shared(spans(live), 0, 600) / 6, *kept, delay, mean
            )


def _row(name: str, *cells: object) -> str:
    return f"{name:30}" + "".join(f"{c:>10}" if isinstance(c, str) else f"{c:10.1f}" for c in cells)


if __name__ == "__main__":
    parts = {
        "planted": planted,
        "scenes": scenes,
        "budget": budget,
        "bursts": bursts,
        "edges": edges,
        "adverts": adverts,
    }
    for part in sys.argv[1:] or parts:
        for line in parts[part]():
            print(line, flush=True)
        print()
