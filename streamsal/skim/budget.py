"""How a live skim keeps to its ratio without knowing what is to come."""

import math

from streamsal.stream.quantile import RunningQuantile

_LEAST_SLACK = 6.0  # Seconds, so that a young stream can afford two highlights in a row.
_MOST_SAVED = 120.0  # Seconds. More, as after an hour of black, would be spent on anything at all.
_RESERVED = 0.7  # Of the debt allowed, the part that only an eager offer may run up.


class Budget:
    """A threshold that is a running quantile of the offers, steered by the seconds spent.

    Its `now` is the seconds of programme so far.
    """

    def __init__(self, ratio: float, window: int, lead_in: float, shortest: float = 0) -> None:
        self.offers = RunningQuantile(window)
        self.spent = 0.0
        self._ratio, self._lead_in = ratio, lead_in
        self._shortest = shortest

    def credit(self, now: float) -> float:
        self.spent = max(self.spent, self._ratio * now - _MOST_SAVED)
        return self._ratio * now - self.spent

    def slack(self, now: float) -> float:
        """The seconds that spending may stray: 1.5% of a long stream, more of a short one."""
        young = min(max(_LEAST_SLACK, 0.07 * now) + self._lead_in, 9)
        return max(young, min(0.015 * now, _MOST_SAVED / 2), self._shortest)

    def threshold(
        self, now: float, cost: float, *, eager: bool, last: bool = False, discount: float = 0
    ) -> float:
        """What an offer of `cost` seconds must reach. `last` says that the stream is over.

        An `eager` offer may rank lower. The threshold rises when the skim is over budget.
        `discount` seconds of the cost do not raise it, though they must be affordable.
        """
        slack = max(cost / 2, 0.012 * now, min(0.03 * now, 4)) if last else self.slack(now)
        credit = self.credit(now)
        room = 1 + (credit - cost + discount) / slack
        if room < (0 if eager or last else _RESERVED) or cost > credit + slack:
            return math.inf
        if credit >= slack:
            return -math.inf
        ease = min(room, 1) ** 2
        share = self._ratio * (min(4 * room, 1) + 1.5 * ease if eager else 1.2 * ease)
        share += (1 - self._ratio) * max(credit / slack, 0) ** 3
        return self.offers.quantiles(max(1 - share, 0))[0]
