"""Television made of blocks, without a codec."""

import cv2
import numpy as np

from streamsal.content.detector import ContentDetector, review
from streamsal.content.meter import ContentMeter
from streamsal.events import Shot
from streamsal.stream.block import SAMPLE_RATE, Block, Grey, Missing, Pictures, Track
from streamsal.stream.operator import run

RATE = 10
BARS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)]


def scenery(seed):
    coarse = np.random.default_rng(seed).integers(20, 200, (9, 16, 3), np.uint8)
    return cv2.resize(coarse, (320, 180), interpolation=cv2.INTER_CUBIC)


def written(lines, top=40, ground=0, ink=255):
    rgb = np.full((180, 320, 3), ground, np.uint8)
    for number, line in enumerate(lines):
        place = 160 - 3 * len(line), top + 18 * number
        cv2.putText(rgb, line, place, cv2.FONT_HERSHEY_SIMPLEX, 0.35, (ink,) * 3, 1, cv2.LINE_AA)
    return rgb


def names(count, seed=0):
    random = np.random.default_rng(seed)
    return ["".join(random.choice([*"ABDEHKMNRS"], random.integers(8, 30))) for _ in range(count)]


def bars():
    return cv2.resize(np.array([BARS], np.uint8) * 191, (320, 180), interpolation=cv2.INTER_NEAREST)


def with_logo(rgb, place=(270, 22), text="TV1", ink=255):
    marked = rgb.copy()
    cv2.putText(marked, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, (ink,) * 3, 1, cv2.LINE_AA)
    return cv2.addWeighted(rgb, 0.6, marked, 0.4, 0)


class Channel:
    """Add what is on, in order; each call returns the channel."""

    def __init__(self):
        self._frames, self._seed = 0, 1000
        self._blocks = []

    @property
    def now(self):
        return self._frames / RATE

    def show(self, rgb, seconds, sound="noise", *, cut=True, level=0.05):
        start, count = self.now, round(seconds * RATE)
        numbers = np.arange(self._frames, self._frames + count)
        self._frames += count
        luma, v, u = cv2.split(cv2.cvtColor(cv2.resize(rgb, (64, 36)), cv2.COLOR_RGB2YCrCb))
        small = np.array([16 + luma * (219 / 255), u, v], np.uint8)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        clock = np.arange(count * SAMPLE_RATE // RATE) / SAMPLE_RATE
        tone = level * np.sin(2000 * np.pi * clock)
        samples = {"noise": tone * (1.5 + np.sin(40 * clock)), "tone": tone, "silence": 0 * tone}
        shot = Shot(
            time=start, decided=start, transition="cut", start=start, end=start, confidence=1
        )
        block = Block(
            now=self.now,
            pictures=Pictures(numbers / RATE, np.repeat(small[None], count, axis=0)),
            sound=Track(round(start * SAMPLE_RATE), samples[sound].astype("f4"), SAMPLE_RATE),
            greys=[Grey(number / RATE, grey) for number in numbers.tolist() if number % RATE == 0],
            events=[shot] if cut and start else [],
        )
        self._blocks.append(block)
        return self

    def shots(self, seconds, *, each=4.1, mark=None, seed=None, level=0.05):
        """`mark` draws on each picture. The same `seed` gives the same material."""
        self._seed += 1000
        end, seed = self.now + seconds, seed or self._seed
        while (left := end - self.now) > 0.01:
            rgb, seed = scenery(seed), seed + 1
            self.show(mark(rgb) if mark else rgb, min(each, left), level=level)
        return self

    def separator(self):
        return self.show(np.zeros((180, 320, 3), np.uint8), 0.3, "silence")

    def adverts(self, *lengths, seed=None):
        for number, seconds in enumerate(lengths):
            self.separator().shots(seconds, each=1.7, seed=seed and seed + 50 * number, level=0.08)
        return self.separator()

    def outage(self, seconds):
        self._blocks.append(Block(now=self.now + seconds, missing=[Missing(self.now)]))
        self._frames += round(seconds * RATE)
        return self

    def stream(self):
        return Block.join(self._blocks)

    def evidence(self, *more):
        stream = Block.join([self.stream(), *more])
        measured = run(ContentMeter(), [stream])
        return Block(now=self.now, evidence=measured.evidence, events=stream.events)


def live(evidence, deadline=30.0):
    return run(ContentDetector(deadline), [evidence]).events


def outline(events):
    return [(round(event.time, 2), event.kind) for event in events]


def both(evidence):
    """The outline, which must be the same live and with hindsight."""
    found = outline(review(evidence))
    assert outline(live(evidence)) == found
    return found
