"""Settings of the `[skim]` table."""

from typing import Annotated, Literal, get_args

from msgspec import Meta
from msgspec.structs import replace

from streamsal.stream.options import Options

Time = Annotated[float, Meta(ge=0, le=1e9)]
OtherContent = Literal["advert", "credits", "bars", "slate"]


class SkimSettings(Options, frozen=True):
    preset: Literal["smooth", "paper"] = "smooth"
    lead_in: Annotated[float, Meta(ge=0, le=20)] = 0.0
    overlap: Annotated[float, Meta(ge=0, le=2)] = 0.4  # Of picture and sound, at each join.
    shortest: Annotated[float, Meta(ge=1, le=15)] = 1.8
    about: str | None = None
    include: tuple[OtherContent, ...] = ()
    pin: tuple[tuple[Time, Time], ...] = ()
    exclude: tuple[tuple[Time, Time], ...] = ()

    def __post_init__(self) -> None:
        if self.about is not None and not any(map(str.isalnum, self.about)):
            raise ValueError("about needs at least one word")
        if self.about and self.preset == "paper":
            raise ValueError("the paper preset cannot favour a topic")
        for start, end in (*self.pin, *self.exclude):
            if end <= start:
                raise ValueError(f"the range from {start:g} to {end:g} s must end after it starts")
        for start, end in self.pin:
            if any(start < stop and first < end for first, stop in self.exclude):
                raise ValueError(f"the pin from {start:g} to {end:g} s is partly excluded")

    def counted_from(self, zero: float) -> "SkimSettings":
        """With the ranges, which are in the source's time, counted from `zero` in it."""
        pin, exclude = (
            tuple((max(start - zero, 0), end - zero) for start, end in ranges if end > zero)
            for ranges in (self.pin, self.exclude)
        )
        return replace(self, pin=pin, exclude=exclude)

    @property
    def left_out(self) -> set[str]:
        """The kinds of content that the skim takes nothing from."""
        return set() if self.preset == "paper" else {*get_args(OtherContent)} - {*self.include}
