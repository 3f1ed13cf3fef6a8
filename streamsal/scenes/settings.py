"""Settings of the `[scenes]` table."""

from numbers import Integral
from typing import Annotated, Literal

from msgspec import Meta, structs

from streamsal.errors import UsageError
from streamsal.stream.options import Options

Method = Literal["affinity", "stg"]
Fusion = Literal["sum", "max", "avg", "and", "or", "xor"]

_OWN_FEATURES = {
    "affinity": ("colour", "layout", "texture", "sound", "words"),
    "stg": ("sift", "mfcc"),
}
OWN_FEATURES = frozenset().union(*_OWN_FEATURES.values())


class SceneSettings(Options, frozen=True):
    method: Method = "affinity"
    deadline: Annotated[float, Meta(ge=2, le=86_400)] = 30.0
    # Above 1 for more and shorter scenes, below 1 for fewer and longer ones.
    granularity: Annotated[float, Meta(ge=0.1, le=10)] = 1.0
    # With the whole source in view: this many scenes, whatever the granularity.
    count: Annotated[int, Meta(ge=1)] | None = None
    # The only features to use, by name. Empty means the method's own and those of any plugin.
    features: tuple[str, ...] = ()
    # A file from `streamsal vocabulary`; without one, words are learnt as the stream runs.
    vocabulary: str | None = None
    # The rest belongs to the scene transition graph.
    fusion: Fusion = "sum"
    balanced: bool = False
    window: Annotated[int, Meta(ge=1, le=50)] = 7
    delta: Annotated[float, Meta(ge=0, le=2)] = 0.35

    def __post_init__(self) -> None:
        if self.method != "stg" and (self.fusion != "sum" or self.balanced):
            raise ValueError("fusion and balanced apply only where method is stg")

    def with_count(self, count: int | None) -> "SceneSettings":
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise UsageError(f"the number of scenes must be a whole number from 1, not {count!r}")
        return structs.replace(self, count=count and int(count))

    def refuse_hindsight(self) -> None:
        if self.count:
            raise UsageError(
                "scenes.count needs the whole source in view,"
                " as `report`, `split`, `stills`, `export` and `load` have it"
            )

    @property
    def computed(self) -> tuple[str, ...]:
        """The features that the analysis should compute."""
        return self.features or _OWN_FEATURES[self.method]
