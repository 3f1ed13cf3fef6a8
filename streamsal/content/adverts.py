"""The evidence that each second is an advert, as log odds against programme.

The logo, items and repeats can make an advert. Pace, loudness, shape and captions only tip the
balance, since a film has fast, loud scenes too.
"""

import numpy as np

from streamsal.content.history import SEEN, SEEN_AS_ADVERT
from streamsal.content.runs import around, run_bounds

_LOGO_ABSENT, _LOGO_PRESENT = 0.65, 0.7
_LOGO_IN_ITEM = 0.3  # The share of that which counts inside an item: trailers may keep the logo.
_LATE_LOGO, _LATE_LOGO_SHARE = 15, 0.5  # A logo often returns some seconds after the programme.
# Seconds without the logo after which it is a programme that has none: in all, and after an item.
_LONGEST_BLOCK, _LONGEST_UNMARKED = 360, 120
_MOST_ABSENT = 0.6  # An overlay that is away for more of the time says nothing by leaving.
_KNOWN_ADVERT, _REPEAT = 0.8, 0.15
_LONGEST_REPEAT = 65  # Seconds. A longer one is a programme that is shown again.
_PACE, _LOUDNESS, _SHAPE, _CAPTIONS = 0.04, 0.06, 0.06, 0.06
_MOST_STYLE = 0.12  # For those four together.
_PACE_RATIO, _LOUDNESS_RATIO = 2.0, 1.5  # To the programme's, at which each counts in full.
_NEARBY, _USUAL = 5, 450  # Seconds to each side: of the moment, and of what it is compared with.
# Against adverts outside items: where the logo is missing nearby, and where nothing says so.
_PRIOR, _UNSUPPORTED = 0.05, 0.25
_OPEN_ITEM = 2.0  # While an item's length is unknown, its style counts this much more.
_USUAL_ITEM = 31.0  # Seconds, after which its other separator is overdue.
# One gap in four is round by chance. From these shares of round gaps, items count not at all and
# in full. The shares are taken over this many seconds to each side.
_CHANCE_ROUND, _MOSTLY_ROUND, _GAPS_REACH = 0.4, 0.7, 150

_STYLE_REASONS = ("fast cutting", "louder sound", "another picture shape", "the captions stopped")


def weigh_adverts(seconds: np.ndarray, separators: np.ndarray) -> dict[str, np.ndarray]:
    """Log odds for each second, by reason; the prior has no name.

    An item is open if only one of its separators can be seen: it is the stream's first or last.
    """
    times, regularity = seconds["time"], _regularity(seconds)
    in_item = (seconds["item"] > 0) & (regularity > 0.5)
    is_open = np.zeros(len(seconds), bool)
    if len(separators):
        is_open |= (times < separators[0]) & (separators[0] < _USUAL_ITEM)
        is_open |= (times >= separators[-1]) & (times[-1] - separators[-1] < _USUAL_ITEM)
    style = _style(seconds)
    total = style.sum(axis=0)
    # Outside items, style can at most cancel the prior.
    most = np.where(in_item | is_open, _MOST_STYLE, _PRIOR - 0.01)
    style *= np.clip(total, -_MOST_STYLE, most) / np.where(total == 0, 1, total)
    style[:, is_open] *= _OPEN_ITEM
    logo = _logo(seconds["logo"], seconds["item"] > 0)
    supported = around(logo > 0, 2 * _NEARBY) > 0.2
    return {
        "no channel logo": logo,
        "items of advert length": seconds["item"] * regularity,
        "seen before": _repeats(seconds["repeat"]),
        **dict(zip(_STYLE_REASONS, style, strict=True)),
        "": -np.where(supported, _PRIOR, _UNSUPPORTED) * ~(in_item | is_open),
    }


def logo_is_on(logo: np.ndarray) -> np.ndarray:
    """Where it is there for more than a moment."""
    return (logo > 0) & (around(logo, 1) > 0.3)


def _regularity(seconds: np.ndarray) -> np.ndarray:
    """From 0 where separators come at any time, as a film's fades do, to 1 at round times."""
    gaps = seconds["gap"]
    share = around(gaps * seconds["round"], _GAPS_REACH) / (around(gaps, _GAPS_REACH) + 1e-9)
    return np.interp(share, (_CHANCE_ROUND, _MOSTLY_ROUND), (0, 1))


def _logo(logo: np.ndarray, in_item: np.ndarray) -> np.ndarray:
    if not logo.any():
        return logo
    on, index = logo_is_on(logo), np.arange(len(logo))
    first, stop = run_bounds(~(on | in_item))
    after_item = (first > 0) & in_item[first - 1]
    counts = stop - first <= np.where(after_item, _LONGEST_UNMARKED, _LONGEST_BLOCK)
    counts &= around(logo < 0, _USUAL) <= _MOST_ABSENT
    returns = run_bounds(~on)[1]
    late = (returns < len(logo)) & (returns - index <= _LATE_LOGO) & ~in_item
    absent = _LOGO_ABSENT * counts * np.where(late, _LATE_LOGO_SHARE, 1)
    present = _LOGO_PRESENT * np.where(in_item, _LOGO_IN_ITEM, 1)
    return -logo * np.where(logo < 0, absent, present)


def _repeats(repeat: np.ndarray) -> np.ndarray:
    if not repeat.any():
        return np.zeros(len(repeat))
    first, stop = run_bounds(around(repeat == SEEN, _NEARBY) > 0.3)
    brief = (repeat == SEEN) & (stop - first <= _LONGEST_REPEAT)
    return _KNOWN_ADVERT * (repeat == SEEN_AS_ADVERT) + _REPEAT * brief


def _style(seconds: np.ndarray) -> np.ndarray:
    """One row for each of `_STYLE_REASONS`: how the second differs from the programme around."""
    values = np.array([seconds[name] for name in ("cuts", "amplitude", "shape", "captioned")])
    known = ~np.isnan(values)
    values[~known] = 0
    counted = known & ~seconds["advert"]
    usual = around(values * counted, _USUAL) / (around(counted, _USUAL) + 1e-9)
    cuts, amplitude, shape, captioned = values
    # A cut in 20 s is added to both, so that one more in a calm programme means little.
    pace = np.log((around(cuts, _NEARBY) + 0.05) / (usual[0] + 0.05)) / np.log(_PACE_RATIO)
    loudness = np.log((amplitude + 1e-4) / (usual[1] + 1e-4)) / np.log(_LOUDNESS_RATIO)
    # Sharing the programme's shape says something only if that has borders.
    other_shape = np.where(abs(shape - usual[2]) >= 2, 1, -1.0 * (abs(usual[2]) >= 2))
    uncaptioned = (usual[3] - captioned) * 2
    differences = np.clip([pace, loudness, other_shape, uncaptioned], -1, 1)
    return differences * known * np.array([[_PACE], [_LOUDNESS], [_SHAPE], [_CAPTIONS]])
