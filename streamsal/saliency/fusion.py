"""Normalisation and fusion of the cue curves into one, and the saliency events."""

import math
from typing import Any

import numpy as np

from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Saliency
from streamsal.saliency.curves import LEAST_RANGES, LOOK, MEASURES, curve_rows
from streamsal.saliency.neighbours import NeighbourScore, load_model
from streamsal.saliency.rules import Rule, Scope
from streamsal.saliency.settings import DEFAULT_WEIGHTS, SaliencySettings
from streamsal.speech.curve import SPEECH, THRESHOLD
from streamsal.stream.block import STEP_RATE, TICK, Block, Track
from streamsal.stream.normaliser import Normaliser
from streamsal.stream.operator import Ticked

_REPORTED = ("audio", "visual", "text", SPEECH, "fused")


class Fusion(Ticked):
    """Adds the curve "fused" and the saliency events, from every cue curve in its blocks.

    It waits `wait` seconds for the cues; what comes later is absent. With an endless wait it sees
    each scope whole before it scales it, which is the paper's normalisation of a finished film.
    """

    def __init__(self, settings: SaliencySettings, wait: float) -> None:
        super().__init__()
        self.lookahead = wait + TICK
        self._settings, self._wait = settings, wait
        scope = settings.scope or ("global" if math.isinf(wait) else "window")
        self._scope = Scope(scope, settings.window)
        self._variance_scope = Scope(settings.variance_scope or scope, settings.window)
        self._across = Rule(settings.across, settings.alpha, self._variance_scope)
        self._weights = DEFAULT_WEIGHTS | settings.weights
        self._learned = NeighbourScore(load_model(settings.model)) if settings.model else None
        self._waiting: dict[str, list[Track]] = {}
        self._modalities: dict[str, _Modality] = {}
        self._done = 0
        self._interval = 0  # The next to report, and the steps that it has so far.
        self._unreported = np.empty((len(_REPORTED), 0), np.float32)

    def tick(self, block: Block) -> Block:
        self._note(block)
        ready = max(block.now - self._wait, 0) + 1e-6
        # A second at a time is half the work, where no event is due in between.
        if self._settings.interval % 1 == 0:
            ready = math.floor(ready)
        return self._advance(math.floor(ready * STEP_RATE), block.now, last=False)

    def finish(self, block: Block) -> Block:
        self._note(block)
        return self._advance(math.ceil(block.now * STEP_RATE - 1e-6), block.now, last=True)

    def _note(self, block: Block) -> None:
        self._scope.note(block, self._done)
        self._variance_scope.note(block, self._done)
        for name, curve in block.curves.items():
            if curve.rate != STEP_RATE:
                raise StreamsalError(f"the curve {name!r} must have {STEP_RATE} rows a second")
            if name not in ("fused", LOOK, MEASURES) and curve:
                self._waiting.setdefault(name, []).append(curve)

    def _advance(self, stop: int, now: float, *, last: bool) -> Block:
        start, curves = self._done, {}
        if stop > start:
            cues = {name: self._take(name, stop) for name in sorted(self._waiting)}
            speech = cues.pop(SPEECH, None)  # It is reported, and not fused.
            saliency = self._fuse(cues, stop - start)
            if speech is not None:
                saliency[SPEECH] = np.where(np.isnan(speech), speech, speech > THRESHOLD)[:, 0]
            absent = np.full(stop - start, np.nan, np.float32)
            rows = [saliency.get(name, absent) for name in _REPORTED]
            self._unreported = np.concatenate([self._unreported, rows], axis=1)
            self._done, curves = stop, {"fused": Track(start, rows[-1])}
        return Block(curves=curves, events=self._report(now, last))

    def _take(self, name: str, stop: int) -> np.ndarray:
        """A cue's rows from the first step not done up to `stop`."""
        tracks = self._waiting[name]
        rows = curve_rows(tracks, self._done, stop)
        # The last one stays, to tell the cue's width while it is absent.
        tracks[:-1] = [track for track in tracks[:-1] if track.stop > stop]
        return rows

    def _fuse(self, cues: dict[str, np.ndarray], steps: int) -> dict[str, np.ndarray]:
        saliency = {}
        for name, rows in cues.items():
            if name == "text":  # Word weights are on the scale already.
                saliency[name] = rows[:, 0].clip(0, 1)
                continue
            if name not in self._modalities:
                within = Rule(self._settings.within, self._settings.alpha, self._variance_scope)
                self._modalities[name] = _Modality(name, rows, self._settings, self._scope, within)
            saliency[name] = self._modalities[name].push(self._done, rows)
        if self._learned:
            saliency["fused"] = self._learned.push(cues, steps)
        elif saliency:
            weights = [self._weights.get(name, 1.0) for name in saliency]
            saliency["fused"] = self._across.push(self._done, saliency, weights)
        return saliency

    def _report(self, now: float, last: bool) -> list[AnyEvent]:
        events: list[AnyEvent] = []
        while held := self._unreported.shape[1]:
            time = round(self._interval * self._settings.interval, 6)
            stop = math.floor((time + self._settings.interval) * STEP_RATE + 1e-4)
            if stop > self._done and not last:
                break
            steps = stop - (self._done - held)
            rows, self._unreported = self._unreported[:, :steps], self._unreported[:, steps:]
            present = rows == rows
            totals, counts = rows.sum(axis=1, where=present).tolist(), present.sum(axis=1).tolist()
            means: list[Any] = [
                round(t / n, 4) if n else None for t, n in zip(totals, counts, strict=True)
            ]
            events.append(
                Saliency(time=time, decided=now, **dict(zip(_REPORTED, means, strict=True)))
            )
            self._interval += 1
        return events


class _Modality:
    """One modality's saliency: its features, normalised and fused."""

    def __init__(
        self, name: str, rows: np.ndarray, settings: SaliencySettings, scope: Scope, rule: Rule
    ) -> None:
        steps, width = rows.shape
        weights = {"audio": settings.audio_weights, "visual": settings.visual_weights}
        self._weights = list(weights.get(name, [1.0] * width))
        self._scope, self._rule = scope, rule
        capacity, robust = scope.capacity(steps), settings.scale == "robust"
        self._features = [
            Normaliser(capacity, robust=robust, least=least)
            for least in LEAST_RANGES.get(name, [0.0] * width)
        ]
        # Scaled by their ranges, features seldom peak together, and their fusion stays low.
        self._result = None if robust else Normaliser(capacity, robust=False)

    def push(self, start: int, rows: np.ndarray) -> np.ndarray:
        parts = list(self._scope.parts(start, len(rows)))

        def scale(normaliser: Normaliser, values: np.ndarray) -> np.ndarray:
            return np.concatenate([normaliser.push(values[part], last) for part, last in parts])

        features = {str(i): scale(each, rows[:, i]) for i, each in enumerate(self._features)}
        fused = self._rule.push(start, features, self._weights)
        return scale(self._result, fused) if self._result else fused
