"""The commands as `--help` lists them: in sections, with whole summaries and examples."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Analyse": ("demo", "run", "batch", "report"),
    "Cut": ("skim", "split", "stills", "export", "breaks", "mark"),
    "Watch live channels": ("serve", "listen", "monitor", "catchup", "stage", "keys"),
    "Adapt to your material": ("evaluate", "train", "vocabulary", "group"),
}

_EXAMPLES = {
    "run": ("film.mp4 > events.jsonl", "udp://239.1.1.1:5000 --publish tcp://127.0.0.1:5555"),
    "batch": ("archive/ -o results/",),
    "report": ("film.mp4 -o report.html",),
    "skim": ("film.mp4 --duration 1:30 -o skim.mp4", "film.mp4 --ratio 0.1 -o skim.edl"),
    "split": ("film.mp4 --by scenes -o clips", "film.mp4 --edit corrected.csv -o clips"),
    "stills": ("film.mp4 --count 3 --width 640 -o stills",),
    "export": ("events.jsonl --what scenes -o chapters.vtt",),
    "breaks": ("film.ts --every 8:00",),
    "mark": ("film.ts --every 8:00 -o marked.m3u8",),
    "serve": ("channels.toml",),
    "listen": ("tcp://127.0.0.1:5555 --type shot,break",),
    "monitor": ("tcp://127.0.0.1:5555",),
}


def examples(command: str) -> str | None:
    lines = [f"streamsal {command} {arguments}" for arguments in _EXAMPLES.get(command, ())]
    return "\n".join(["\b", "For example:", *lines]) if lines else None  # \b keeps the lines.


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {"Commands": tuple(self.commands)} if ctx.parent else SECTIONS
        for title, names in sections.items():
            summaries = ((self.commands[name].help or "").split("\n\n")[0] for name in names)
            with formatter.section(title):
                formatter.write_dl(list(zip((f"{n:10}" for n in names), summaries, strict=True)))
