"""Retrain the shot detector: python -m training.shots"""

import argparse
import logging
import tempfile
from pathlib import Path

import cv2
import numpy as np

from streamsal.shots.network import VERSION, WEIGHTS
from streamsal.shots.transitions import KINDS, PAST
from training.fit import Examples, fit
from training.shots.examples import examples
from training.shots.footage import HALVES, load_footage
from training.shots.splicer import (
    CARDS,
    EXTREMES,
    FEATURELESS,
    GRAPHIC,
    JUMPY,
    QUICK,
    STARTLED,
    STEADY,
    TRYING,
    USUAL,
    Splicer,
)

log = logging.getLogger("training")

PROGRAMMES = 100  # Of half a minute each, in one batch.
BATCHES = {  # The styles of each batch, by the number that seeds it.
    **dict.fromkeys(range(28), USUAL),
    **dict.fromkeys(range(1000, 1014), TRYING),
    **dict.fromkeys(range(2000, 2004), CARDS),
    **dict.fromkeys(range(3000, 3008), EXTREMES),
    **dict.fromkeys(range(4000, 4014), GRAPHIC),
    **dict.fromkeys(range(5000, 5010), JUMPY),
    **dict.fromkeys(range(6000, 6008), QUICK),
    **dict.fromkeys(range(7000, 7004), STEADY),
    **dict.fromkeys(range(8000, 8006), STARTLED),
    **dict.fromkeys(range(9000, 9004), FEATURELESS),
}
CUTS_ONLY = (STARTLED, FEATURELESS)  # These have nothing to teach about gradual transitions.
# The steps that a verdict is read from count most; then come blankness and the kind.
EMPHASIS = np.r_[[0.03] * 4, [0.08] * 12, [0.025] * (PAST - 16), 0.3, [0.15] * len(KINDS)]


def batch(number: int, data: Path, cache: Path) -> Path:
    """The examples of one batch of programmes, made from one half of the films, on disk."""
    path = cache / f"batch-{number}.npz"
    if not path.exists():
        footage = load_footage(data, cache, HALVES[number % 2])
        seeds = range(number * PROGRAMMES, (number + 1) * PROGRAMMES)
        made = [examples(Splicer(footage, seed, BATCHES[number]).programme()) for seed in seeds]
        arrays = {
            f"{name}.{field}": np.concatenate([getattr(each[name], field) for each in made])
            for name in made[0]
            for field in Examples._fields
        }
        np.savez(partial := path.with_stem(f"partial-{number}"), **arrays)
        partial.replace(path)
        log.info("spliced batch %d", number)
    return path


def train(batches: dict[int, Path]) -> dict[str, np.ndarray]:
    def gather(name: str) -> Examples:
        paths = [batches[n] for n in batches if name == "cuts" or BATCHES[n] not in CUTS_ONLY]
        keys = (f"{name}.{field}" for field in Examples._fields)
        return Examples(*(np.concatenate([np.load(path)[key] for path in paths]) for key in keys))

    fitted = {
        "cuts": fit(gather("cuts"), np.ones(1), width=96, layers=2, taps=1, batch=512, epochs=12),
        "steps": fit(gather("steps"), EMPHASIS, width=64, layers=5, taps=3, batch=8, epochs=20),
    }
    return {f"{name}.{part}": array for name in fitted for part, array in fitted[name].items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[3] / "shared" / "data")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--half", type=int, choices=(0, 1), help="Use only these films.")
    parser.add_argument("--cache", type=Path, help="Keeps batches; empty it if features change.")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as temporary:
        cache = arguments.cache or Path(temporary)
        cache.mkdir(parents=True, exist_ok=True)
        numbers = [n for n in BATCHES if arguments.half in (None, n % 2)]
        weights = train({number: batch(number, arguments.data, cache) for number in numbers})
    np.savez(arguments.output, version=VERSION, **weights)


if __name__ == "__main__":
    main()
