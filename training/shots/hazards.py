"""What changes a picture without ending its shot. Each hazard alters the start of a reel."""

import cv2
import numpy as np

from training.shots.camera import HEIGHT, WHITE, WIDTH, X, Y, ease, magnified, spread, wander
from training.shots.footage import words

Random = np.random.Generator


def flash(random: Random, reel: np.ndarray, rate: float) -> None:
    """One flash, or a pack of photographers."""
    later = random.integers(2, 2 * rate + 3, random.choice([0, 0, 0, 3, 10]))
    for start in (0, *later):
        held = max(round(random.choice([0, 0, 0.04, 0.08, 0.12]) * rate), 1)
        tail = 0.5 ** np.arange(1, random.choice([1, 1, 3, 5]))
        if not len(later) and random.random() < 0.3:  # A blast that dies away.
            tail = np.linspace(0.8, 0, int(spread(random, 0.2, 1.2) * rate)) ** random.uniform(1, 3)
        reach = _pool(random)
        if held == 1 and random.random() < 0.25:  # A rolling shutter catches part of it.
            reach = reach * (random.choice([-1, 1]) * Y > random.uniform(-0.2, 0.2))
        _light(random, reel[start:], np.r_[np.ones(held), tail], reach)


def strobe(random: Random, reel: np.ndarray, rate: float) -> None:
    cycles = np.arange(random.uniform(0.5, 4) * rate) / max(rate / spread(random, 2, 13), 2)
    _light(random, reel, cycles % 1 < random.uniform(0.15, 0.5), _pool(random))


def light_show(random: Random, reel: np.ndarray, rate: float) -> None:
    """Coloured lamps that switch, over a stage that stays in view."""
    at, stop = 0, min(random.uniform(1, 5) * rate, len(reel))
    while at < stop:
        part = reel[at : (at := at + 1 + int(spread(random, 0.08, 1) * rate))]
        reach = _pool(random)
        part *= random.uniform(0.35, 0.9) + reach * random.uniform(0, 1.2)
        part[:, 1:] += (part[:, :1] + 10) * reach * random.normal(0, 0.25, (2, 1, 1))
        part[:, 0] += reach * random.uniform(0, 30)


def explosion(random: Random, reel: np.ndarray, rate: float) -> None:
    """A ball of fire or smoke that swells and dies away."""
    count = min(int(spread(random, 0.3, 2) * rate) + 1, len(reel))
    age = np.arange(1, count + 1, dtype=np.float32)[:, None, None] / count
    strength = np.minimum(age / random.uniform(0.01, 0.25), 1) * (1 - age) ** random.uniform(0.5, 2)
    radius = spread(random, 0.15, 0.7) * age ** random.uniform(0, 0.6)
    distance = np.hypot(X - random.uniform(-0.4, 0.4), Y - random.uniform(-0.2, 0.2))
    billows = 1 + 0.3 * (_cloud(random, 8) * (1 - age) + _cloud(random, 8) * age)
    cover = (1.6 * strength * np.exp(-((distance * billows / radius) ** 2))).clip(0, 0.97)
    colour = (WHITE, -30, 20) if random.random() < 0.7 else (random.uniform(40, 200), 0, 0)
    part = reel[:count]
    part *= 1 + random.uniform(0, 1) * strength[:, None]
    part += cover[:, None] * (np.array(colour, np.float32)[:, None, None] - part)


def fireworks(random: Random, reel: np.ndarray, rate: float) -> None:
    for start in (0, *random.integers(0, 3 * rate, random.integers(5))):
        part, centre = reel[start : start + int(rate)], random.uniform((10, 5), (54, 25))
        sparks = random.normal(0, spread(random, 3, 12), (150, 2))
        colour, glow = np.r_[1, random.normal(0, 0.2, 2)][:, None, None], random.uniform(0, 50)
        for i, frame in enumerate(part):
            x, y = (centre + sparks * ((i + 1) / rate) ** 0.4).T.astype(int)
            lit = np.zeros((HEIGHT, WIDTH), np.float32)
            np.add.at(lit, (y % HEIGHT, x % WIDTH), 90 * (1 - i / rate))
            frame += colour * (lit + glow * np.exp(-8 * i / rate))


def crossing(random: Random, reel: np.ndarray, rate: float) -> None:
    """Something close to the lens passes, and may hide everything for a moment."""
    count = max(int(spread(random, 0.25, 2) * rate), 5)
    wide, tall = spread(random, 0.12, 0.9), spread(random, 0.25, 2)
    angle = random.choice([0, np.pi]) + random.normal(0, 0.4)
    along, aside = X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)
    coat, soft = skin(random), spread(random, 0.01, 0.15)
    if random.random() < 0.25:  # A flat, straight-edged bar.
        coat, soft, tall, along = coat[:, :1, :1], 0.01, 99, X * np.sign(np.cos(angle))
    for frame, place in zip(reel, np.linspace(-1, 1, count) * (0.6 + wide), strict=False):
        edge = wide * (1 - np.hypot((along - place) / wide, aside / tall))
        moved = np.roll(coat, int(place * WIDTH * np.cos(angle)), axis=2)
        frame += (edge / soft).clip(0, 1) * (moved - frame)


