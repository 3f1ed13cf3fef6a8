"""Transitions that move, blur or cover the picture, from one reel to another of the same length."""

import cv2
import numpy as np

from training.shots.camera import HEIGHT, WHITE, WIDTH, X, Y, ease, magnified, spread
from training.shots.footage import words
from training.shots.hazards import skin
from training.shots.transitions import progress, wipe

Random = np.random.Generator


def push(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The new picture pushes the old one out, slides over it, is uncovered, or squeezes it."""
    flips, axis = (2, 3) if random.random() < 0.5 else (), 2 if random.random() < 0.4 else 3
    old, new = (np.flip(reel, flips).swapaxes(axis, 3) for reel in (old, new))
    count, _, height, width = old.shape
    style = random.choice(["push", "cover", "reveal", "squeeze"], p=[0.64, 0.13, 0.13, 0.1])
    shutter = random.choice([0, 0, 0, random.uniform(0.1, 0.6)])
    edges = width * (1 - np.r_[0, _swing(random, count), 1])
    x, rows = np.meshgrid(np.arange(width, dtype="f"), np.arange(3 * height, dtype="f"))
    out = np.empty(old.shape, np.float32)
    for i, edge in enumerate(edges[1:-1].tolist()):
        going, coming = x if style == "cover" else x + width - edge, x - edge * (style != "reveal")
        if style == "squeeze":
            going, coming = x * width / (edge + 0.01), coming * width / (width - edge + 0.01)
        a, b = (
            cv2.remap(reel[i].reshape(x.shape), at, rows, cv2.INTER_LINEAR, None, 1)
            for reel, at in ((old, going), (new, coming))
        )
        smear = 1 + int(shutter * (edges[i] - edges[i + 2]) / 2)
        out[i] = cv2.blur(a + (x + 1 - edge).clip(0, 1) * (b - a), (smear, 1)).reshape(out[i].shape)
    return np.flip(out.swapaxes(axis, 3), flips)


def whip(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The picture smears along one axis, as if swung, or blurs or turns to blocks, and changes."""
    style, most = random.random(), spread(random, 10, 50)
    travel = random.choice([0, 0, -1, 1]) * random.uniform(20, 90)
    out = _swapped(random, old, new)
    shares = _swing(random, len(old))
    for frame, share, strength in zip(out, shares, _hump(random, len(old)), strict=True):
        size = 1 + int(most * strength)
        for plane in frame:
            if style < 0.6:
                plane[:] = cv2.blur(
                    np.roll(plane, int(travel * (share - round(share))), 1), (size, 1)
                )
            elif style < 0.72:
                plane[:] = cv2.blur(plane, (1, 1 + size // 2))
            elif style < 0.9:
                plane[:] = cv2.GaussianBlur(plane, (0, 0), size / 8)
            else:
                blocks = plane[:: 1 + size // 6, :: 1 + size // 6]
                plane[:] = cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    return out


def zoom(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A rush into one picture and on out of the next, or the next growing as a rectangle."""
    if random.random() < 0.3:
        return _zoom(random, new[::-1], old[::-1])[::-1]
    return _zoom(random, old, new)


def _zoom(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    shares = _swing(random, len(old)).tolist()
    if random.random() < 0.2:
        grown = np.array([magnified(f, share + 0.01) for f, share in zip(new, shares, strict=True)])
        reach = np.maximum(abs(X), abs(Y) * WIDTH / HEIGHT)
        return np.where(2 * reach < np.reshape(shares, (-1, 1, 1, 1)), grown, old)
    most = spread(random, 2, 30)
    arriving = random.choice([1, 1 / spread(random, 1.3, 3), spread(random, 1.5, 6)])
    spin = random.choice([0, 0, 0, 1]) * random.normal(0, 120)
    return _swapped(
        random,
        _rush(random, old, most ** np.minimum(2 * np.array(shares), 1.2) ** 1.5, spin),
        _rush(random, new[::-1], arriving ** (2 - 2 * np.array(shares[::-1])), -spin)[::-1],
    )


def _rush(random: Random, reel: np.ndarray, scales: np.ndarray, spin: float = 0) -> np.ndarray:
    """Each frame at its scale, turning by up to `spin` degrees, and perhaps with radial blur."""
    shutter = [0] if random.random() < 0.5 else [0, 0.2, 0.4, 0.6]
    out, before = np.zeros_like(reel), 1.0
    for i, scale in enumerate(scales):
        for lag in shutter:
            turn = spin * ((i + 1 - lag) / len(reel)) ** 2
            out[i] += magnified(reel[i], scale * (before / scale) ** lag, turn) / len(shutter)
        before = scale
    return out


def dip(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A quick dip to black or white, perhaps out of a zoom or a blur, or behind an iris."""
    blank = np.zeros_like(old)
    blank[:, 0] = WHITE * (random.random() < 0.5)
    middle = min(max(round(len(old) * random.uniform(0.25, 0.7)), 1), len(old) - 1)
    halves = []
    for reel in (old[:middle], new[: middle - 1 : -1]):
        share = np.arange(1, len(reel) + 1, dtype=np.float32) / (len(reel) + random.uniform(0, 0.6))
        if (style := random.random()) < 0.2:
            reel = _rush(random, reel, spread(random, 1.3, 5) ** share**2)
        elif style < 0.4:
            sigmas = share * spread(random, 1, 5)
            reel = np.array(
                [
                    [cv2.GaussianBlur(p, (0, 0), s) for p in f]
                    for f, s in zip(reel, sigmas.tolist(), strict=True)
                ]
            )
        cover = ease(share * random.uniform(1, 1.2)) if random.random() < 0.4 else share
        cover = cover[:, None, None, None]
        if blank.any() and random.random() < 0.4:  # Overexposed, so that highlights go first.
            reel = reel * (1 + 3 * cover * np.array([1, 0, 0], np.float32)[:, None, None])
            reel = reel.clip(None, WHITE)
        halves.append(reel + cover * (blank[:1] - reel))
    return np.concatenate([halves[0], halves[1][::-1]])


def iris(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A circle or a box opens or closes on the new picture, or closes to black and opens again."""
    x, y = (axis - random.choice([0, 0, 1]).item() * random.normal(0, 0.1) for axis in (X, Y))
    x = x * float(random.choice([1, 1, 0.75, 0.32]))  # As other shapes of picture are stretched.
    order = np.hypot(x, y) if random.random() < 0.75 else np.maximum(abs(x), abs(y) * 1.78)
    order, share = order / order.max(), progress(random, len(old))
    soft = random.choice([0.02, spread(random, 0.03, 0.6)]).item()
    if random.random() < 0.25:
        seen = ((abs(2 * share - 1) ** random.uniform(1, 3) - order) / 0.02).clip(0, 1)
        return seen * np.where(share < 0.5, old, new)
    order = order if random.random() < 0.6 else 1 - order
    return old + ((share * (1 + soft) - order) / soft).clip(0, 1) * (new - old)


def tiles(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Rectangles switch one by one, perhaps by way of a colour and under moving titles."""
    across, down = random.integers(1, 9), random.integers(1, 6)
    turns = np.linspace(0, 1, max(across, 4 // down + 1) * down, dtype=np.float32)
    turns = (random.permutation(turns) if random.random() < 0.7 else turns).reshape(down, -1)
    order = cv2.resize(turns, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    if random.random() < 0.35:  # Of any size.
        for turn in random.random(random.integers(3, 10)):
            top, left = random.integers(HEIGHT - 8), random.integers(WIDTH - 12)
            order[top : top + random.integers(8, 24), left : left + random.integers(12, 40)] = turn
    soft = random.choice([0.001, 0.001, random.uniform(0.1, 0.4)]).item()
    done = np.linspace(0.01, 0.99, len(old), dtype=np.float32)[:, None, None, None]
    share = ((done * (1 + soft) - order) / soft).clip(0, 1)
    out = old + share * (new - old)
    if random.random() < 0.25:
        out += (abs(done - order) < random.uniform(0.05, 0.2)) * (skin(random)[:, :1, :1] - out)
    return _titled(random, out) if random.random() < 0.6 else out


def stinger(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A graphic sweeps in, hides the cut and sweeps out, as before a replay."""
    graphic = np.broadcast_to(skin(random), old.shape).copy()
    graphic[:, 1:] += random.normal(0, 25, (2, 1, 1)).astype(np.float32)
    graphic = _titled(random, graphic)
    edge = max(int(len(old) * random.uniform(0.3, 0.5)), 1)
    graphic[:edge] = wipe(random, old[:edge], graphic[:edge])
    graphic[-edge:] = wipe(random, graphic[-edge:], new[-edge:])
    return graphic


def _titled(random: Random, reel: np.ndarray) -> np.ndarray:
    """Large words cross the picture."""
    for _ in range(random.integers(1, 3)):
        text, size, y = words(random), random.uniform(0.6, 1.8), int(random.integers(20, 68))
        places = np.linspace(128, -14 * size * len(text), len(reel))[:: random.choice([-1, 1])]
        ink = np.array([random.choice([WHITE, WHITE, 20, 150]), 0, 0], np.float32)[:, None, None]
        for frame, x in zip(reel, places, strict=True):
            cover = np.zeros((2 * HEIGHT, 2 * WIDTH), np.uint8)
            cv2.putText(cover, text, (int(x), y), 0, size, (255,), 3)
            frame += cv2.resize(cover, (WIDTH, HEIGHT)) / np.float32(255) * (ink - frame)
    return reel


def _swing(random: Random, count: int) -> np.ndarray:
    """Progress that may also start at full speed and settle."""
    shares = progress(random, count).ravel()
    return 1 - (1 - shares) ** 2 if random.random() < 0.15 else shares


def _hump(random: Random, count: int) -> np.ndarray:
    return (1 - abs(np.linspace(-1, 1, count + 2)[1:-1])) ** random.uniform(0.7, 2)


def _swapped(random: Random, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A cut, a short mix or a whole dissolve, about the middle."""
    share = (progress(random, len(old)) - 0.5) * random.choice([1, 1, 2.5, 5, 99]).item() + 0.5
    return old + share.clip(0, 1) * (new - old)
