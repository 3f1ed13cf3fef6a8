"""Describing each shot while it runs, in bounded memory. Plugins build on `StillEmbedder`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from streamsal.events import Shot
from streamsal.stream.block import Block, Features
from streamsal.stream.operator import Ticked

FIRST_REPORT = 1.0  # Seconds into a shot: soon enough for the shortest deadline.
REPORT_GROWTH = 4  # Later reports come at this multiple of the shot's age, and at its end.
CUT_DELAY = 0.25  # Anything newer may lie beyond a cut that has not been reported yet.
TRANSITION_DELAY = 5.0  # Anything older is taken to belong to the running shot.
REVISABLE_SHOTS = 12  # So many recent shots may still be described anew.


class Sample(Struct):
    """Something taken from the stream at one time, and its vector once that has been computed."""

    time: float
    item: Any
    vector: np.ndarray | None = None


class Aspect(Protocol):
    """One way to describe a shot."""

    @property
    def capacity(self) -> int:
        """The most samples to keep of a long shot."""

    def take(self, block: Block) -> Iterable[Sample]:
        """The samples of one tick, in time order. This should cost next to nothing."""

    def describe(self, shot: int, samples: Sequence[Sample], stride: int) -> dict[int, np.ndarray]:
        """A vector for `shot` from one in `stride` of its samples, and any for earlier shots."""


class MeanEmbedding:
    """The mean of a function over a few samples, spread through the shot.

    Each report embeds up to `few` of the samples that came since the last one.
    """

    capacity = 16

    def __init__(
        self,
        take: Callable[[Block], Iterable[Sample]],
        embed: Callable[[Any], np.ndarray | None],
        few: int,
    ) -> None:
        self.take = take
        self._embed = embed
        self._few = few

    def describe(self, shot: int, samples: Sequence[Sample], stride: int) -> dict[int, np.ndarray]:
        done = max((i + 1 for i, one in enumerate(samples) if one.vector is not None), default=0)
        fresh = samples[done:]
        count = min(self._few, (len(fresh) + (not done)) // 2)
        for part in range(count):
            sample = fresh[(2 * part + 1) * len(fresh) // (2 * count)]
            sample.vector = self._embed(sample.item)
        vectors = [sample.vector for sample in samples if sample.vector is not None]
        return {shot: np.array(vectors, np.float32).mean(axis=0)} if vectors else {}


class ShotSamples:
    """The samples of the running shot: all recent ones, and an evenly thinned set of the rest."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._recent: list[Sample] = []
        self.restart(0.0)

    def restart(self, time: float) -> None:
        """Begin a new shot with the samples from `time` on."""
        self._start = time
        self._recent = [sample for sample in self._recent if sample.time >= time]
        self._older: list[Sample] = []
        self._count = 0
        self.stride = 1

    def extend(self, samples: Iterable[Sample], now: float) -> None:
        self._recent += (sample for sample in samples if sample.time >= self._start)
        while self._recent and self._recent[0].time < now - TRANSITION_DELAY:
            sample = self._recent.pop(0)
            if self._count % self.stride == 0:
                self._older.append(sample)
            self._count += 1
            if len(self._older) > self._capacity:
                self._older = self._older[::2]
                self.stride *= 2

    def before(self, time: float) -> list[Sample]:
        """Evenly spaced samples from the start of the shot to `time`."""
        samples = self._older + self._recent[-self._count % self.stride :: self.stride]
        return [sample for sample in samples if sample.time < time]


class ShotDescriber(Ticked):
    """Reports `Features` for each shot: 1 s into it, ever more rarely after that, and at its end.

    Pictures inside a gradual transition describe neither shot.
    """

    lookahead = 0.0

    def __init__(self, aspects: Mapping[str, Aspect]) -> None:
        super().__init__()
        self._aspects = aspects
        self._samples = {name: ShotSamples(aspect.capacity) for name, aspect in aspects.items()}
        self._shot = 0
        self.starts = {0: 0.0}  # Of the recent shots, by index.
        self._report_age = FIRST_REPORT

    def tick(self, block: Block) -> Block:
        features = self.take(block)
        if (age := block.now - self.starts[self._shot]) >= self._report_age:
            self._report_age = age * REPORT_GROWTH
            features += self._report(block.now, block.now - CUT_DELAY)
        return Block(now=block.now, features=features)

    def finish(self, block: Block) -> Block:
        return Block(now=block.now, features=self.take(block) + self._report(block.now, block.now))

    def take(self, block: Block) -> list[Features]:
        """Sample a tick, and report the shots that it closes."""
        for name, aspect in self._aspects.items():
            self._samples[name].extend(aspect.take(block), block.now)
        features = []
        for event in block.select(Shot):
            self.starts[self._shot + 1] = event.time
            features += self._report(block.now, event.start)
            for kept in self._samples.values():
                kept.restart(event.end)
            self._shot += 1
            self.starts.pop(self._shot - REVISABLE_SHOTS, None)
            self._report_age = FIRST_REPORT
        return features

    def record(self, now: float, shot: int, vectors: dict[str, np.ndarray]) -> Features:
        return Features(now, shot, self.starts[shot], self.starts.get(shot + 1, now), vectors)

    def _report(self, now: float, end: float) -> list[Features]:
        shots: dict[int, dict[str, np.ndarray]] = {}
        for name, aspect in self._aspects.items():
            kept = self._samples[name]
            if samples := kept.before(end):
                for shot, vector in aspect.describe(self._shot, samples, kept.stride).items():
                    shots.setdefault(shot, {})[name] = vector
        return [self.record(now, shot, shots[shot]) for shot in sorted(shots)]


def take_stills(block: Block) -> list[Sample]:
    return [Sample(still.known, still.rgb) for still in block.stills]


class StillEmbedder(ShotDescriber):
    """An operator that describes each shot by the mean of `embed` over a few of its stills.

    `embed` takes one uint8 RGB picture, 320 pixels across, and returns a vector of fixed width, or
    None to pass it over. It runs one to three times for an ordinary shot, and seven for an hour.

    >>> from streamsal.stream.conformance import check_operator
    >>> check_operator(lambda: StillEmbedder("tint", lambda rgb: rgb.mean(axis=(0, 1))))
    """

    def __init__(self, name: str, embed: Callable[[np.ndarray], np.ndarray | None]) -> None:
        super().__init__({name: MeanEmbedding(take_stills, embed, few=1)})
