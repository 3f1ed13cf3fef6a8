"""Settings of the `[breaks]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from streamsal.errors import UsageError
from streamsal.stream.options import Options, Seconds, Share

FAST_DEADLINE = 2.0


class BreakSettings(Options, frozen=True):
    # Decide within 2 s, without waiting for scenes or saliency.
    fast: bool = False
    spacing: Seconds = 30.0
    min_score: Share = 0.3
    # The first seconds of a file, which get no break.
    opening: Seconds = 10.0
    # With the whole source in view: the best so many, or one about every so many seconds.
    count: Annotated[int, Meta(ge=1)] | None = None
    every: Annotated[float, Meta(ge=1, le=86_400)] | None = None
    # The SCTE-35 message, and the length that it announces where no advert block gives one.
    command: Literal["time_signal", "splice_insert"] = "time_signal"
    duration: Seconds = 30.0
    # For `mark`: by how much a message leads its splice time. SCTE-35 asks for 4 s.
    preroll: Annotated[float, Meta(ge=0, le=60)] = 4.0

    def __post_init__(self) -> None:
        if self.count and self.every:
            raise ValueError("give count or every, not both")

    @property
    def needs_hindsight(self) -> bool:
        return bool(self.count or self.every)

    def refuse_hindsight(self) -> None:
        if self.needs_hindsight:
            raise UsageError(
                "breaks.count and breaks.every need the whole source in view;"
                " they work in `streamsal breaks` and `streamsal mark`, on a file"
            )

    def deadline(self, of_scenes: float) -> float:
        """Within how many seconds a break is decided."""
        return FAST_DEADLINE if self.fast else of_scenes
