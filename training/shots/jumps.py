"""Jump cuts: a take with stretches left out, and perhaps drawn figures acting in front of it."""

import cv2
import numpy as np

from training.shots.camera import HEIGHT, WIDTH, back_and_forth, ease, shoot, spread, wander
from training.shots.footage import SIZE, Take
from training.shots.hazards import skin

Random = np.random.Generator
_SPRITE = 24  # Pixels across each part of a figure.


def jump_frames(random: Random, start: int, stop: int, rate: float) -> list[int]:
    """Where to cut: now and then, or in a run of shots of four to nine frames."""
    frames, run = [], rate > 20 and random.random() < 0.3
    while True:
        gap = random.integers(4, 10) * max(rate / 30, 1) if run else spread(random, 0.4, 3) * rate
        if (start := start + max(int(gap), 4)) > stop - 4:
            return frames
        frames.append(start)


def jumping(random: Random, take: Take, count: int, rate: float, jumps: list[int]) -> np.ndarray:
    seconds = np.arange(count) / rate
    for jump in jumps:
        seconds[jump:] += spread(random, 0.5, 8)
    return _played(random, take, seconds, rate, jumps)


def startled(random: Random, take: Take, count: int, rate: float) -> np.ndarray:
    """One shot whose motion starts at full speed and dies away, as after a blow. It has no cut."""
    speeds, at = np.full(count, spread(random, 0.1, 1)), 0
    while (at := at + int(spread(random, 0.5, 1.5) * rate)) < count:
        speeds[at:] += spread(random, 2, 7) * random.uniform(0.4, 0.8) ** np.arange(count - at)
    return _played(random, take, np.cumsum(speeds) / max(rate, 24), rate, [])


def _played(
    random: Random, take: Take, seconds: np.ndarray, rate: float, jumps: list[int]
) -> np.ndarray:
    """The take at these moments, from a camera that stands still."""
    acted = len(take.frames) == 1 or random.random() < 0.5
    pace = 0 if acted and random.random() < 0.8 else max(take.rate, min(rate, 25))
    shown = back_and_forth(random.integers(len(take.frames)) + seconds * pace, len(take.frames))
    frames = take.frames
    if random.random() < 0.6:  # A closer view, which may be upright.
        height = int(SIZE[1] * random.uniform(0.5, 1))
        width = int(height * random.choice([16 / 9, 16 / 9, 4 / 3, 9 / 16]))
        top, left = (random.integers(room + 1) for room in (SIZE[1] - height, SIZE[0] - width))
        frames = frames[:, top : top + height, left : left + width]
    reel = shoot(random, frames, shown, rate, plain=True)
    if acted:
        _act(random, reel, seconds, jumps, take)
    _reframe(random, reel, rate, jumps)
    if random.random() < 0.12:  # On its side, as a phone stores upright video.
        reel = np.array([[cv2.resize(plane.T, (WIDTH, HEIGHT)) for plane in f] for f in reel])
    return reel


def cartoon(random: Random, take: Take, count: int, rate: float) -> np.ndarray:
    """One shot in which figures hold still, then move quickly in a few drawings. It has no cut."""
    still = np.full(count, random.integers(len(take.frames)))
    reel = shoot(random, take.frames, still, rate, plain=random.random() < 0.7)
    held = max(round(rate / random.choice([6, 8, 8, 12, 12, 24])), 1)
    moving = (random.random(count) < 0.5).repeat(random.integers(3, 7))[:count]
    seconds = np.cumsum(moving * random.uniform(0.4, 1.6, count)) * held / rate
    _act(random, reel, seconds.repeat(held)[:count] * spread(random, 0.7, 2), [], take)
    return reel


def verdict(reel: np.ndarray, jump: int, jumps: list[int]) -> float:
    """1 if a viewer would see this jump, 0 if it passes for motion, and NaN in between."""
    near = [at for at in range(max(jump - 3, 1), min(jump + 4, len(reel))) if at not in jumps]
    motion = max(abs(reel[at] - reel[at - 1]).sum(axis=0).mean() for at in near)
    change = abs(reel[jump] - reel[jump - 1]).sum(axis=0)
    share = (change > 3 + 0.2 * reel[jump, 0].std()).mean()
    stands_out = change.mean() / (motion + 0.05)
    if share > 0.04 and stands_out > (2.2 if share > 0.2 else 3):
        return 1
    return np.nan if share > 0.015 and stands_out > 1.5 else 0


