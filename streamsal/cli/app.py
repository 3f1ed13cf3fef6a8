"""The `streamsal` command: its list of commands, and how failures and signals end it."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from streamsal.cli.arguments import hide_secrets
from streamsal.cli.contents import SECTIONS, Sections, examples
from streamsal.cli.display import printable
from streamsal.cli.logs import StandardError
from streamsal.cli.source_options import with_source_options
from streamsal.errors import StreamsalError

COMMANDS = [name for names in SECTIONS.values() for name in names]
EVALUATIONS = ("shots", "scenes", "saliency", "content")
_READ_A_SOURCE = (
    *("run", "skim", "export", "split", "stills", "report", "batch", "stage", "breaks", "mark"),
    "evaluate",
)


def build_app(arguments: list[str]) -> typer.Typer:
    """The command tree. Where `arguments` name a command, no other is imported."""
    app = typer.Typer(cls=Sections, add_completion=False, rich_markup_mode=None)

    @app.callback()
    def streamsal(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Shots, scenes, saliency and skims from live video, within a stated delay."""

    chosen = [name for name in arguments[:1] if name in COMMANDS]
    for name in chosen or COMMANDS:
        if name != "evaluate":
            app.command(name, epilog=examples(name))(_command(name))
            continue
        evaluate = typer.Typer(cls=Sections, help="Score results against labels.")
        for kind in EVALUATIONS:
            evaluate.command(kind)(_command(f"evaluate_{kind}"))
        app.add_typer(evaluate, name=name)
    return app


def _command(module: str) -> Callable[..., None]:
    command = import_module(f"streamsal.cli.{module}").command
    return with_source_options(command) if module.startswith(_READ_A_SOURCE) else command


def main() -> None:
    hide_secrets()
    _tune_process()
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115  A service may close it.
    logging.basicConfig(format="streamsal: %(message)s", handlers=[StandardError()])
    logging.getLogger("streamsal").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = _invoke(sys.argv[1:])
    except StreamsalError as error:
        status = _complain(str(error), error.exit_status)
    except typer.TyperException as error:
        status = _complain(f"{error.format_message()} (see --help)", error.exit_code)
    except KeyboardInterrupt:
        status = 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exit would flush again.
        status = 0 if isinstance(error, BrokenPipeError) else _complain(str(error), 1)
    gc.freeze()  # Nothing needs collecting on the way out.
    sys.exit(status)


def _invoke(arguments: list[str]) -> int:
    if arguments in ([], ["evaluate"]):
        arguments = [*arguments, "--help"]
    command = typer.main.get_command(build_app(arguments))
    try:
        with command.make_context("streamsal", arguments) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as early:
        return early.exit_code
    return 0


def _print_version(asked: bool) -> None:
    if asked:
        print("streamsal", import_module("importlib.metadata").version("streamsal"))
        raise typer.Exit


def _complain(message: str, status: int) -> int:
    logging.shutdown()  # The last line comes last.
    print(f"streamsal: {printable(message)}", file=sys.stderr)
    return status


def _tune_process() -> None:
    """Settings that suit a process of streamsal's own, and that a library must leave alone."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin.
    gc.set_threshold(20_000)  # Imports make many objects and no garbage.
    sys.setswitchinterval(0.0005)  # A decoder needs the lock for moments, and often.
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # A thread that wakes would else push aside the one that holds the lock, and stall all.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
