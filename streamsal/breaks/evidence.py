"""What speaks for and against a break at each point. A feed and a whole file share it."""

import math
from bisect import bisect_left, bisect_right, insort
from operator import attrgetter

import numpy as np
from msgspec import Struct

from streamsal.breaks import lighting
from streamsal.breaks.settings import BreakSettings
from streamsal.breaks.speech import Speech
from streamsal.events import Break, Content, Scene, Shot, Signal, Stream
from streamsal.saliency.curves import LOOK
from streamsal.stream.block import TICK, Block, Track
from streamsal.stream.spans import Spans

ADVERT_START, ADVERT_END = "advert start", "advert end"

# The chance that each sign alone marks a good break. Signs combine as independent evidence.
_WEIGHTS = {
    ADVERT_START: 0.9,
    ADVERT_END: 0.9,
    "scene": 0.45,
    "black": 0.6,
    "silence": 0.28,
    "cut": 0.12,
    "low saliency": 0.1,
}
_NEAR = 0.2  # How far a sign may lie from the point that it speaks for.
_LOW_SALIENCY = 0.25
_SALIENCY_REACH = 1.0  # Seconds on each side over which it is averaged.

_time = attrgetter("time")


class Candidate(Struct):
    """A shot change, the start of black or silence, or an edge of an advert block."""

    time: float
    shot: Shot | None = None
    scene: float | None = None  # The scene change's confidence.
    edge: str | None = None


class Evidence:
    """Takes blocks of any length, and holds what it is not told to `forget`."""

    def __init__(self, settings: BreakSettings) -> None:
        self.candidates: list[Candidate] = []  # In time order.
        self.spacing = max(settings.spacing, TICK)
        self._settings, self._opening = settings, max(settings.opening, TICK)
        self._signals = {"black": Spans(), "silence": Spans()}
        self._adverts, self._in_advert = Spans(), False
        self._speech = Speech()
        self._curves: dict[str, Track] = {}

    def observe(self, block: Block) -> None:
        if any(stream.live for stream in block.select(Stream)):
            self._opening = TICK  # A feed is joined in the middle.
        for shot in block.select(Shot):
            insort(self.candidates, Candidate(shot.time, shot), key=_time)
        for signal in block.select(Signal):
            self._note_signal(signal)
        for content in () if self._settings.fast else block.select(Content):
            self._note_content(content)
        for scene in () if self._settings.fast else block.select(Scene):
            for candidate in self._near(scene.time, 0):
                candidate.scene = scene.confidence if candidate.shot else None
        self._speech.observe(block)
        fast = self._settings.fast
        looks = lighting.measure(block) if fast and block.pictures else block.curves.get(LOOK)
        for name, curve in ((LOOK, looks), ("fused", None if fast else block.curves.get("fused"))):
            if curve:
                held = self._curves.get(name)
                self._curves[name] = Track.join([held, curve]) if held else curve

    def forget(self, before: float) -> None:
        for spans in (*self._signals.values(), self._adverts):
            spans.forget(before)
        self._speech.forget(before)
        self._curves = {name: curve.split(before)[1] for name, curve in self._curves.items()}

    def judge(self, candidate: Candidate, now: float) -> Break | None:
        """The break that a candidate would be, however weak, or None where there must be none."""
        signs = self._signs(candidate)
        if not candidate.edge and self._is_barred(candidate, "silence" in signs):
            return None
        score = 1 - math.prod(1 - _WEIGHTS[sign] * strength for sign, strength in signs.items())
        found = Break(
            time=candidate.time,
            decided=now,
            score=round(score, 3),
            reasons=[sign for sign in _WEIGHTS if sign in signs],
            command=self._settings.command,
            start=candidate.time,
            duration=self._settings.duration,
        )
        if candidate.edge:
            self._fit_to_block(found, opens=candidate.edge == ADVERT_START)
        return found

    def _note_signal(self, signal: Signal) -> None:
        if (spans := self._signals.get(signal.kind)) is None:
            return
        if signal.state == "start":
            spans.add(signal.time, math.inf)
            insort(self.candidates, Candidate(signal.time), key=_time)
        else:
            spans.close(signal.time)

    def _note_content(self, content: Content) -> None:
        if (content.kind == "advert") == self._in_advert:
            return
        self._in_advert = not self._in_advert
        if self._in_advert:
            self._adverts.add(content.time, math.inf)
        else:
            self._adverts.close(content.time)
        if content.time > 0:  # A source that opens on adverts does not show where they began.
            edge = ADVERT_START if self._in_advert else ADVERT_END
            insort(self.candidates, Candidate(content.time, edge=edge), key=_time)

    def _near(self, time: float, reach: float) -> list[Candidate]:
        first = bisect_left(self.candidates, time - reach, key=_time)
        return self.candidates[first : bisect_right(self.candidates, time + reach, key=_time)]

    def _signs(self, candidate: Candidate) -> dict[str, float]:
        time = candidate.time
        signs = {candidate.edge: 1.0} if candidate.edge else {}
        for change in self._near(time, _NEAR) if candidate.edge else [candidate]:
            if change.shot:
                signs["cut"] = 1.0
            if change.scene is not None:
                signs["scene"] = 0.5 + change.scene / 2
        signs |= {kind: 1.0 for kind, spans in self._signals.items() if spans.near(time, _NEAR)}
        if fused := self._curves.get("fused"):
            around = fused.split(time + _SALIENCY_REACH)[0].split(time - _SALIENCY_REACH)[1]
            if around and np.mean(around.values) < _LOW_SALIENCY:
                signs["low saliency"] = 1.0
        return signs

    def _is_barred(self, candidate: Candidate, is_silent: bool) -> bool:
        time = candidate.time
        return (
            time < self._opening
            or self._adverts.near(time) is not None
            or self._speech.covers(time)
            # Lights do not stop the sound, so with silence even a return to one view is a junction.
            or (not is_silent and self._is_change_of_light(candidate))
        )

    def _is_change_of_light(self, candidate: Candidate) -> bool:
        if not (curve := self._curves.get(LOOK)):
            return False
        shot, black = candidate.shot, self._signals["black"].near(candidate.time, _NEAR)
        times = [candidate.time, *((shot.start, shot.end) if shot else ()), *(black or ())]
        return lighting.is_relit(curve, min(times), max(times), went_black=black is not None)

    def _fit_to_block(self, edge: Break, *, opens: bool) -> None:
        inside = math.nextafter(edge.time, math.inf if opens else 0)
        edge.start, end = self._adverts.near(inside) or (edge.time, edge.time)
        if not opens:
            edge.out_of_network, edge.duration, edge.auto_return = False, None, False
        elif math.isinf(end):
            edge.auto_return = False
        else:
            edge.duration = end - edge.time
