"""The speech detector and an energy threshold against Silero VAD, and the detector's CPU time.

python -m benchmarks.speech [--mixes] [VIDEO...]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.inputs import DATA
from benchmarks.saliency_cost import seconds
from streamsal.pipeline.ingest import read_blocks
from streamsal.saliency.audio import AudioSaliency
from streamsal.settings import load_settings
from streamsal.speech.detector import WEIGHTS, SpeechDetector
from streamsal.stream.block import SAMPLE_RATE, STEP_RATE, Block, Track
from streamsal.stream.operator import run
from streamsal.stream.sound import STEP_SAMPLES
from training.speech.corpus import Corpus
from training.speech.mixer import Mixer
from training.speech.silero import silero
from training.speech.sources import HELD_OUT

FILES = {
    "Elephants Dream": ["films/elephants_dream_opening.mp4"],
    "Spontaneous speech": [
        f"speech/{name}.wav" for name in ("acoustic_corpus", "cold_corpus", "cold_corpus3")
    ],
    "Other clips with speech": [
        "broadcast/ac3_5.1_audio_only.ts",
        "broadcast/pts_rollover_tos.ts",
        "clips/flickr_stevens.mp4",
        "clips/mdn_friday.mp4",
    ],
    "Music and effects": [
        "films/big_buck_bunny.ts",
        "films/sol_levante.mp4",
        "films/tears_of_steel_battle.webm",
        "clips/flickr_tang_rot90.mp4",
        "clips/marathon.mkv",
        "clips/nasa_rocket.webm",
        "clips/news_stanley_cup_riot.mp4",
    ],
}
MIXES = range(10**6, 10**6 + 180)  # Their seeds: an hour.
PAUSE = range(5, STEP_RATE + 1)  # In steps: from 0.2 s to 1 s.
Detector = Callable[[np.ndarray], np.ndarray]


def blocks(path: Path) -> list[Block]:
    """The sound alone, in the ticks that the analysis gets."""
    ticks = read_blocks(str(path), load_settings(only="saliency"))
    return [Block(now=tick.now, sound=tick.sound) for tick in ticks]


def sound_of(path: Path) -> np.ndarray:
    return Block.join(blocks(path)).sound.values


def ours(samples: np.ndarray, weights: Path = WEIGHTS) -> np.ndarray:
    stream = Block(now=len(samples) / SAMPLE_RATE, sound=Track(0, samples, SAMPLE_RATE))
    speech = run(SpeechDetector(weights), [stream]).curves["speech"]
    return speech.values[: len(samples) // STEP_SAMPLES] > 0.5


def energy(samples: np.ndarray) -> np.ndarray:
    """Steps above the midpoint, in decibels, of the recording's quiet and loud levels."""
    steps = samples[: len(samples) // STEP_SAMPLES * STEP_SAMPLES].reshape(-1, STEP_SAMPLES)
    levels = np.log(np.convolve(steps.var(axis=1), np.ones(3), "same") + 1e-8)
    return levels > np.quantile(levels, [0.1, 0.9]).mean()


def pauses(speaking: np.ndarray) -> list[slice]:
    """The short gaps between two stretches of speech."""
    changes = np.flatnonzero(np.diff(speaking)) + 1
    edges = changes if speaking[0] else changes[1:]
    gaps = zip(edges[::2], edges[1::2], strict=False)
    return [slice(start, stop) for start, stop in gaps if stop - start in PAUSE]


def score(name: str, sounds: list[np.ndarray], detectors: dict[str, Detector]) -> None:
    references = [silero(samples) > 0.5 for samples in sounds]
    true = np.concatenate(references)
    for label, detector in detectors.items():
        verdicts = [detector(samples) for samples in sounds]
        pairs = list(zip(references, verdicts, strict=True))
        found = [not said[gap].all() for reference, said in pairs for gap in pauses(reference)]
        false = sum(reference[gap].all() for reference, said in pairs for gap in pauses(said))
        said = np.concatenate(verdicts)
        both = (said & true).sum()
        shares = (
            both / max(said.sum(), 1),
            both / max(true.sum(), 1),
            2 * both / max(said.sum() + true.sum(), 1),
            said[~true].mean(),
        )
        cells = [name, f"{len(true) / STEP_RATE:.0f}", f"{true.sum() / STEP_RATE:.0f}", label]
        cells += [f"{100 * share:.1f}" for share in shares]
        print("|", " | ".join([*cells, f"{sum(found)} of {len(found)}", str(false)]), "|")


def cost(path: Path) -> None:
    ticks = blocks(path)
    seconds(AudioSaliency, ticks[:4])  # Starts numba, which the analysis needs anyway.
    start_up = seconds(SpeechDetector, ticks[:4])
    share = median(seconds(SpeechDetector, ticks) for _ in range(9)) / ticks[-1].now
    print(f"{path.name}: {100 * share:.3f}% of a core, after {1000 * start_up:.0f} ms to start\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, help="Score these, not the shared footage.")
    parser.add_argument("--mixes", action="store_true", help="Fetch and mix held-out packages too.")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    groups = {path.name: [path] for path in arguments.videos} or {
        name: [DATA / file for file in files] for name, files in FILES.items()
    }
    cost(next(iter(groups.values()))[0])
    sounds = {name: [*map(sound_of, paths)] for name, paths in groups.items()}
    sounds["All of these"] = [samples for group in sounds.values() for samples in group]
    if arguments.mixes:
        corpus = Corpus.load(HELD_OUT)
        sounds["Held-out mixes"] = [Mixer(corpus, seed).mix().sound for seed in MIXES]
    columns = "Sound|Seconds|Of speech|Detector|Precision|Recall|F1|False alarms, %|Pauses found"
    print("|", columns.replace("|", " | "), "| False pauses |\n" + "|---" * 10 + "|")
    detectors = {"streamsal": partial(ours, weights=arguments.weights), "energy": energy}
    for name, group in sounds.items():
        score(name, group, detectors)


if __name__ == "__main__":
    main()