def focus(random: Random, reel: np.ndarray, rate: float) -> None:
    count, most = int(spread(random, 0.6, 4) * rate), spread(random, 0.6, 2.5)
    for frame, sigma in zip(reel, most * np.sin(np.linspace(0, 3.1, count)) + 0.1, strict=False):
        frame[0] = cv2.GaussianBlur(frame[0], (0, 0), sigma)


def caption(random: Random, reel: np.ndarray, rate: float) -> None:
    """A title, a lower third or an inset that pops or fades on and off."""
    style, ink = random.random(), skin(random)
    cover = np.zeros((4 * HEIGHT, 4 * WIDTH), np.uint8)
    if style < 0.4:
        at = (int(random.integers(10, 80)), int(random.integers(40, 135)))
        size = spread(random, 0.5, 1.9)
        for line in range(random.choice([1, 1, 2])):
            place = at[0], at[1] - int(30 * size * line)
            cv2.putText(cover, words(random), place, 0, size, (255,), int(2 + 1.5 * size))
        ink = np.array([WHITE, 0, 0], np.float32)[:, None, None]
    elif style < 0.8:
        top, left = random.integers(98, 122), random.integers(0, 30)
        cover[top : top + random.integers(18, 40), left : random.integers(150, 290)] = 255
        ink[0, top // 4 + 2 : top // 4 + 4] = random.uniform(0, WHITE, WIDTH)
    else:
        top, left = random.integers(5, 70), random.integers(5, 150)
        cover[top : top + random.integers(35, 65), left : left + random.integers(55, 105)] = 255
    cover = cv2.resize(cover, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255)
    part = reel[: int(random.uniform(0.7, 5) * rate)]
    edge = np.minimum(np.arange(len(part)), np.arange(len(part))[::-1]).astype(np.float32) + 1
    shown = (edge / max(random.choice([0, 0, 0.3, 0.8]) * rate, 1)).clip(0, 1)
    part += shown[:, None, None, None] * cover * (ink - part)


def subtitles(random: Random, reel: np.ndarray, rate: float) -> None:
    """Lines of text that replace one another, perhaps on a box."""
    size, y = spread(random, 0.35, 0.9), int(random.choice([134, 134, 120, 90, 24]))
    box, at = random.choice([0, 0, 0.6, 1]), 0
    ink = np.array([WHITE, *random.choice([0, 0, 1]) * random.normal(0, 40, 2)], np.float32)
    for _ in range(random.integers(2, 6)):
        text, cover = words(random) + words(random), np.zeros((4 * HEIGHT, 4 * WIDTH), np.uint8)
        (width, height), _ = cv2.getTextSize(text, 0, size, 2)
        left = max(2 * WIDTH - width // 2, 0)
        cv2.putText(cover, text, (left, y), 0, size, (255,), 2)
        cover = cv2.resize(cover, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255)
        part = reel[at : (at := at + int(spread(random, 0.4, 2) * rate))]
        part[..., max(y - height, 0) // 4 : y // 4 + 2, left // 4 : WIDTH - left // 4] *= 1 - box
        part += cover * (ink[:, None, None] - part)


HAZARDS = [flash] * 4 + [caption, crossing, explosion] * 2
HAZARDS += [caption, subtitles, strobe, light_show, fireworks, focus]


def relight(random: Random, reel: np.ndarray, rate: float) -> None:
    """The lights of one shot go up or down, at once or slowly, and stay so."""
    length = 0.01 if random.random() < 0.4 else spread(random, 0.1, 2.5) * rate
    dim = ((np.arange(len(reel), dtype=np.float32) - random.integers(len(reel))) / length).clip(
        0, 1
    )
    dim = (dim if random.random() < 0.4 else 1 - dim)[:, None, None, None]
    reach = 0.6 + 0.4 * _pool(random) if random.random() < 0.5 else 1
    reel *= spread(random, 1, 1.6) * (1 - dim * reach * random.uniform(0.3, 0.88))
    reel[:, 1:] += (
        dim * reel[:, :1] * random.normal(0, spread(random, 0.03, 0.3), (2, 1, 1)).astype("f")
    )
    if random.random() < 0.3:  # As a brightness control does it.
        reel[:, :1] += (1 - dim) * random.uniform(20, 90)


def recolour(random: Random, reel: np.ndarray, rate: float) -> None:
    """The lights of one shot drift to another colour, and perhaps to another level."""
    frames = np.arange(len(reel), dtype=np.float32)[:, None, None, None]
    done = ((frames - random.integers(len(reel))) / (spread(random, 0.3, 3) * rate)).clip(0, 1)
    reel[:, 1:] *= 1 - done * random.random()
    reel[:, 1:] += done * reel[:, :1] * random.normal(0, 0.2, (2, 1, 1)).astype(np.float32)
    reel[:, :1] += done * random.normal(0, 25)


def dimmer(random: Random, reel: np.ndarray, rate: float) -> None:
    """Lights, or the camera's iris, going slowly up and down all through one shot."""
    knots = np.cumsum([0] + [spread(random, 0.4, 2.5) * rate for _ in range(24)])
    levels = np.repeat([spread(random, 0.2, 1.5) for _ in range(13)], 2)[:25]
    reel *= np.interp(range(len(reel)), knots, levels).astype(np.float32)[:, None, None, None]


def glare(random: Random, reel: np.ndarray, rate: float) -> None:
    """A burst of light over the whole picture, which takes a while to die away."""
    part = reel[random.integers(len(reel)) :][: int(spread(random, 0.3, 1.5) * rate)]
    dying = np.linspace(1, 0, len(part), dtype=np.float32) ** random.uniform(1, 2.5)
    part[:, 0] += dying[:, None, None] * random.uniform(70, 210)


LIGHTING = [dimmer, dimmer, dimmer, recolour, recolour, relight, glare, glare]


def leaving(random: Random, reel: np.ndarray, rate: float) -> None:
    """Someone large in the foreground walks out of one shot, or into it."""
    frames = np.arange(len(reel), dtype=np.float32)[:, None, None]
    gone = (frames - random.integers(len(reel))) / (spread(random, 0.25, 2) * rate)
    place = random.uniform(0.15, 0.5) + ease(gone * random.choice([-1, 1]))
    away = np.hypot((X * random.choice([-1, 1]) - place) / spread(random, 0.2, 0.45), 2 * (Y - 0.1))
    reel += ease(6 - 6 * away)[:, None] * (skin(random) - reel)


def actors(random: Random, reel: np.ndarray, rate: float) -> None:
    """Figures that move about in front of one shot."""
    for _ in range(random.integers(1, 4)):
        size, coat, period = (
            spread(random, 0.03, 0.22),
            skin(random),
            spread(random, 0.4, 4) * rate,
        )
        x, y = (wander(random, len(reel), period) * reach for reach in (0.25, 0.06))
        away = ((X - x[:, None, None]) / size) ** 2 + ((Y - y[:, None, None]) / size / 1.7) ** 2
        skins = np.concatenate([coat] * 3, axis=2)
        for frame, cover, left in zip(reel, ease(4 - 4 * away), (1 - x) * WIDTH, strict=True):
            frame += cover * (skins[..., int(left) : int(left) + WIDTH] - frame)


def jolts(random: Random, reel: np.ndarray, rate: float) -> None:
    """Small sudden steps in a quiet shot: of the camera, the exposure, the focus or the coding."""
    at, scale, across, down, gain, blur, error = 0, 1.0, 0.0, 0.0, 1.0, 0.01, 0.0
    while at < len(reel):
        for frame in reel[at : (at := at + max(int(spread(random, 0.2, 1.5) * rate), 3))]:
            matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, scale)
            matrix[:, 2] += across, down
            frame[:] = [cv2.warpAffine(p, matrix, (WIDTH, HEIGHT), borderMode=1) for p in frame]
            frame[0] = cv2.GaussianBlur(frame[0], (3, 3), blur) * gain
            frame += error
        if random.random() < 0.5:
            across, down, grown = random.normal(0, spread(random, 0.1, 0.9), 3)
            scale = 1 + grown / 60
        if random.random() < 0.25:
            gain = random.normal(1, 0.04)
        if random.random() < 0.15:
            blur = random.uniform(0.01, 0.8)
        if random.random() < 0.4:  # A key frame replaces the errors that have built up.
            fields = [_cloud(random, random.choice([4, 16, 64])) * share for share in (1, 0.4, 0.4)]
            error = np.array(fields) * spread(random, 0.3, 2.5)


def looming(random: Random, reel: np.ndarray, rate: float) -> None:
    """Something bright comes out of the dark until it fills the picture, or recedes into it."""
    reel = reel[:: random.choice([1, 1, 1, -1])]
    arrival, pace = random.uniform(0.4, 0.9) * len(reel), spread(random, 0.25, 1.5) * rate
    nearness = (np.arange(len(reel)) - arrival) / pace
    if random.random() < 0.5:
        scales = np.exp(1.5 * np.minimum(nearness, 0) + 0.5 * np.tanh(3 * nearness.clip(0)))
    else:
        scales = (1 + nearness / 2).clip(0.01, 1.5)
    lumps, soft = random.uniform(0, 0.25), spread(random, 0.02, 0.4)
    away = np.hypot(X, Y * spread(random, 0.8, 1.8)) * (1 + lumps * _cloud(random, 6))
    body = (
        skin(random) + np.array([random.uniform(50, 140), *random.normal(0, 18, 2)])[:, None, None]
    )
    body = body + random.choice([0, 0.5, 1]) * (reel[0] - reel[0].mean(axis=(1, 2), keepdims=True))
    body[0] = (body[0] * (1 - random.random() * away**2 * 2)).clip(30, WHITE - 5)
    thing = np.array([*body, away], np.float32)
    drift, spin = random.normal(0, (8, 4)), random.choice([0, 1]) * random.normal(0, 30)
    reel *= spread(random, 0.02, 0.35)
    for frame, scale, near in zip(reel, scales.tolist(), nearness, strict=True):
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), spin * near, 2.4 * scale)
        matrix[:, 2] += drift * max(1 - scale, 0)
        *seen, edge = (cv2.warpAffine(p, matrix, (WIDTH, HEIGHT), borderValue=9) for p in thing)
        frame += ((0.27 - edge) / (0.27 * soft)).clip(0, 1) * (np.array(seen) - frame)


