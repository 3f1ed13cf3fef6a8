"""A talk: slides of one design. A new slide is a cut, and whatever happens on one slide is not."""

import cv2
import numpy as np

from training.shots.camera import HEIGHT, WIDTH, ZERO, spread

Random = np.random.Generator
_PAGE = 512, 288
# What may happen next, how often, and whether it is a cut.
_EVENTS = {
    "slide": (30, 1),
    "body": (10, 1),
    "bullet": (24, 0),
    "back": (3, 0),
    "highlight": (6, 0),
    "pointer": (8, 0),
    "clock": (10, 0),
    "scroll": (3, 0),
    "subtitle": (6, 0),
}
_LETTERS = np.array(list("eeeettaaooiinnsshrrdllcumwfgypbvk"))


def talk(
    random: Random, speaker: np.ndarray, rate: float, start: int, stop: int
) -> tuple[np.ndarray, dict[int, float]]:
    """A reel as long as `speaker`, who may be inset, and the labels of its changes in a span."""
    deck, reel, labels = _Deck(random), np.empty_like(speaker), {}
    weights = np.array([weight for weight, _ in _EVENTS.values()])
    reel[:] = deck.picture()
    while (start := start + max(int(spread(random, 0.35, 1.5) * rate), 4)) < stop - 4:
        event = str(random.choice(list(_EVENTS), p=weights / weights.sum()))
        deck.change(event)
        reel[start:] = deck.picture()
        labels[start] = float(_EVENTS[event][1])
        if labels[start] and abs(reel[start] - reel[start - 1]).sum(axis=0).mean() < 0.5:
            labels[start] = np.nan
    if random.random() < 0.3:
        step = random.choice([3, 4, 5])
        inset = speaker[..., ::step, ::step]
        corner = reel[..., :: random.choice([-1, 1]), ::-1]
        corner[..., : inset.shape[2], : inset.shape[3]] = inset
    return reel, labels


class _Deck:
    def __init__(self, random: Random) -> None:
        self._random = random
        light = random.random() < 0.65
        paper = random.choice([235, random.uniform(170, 235)] if light else [16, 30, 60])
        tint = random.normal(128, random.choice([0, 4, 20]), 2)
        self._paper = np.full((*_PAGE[::-1], 3), (paper, *tint), np.uint8)
        self._ink = (random.uniform(16, 80) if light else random.uniform(170, 235), 128, 128)
        self._accent = (random.uniform(40, 170), *random.normal(128, 35, 2).clip(16, 240))
        self._heading = self._ink if random.random() < 0.5 else self._accent
        if random.random() < 0.4:
            self._paper[: random.integers(40, 60)], self._heading = self._accent, (235, 128, 128)
        if random.random() < 0.3:
            self._paper[-random.integers(8, 30) :] = self._accent
        if random.random() < 0.2:
            shade = cv2.resize(random.uniform(0.7, 1, (3, 4)), _PAGE)
            self._paper[..., 0] = (self._paper[..., 0] * shade).clip(16)
        self._size, self._weight = spread(random, 0.32, 0.85), int(random.choice([1, 1, 2]))
        self._leading = int(self._size * random.uniform(32, 62))
        self._left, self._top = int(random.integers(12, 70)), int(random.integers(72, 110))
        self._centred, self._figures = random.random() < 0.15, random.choice([0, 0, 0.5])
        self._clock_at = int(random.choice([20, 200, 400])), int(random.choice([30, 160, 275]))
        self._clock_size = spread(random, 0.4, 1.6) * (random.random() < 0.5)
        self._seconds, self._pointer, self._subtitle = int(random.integers(3000)), (-99, -99), ""
        # Ingest samples a large picture sparsely, so thin text comes out speckled.
        self._sampling = cv2.INTER_LINEAR if random.random() < 0.65 else cv2.INTER_AREA
        self.change("slide")

    def change(self, event: str) -> None:
        random, room = self._random, (_PAGE[1] - self._top) // self._leading
        if event == "slide":
            self._title = self._phrase(random.integers(8, 26)).title()
        if event in ("slide", "body"):
            count = random.integers(0 if event == "slide" else 3, min(max(room, 4), 9))
            self._lines, self._marked, self._scrolled = [self._line() for _ in range(count)], -1, 0
            self._bars = random.integers(20, 150, 5 * (random.random() < self._figures))
        elif event == "bullet":
            self._lines += [self._line() for _ in range(random.choice([1, 1, 1, 2]))]
        elif event == "back":
            del self._lines[-1:]
        elif event == "highlight":
            self._marked = int(random.integers(len(self._lines) + 1))
        elif event == "pointer":
            self._pointer = tuple(random.integers(_PAGE).tolist())
        elif event == "clock":
            self._seconds += int(random.choice([1, 1, 11]))
        elif event == "scroll":
            self._scrolled += int(random.integers(2, 9))
        else:
            self._subtitle = self._phrase(random.integers(15, 45)) * (random.random() < 0.8)

    def picture(self) -> np.ndarray:
        page = self._paper.copy()
        self._write(page, self._title, 36, min(1.5 * self._size, 1.1), self._heading)
        for i, line in enumerate(self._lines):
            y = self._top + i * self._leading - self._scrolled
            self._write(page, line, y, self._size, self._accent if i == self._marked else self._ink)
        for i, height in enumerate(self._bars.tolist()):
            page[250 - height : 250, 340 + 30 * i : 362 + 30 * i] = self._accent
        if self._clock_size:
            clock = "{:02}:{:02}".format(*divmod(self._seconds, 60))
            cv2.putText(page, clock, self._clock_at, 0, self._clock_size, self._ink, 2)
        cv2.putText(
            page, self._subtitle, (256 - 5 * len(self._subtitle), 272), 0, 0.6, self._ink, 2
        )
        cv2.circle(page, self._pointer, 4 + self._left // 6, self._accent, -1)
        sampled = cv2.resize(page, (2 * WIDTH, 2 * HEIGHT), interpolation=self._sampling)
        small = cv2.resize(sampled, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        return small.transpose(2, 0, 1) - ZERO

    def _write(self, page: np.ndarray, text: str, y: int, size: float, ink: tuple) -> None:
        (width, _), _ = cv2.getTextSize(text, 0, size, self._weight)
        x = (_PAGE[0] - width) // 2 if self._centred else self._left
        cv2.putText(page, text, (x, y), 0, size, ink, self._weight, cv2.LINE_AA)

    def _line(self) -> str:
        return "- " + self._phrase(int(self._random.uniform(6, 26) / self._size))

    def _phrase(self, length: int | np.integer) -> str:
        letters = self._random.choice(_LETTERS, length)
        return "".join(np.where(self._random.random(length) < 0.16, " ", letters))
