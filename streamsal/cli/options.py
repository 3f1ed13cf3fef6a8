"""Arguments that several commands share."""

import os
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from streamsal.errors import UsageError

if TYPE_CHECKING:
    from streamsal.settings import Settings

_LENGTH = re.compile(r"\d{1,9}(:[0-5]?\d){0,2}(\.\d*)?|\.\d+")

Source = Annotated[
    str, typer.Argument(help="A file, a URL, a capture device, or - for standard input.")
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Any setting, such as scenes.deadline=10."),
]
Subtitles = Annotated[
    Path | None, typer.Option(metavar="FILE", help="SRT, WebVTT, ASS, TTML, SCC or EBU STL.")
]
Ratio = Annotated[float | None, typer.Option(help="The skim's share of the time.  [default: 0.2]")]
Name = Annotated[str | None, typer.Option(help="The source's name in events.")]
Program = Annotated[int | None, typer.Option(help="The programme of a transport stream.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what is there.")]

Analysis = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Read the analysis from here if it fits, else save it here."),
]
Edit = Annotated[
    Path | None,
    typer.Option(metavar="LIST", help="Take the spans from events, a CSV, an EDL or an OTIO file."),
]
Jobs = Annotated[
    int | None, typer.Option("-j", "--jobs", min=1, help="Files at once; one for each core.")
]

# For the commands that write clips and stills.
CLIP_ENDINGS = (".mp4", ".m4v", ".m4a")
Clip = Annotated[Path, typer.Option("--output", "-o", metavar="OUT.mp4", help="The clip to write.")]
Crf = Annotated[
    float | None, typer.Option(help="x264's quality, 0 to 51; lower is better.  [default: 22]")
]
Speed = Annotated[
    str | None, typer.Option(metavar="PRESET", help="x264's preset.  [default: veryfast]")
]
Aspect = Annotated[
    str | None,
    typer.Option(metavar="W:H", help="Crop to this shape, such as 9:16, following the subject."),
]
Width = Annotated[
    int | None, typer.Option(min=16, max=8192, metavar="PIXELS", help="By default, full size.")
]
Directory = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write in.")
]
By = Annotated[
    Literal["shots", "scenes"] | None,
    typer.Option(help="What to divide the source into.  [default: shots; with --scenes, scenes]"),
]
SceneCount = Annotated[
    int | None, typer.Option("--scenes", min=1, metavar="N", help="Make exactly so many scenes.")
]
Prefix = Annotated[
    str | None, typer.Option(help="How file names begin; by default as the source's does.")
]


def parse_length(text: str) -> float:
    """Seconds, from a length or a time in seconds, M:SS or H:MM:SS.

    >>> parse_length("90"), parse_length("1:30.5"), parse_length("1:00:00")
    (90.0, 90.5, 3600.0)
    """
    if not _LENGTH.fullmatch(text := str(text).strip()):
        raise typer.BadParameter(f"{text!r} is not seconds, M:SS or H:MM:SS")
    return sum(float(field) * 60**place for place, field in enumerate(reversed(text.split(":"))))


def length_option(help: str) -> Any:
    return typer.Option(metavar="LENGTH", parser=parse_length, help=help)


def refuse_existing(path: Path, force: bool) -> None:
    if os.path.isfile(path) and not force:
        raise UsageError(f"{path} exists; add --force to replace it")


def require_positive(option: str, value: float | None) -> None:
    if value is not None and not 0 < value < float("inf"):
        raise UsageError(f"{option} must be a number above 0, not {value:g}")


def check_clip(output: Path, force: bool) -> None:
    if output.suffix.lower() not in CLIP_ENDINGS:
        raise UsageError(f"the clip is an MP4 file, so its name must end in .mp4: {output}")
    refuse_existing(output, force)


def input_path(source: str) -> str:
    """The file behind a source, if there is one."""
    from urllib.parse import unquote, urlsplit

    if source == "-":
        return "/dev/stdin"
    return unquote(urlsplit(source).path) if source.lower().startswith("file://") else source


def input_files(source: str, *others: str | Path | None) -> list[str]:
    """What an output must never replace."""
    return [input_path(source), *(str(path) for path in others if path)]


def gather_settings(config: Path | None, assignments: list[str] | None, **flags: Any) -> "Settings":
    """The file's settings, under those of `--set`, under the flags that were given."""
    from streamsal.settings import parse_settings

    return parse_settings(gather_table(config, assignments, **flags))


def gather_table(
    config: Path | None, assignments: list[str] | None, **flags: Any
) -> dict[str, Any]:
    from streamsal.settings import merge, read_toml

    overrides: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()  # A bare word needs no quotes.
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        overrides = merge(overrides, value)
    return merge(read_toml(config) if config else {}, merge(overrides, flags))
