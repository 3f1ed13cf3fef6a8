"""Retrain the speech detector: python -m training.speech"""

import argparse
import logging
from pathlib import Path

import numpy as np

from streamsal.speech.detector import VERSION, WEIGHTS
from training.fit import Examples, fit
from training.speech.corpus import Corpus
from training.speech.examples import examples
from training.speech.mixer import Mixer
from training.speech.silero import BUILD
from training.speech.sources import TRAINING

log = logging.getLogger("training")

HOURS = 30
MIXES = 180  # In an hour.


def hour(number: int, corpus: Corpus) -> Examples:
    """The examples of one hour of mixes, kept on disk."""
    path = BUILD / "examples" / f"{number}.npz"
    if not path.exists():
        seeds = range(number * MIXES, (number + 1) * MIXES)
        made = _join([examples(Mixer(corpus, seed).mix()) for seed in seeds])
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial := path.with_stem("partial"), **made._asdict())
        partial.replace(path)
        log.info("mixed hour %d", number + 1)
    with np.load(path) as saved:
        return Examples(**saved)


def _join(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    corpus = Corpus.load(TRAINING)
    everything = _join([hour(number, corpus) for number in range(HOURS)])
    weights = fit(everything, np.ones(1), width=96, layers=6, taps=3, batch=4, epochs=18)
    parts = {f"speech.{part}": array.astype(np.float16) for part, array in weights.items()}
    np.savez(arguments.output, version=VERSION, **parts)


if __name__ == "__main__":
    main()