def dive(random: Random, reel: np.ndarray, rate: float) -> None:
    """The camera rushes forward into banks of coloured cloud, each of which swells and passes."""
    depth = (np.arange(len(reel)) - random.uniform(0.1, 0.5) * len(reel)) / rate
    depth = np.logaddexp(0, 4 * depth * spread(random, 0.7, 4)) / 4
    for frame, gone in zip(reel, depth, strict=True):
        frame[:] = magnified(frame, np.exp(min(0.5 * gone, 3)))
    colour = np.array([random.uniform(70, 190), *random.normal(0, 25, 2)])
    for place in np.arange(0, depth[-1], random.uniform(0.4, 0.9))[::-1]:
        colour = (colour + random.normal(0, (20, 12, 12))).clip((40, -70, -70), (200, 70, 70))
        billows = _cloud(random, 6) + 0.5 * _cloud(random, 14) + 0.3 * _cloud(random, 30)
        shade = np.array([14, *random.normal(0, 5, 2)])[:, None, None] * _cloud(random, 16)
        bank = np.array([*(colour[:, None, None] + shade), billows], np.float32)
        for i in np.flatnonzero((depth > place) & (depth < place + 2.5)):
            age = float(depth[i] - place)
            seen = magnified(bank, 0.6 * np.exp(0.9 * age))
            cover = (seen[3] * 0.6 + 1.3 * age - 0.6).clip(0, 1) * min(3 * age, 2.5 - age, 1)
            reel[i] += cover * (seen[:3] - reel[i])


