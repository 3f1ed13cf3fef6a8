"""Timing whole processes side by side."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

STREAMSAL = Path(sys.executable).with_name("streamsal")


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def measure(command: list) -> Cost:
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, command)), stdin=quiet, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Cost(
        time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def warm_up() -> None:
    """Compile the kernels, and the modules as an installation does."""
    compileall.compile_dir(Path(__file__).parents[1] / "streamsal", quiet=1)
    measure([STREAMSAL, "demo"])


def compare(commands: dict[str, list], rounds: int) -> dict[str, Cost]:
    """Median costs. The commands take turns, so that a noisy spell hits them all alike."""
    runs = [[measure(command) for command in commands.values()] for _ in range(rounds)]
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for name, costs in zip(commands, zip(*runs, strict=True), strict=True)
    }
