"""What makes a moment matter to viewers, apart from its saliency.

Each prior is a factor near 1. Their directions and rough proportions follow rank correlations with
people's ratings of web videos, which are all weak, so none can outweigh what really stands out.
"""

import numpy as np

from streamsal.skim.context import SkimContext

# Each prior runs evenly between two measures, and gives the factors beside them.
_MOTION = (0.5, 5.0), (0.9, 1.1)  # Root mean square luma change in `_GLIMPSE` seconds.
_NOVELTY = (8.0, 24.0), (0.92, 1.08)  # Luma distance to the nearest recent view.
_RETURNING = (0.02, 0.2), (1.0, 0.8)  # The share of the rest of the programme with this view.
_SHOT_LENGTH = (5.0, 25.0), (1.0, 0.75)  # Seconds. A presenter's shots are long; a drama's are not.

_GLIMPSE = 0.4
_RECENT = 30.0  # Seconds. A dialogue's shots return within them, which is not held against them.
_SAME_VIEW = 10.0  # Luma distance, which allows for a speaker's gestures.

# Titles, greetings and sign-offs take this share of each end, up to so many seconds.
_END_SHARE, _LONGEST_END = 0.2, 60.0
_TITLES = 20.0  # The opening's seconds for what stands out, and in a stream of unknown length.
_AT_THE_END = 0.35  # The factor for the very first and last moment.
_AT_THE_FINISH = 0.85  # And the least for what stands out near the end, as a race's finish does.
_COLD_OPEN = 0.6  # The same near the start, where it is more often a title.


def importance(context: SkimContext, start: float, end: float, stands_out: bool) -> float:
    middle = (start + end) / 2
    factor = np.interp(context.shot_length(middle), *_SHOT_LENGTH)
    return float(factor * _view(context, start, end) * _place(context, middle, stands_out))


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The root mean square distance from each row of `first` to each row of `second`."""
    squares = (first**2).sum(axis=-1)[..., None] + (second**2).sum(axis=-1)[..., None, :]
    return np.sqrt(abs(squares - 2 * first @ second.swapaxes(-1, -2)) / first.shape[-1])


def _place(context: SkimContext, time: float, stands_out: bool) -> float:
    first, last = context.bounds
    ramp = min(_END_SHARE * (last - first), _LONGEST_END) if last < np.inf else _TITLES
    factors = np.interp((time - first, last - time), (0, ramp), (_AT_THE_END, 1))
    opening, closing = factors.tolist()
    if stands_out:
        early = float(np.interp(time - first, (0, _TITLES), (_AT_THE_END, 1)))
        opening, closing = max(opening, early, _COLD_OPEN), max(closing, _AT_THE_FINISH)
    return float(min(opening, closing))


def _view(context: SkimContext, start: float, end: float) -> float:
    looks = context.looks(start, end, max(round((end - start) / _GLIMPSE), 2))
    if np.isnan(looks).any():
        return 1.0
    # The median, so that a cut is not motion.
    changes = np.sort((np.diff(looks, axis=0) ** 2).mean(axis=1))
    factor = np.interp(np.sqrt(changes[(len(changes) - 1) // 2]), *_MOTION)

    views = context.views
    apart = np.sqrt(((views.view() - looks[len(looks) // 2]) ** 2).mean(axis=1))
    ages = start - np.arange(views.start, views.stop)
    recent, remote = apart[(ages > 0) & (ages <= _RECENT)], apart[abs(ages) > _RECENT]
    factor *= np.interp(np.fmin.reduce(recent, initial=np.inf), *_NOVELTY)
    return float(factor * np.interp((remote < _SAME_VIEW).sum() / max(len(remote), 1), *_RETURNING))