def _light(random: Random, reel: np.ndarray, strength: np.ndarray, reach: np.ndarray) -> None:
    part = reel[: len(strength)]
    lit = strength[: len(part), None, None].astype(np.float32) * reach
    gain, lift = random.choice([0, 1, 1]) * spread(random, 0.3, 4), spread(random, 25, 260)
    if (style := random.random()) < 0.08:  # The light drops out instead.
        part *= 1 - lit[:, None] * min(random.uniform(0.5, 1.2), 1)
        return
    if style < 0.22:  # Nothing but white.
        part += strength[: len(part), None, None, None] * (np.r_[WHITE, 0, 0][:, None, None] - part)
        return
    part[:, 0] += lit * (gain * part[:, 0] + lift * (random.random() < 0.6 or not gain))
    part[:, 1:] *= 1 - (lit * random.random())[:, None]
    part[:, 1:] += lit[:, None] * random.normal(0, 6, (2, 1, 1)).astype(np.float32)
    part[:, 1:] *= ((WHITE + 30 - part[:, :1]) / 30).clip(0, 1)


def _cloud(random: Random, across: int) -> np.ndarray:
    coarse = random.standard_normal((across // 2 + 1, across), np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _pool(random: Random) -> np.ndarray:
    """How much of a light reaches each pixel."""
    unevenness = random.choice([0, 0.2, 0.5]).item()
    return (1 - unevenness + unevenness * _cloud(random, random.integers(2, 8))).clip(0, 1)


def skin(random: Random) -> np.ndarray:
    level = spread(random, 5, 190)
    luma = level * (1 + random.uniform(0, 0.4) * _cloud(random, random.integers(3, 24)))
    tint = [np.full_like(luma, random.normal(0, 0.12 * level)) for _ in "uv"]
    return np.array([luma.clip(0, WHITE), *tint])
