"""When black, silence and a frozen picture begin and end."""

from typing import Literal

import cv2
import numpy as np

from streamsal.events import Signal
from streamsal.signals.settings import SignalSettings
from streamsal.stream.block import SAMPLE_RATE, SOUND_LAG, TICK, Block, Pictures, Track
from streamsal.stream.operator import Ticked

_BLACK_LEVEL = 32  # Video black is 16.
_BLACK_SHARE = 0.98  # The rest may be a logo.
_FREEZE_MEAN, _FREEZE_PEAK = 0.6, 10  # Grey levels by which coding noise moves a held picture.
_SMOOTHED_NOISE = 0.5  # Decoding at a reduced size leaves 0.4 to 0.7 of a camera's noise.
_SETTLING = 0.7  # Seconds. Until the next key frame, such a picture is also off by its drift.
_WINDOW = SAMPLE_RATE // 50
_DEADLINE = 1.0
_LONGEST_STALL = 2.0  # A signal lasts through a stall this long; its end would else be overdue.


class _Condition:
    """Turns samples of true and false into the spans that last long enough."""

    def __init__(self, kind: Literal["black", "silence", "freeze"], minimum: float) -> None:
        self.kind, self.minimum = kind, minimum
        self.since: float | None = None
        self.reported = False
        self.ready: list[Signal] = []

    def update(self, time: float, holds: bool, since: float | None = None) -> None:
        if holds and self.since is None:
            self.since = time if since is None else since
        if self.since is not None and not self.reported and time - self.since > self.minimum - 1e-6:
            self.reported = True
            self.ready.append(Signal(time=self.since, decided=0, kind=self.kind, state="start"))
        if not holds:
            if self.reported:
                self.ready.append(Signal(time=time, decided=0, kind=self.kind, state="end"))
            self.since, self.reported = None, False


class SignalDetector(Ticked):
    """A picture that stops arriving is frozen, unless it is black. Missing input ends a signal."""

    def __init__(self, settings: SignalSettings | None = None) -> None:
        super().__init__()
        settings = settings or SignalSettings()
        self._black = _Condition("black", settings.black)
        self._silence = _Condition("silence", settings.silence)
        self._freeze = _Condition("freeze", settings.freeze)
        self._conditions = (self._black, self._silence, self._freeze)
        self.lookahead = max(condition.minimum for condition in self._conditions) + _DEADLINE
        self._quiet = _WINDOW * 10 ** (settings.silence_level / 10)
        self._held: np.ndarray | None = None  # The picture that may be frozen,
        self._held_since: float | None = None  # and since when there has been no other.
        self._settled: np.ndarray | None = None  # The same, a little later.
        self._seen = 0.0  # The time of the newest picture.
        self._heard = 0  # The next sample that is due.
        self._leftover = np.empty(0, np.float32)
        self._latest = 0.0

    def tick(self, block: Block) -> Block:
        self._observe(block)
        # Events wait for any earlier one that may yet come, until their own deadline.
        unsure = [c.since for c in self._conditions if c.since is not None and not c.reported]
        settled = min([block.now - SOUND_LAG, *unsure])
        for condition in self._conditions:
            overdue = block.now + TICK - condition.minimum - _DEADLINE
            settled = max([settled, *(s.time for s in condition.ready if s.time < overdue)])
        return self._release(settled, block.now)

    def finish(self, block: Block) -> Block:
        if block.pictures or block.sound or block.missing:
            self._observe(block)
        for condition in self._conditions:
            condition.update(block.now, False)
        return self._release(block.now, block.now)

    def _observe(self, block: Block) -> None:
        pictures = block.pictures
        for missing in block.missing:
            before, pictures = pictures.split(missing.known) if pictures else (None, None)
            self._watch(before)
            if not missing.stalled or block.now - self._seen > _LONGEST_STALL:
                self._black.update(self._seen, False)
                # A picture that had stopped was frozen until about now.
                frozen_until = missing.known - _LONGEST_STALL if self._freeze.reported else 0
                self._freeze.update(max(self._seen, frozen_until), False)
                had_pictures = self._held_since is not None
                self._held, self._held_since = None, block.now if had_pictures else None
        self._watch(pictures)
        stopped = not (block.pictures or block.missing or self._held_since is None)
        if stopped and self._black.since is None:
            self._freeze.update(block.now, True, self._held_since)
        away = block.now - self._heard / SAMPLE_RATE > _LONGEST_STALL
        if block.sound.start != self._heard if block.sound else away:
            self._silence.update((self._heard - len(self._leftover)) / SAMPLE_RATE, False)
            self._leftover = self._leftover[:0]
        if block.sound:
            self._listen(block.sound)

    def _watch(self, pictures: Pictures | None) -> None:
        if not pictures:
            return
        for time, luma in zip(pictures.times.tolist(), pictures.pixels[:, 0], strict=True):
            black, self._seen = is_black(luma), time
            self._black.update(time, black)
            if not black and self._is_held(time, luma, smoothed=pictures.smoothed):
                self._freeze.update(time, True, self._held_since)
            else:
                self._freeze.update(time, False)
                self._held, self._settled, self._held_since = luma, luma, time

    def _is_held(self, time: float, luma: np.ndarray, *, smoothed: bool) -> bool:
        if self._held is None or self._held_since is None or not is_same(luma, self._held):
            return False
        if not smoothed or self._settled is None or time < self._held_since + _SETTLING:
            self._settled = luma
            return True
        return self._freeze.reported or is_same(luma, self._settled, _SMOOTHED_NOISE)

    def _listen(self, sound: Track) -> None:
        self._heard = sound.stop
        samples = np.concatenate([self._leftover, sound.values])
        whole = len(samples) // _WINDOW * _WINDOW
        windows, self._leftover = samples[:whole].reshape(-1, _WINDOW), samples[whole:]
        quiet = np.einsum("ij,ij->i", windows, windows) < self._quiet
        if self._silence.since is not None or quiet.any():
            start = sound.stop - len(samples)
            for index, holds in enumerate(quiet.tolist()):
                time = (start + index * _WINDOW) / SAMPLE_RATE
                self._silence.update(time + holds * _WINDOW / SAMPLE_RATE, holds, time)

    def _release(self, until: float, now: float) -> Block:
        due = [signal for c in self._conditions for signal in c.ready if signal.time <= until]
        for condition in self._conditions:
            condition.ready = [signal for signal in condition.ready if signal.time > until]
        due.sort(key=lambda signal: signal.time)
        for signal in due:
            signal.time = self._latest = max(signal.time, self._latest)
            signal.decided = now
        return Block(events=due)


def is_black(luma: np.ndarray) -> bool:
    lit = cv2.countNonZero(cv2.threshold(luma, _BLACK_LEVEL, 1, cv2.THRESH_BINARY)[1])
    return lit <= (1 - _BLACK_SHARE) * luma.size


def is_same(luma: np.ndarray, held: np.ndarray, noise: float = 1.0) -> bool:
    mean = cv2.norm(luma, held, cv2.NORM_L1) / luma.size
    return mean <= noise * _FREEZE_MEAN and cv2.norm(luma, held, cv2.NORM_INF) <= _FREEZE_PEAK
