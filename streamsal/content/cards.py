"""The evidence that each second is credits, bars or a slate, as log odds against programme."""

import numpy as np

from streamsal.content.runs import around

_TEXT_SHARE = 0.7  # Of a card's edges that are text.
_ROLL_SHARE, _ROLL_LINES = 0.35, 3  # Figures and pictures may run beside a roll.
_LONGEST_CARD = 10  # Seconds. A card that is held for longer is a slide or a slate.
_ROLL, _CARD, _SINGLE_LINE, _BETWEEN_CARDS, _PICTURE = 1.2, 0.75, 0.2, -0.15, -0.8
_BARS, _NO_BARS = 3.0, -3.0
_SLATE, _NEW_SLATE, _NO_SLATE = 1.5, 0.3, -1.5
_SLATE_SHARE = 0.8  # An empty room, seen by a silent camera, reaches 0.65.
_SLATE_HELD = 3  # Seconds.
_NEAR_BARS = 45  # Seconds within which a held card is a slate whatever its sound.


def weigh_credits(seconds: np.ndarray) -> dict[str, np.ndarray]:
    lines, share = seconds["lines"], seconds["text_share"]
    rolls = seconds["rolling"] & (lines >= _ROLL_LINES) & (share >= _ROLL_SHARE)
    # Slides and adverts' cards are mostly dark on light.
    card = (share >= _TEXT_SHARE) & seconds["light"] & (seconds["held"] < _LONGEST_CARD) & ~rolls
    dark = np.isnan(seconds["shape"])
    between = (dark | (share >= _ROLL_SHARE)) & (seconds["held"] < _LONGEST_CARD)
    return {
        "rolling text": _ROLL * rolls,
        "cards of text": card * np.where(lines > 1, _CARD, _SINGLE_LINE),
        "": ~(rolls | card) * np.where(between, _BETWEEN_CARDS, _PICTURE),
    }


def weigh_bars(seconds: np.ndarray) -> dict[str, np.ndarray]:
    bars = seconds["bars"]
    tone = bars & seconds["steady"] & (seconds["amplitude"] > 0.001)
    return {"colour bars": np.where(bars, _BARS, _NO_BARS), "a tone": 0.5 * tone}


def weigh_slate(seconds: np.ndarray) -> dict[str, np.ndarray]:
    share, near_bars = seconds["text_share"], around(seconds["bars"], _NEAR_BARS) > 1e-6
    card = (share >= _ROLL_SHARE) & ~seconds["rolling"] & ~seconds["bars"]
    lineup = near_bars | (seconds["steady"] & (share >= _SLATE_SHARE))
    held = np.where(seconds["held"] >= _SLATE_HELD, _SLATE, _NEW_SLATE)
    return {
        "a held card": np.where(card, np.where(lineup, held, -_NEW_SLATE), _NO_SLATE),
        "silence or a tone": 0.1 * (card & seconds["steady"]),
    }
