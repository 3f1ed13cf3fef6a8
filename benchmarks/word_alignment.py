"""Word-start error of forced alignment, beside spreading the words over their cues.

    python -m benchmarks.word_alignment [FOLDER]

The folder holds NAME.wav (16 kHz mono) and NAME.words.tsv (start, end, word). Cues are made from
the true word times, as a subtitler would make them: a few words each, with loose edges.
"""

import csv
import sys
import time
import wave
from pathlib import Path

import numpy as np

from benchmarks.inputs import DATA
from streamsal.stream.block import SAMPLE_RATE, Block, Caption, Track
from streamsal.stream.operator import run
from streamsal.text.saliency import TextSaliency
from streamsal.text.settings import TextSettings

SPEECH = DATA / "speech"

Truth = list[tuple[float, float, str]]


def read_recording(path: Path) -> tuple[np.ndarray, Truth]:
    with wave.open(str(path)) as file:
        if (file.getframerate(), file.getnchannels()) != (SAMPLE_RATE, 1):
            raise ValueError(f"{path.name} is not the 16 kHz mono recording of its word times")
        sound = np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)
    with path.with_suffix(".words.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    spoken = [row for row in rows if row["word"][:1].isalpha()]
    return sound, [(float(row["start"]), float(row["end"]), row["word"].strip()) for row in spoken]


def make_cues(truth: Truth, seed: int, slack: float) -> list[Caption]:
    """Cues of 4 to 14 words, ended by any long pause, whose edges are off by up to `slack`."""
    random = np.random.default_rng(seed)
    groups: list[Truth] = []
    size = 0
    for word in truth:
        if not groups or len(groups[-1]) == size or word[0] - groups[-1][-1][1] > 1:
            groups.append([])
            size = random.integers(4, 15)
        groups[-1].append(word)
    cues, previous = [], 0.0
    for group in groups:
        start = max(group[0][0] + random.uniform(-slack, slack), previous)
        previous = max(group[-1][1] + random.uniform(-slack, slack), start + 0.3)
        cues.append(Caption(start, start, previous, " ".join(word[2] for word in group), "en"))
    return cues


def word_starts(sound: np.ndarray, cues: list[Caption], align: bool) -> list[float]:
    stream = Block(now=len(sound) / SAMPLE_RATE, sound=Track(0, sound, SAMPLE_RATE), captions=cues)
    words = run(TextSaliency(TextSettings(align=align), timed=True), [stream]).words
    return [word.start for word in words]


def even_starts(cues: list[Caption]) -> np.ndarray:
    return np.concatenate(
        [np.linspace(cue.start, cue.end, len(cue.text.split()), endpoint=False) for cue in cues]
    )


def main(folder: Path) -> None:
    recordings = []
    for path in sorted(folder.glob("*.wav")):
        try:
            recordings.append(read_recording(path))
        except ValueError as error:
            print(f"left out: {error}", file=sys.stderr)
    methods = {
        "even spreading": lambda sound, cues: even_starts(cues),
        "spreading by length": lambda sound, cues: word_starts(sound, cues, align=False),
        "forced alignment": lambda sound, cues: word_starts(sound, cues, align=True),
    }
    print("| Cue edges | Method | Median, ms | Mean, ms | Within 100 ms | CPU ms per second |")
    print("|---|---|---|---|---|---|")
    for slack in (0.0, 0.3):
        for name, method in methods.items():
            errors, seconds, began = [], 0.0, time.process_time()
            for sound, truth in recordings:
                for seed in range(3):
                    starts = method(sound, make_cues(truth, seed, slack))
                    errors += [abs(a - b[0]) for a, b in zip(starts, truth, strict=True)]
                    seconds += len(sound) / SAMPLE_RATE
            cost, millis = (time.process_time() - began) / seconds, 1000 * np.array(errors)
            print(
                f"| {f'off by up to {slack} s' if slack else 'exact'} | {name}"
                f" | {np.median(millis):.0f} | {millis.mean():.0f} | {np.mean(millis <= 100):.0%}"
                f" | {1000 * cost:.1f} |"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SPEECH)