def _reframe(random: Random, reel: np.ndarray, rate: float, jumps: list[int]) -> None:
    """Perhaps the camera is held in a hand, and perhaps the editor punches in at some jumps."""
    shake = (random.random() < 0.25) * spread(random, 0.1, 1.5)
    x, y = (shake * wander(random, len(reel), rate * spread(random, 0.3, 2)) for _ in "xy")
    scales = np.ones(len(reel))
    if random.random() < 0.2:
        for i, jump in enumerate(jumps):
            scales[jump:] = 1 if i % 2 else random.uniform(1.08, 1.4)
    for frame, across, down, scale in zip(reel, x, y, scales, strict=True):
        if across or scale > 1:
            matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, scale)
            matrix[:, 2] += across, down
            frame[:] = [cv2.warpAffine(p, matrix, (WIDTH, HEIGHT), borderMode=2) for p in frame]


def _act(
    random: Random, reel: np.ndarray, seconds: np.ndarray, jumps: list[int], take: Take
) -> None:
    """Draw a speaker, or hands among things on a table, as they are at these moments."""

    def sway(reach: float, period: float) -> np.ndarray:
        """Uneven in pace, so that there are pauses and sudden gestures."""
        turns = seconds / period * spread(random, 0.5, 2) + random.uniform(0, 99)
        turns = turns + random.uniform(0, 0.45) * np.sin(2 * turns)
        return reach * (np.sin(turns) + 0.4 * np.sin(2.3 * turns))

    size, wide = spread(random, 4, 11), random.choice([1, 1, 1, 1.33, 2.5])
    x = random.uniform(20, 44) + sway(size * spread(random, 0.05, 0.7), 1.5)
    y = random.uniform(9, 18) + sway(size * 0.1, 1)
    parts = []  # The centre, the two radii and the angle of each.
    if speaker := random.random() < 0.7:
        parts.append((x, y + 2.6 * size, 1.6 * size, 1.9 * size, sway(0.08, 1.5)))
        nod = sway(0.15 * size, 0.5)
        parts.append((x + sway(0.25 * size, 0.7), y + nod, 0.7 * size, size, sway(0.2, 0.8)))
    for _ in range(0 if speaker else random.integers(1, 4)):
        places = np.tile(random.uniform((8, 6), (56, 30)), (len(reel), 1))
        for jump in jumps:
            if random.random() < 0.4:  # Moved, or taken out of the picture.
                places[jump:] = random.uniform((0, 4), (64, 32)) + 99 * (random.random() < 0.3)
        parts.append((*places.T, spread(random, 4, 12), spread(random, 4, 10), random.normal()))
    for side in (-1, 1)[: random.integers(0 if speaker else 1, 3)]:
        hand = x + side * size + sway(size * 0.6, 0.5), y + 2.2 * size + sway(size, 0.45)
        parts.append((*hand, 0.4 * size, size * random.uniform(0.6, 1.6), side + sway(0.6, 0.5)))
    for part in parts:
        sprite = _sprite(random, take)
        poses = np.column_stack(np.broadcast_arrays(*part)).tolist()
        drawn = np.array([_posed(sprite, wide, *pose) for pose in poses]).transpose(0, 3, 1, 2)
        reel *= 1 - drawn[:, 3:]
        reel += drawn[:, :3]


def _sprite(random: Random, take: Take) -> np.ndarray:
    """A ragged, shaded disc with some of the take's detail: Y, U, V times cover, and cover."""
    y, x = np.mgrid[-1 : 1 : _SPRITE * 1j, -1 : 1 : _SPRITE * 1j]
    ragged = cv2.resize(random.uniform(1, 1.35, (4, 4)), (_SPRITE, _SPRITE))
    cover = ease((1 - np.hypot(x, y) * ragged) * 8)
    top, left = random.integers(SIZE[1] - _SPRITE), random.integers(SIZE[0] - _SPRITE)
    detail = take.frames[0, top : top + _SPRITE, left : left + _SPRITE, 0]
    colours = skin(random)[:, :_SPRITE, :_SPRITE]
    colours[0] += random.uniform(0, 60) + random.uniform(0, 1.5) * (detail - detail.mean())
    colours[0] *= 1 - (y < random.uniform(-2, 0)) * random.uniform(0.3, 0.8)  # Hair, or a sleeve.
    return np.dstack([*(colours * cover), cover]).astype(np.float32)


def _posed(
    sprite: np.ndarray, wide: float, x: float, y: float, across: float, down: float, angle: float
) -> np.ndarray:
    cos, sin = 2 / _SPRITE * np.cos(angle), 2 / _SPRITE * np.sin(angle)
    a, b, c, d = wide * across * cos, -wide * down * sin, across * sin, down * cos
    x = WIDTH / 2 + (x - WIDTH / 2) * wide**0.5
    matrix = np.array([[a, b, x - (a + b) * _SPRITE / 2], [c, d, y - (c + d) * _SPRITE / 2]])
    return cv2.warpAffine(sprite, matrix, (WIDTH, HEIGHT))
