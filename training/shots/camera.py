"""A second camera, pointed at a take: it crops, pans, zooms, shakes and grades.

A reel is float32 (frames, 3, height, width), with black and grey at zero and white at `WHITE`.
"""

import math

import cv2
import numpy as np

from streamsal.stream.block import PICTURE_HEIGHT as HEIGHT
from streamsal.stream.block import PICTURE_WIDTH as WIDTH
from training.shots.footage import SIZE, Take

WHITE = 219
ZERO = np.array([16, 128, 128], np.float32)[:, None, None]
# Coordinates in picture widths, from the centre.
Y, X = (np.mgrid[:HEIGHT, :WIDTH] - np.array([HEIGHT - 1, WIDTH - 1])[:, None, None] / 2) / WIDTH
Y, X = Y.astype(np.float32), X.astype(np.float32)


def spread(random: np.random.Generator, low: float, high: float) -> float:
    """A random value, as likely in one octave as in another."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def wander(random: np.random.Generator, count: int, period: float) -> np.ndarray:
    """Smooth noise of about unit size that turns every `period` frames."""
    phases = np.arange(count)[:, None] / period * random.uniform(0.5, 4, 4)
    return np.sin(phases + random.uniform(0, 7, 4)).sum(axis=1).astype(np.float32) * 0.7


def ease(progress: np.ndarray) -> np.ndarray:
    progress = progress.clip(0, 1)
    return progress * progress * (3 - 2 * progress)


def film(
    random: np.random.Generator, take: Take, count: int, rate: float, plain: bool
) -> np.ndarray:
    """`count` frames of a take, played back and forth. A `plain` camera leaves it as shot."""
    speed = take.rate / rate * (1 if plain or random.random() < 0.5 else spread(random, 0.6, 3))
    if speed < 1 and random.random() < 0.6:
        speed = 1
    last = len(take.frames) - 1
    played = random.integers(max(last - count * speed, 0) + 1) + np.arange(count) * speed
    if random.random() < 0.06:  # A few frames lost.
        played[random.integers(count) :] += random.integers(2, 5)
    return shoot(random, take.frames, back_and_forth(played, last + 1), rate, plain)


def back_and_forth(played: np.ndarray, length: int) -> np.ndarray:
    """The frames on show, where play turns round at either end."""
    return length - 1 - abs(played.astype(int) % max(2 * length - 2, 1) - length + 1)


def shoot(
    random: np.random.Generator, frames: np.ndarray, shown: np.ndarray, rate: float, plain: bool
) -> np.ndarray:
    count = len(shown)
    out = np.empty((count, HEIGHT, WIDTH, 3), np.uint8)
    if plain:
        distinct, order = np.unique(shown, return_inverse=True)
        for frame, index in zip(out, distinct, strict=False):
            cv2.resize(frames[index], (WIDTH, HEIGHT), frame, interpolation=cv2.INTER_AREA)
        return _reel(out[order])
    zoom, turn, x, y = _path(random, count, rate)
    mirror = random.choice([-1, 1])
    # Sampled once per pixel, fine detail shimmers as it does when ingest shrinks a large frame.
    fine = 2 if zoom.min() < 0.3 and random.random() < 0.4 else 1
    scale = SIZE[0] / (fine * WIDTH) / np.exp(zoom)
    cos, sin = scale * np.cos(turn), scale * np.sin(turn)
    maps = np.array(
        [[cos * mirror, -sin, (x + 0.5) * SIZE[0]], [sin * mirror, cos, (y + 0.5) * SIZE[1]]]
    )
    maps[:, 2] -= (maps[:, 0] * WIDTH + maps[:, 1] * HEIGHT) * fine / 2
    maps = np.ascontiguousarray(maps.transpose(2, 0, 1))
    moves = abs(np.diff([x * SIZE[0], y * SIZE[1]], prepend=np.nan)) / scale
    smears = np.nan_to_num(moves * random.uniform(-0.15, 0.3)).clip(0).astype(int).T.tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for i, (across, down) in enumerate(smears):
        size = (fine * WIDTH, fine * HEIGHT)
        seen = cv2.warpAffine(frames[shown[i]], maps[i], size, None, flags, cv2.BORDER_REFLECT)
        if across or down:
            seen = cv2.blur(seen, (2 * across + 1, 2 * down + 1))
        cv2.resize(seen, (WIDTH, HEIGHT), out[i], interpolation=cv2.INTER_AREA)
    return _reel(out)


def _reel(frames: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(frames.transpose(0, 3, 1, 2)) - ZERO


def _path(random: np.random.Generator, count: int, rate: float) -> np.ndarray:
    """The logarithm of the zoom, the roll, and the centre in widths and heights, for each frame."""
    path = np.zeros((4, count))
    seconds = np.arange(count) / rate
    if random.random() < 0.7:
        path[0] = spread(random, 0.1, 1.1)
        path[2:] = random.uniform(-0.5, 0.5, (2, 1)) * (1 - np.exp(-path[0, 0]))
    if random.random() < 0.3:  # A steady pan.
        path[2:] += seconds * random.normal(0, (1, 0.4))[:, None] * spread(random, 0.01, 0.7)
    if random.random() < 0.2:  # Following the action.
        size = spread(random, 0.02, 0.3)
        path[2:] += [size * wander(random, count, rate * spread(random, 0.7, 3)) for _ in "xy"]
    if random.random() < 0.2:  # Hand-held.
        size, period = spread(random, 0.002, 0.04), rate * spread(random, 0.08, 0.6)
        path[1:] += [size * wander(random, count, period) for _ in "rxy"]
    if random.random() < 0.2:
        begun = (seconds - random.uniform(-1, seconds[-1])) / spread(random, 0.2, 6)
        path[0] += random.uniform(0.1, 1) * ease(begun if random.random() < 0.5 else 1 - begun)
    if random.random() < 0.04:
        path[1] += seconds * random.normal(0, 0.5)
    if random.random() < 0.13:  # A jerk, or a whip pan.
        begun = (seconds - random.uniform(0, seconds[-1])) / spread(random, 0.15, 0.8)
        swing = ease(begun) if random.random() < 0.6 else begun.clip(0, 1)
        path[2:] += swing * random.normal(0, (0.6, 0.25))[:, None]
    if random.random() < 0.1:  # A knock, or the jump of a stabiliser.
        knock = random.normal(0, spread(random, 0.005, 0.03), (4, 1))
        path[:, random.integers(count) :] += knock
    return path


def magnified(frame: np.ndarray, scale: float, degrees: float = 0, across: float = 0) -> np.ndarray:
    """About its centre, and mirrored beyond its edges."""
    matrix = cv2.getRotationMatrix2D(((WIDTH - 1) / 2, (HEIGHT - 1) / 2), degrees, float(scale))
    matrix[0, 2] += across
    size, border = (WIDTH, HEIGHT), cv2.BORDER_REFLECT
    return np.array([cv2.warpAffine(plane, matrix, size, borderMode=border) for plane in frame])


def grade(random: np.random.Generator) -> np.ndarray:
    """A matrix over Y, U, V and 1 that changes exposure, contrast, saturation and hue."""
    gain, lift = random.uniform(0.7, 1.3), 0.0
    if (look := random.random()) < 0.13:
        gain = spread(random, 0.08, 0.5)
    elif look < 0.19:
        gain = random.uniform(0.25, 0.7)
        lift = random.uniform(0, WHITE * (1 - gain))
    elif look < 0.3:
        gain, lift = random.uniform(1, 1.6), -random.uniform(20, 70)
    colour = 0 if random.random() < 0.1 else gain * random.uniform(0.4, 1.4)
    hue = random.normal(0, 1)
    cos, sin = colour * math.cos(hue), colour * math.sin(hue)
    return np.array([[gain, 0, 0, lift], [0, cos, -sin, 0], [0, sin, cos, 0]], np.float32)


def graded(reel: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    out = (matrix[:, :3] @ reel.reshape(len(reel), 3, -1)).reshape(reel.shape)
    out[:, 0] = (out[:, 0] + matrix[0, 3]).clip(0, WHITE)
    return out
