"""Events and progress: JSON lines for programs, something readable on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from streamsal import events
from streamsal.bus.event_file import encode_line
from streamsal.events import Event
from streamsal.redaction import redact
from streamsal.status import Progress


def show(event: Event, *, named: bool = False) -> None:
    """Write one event to standard output at once. `named` shows a person its source too."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(encode_line(event))
        sys.stdout.buffer.flush()
    elif (detail := _describe(event)) is not None:
        from rich import get_console
        from rich.text import Text

        line = Text.assemble(
            (f"{clock(event.time)}  ", "dim"),
            f"{printable(event.source)}  " if named else "",
            (f"{printable(event.type):8} ", _STYLES.get(event.type, "")),
            printable(detail),
        )
        get_console().print(line)


@contextmanager
def progress_bar(label: str, *, media: bool = True) -> Iterator[Progress]:
    """A bar with speed and time left, where standard error is a terminal.

    It counts seconds of media, or items if `media` is false.
    """
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    import rich
    from rich import progress

    # Sharing the console with `show` keeps event lines above the bar.
    console = rich.get_console() if sys.stdout.isatty() else rich.console.Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn(
            printable(label)[-32:].replace("{", "{{").replace("}", "}}"), markup=False
        ),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[state]}"),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task("", total=None, state="")

    def update(done: float, total: float | None) -> None:
        speed = bar.tasks[0].speed or 0
        state = f"{clock(done)[:-4]}  {speed:.1f}x" if media else f"{done:.0f}/{total or 0:.0f}"
        bar.update(task, completed=done, total=total, state=state)

    with bar:
        yield update


def clock(seconds: float) -> str:
    whole, millis = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}.{millis:03}"


def printable(text: str) -> str:
    """Users' text without secrets, or the control characters that a terminal would obey."""
    return redact("".join(char if char.isprintable() else " " for char in text))


_STYLES = {
    "shot": "cyan",
    "scene": "bold magenta",
    "content": "bold blue",
    "skim": "green",
    "break": "bold yellow",
}


def _describe(event: Event) -> str | None:
    match event:
        case events.Shot():
            span = f" over {event.end - event.start:.2f} s" if event.end > event.start else ""
            return f"{event.transition}{span}, frame {event.frame}, {event.confidence:.0%} sure"
        case events.Scene():
            return f"starts with shot {event.shot}, {event.confidence:.0%} sure"
        case events.Saliency(fused=float(fused)):
            return f"{'█' * round(20 * fused):20} {fused:.2f}"
        case events.Skim():
            return f"to {clock(event.end)}, score {event.score:.2f}"
        case events.Signal():
            return f"{event.kind} {event.state}s"
        case events.Content():
            return f"{event.kind}, {event.confidence:.0%} sure: {', '.join(event.reasons)}"
        case events.Break():
            return f"{', '.join(event.reasons)}, score {event.score:.2f}"
        case events.Keywords():
            return ", ".join(event.phrases)
        case events.Cue():
            return event.command + (f" for {event.duration:g} s" if event.duration else "")
        case events.Stream():
            size = event.width and f"{event.width}x{event.height} at {event.frame_rate} fps"
            frames = event.frames and f"{event.frames} frames"
            return ", ".join(filter(None, (event.state, size or "", frames or "", event.reason)))
        case events.Custom():
            return ", ".join(f"{name} {value}" for name, value in event.fields.items())
    return None
