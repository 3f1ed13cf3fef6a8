"""Makes short programmes whose every transition is known."""

from typing import NamedTuple

import numpy as np

from training.shots import delivery, hazards, transitions
from training.shots.camera import WHITE, film, grade, graded, spread
from training.shots.footage import Take, drawn_take, flat_take

_RATES = {6: 1, 10: 5, 12.5: 3, 15: 4, 24: 27, 25: 30, 30: 22, 50: 4, 60: 4}
_JOINS = ("cut", "dissolve", "fade", "wipe", "pan")
_STYLES = {  # The weights of each join, and the shortest and longest shot in seconds.
    "trailer": ((88, 4, 5, 1, 2), (0.12, 1.3)),
    "drama": ((62, 15, 8, 7, 8), (0.6, 7)),
    "as shot": ((85, 8, 5, 2, 0), (3, 14)),
    "stage": ((50, 25, 15, 5, 5), (3, 10)),
    "action": ((92, 2, 2, 0, 4), (0.16, 1.5)),
    "cards": ((75, 12, 6, 7, 0), (0.4, 3)),
    "dull": ((70, 20, 5, 5, 0), (4, 12)),
    "sport": ((15, 55, 5, 22, 3), (0.8, 3)),
    "montage": ((14, 47, 15, 20, 4), (0.5, 3.5)),
}
USUAL = {"trailer": 0.25, "drama": 0.2, "as shot": 0.2, "montage": 0.35}
TRYING = {"stage": 0.6, "action": 0.4}  # Restless light, and violent motion.
EXTREMES = {"dull": 0.4, "sport": 0.6}  # Bare scenes as exposure drifts, and mixes in motion.
CARDS = {"cards": 1.0}  # Stills and flat colours.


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
        self._rate = float(random.choice(list(_RATES), p=_probabilities(list(_RATES.values()))))
        self._style = random.choice(list(styles), p=list(styles.values()))
        self._reel, self._place, self._take = footage[0], 0, footage[0][0]
        self._grade, self._plain = grade(random), False
        self._parts: list[np.ndarray] = []
        self._length = 0
        self._cuts: list[int] = []
        self._ramps: list[tuple[str, int, int]] = []

    def programme(self, seconds: float = 30) -> SplicedVideo:
        random, rate = self._random, self._rate
        weights, lengths = _STYLES[self._style]
        join, overlap, tail = "fade" if random.random() < 0.1 else "start", 0, None
        while self._length < seconds * rate:
            following = str(random.choice(_JOINS, p=_probabilities(weights)))
            lead_out = self._overlap(following)
            body = max(
                round(min(spread(random, *lengths) * rate, seconds * rate - self._length)), 4
            )
            if (join, following) != ("cut", "cut"):
                body = max(body, round(0.4 * rate))
            if join == "fade":
                overlap = self._overlap(join)
            shot = self._shot(overlap + body + lead_out, join, tail)
            self._join(join, tail, shot[:overlap], shot[overlap])
            self._add(shot[overlap : overlap + body])
            join, overlap, tail = following, lead_out, shot[overlap + body - 1 :]
        return self._finish(np.concatenate(self._parts))

    def _overlap(self, join: str) -> int:
        random = self._random
        if join == "cut" or (join == "fade" and random.random() < 0.2):
            return 0
        low, high = {
            "dissolve": (0.18, 3.3),
            "fade": (0.1, 2.5),
            "wipe": (0.25, 2),
            "pan": (0.3, 3),
        }[join]
        seconds = (spread(random, low, high) * spread(random, low, high) ** 0.3) ** (1 / 1.3)
        return max(round(seconds * self._rate), 6 if join == "pan" else 3)

    def _shot(self, count: int, join: str, tail: np.ndarray | None) -> np.ndarray:
        """A shot that can be told from the one before, though it is often much like it."""
        random, rate = self._random, self._rate
        kinship = random.random() * (0.6 if join == "pan" else 1) if tail is not None else 1
        if join == "wipe" or self._style == "as shot":
            kinship = kinship**0.4
        if self._style == "cards":
            self._take = flat_take(random) if random.random() < 0.6 else drawn_take(random)
            self._plain, self._grade = True, np.eye(3, 4, dtype=np.float32)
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
        haste = spread(random, 1, 4) if self._style in ("action", "sport") else 1
        shot = film(random, self._take, count, max(rate / haste, 5), self._plain)
        if random.random() < 0.1:
            hazards.actors(random, shot, rate)
        if random.random() < 0.05:
            hazards.leaving(random, shot, rate)
        shot = graded(shot, self._grade)
        if self._style == "dull":
            plain = np.array([random.uniform(50, 170), 0, 0], np.float32)[:, None, None]
            shot = plain + (shot - shot[0].mean(axis=(1, 2), keepdims=True)) * spread(
                random, 0.04, 0.5
            )
            if random.random() < 0.6:
                hazards.leaving(random, shot, rate)
        if tail is not None and join in ("cut", "dissolve", "wipe"):
            middle = len(tail) // 2
            if not _differ(tail[middle], shot[middle:], sudden=join == "cut"):
                return self._shot(count, join, tail)
        if self._style != "cards" and count > 0.8 * rate and random.random() < 0.12:
            hazards.relight(random, shot, rate)
        elif self._style in ("stage", "dull"):
            random.choice(hazards.LIGHTING)(random, shot, rate)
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
            self._cuts.append(self._length)
            if random.random() < 0.05:  # Between the two fields of a frame.
                self._cuts.append(-self._length - 1)
                self._add((tail[:1] + first) / 2)
        else:
            self._add(getattr(transitions, join)(random, tail[1:], head), join)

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
            self._cuts.append(self._length)
        bridged = going and len(head) and held < 0.25 * self._rate
        self._add(np.repeat(blank[None], held, axis=0), "fade" if bridged else None)
        if len(head):
            self._add(transitions.fade(random, head, blank), "fade")
        else:
            self._cuts.append(self._length)

    def _add(self, frames: np.ndarray, ramp: str | None = None) -> None:
        if ramp and ramp != "pan":
            self._ramps.append((ramp, self._length, self._length + len(frames)))
        self._parts.append(frames)
        self._length += len(frames)

    def _finish(self, reel: np.ndarray) -> SplicedVideo:
        random, rate, count = self._random, self._rate, len(reel)
        luma = reel[:, 0, ::2, ::2].reshape(count, -1)
        blank = (luma.std(axis=1) < 1.5) & (abs(luma.mean(axis=1) - WHITE / 2) > WHITE / 2 - 6)
        cuts = np.zeros(count)
        for cut in self._cuts:
            unseen = (
                cut > 0
                and blank[cut - 1 : cut + 1].all()
                and np.ptp(luma[cut - 1 : cut + 1, 0]) < 20
            )
            cuts[abs(cut)] = np.nan if cut < 0 or unseen else 1
        for _ in range(random.poisson(random.choice([0.5, 3, 8]))):
            start = random.integers(count)
            if self._cuts and random.random() < 0.25:
                start = max(abs(random.choice(self._cuts)) + random.integers(-5, 5), 0)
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


def _probabilities(weights: list[float] | tuple[float, ...]) -> np.ndarray:
    return np.array(weights) / sum(weights)


def _differ(old: np.ndarray, shot: np.ndarray, *, sudden: bool) -> bool:
    """Whether a viewer would see a jump: over much of the picture, and beyond the shot's motion."""
    new = shot[0]
    jump, motion = abs(new - old).sum(axis=0), abs(shot[1] - new).sum(axis=0)
    contrast = min(old[0].std(), new[0].std())
    changed = (jump > 2 + 0.2 * contrast).mean()
    wide = changed > 0.3 or jump.mean() > 0.5 * contrast if sudden else changed > 0.45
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
