"""The CPU time that content adds to the whole analysis."""

import argparse
import sys

from benchmarks import inputs
from benchmarks.timing import compare, measure
from streamsal.analyses import NAMES
from streamsal.pipeline.plan import Plan
from streamsal.settings import Settings

RUN = [sys.executable, "-m", "streamsal", "run"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"any of {', '.join(inputs.RECIPES)}")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    others = [name for name in NAMES if "content" not in Plan(Settings(only=(name,))).needed]
    print("| Input | CPU seconds without | With content | Added |\n|---|---|---|---|")
    for name in arguments.inputs or ("1080p25", "480p60"):
        run = [*RUN, inputs.build(name), "--only"]
        commands = {"without": [*run, ",".join(others)]}
        commands["with"] = [*run, ",".join([*others, "content"])]
        measure(commands["with"])  # Compiles the kernels.
        plain, full = (cost.cpu for cost in compare(commands, arguments.rounds).values())
        print(f"| {name} | {plain:.2f} | {full:.2f} | {full / plain - 1:.1%} |", flush=True)


if __name__ == "__main__":
    main()
