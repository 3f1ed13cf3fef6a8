"""When a feed's connection is given up."""

import math
import time

NO_MEDIA = "no picture or sound arrived in time"

_LONGEST_STEP = 1.0  # A longer time between two looks may be this process's own pause.


class Liveness:
    """Counts the time spent reading since the last packet of a chosen track.

    Bytes alone do not count: they may be padding, junk or another service.
    """

    def __init__(self) -> None:
        self.timeout = math.inf
        self.fault: str | None = None  # Set once the connection is given up, from any cause.
        self._waited = 0.0
        self._looked: float | None = None

    def note(self) -> None:
        """Media has arrived."""
        self._waited, self._looked = 0.0, None

    def has_failed(self) -> bool:
        looked, self._looked = self._looked, time.monotonic()
        if looked is not None:
            self._waited += min(self._looked - looked, _LONGEST_STEP)
        if self._waited > self.timeout:
            self.fault = self.fault or NO_MEDIA
        return self.fault is not None

    def reset(self) -> None:
        self.fault = None
        self.note()
