"""Makes short programmes whose every transition is known."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from training.shots import delivery, effects, hazards, jumps, slides, transitions
from training.shots.camera import WHITE, X, Y, film, grade, graded, magnified, spread, wander
from training.shots.footage import PITCH, Take, drawn_take, flat_take, shaded_take

_RATES = {6: 1, 10: 5, 12.5: 3, 15: 4, 24: 27, 25: 30, 30: 22, 50: 4, 60: 4}


class _Join(NamedTuple):
    make: Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray]
    kind: str | None  # What the detector should call it.
    seconds: tuple[float, float]
    least: int = 3  # Frames.


_GRADUAL = {
    "dissolve": _Join(transitions.dissolve, "dissolve", (0.18, 3.3)),
    "mix": _Join(transitions.dissolve, "dissolve", (0.11, 0.4)),
    "blink": _Join(transitions.dissolve, "dissolve", (0.07, 0.3), 2),
    "wipe": _Join(transitions.wipe, "wipe", (0.2, 2)),
    "pan": _Join(transitions.pan, None, (0.3, 3), 6),
    "dip": _Join(effects.dip, "fade", (0.16, 0.55), 4),
    "push": _Join(effects.push, "wipe", (0.2, 1.8), 4),
    "whip": _Join(effects.whip, "dissolve", (0.2, 1.3), 4),
    "zoom": _Join(effects.zoom, "wipe", (0.2, 1.2), 4),
    "iris": _Join(effects.iris, "wipe", (0.2, 1.6), 4),
    "tiles": _Join(effects.tiles, "wipe", (0.3, 1.8), 5),
    "stinger": _Join(effects.stinger, "wipe", (0.4, 1.5), 6),
}
_FADE_SECONDS = (0.1, 2.5)  # Of each half.
_EFFECTS = {"dip": 5, "push": 6, "whip": 4, "zoom": 4, "iris": 2, "tiles": 3, "stinger": 1}
_QUICK_EFFECTS = {"blink": 14, "dip": 3, "push": 1, "zoom": 1, "iris": 1}
_JOINS = ("cut", "dissolve", "mix", "fade", "wipe", "pan", "effect")
_STYLES = {  # The weights of each join, and the shortest and longest shot in seconds.
    "trailer": ((84, 3, 3, 4, 1, 2, 3), (0.12, 1.3)),
    "drama": ((58, 14, 3, 8, 6, 8, 3), (0.6, 7)),
    "as shot": ((80, 8, 3, 5, 2, 0, 2), (3, 14)),
    "stage": ((47, 24, 4, 15, 5, 5, 0), (3, 10)),
    "action": ((88, 2, 2, 2, 0, 5, 1), (0.16, 1.5)),
    "cards": ((75, 10, 2, 6, 4, 0, 3), (0.4, 3)),
    "shaded": ((100, 0, 0, 0, 0, 0, 0), (0.5, 2.5)),
    "dull": ((70, 20, 0, 5, 5, 0, 0), (4, 12)),
    "sport": ((15, 30, 32, 3, 10, 4, 6), (0.8, 3)),
    "montage": ((14, 42, 7, 14, 16, 4, 3), (0.5, 3.5)),
    "promo": ((10, 2, 14, 2, 3, 9, 60), (0.5, 2.2)),
    "highlights": ((14, 2, 8, 0, 2, 6, 68), (0.5, 1.5)),
    "news": ((70, 4, 10, 2, 2, 0, 12), (0.6, 2.5)),
    "flight": ((45, 20, 5, 10, 10, 0, 10), (2, 5)),
    "vlog": ((85, 3, 4, 2, 1, 0, 5), (3, 9)),
    "steady": ((85, 8, 3, 2, 1, 0, 1), (3, 9)),
    "startled": ((95, 2, 1, 1, 1, 0, 0), (2, 7)),
    "cartoon": ((90, 4, 0, 3, 1, 0, 2), (1.5, 5)),
    "talk": ((70, 10, 5, 3, 2, 0, 10), (4, 10)),
}
USUAL = {"trailer": 0.25, "drama": 0.2, "as shot": 0.2, "montage": 0.35}
TRYING = {"stage": 0.45, "action": 0.3, "flight": 0.25}  # Restless light, and violent motion.
EXTREMES = {"dull": 0.3, "sport": 0.7}  # Bare scenes as exposure drifts, and mixes in motion.
CARDS = {"cards": 0.3, "talk": 0.7}  # Stills, flat colours and slides.
GRAPHIC = {"promo": 0.8, "news": 0.2}  # A vision mixer's effects, and narrow pictures.
STEADY = {"steady": 1.0}  # Quiet shots, where the least jolt stands out.
STARTLED = {"startled": 1.0}  # Motion that starts as abruptly as a jump cut.
FEATURELESS = {"shaded": 0.5, "action": 0.5}  # Cuts with no steady detail to go by.
QUICK = {"highlights": 1.0}  # Transitions of a few frames.
JUMPY = {"vlog": 0.8, "cartoon": 0.2}  # Jump cuts, and what is not one.


class SplicedVideo(NamedTuple):
    times: np.ndarray
    pictures: np.ndarray
    cuts: np.ndarray  # For each frame 1, 0, or NaN where either verdict would do.
    blank: np.ndarray
    ramps: list[tuple[str, float, float]]  # Kind, start and end.


class Splicer:
    def __init__(
        self, footage: list[list[Take]], seed: int, styles: dict[str, float] = USUAL
    ) -> None:
        self._random = random = np.random.default_rng(seed)
        self._footage = footage
        self._rate = float(random.choice(list(_RATES), p=_probabilities(_RATES.values())))
        self._style = random.choice(list(styles), p=list(styles.values()))
        self._reel, self._place, self._take = footage[0], 0, footage[0][0]
        self._grade, self._plain = grade(random), False
        self._parts: list[np.ndarray] = []
        self._length = 0
        self._cuts: dict[int, float] = {}  # Labels, by frame.
        self._bars = int(random.choice([8, 8, 8, 22]))  # Beside 4:3 or upright pictures.
        self._ramps: list[tuple[str, int, int]] = []

    def programme(self, seconds: float = 30) -> SplicedVideo:
        random, rate = self._random, self._rate
        weights, lengths = _STYLES[self._style]
        join, overlap, tail = "fade" if random.random() < 0.1 else "start", 0, None
        while self._length < seconds * rate:
            following = str(random.choice(_JOINS, p=_probabilities(weights)))
            if following == "effect":
                among = _QUICK_EFFECTS if self._style == "highlights" else _EFFECTS
                following = str(random.choice(list(among), p=_probabilities(among.values())))
            lead_out = self._overlap(following)
            body = max(
                round(min(spread(random, *lengths) * rate, seconds * rate - self._length)), 4
            )
            if (join, following) != ("cut", "cut"):
                body = max(body, round(0.4 * rate))
            if join == "fade":
                overlap = self._overlap(join)
            shot, inner = self._shot(range(overlap, overlap + body), lead_out, join, tail)
            self._join(join, tail, shot[:overlap], shot[overlap])
            self._cuts |= {
                self._length + at - overlap: label for at, label in inner.items() if label
            }
            self._add(shot[overlap : overlap + body])
            join, overlap, tail = following, lead_out, shot[overlap + body - 1 :]
        return self._finish(np.concatenate(self._parts))

    def _overlap(self, join: str) -> int:
        random = self._random
        if join == "cut" or (join == "fade" and random.random() < 0.2):
            return 0
        (low, high), least = (_FADE_SECONDS, 3) if join == "fade" else _GRADUAL[join][2:]
        seconds = (spread(random, low, high) * spread(random, low, high) ** 0.3) ** (1 / 1.3)
        if self._style == "highlights" and join != "pan":
            seconds = min(seconds, random.uniform(0.15, 0.4))
        return max(round(seconds * self._rate), least)

    def _shot(
        self, body: range, lead_out: int, join: str, tail: np.ndarray | None
    ) -> tuple[np.ndarray, dict[int, float]]:
        """A shot that can be told from the one before, and the labels of any cuts in its body."""
        random, rate = self._random, self._rate
        self._choose_take(join if tail is not None else "start", body.stop)
        shot, inner = self._film(body, body.stop + lead_out)
        if tail is not None and join not in ("fade", "pan"):
            if (
                join in ("cut", "dissolve", "mix", "blink")
                and self._style != "talk"
                and random.random() < 0.15
            ):
                shot += (tail[-1] - shot[0]).mean(axis=(1, 2), keepdims=True)  # Like in colour.
                shot[:, 0] = shot[:, 0].clip(0, WHITE)
            middle = len(tail) // 2
            if not _differ(tail[middle], shot[middle:], sudden=join == "cut"):
                return self._shot(body, lead_out, join, tail)
        if (
            self._style not in ("cards", "talk")
            and len(shot) > 0.8 * rate
            and random.random() < 0.12
        ):
            hazards.relight(random, shot, rate)
        elif self._style in ("stage", "dull"):
            random.choice(hazards.LIGHTING)(random, shot, rate)
        if random.random() < {"news": 0.5, "vlog": 0.08}.get(self._style, 0.01):
            delivery.side_bars(random, shot, self._bars)
        return shot, inner

    def _choose_take(self, join: str, count: int) -> None:
        """Often one that is much like the last."""
        random = self._random
        kinship = 1 if join == "start" else random.random() * (0.55 if join == "pan" else 1)
        if join in ("wipe", *_EFFECTS) or self._style in ("as shot", "vlog"):
            kinship = kinship**0.4
        if self._style == "cards":
            self._take = flat_take(random) if random.random() < 0.6 else drawn_take(random)
            self._plain, self._grade = True, np.eye(3, 4, dtype=np.float32)
        elif self._style == "shaded":
            self._take, self._plain = shaded_take(random), random.random() < 0.7
            self._grade = np.eye(3, 4, dtype=np.float32)
        elif kinship < 0.2:  # Another view or another moment of the same take.
            self._plain &= random.random() < 0.5
        elif kinship < 0.5:  # A shot from nearby in the same film.
            self._place = (self._place + random.choice([-2, -1, 1, 1, 2])) % len(self._reel)
            self._take = self._reel[self._place]
        else:
            sizes = [len(reel) ** 0.4 for reel in self._footage]
            sizes[-1] *= 2  # The clips are all live action.
            self._reel = self._footage[random.choice(len(sizes), p=_probabilities(sizes))]
            lengths = [
                len(take.frames) ** 0.5 * min(len(take.frames), count) ** 0.5 for take in self._reel
            ]
            self._place = int(random.choice(len(lengths), p=_probabilities(lengths)))
            self._take = drawn_take(random) if random.random() < 0.12 else self._reel[self._place]
            self._plain = random.random() < (0.8 if self._style == "as shot" else 0.35)
            if random.random() < 0.6:
                self._grade = grade(random)
        if self._style in ("sport", "highlights") and random.random() < 0.3:
            self._take, self._plain = drawn_take(random, PITCH), False

    def _film(self, body: range, count: int) -> tuple[np.ndarray, dict[int, float]]:
        random, rate, style = self._random, self._rate, self._style
        if style == "vlog":
            at = jumps.jump_frames(random, body.start, body.stop, rate)
            shot = graded(jumps.jumping(random, self._take, count, rate, at), self._grade)
            return shot, {jump: jumps.verdict(shot, jump, at) for jump in at}
        if style == "steady":
            shot = graded(jumps.jumping(random, self._take, count + 9, rate, []), self._grade)
            shot = np.delete(shot, random.integers(count, size=3)[:, None] + (0, 1), axis=0)[:count]
            if random.random() < 0.3:  # A few pictures a second, as in a call or cheap animation.
                held = max(round(random.uniform(0.12, 0.3) * rate), 1)
                return shot[np.arange(count) // held * held], {}
            hazards.jolts(random, shot, rate)
            return shot, {}
        if style in ("cartoon", "startled"):
            act = jumps.cartoon if style == "cartoon" else jumps.startled
            return graded(act(random, self._take, count, rate), self._grade), {}
        if style == "talk":
            speaker = film(random, self._take, count, rate, plain=True)
            return slides.talk(random, speaker, rate, body.start, body.stop)
        haste = spread(random, 1, 4) if style in ("action", "sport", "highlights") else 1
        shot = film(random, self._take, count, max(rate / haste, 5), self._plain)
        if random.random() < 0.1:
            hazards.actors(random, shot, rate)
        if random.random() < 0.05:
            hazards.leaving(random, shot, rate)
        shot = graded(shot, self._grade)
        if style == "highlights":
            shot = self._follow(shot)
        if style == "flight" and random.random() < 0.8:
            random.choice([hazards.looming, hazards.dive])(random, shot, rate)
        if style == "dull":
            plain = np.array([random.uniform(50, 170), 0, 0], np.float32)[:, None, None]
            contrast = spread(random, 0.04, 0.5)
            shot = plain + (shot - shot[0].mean(axis=(1, 2), keepdims=True)) * contrast
            if random.random() < 0.6:
                hazards.leaving(random, shot, rate)
        return shot, {}

    def _follow(self, shot: np.ndarray) -> np.ndarray:
        """The camera may swing after the play, and the light may be flat."""
        random = self._random
        if random.random() < 0.4:
            swing = wander(random, len(shot), self._rate * spread(random, 0.4, 2))
            for frame, across in zip(shot, swing * spread(random, 4, 25), strict=True):
                frame[:] = magnified(frame, 1, across=across)
        if self._grade[0, 0] < 0.85:
            shot = (shot - shot[0].mean(axis=(1, 2), keepdims=True)) * random.uniform(0.3, 0.7)
            shot[:, 1:] *= 0.4
            shot += np.array([100, -20, -15], np.float32)[:, None, None]
        return shot

    def _join(
        self, join: str, tail: np.ndarray | None, head: np.ndarray, first: np.ndarray
    ) -> None:
        """`tail` starts with the last frame already shown; `first` is the one after `head`."""
        random = self._random
        if join == "fade":
            self._fade(tail, head, first)
        elif tail is None:
            return
        elif join == "cut":
            self._cut(tail[0], first)
        else:
            self._add(_GRADUAL[join].make(random, tail[1:], head), _GRADUAL[join].kind)

    def _cut(self, last: np.ndarray, first: np.ndarray) -> None:
        """Some take two frames: the fields, the side bars or the top of the picture go first."""
        random = self._random
        if random.random() > (0.4 if self._style == "news" else 0.06):
            self._cuts[self._length] = 1
            return
        sides = abs(X) > 0.5 - self._bars / X.shape[1]
        parts = [np.full_like(X, 0.5), sides, sides, ~sides, random.uniform(-0.2, 0.2) > Y]
        share = parts[random.integers(5) if self._style == "news" or random.random() < 0.3 else 0]
        early = share[:, X.shape[1] // 2].mean() >= 0.5  # The label goes with the picture's middle.
        self._cuts |= {self._length + (not early): 1, self._length + int(early): np.nan}
        self._add((last + share * (first - last))[None])

    def _fade(self, tail: np.ndarray | None, head: np.ndarray, first: np.ndarray) -> None:
        """Out, blank and in, where either side may be a cut."""
        random = self._random
        blank = np.zeros_like(first)
        blank[0] = WHITE * (random.random() < 0.25)
        held = round(
            random.choice([0, 0, 0, 0.05, 0.15, 0.3, 0.6, 1.5])
            * spread(random, 0.6, 2)
            * self._rate
        )
        going = 0 if tail is None else len(tail) - 1
        if not (going and len(head)):
            held = max(held, round(self._rate * (0.04 if going or len(head) else 0.3)), 1)
        if tail is not None and going:
            self._add(transitions.fade(random, tail[:0:-1], blank)[::-1], "fade")
        elif tail is not None:
            self._cuts[self._length] = 1
        bridged = going and len(head) and held < 0.25 * self._rate
        self._add(np.repeat(blank[None], held, axis=0), "fade" if bridged else None)
        if len(head):
            self._add(transitions.fade(random, head, blank), "fade")
        else:
            self._cuts[self._length] = 1

    def _add(self, frames: np.ndarray, ramp: str | None = None) -> None:
        if ramp:
            self._ramps.append((ramp, self._length, self._length + len(frames)))
        self._parts.append(frames)
        self._length += len(frames)

    def _finish(self, reel: np.ndarray) -> SplicedVideo:
        random, rate, count = self._random, self._rate, len(reel)
        luma = reel[:, 0, ::2, ::2].reshape(count, -1)
        blank = (luma.std(axis=1) < 1.5) & (abs(luma.mean(axis=1) - WHITE / 2) > WHITE / 2 - 6)
        cuts = np.zeros(count)
        for cut, label in self._cuts.items():
            unseen = blank[cut - 1 : cut + 1].all() and np.ptp(luma[cut - 1 : cut + 1, 0]) < 20
            cuts[cut] = np.nan if unseen else label
        for _ in range(
            random.poisson(random.choice([0.5, 3, 8]) / (5 if self._style == "talk" else 1))
        ):
            start = random.integers(count)
            if self._cuts and random.random() < 0.25:
                start = max(random.choice(list(self._cuts)) + random.integers(-5, 5), 0)
            if start < count - 1 and not blank[start : start + int(rate)].any():
                random.choice(hazards.HAZARDS)(random, reel[start:], rate)
        reel[:, 0] = reel[:, 0].clip(0, WHITE)
        _blur_hidden_cuts(cuts, (reel[:, 0, ::2, ::2].std(axis=(1, 2)) < 3) & ~blank)
        delivery.dress(random, reel, cuts, rate)
        shown = delivery.cadence(random, count) if rate > 20 else np.arange(count)
        early, late = np.floor(shown).astype(int), np.ceil(shown).astype(int)
        if (early != np.arange(count)).any():
            reel = (reel[early] + reel[late]) / 2
        cuts = _carry(cuts, late)
        cuts[1:][(cuts[:-1] == 1) & (early != late)[:-1] & (cuts[1:] == 0)] = np.nan
        kept = delivery.skipping(random, cuts, rate)
        pictures = delivery.transmit(random, reel)[kept]
        ramps = [
            (kind, (start - 0.5) / rate, (stop - 0.5) / rate) for kind, start, stop in self._ramps
        ]
        return SplicedVideo(
            np.arange(count) / rate, pictures, _carry(cuts, kept), blank[late][kept], ramps
        )


def _probabilities(weights: Collection[float]) -> np.ndarray:
    return np.array(list(weights)) / sum(weights)


def _differ(old: np.ndarray, shot: np.ndarray, *, sudden: bool) -> bool:
    """Whether a viewer would see a jump: over much of the picture, and beyond the shot's motion."""
    new = shot[0]
    jump, motion = abs(new - old).sum(axis=0), abs(shot[1] - new).sum(axis=0)
    contrast = min(old[0].std(), new[0].std())
    changed = (jump > 2 + 0.2 * contrast).mean()
    wide = changed > 0.3 or jump.mean() > 0.5 * contrast if sudden else changed > 0.35
    # A small move of the whole picture is a knock of the camera, not a cut.
    knock = changed > 0.3 and (old[0] - new[0]).std() < 0.55 * contrast
    return bool(
        wide
        and not (sudden and knock)
        and jump.mean() > 2 + min(1.5 * motion.mean(), 0.5 * contrast)
    )


def _blur_hidden_cuts(cuts: np.ndarray, hidden: np.ndarray) -> None:
    """Where a flash hides the picture at a cut, the flash's other edge is as good a place."""
    for cut in np.flatnonzero(cuts == 1):
        start = stop = cut
        while start > max(cut - 4, 0) and hidden[start - 1]:
            start -= 1
        while stop < min(cut + 4, len(cuts) - 1) and hidden[stop]:
            stop += 1
        if stop - start < 4:
            cuts[[start, stop]] = 1


def _carry(cuts: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The labels once frames are repeated or dropped: a cut moves to the first frame after it."""
    moved = np.zeros(len(cuts) + 1)
    for value, marked in ((np.nan, np.isnan(cuts)), (1, cuts == 1)):
        moved[shown.searchsorted(np.flatnonzero(marked))] = value
    return moved[:-1]
