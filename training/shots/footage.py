"""Raw material: the single shots of real footage, and drawn stand-ins for what it lacks."""

import json
import math
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

SIZE = (192, 108)
PITCH = 2  # A kind of drawn take.

# No programme mixes the halves, so a model trained on one can be scored on the other.
HALVES = (
    ("big_buck_bunny.ts", "elephants_dream_opening.mp4"),
    ("tears_of_steel_opening.mp4", "tears_of_steel_battle.webm", "sol_levante.mp4"),
)
# Clips by the stretches that hold one shot. The others are kept for benchmarks.shot_accuracy.
CLIPS = {
    "clips/cityCC0.mpg": [(0, 4.6), (4.68, 8)],
    "clips/flickr_stevens.mp4": [(0, 9), (9, 18)],
    "clips/flickr_tang_01.mp4": [(0, 4)],
    "clips/flickr_tang_rot90.mp4": [(0, 6), (6, 11), (11, 18)],
    "clips/hoppe_palmtrees.mp4": [(0, 5)],
    "clips/intel_car.mp4": [(3, 9), (14, 20), (24, 30)],
    "clips/intel_one_by_one.mp4": [(3, 22), (40, 72)],
    "clips/news_stanley_cup_riot.mp4": [(1.2, 4)],
    "broadcast/cea608_multichannel.ts": [(0, 6)],
    "broadcast/cea608_sintel.ts": [(6, 10)],
    "broadcast/phone_hevc10_rot90_vfr_editlist.mp4": [(0, 3)],
    "broadcast/phone_vfr.mp4": [(0, 2)],
}


class Take(NamedTuple):
    frames: np.ndarray  # uint8 (frames, height, width, Y U V)
    rate: float


def load_footage(data: Path, cache: Path, films: Collection[str]) -> list[list[Take]]:
    """The takes of each labelled film, in order, and last those of all the clips."""
    reels = []
    for film in (data / "films" / name for name in films):
        labels = json.loads(film.with_suffix(".shots.json").read_text())
        reels.append(_takes(film, _shots(labels), cache))
    clips = [take for name, spans in CLIPS.items() for take in _takes(data / name, spans, cache)]
    return [*reels, clips]


def _shots(labels: dict) -> list[tuple[float, float]]:
    edges = [(cut - 0.01, cut + 0.01) for cut in labels["cuts"]]
    edges += [(start - 0.3, end + 0.3) for start, end in labels["gradual"] + labels["unsure"]]
    edges = [(0, 0), *sorted(edges), (math.inf, math.inf)]
    return [(edges[i][1], edges[i + 1][0]) for i in range(len(edges) - 1)]


def _takes(path: Path, spans: list[tuple[float, float]], cache: Path) -> list[Take]:
    saved = [cache / f"{path.name}.{part}.npy" for part in ("frames", "times")]
    if not saved[1].exists():
        with av.open(str(path)) as container:
            decoded = [
                (frame.reformat(*SIZE, "yuv444p", interpolation="AREA").to_ndarray(), frame.time)
                for frame in container.decode(video=0)
            ]
        np.save(saved[0], np.array([planes.transpose(1, 2, 0) for planes, _ in decoded]))
        np.save(saved[1], [time - decoded[0][1] for _, time in decoded])
    frames, times = np.asarray(np.load(saved[0], mmap_mode="r")), np.load(saved[1])
    rate = (len(times) - 1) / times[-1]
    takes = [Take(frames[slice(*times.searchsorted(span))], rate) for span in spans]
    return [take for take in takes if len(take.frames) >= 8]


def drawn_take(random: np.random.Generator, kind: int | None = None) -> Take:
    """A still: heaped shapes, a title card, a pitch, a night sky, stripes or one flat colour."""
    width, height = SIZE

    def colour(spread: float = 40) -> list[float]:
        return [random.uniform(16, 235), *random.normal(128, spread, 2).clip(16, 240)]

    def point() -> tuple[int, int]:
        return int(random.integers(width)), int(random.integers(height))

    picture = np.empty((height, width, 3), np.uint8)
    picture[:] = colour()
    if kind is None:
        kind = random.choice(6, p=[0.3, 0.17, 0.2, 0.08, 0.1, 0.15])
    if kind == 0:
        spread = random.uniform(3, 30)
        for radius in np.sort(2 / random.uniform(0.03, 1, random.integers(15, 400)))[::-1]:
            corners = point() + random.normal(0, radius, (4, 2))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), colour(spread))
    elif kind == 1:
        if random.random() < 0.6:
            picture[:] = (random.choice([16, 16, 235]), 128, 128)
        ink, size = (235 if picture[0, 0, 0] < 128 else 16, 128, 128), random.uniform(0.4, 1.1)
        for line in range(random.integers(1, 4)):
            at = (int(random.integers(10, 60)), int(45 + 28 * size * line))
            cv2.putText(picture, words(random), at, 0, size, ink, 2, cv2.LINE_AA)
    elif kind == PITCH:
        picture[:] = (random.uniform(80, 200), *random.normal(112, 8, 2))
        mown = (np.arange(width) + np.arange(height)[:, None] * random.normal()) // 18 % 2
        picture[..., 0] += (mown * random.uniform(0, 14)).astype(np.uint8)
        crowd, player = int(random.integers(1, 40)), int(random.choice([1, 1, 2, 5]))
        picture[:crowd, :, 0] = random.integers(30, 150, (crowd, width))
        for _ in range(random.integers(1, 5)):
            cv2.line(picture, point(), point(), (220, 128, 128), 1, cv2.LINE_AA)
        for _ in range(random.integers(4, 22) // player + 1):
            cv2.ellipse(
                picture, point(), (player, 3 * player), 0, 0, 360, colour(), -1, cv2.LINE_AA
            )
    elif kind == 3:
        picture[:] = (random.uniform(16, 35), 130, 127)
        for _ in range(random.integers(20, 150)):
            cv2.circle(picture, point(), int(random.integers(1, 3)), colour(15), -1)
    elif kind == 4:
        for left in range(0, width, int(random.integers(15, 60))):
            picture[:, left:] = colour(60)
    return Take(picture[None], 25)


def flat_take(random: np.random.Generator) -> Take:
    """One colour, as on a slate or in a test signal."""
    colour = random.integers(16, 236, 3)
    if random.random() < 0.4:
        colour = (random.choice([16, 235, colour[0]]), 128, 128)
    return Take(np.full((1, *SIZE[::-1], 3), colour, np.uint8), 25)


def shaded_take(random: np.random.Generator) -> Take:
    """A smooth ramp with no detail, such as a sky or a backdrop."""
    angle, (y, x) = random.uniform(0, 2 * math.pi), np.mgrid[: SIZE[1], : SIZE[0]]
    along = x * math.cos(angle) + y * math.sin(angle)
    tint = random.choice([0, 20])
    ends = np.c_[random.uniform(16, 235, 2), random.normal(128, tint, (2, 2)).clip(16, 240)]
    share = ((along - along.min()) / np.ptp(along))[None, ..., None]
    return Take((ends[0] + share * (ends[1] - ends[0])).astype(np.uint8), 25)


def words(random: np.random.Generator) -> str:
    return "".join(random.choice(list("ABCDEFGHKLMNOPRSTUW aeinorst 0123"), random.integers(5, 18)))
