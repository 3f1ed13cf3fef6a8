"""Every setting of a run, from a TOML file, the command line or Python."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, field

from streamsal.analyses import NAMES
from streamsal.breaks.settings import BreakSettings
from streamsal.bus.settings import BusSettings
from streamsal.errors import UsageError
from streamsal.files import read_text
from streamsal.ingest.settings import InputSettings
from streamsal.outputs.video.settings import ClipSettings
from streamsal.saliency.settings import SaliencySettings
from streamsal.scenes.settings import SceneSettings
from streamsal.shots.settings import ShotSettings
from streamsal.signals.settings import SignalSettings
from streamsal.skim.settings import SkimSettings
from streamsal.stream.options import Options
from streamsal.text.settings import TextSettings

T = TypeVar("T")


class StageSettings(Options, frozen=True):
    """Where each stage takes its input, when the stages run as separate processes."""

    analyse: str | None = None
    decide: str | None = None


class Settings(Options, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=255)] | None = None
    only: tuple[str, ...] | None = None  # By default all, those of the chosen plugins too.
    subtitles: str | None = None
    ratio: Annotated[float, Meta(gt=0, le=1)] = 0.2
    realtime: bool = False
    publish: str | None = None
    journal: str | None = None
    input: InputSettings = field(default_factory=InputSettings)
    shots: ShotSettings = field(default_factory=ShotSettings)
    signals: SignalSettings = field(default_factory=SignalSettings)
    saliency: SaliencySettings = field(default_factory=SaliencySettings)
    text: TextSettings = field(default_factory=TextSettings)
    scenes: SceneSettings = field(default_factory=SceneSettings)
    skim: SkimSettings = field(default_factory=SkimSettings)
    breaks: BreakSettings = field(default_factory=BreakSettings)
    clips: ClipSettings = field(default_factory=ClipSettings)
    bus: BusSettings = field(default_factory=BusSettings)
    stages: StageSettings = field(default_factory=StageSettings)
    # The plugins to use, by name, each with its own settings.
    plugins: dict[str, dict[str, Any]] = {}

    def __post_init__(self) -> None:
        names = ", ".join(NAMES)
        if self.only == ():
            raise ValueError(f"only: name at least one of {names}")
        for name in self.only or ():
            if name not in (*NAMES, *self.plugins):
                raise ValueError(f"only: {name!r} is not one of {names}")


def load_settings(config: str | Path | None = None, /, **overrides: Any) -> Settings:
    """The settings of a TOML file with `overrides` on top, of which those that are None are unset.

    >>> load_settings(only="shots,scenes", input={"timeout": 2}).only
    ('shots', 'scenes')
    """
    return parse_settings(merge(read_toml(config) if config else {}, overrides))


def parse_settings(table: Mapping[str, Any]) -> Settings:
    """Check a table of settings, as a file or a user gave it."""
    table = dict(table)
    if isinstance(only := table.get("only"), str):
        table["only"] = only.lower().replace(",", " ").split()
    return validate(table, Settings)


def validate(table: Any, kind: type[T]) -> T:
    """`table` as a `kind`, or a `UsageError` that names the wrong key."""
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        fault, _, key = str(error).partition(" - at `$.")
        fault = fault.replace("Object contains unknown field", "unknown key")
        where = f" {key.rstrip('`')}" if key else ""
        raise UsageError(f"bad setting{where}: {fault[0].lower()}{fault[1:]}") from None


def read_toml(path: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `overrides` laid over it, table by table."""
    merged = dict(base)
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            below = merged.get(key)
            merged[key] = merge(below if isinstance(below, Mapping) else {}, value)
        elif value is not None:
            value = value.item() if getattr(value, "shape", None) == () else value  # NumPy's.
            merged[key] = str(value) if isinstance(value, Path) else value
    return merged
