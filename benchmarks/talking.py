"""Programmes like television, from real voices, music and footage. Needs the `training` extra."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.inputs import DATA
from benchmarks.planting import RATE, ffmpeg, samples
from training.speech import acoustics
from training.speech.corpus import Corpus, rms
from training.speech.sources import HELD_OUT, TRAINING

SECONDS = 360
_TUNING_PACKAGES = ("drascula", "festvox-ru", "fillets-ng-data-cs", "drascula-music", "etw-data")
# The speech detector's training heard none of the scoring sound.
_SOURCES = {
    "tuning": [source for source in TRAINING if source.package in _TUNING_PACKAGES],
    "scoring": HELD_OUT,
}
_UNREHEARSED = {"tuning": ["cold_corpus3"], "scoring": ["acoustic_corpus", "cold_corpus"]}
_FOOTAGE = {
    "tuning": [
        "films/tears_of_steel_battle.webm",
        "clips/intel_one_by_one.mp4",
        "clips/toronto_highway.mp4",
        "clips/mdn_flower.webm",
        "clips/cityCC0.mpg",
    ],
    "scoring": [
        "films/tears_of_steel_opening.mp4",
        "films/elephants_dream_opening.mp4",
        "clips/flickr_stevens.mp4",
        "clips/intel_car.mp4",
        "clips/mdn_friday.mp4",
    ],
}
_WIDTH, _HEIGHT, _FRAME_RATE = 128, 72, 25


def assemble(path: Path, group: str, seed: int) -> np.ndarray:
    """Write a programme of the group "tuning" or "scoring", and return its sound."""
    random = np.random.default_rng(seed)
    sound = np.concatenate(list(_items(group, random)))[: SECONDS * RATE]
    sound = (0.05 * sound).clip(-1, 1).astype(np.float32)
    raw = path.with_suffix(".f32")
    sound.tofile(raw)
    inputs = f"-f rawvideo -pix_fmt yuv420p -s {_WIDTH}x{_HEIGHT} -r {_FRAME_RATE} -i -".split()
    inputs += ["-f", "f32le", "-ar", RATE, "-i", raw]
    outputs = ["-t", SECONDS, "-preset", "ultrafast", "-c:a", "flac", path]
    ffmpeg(*inputs, *outputs, feed=b"".join(_shots(group, random)))
    raw.unlink()
    return sound


def _items(group: str, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Talk of up to 90 s, mostly over music, in turn with music alone."""
    corpus, length = _corpus(group), 0
    while length < SECONDS * RATE:
        talk = _talk(group, random, round(random.uniform(8, 90) * RATE))
        item = np.pad(talk, (round(random.uniform(5, 70) * RATE), 0))
        music = np.resize(next(corpus.draw("music", random)), len(item))
        music[: -len(talk)] *= acoustics.gain(random.uniform(-14, 0))
        music[-len(talk) :] *= acoustics.gain(random.uniform(-30, -6))
        length += len(item)
        yield item + music + random.normal(0, 0.01, len(item))


def _talk(group: str, random: np.random.Generator, length: int) -> np.ndarray:
    """A recording of unrehearsed talk, or lines whose pauses range from none to a dialogue's."""
    if random.random() < 0.2:
        talk = samples(DATA / "speech" / f"{random.choice(_UNREHEARSED[group])}.wav")
        return talk / rms(talk)
    lines, parts = _corpus(group).draw("voice", random), []
    usual_pause = random.choice([0.05, 0.2, 0.5, 1.2])
    while sum(map(len, parts)) < length:
        parts += [next(lines), np.zeros(round(random.exponential(usual_pause) * RATE), np.float32)]
    talk = acoustics.equalise(np.concatenate(parts), random, 4)
    talk = acoustics.reverberate(talk, random) if random.random() < 0.4 else talk
    return talk / rms(talk)


def _shots(group: str, random: np.random.Generator) -> Iterator[bytes]:
    """Stretches of 2 to 12 s, cut with no regard for the sound."""
    left = SECONDS * _FRAME_RATE
    while left > 0:
        frames = _frames(random.choice(_FOOTAGE[group]))
        count = min(round(random.uniform(2, 12) * _FRAME_RATE), len(frames))
        left -= count
        yield frames[random.integers(len(frames) - count + 1) :][:count].tobytes()


@cache
def _corpus(group: str) -> Corpus:
    return Corpus.load(_SOURCES[group])


@cache
def _frames(name: str) -> np.ndarray:
    scale = f"fps={_FRAME_RATE},scale={_WIDTH}:{_HEIGHT},format=yuv420p"
    raw = ffmpeg("-i", DATA / name, "-vf", scale, "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, _WIDTH * _HEIGHT * 3 // 2)
