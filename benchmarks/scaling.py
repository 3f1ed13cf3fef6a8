"""Each command and the Python API on a 10-second clip, a 10-minute film and ten times that."""

import argparse
import sys
import tempfile
from pathlib import Path

import av

from benchmarks import inputs
from benchmarks.timing import STREAMSAL, compare, warm_up

ANALYZE = "import sys, streamsal; all(streamsal.analyze(sys.argv[1]))"
LOAD = "import sys, streamsal; streamsal.load(sys.argv[1]).shots"


def commands(video: Path, folder: Path) -> dict[str, list]:
    """In the order in which they must run: `report` saves the analysis that later ones read."""
    saved, edits = folder / "saved.analysis", folder / "edits.csv"
    with av.open(video) as container:
        middle = container.duration / av.time_base / 2
    edits.write_text(f"{middle},{middle + 4}\n0,4\n")
    writers = {
        "report --analysis": [video, "--analysis", saved, "-o", folder / "report.html"],
        "export, saved": [saved, "--to", "table", "-o", folder / "shots.csv"],
        "skim, saved": [video, "--analysis", saved, "-o", folder / "skim.mp4"],
        "skim --edit, saved": [video, "--analysis", saved, "--edit", edits, "-o", folder / "e.mp4"],
        "split, saved": [video, "--analysis", saved, "-o", folder / "clips"],
        "stills, saved": [video, "--analysis", saved, "-o", folder / "stills"],
    }
    minute = ["--start", f"{middle:.0f}", "--end", f"{middle + 60:.0f}"]
    return {
        "run --only shots": [STREAMSAL, "run", video, "--only", "shots"],
        "run": [STREAMSAL, "run", video],
        "run, a minute from the middle": [STREAMSAL, "run", video, *minute],
        "streamsal.analyze": [sys.executable, "-c", ANALYZE, video],
        **{
            name: [STREAMSAL, name.split()[0].rstrip(","), *rest, "--force"]
            for name, rest in writers.items()
        },
        "streamsal.load, saved": [sys.executable, "-c", LOAD, saved],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=["clip", "film", "film-x10"])
    parser.add_argument("--without", nargs="*", default=[], metavar="ROW", help="To save time.")
    arguments = parser.parse_args()
    warm_up()
    print(f"--help: {compare({'': [STREAMSAL, '--help']}, 9)[''].seconds:.2f} s\n")
    columns = []
    for name in arguments.inputs:
        with tempfile.TemporaryDirectory() as folder:
            print(f"timing {name}", file=sys.stderr)
            rows = commands(inputs.build(name), Path(folder)).items()
            columns.append(compare({k: v for k, v in rows if k not in arguments.without}, 1))
    print(f"| Command | {' | '.join(arguments.inputs)} |\n|---|{'---|' * len(columns)}")
    for label in columns[0]:
        cells = (f"{c[label].seconds:.2f} s, {c[label].megabytes:.0f} MB" for c in columns)
        print(f"| `{label}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
