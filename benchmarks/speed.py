"""streamsal beside PySceneDetect and a bare decoder, as whole processes."""

import argparse
import sys
from pathlib import Path

from benchmarks import inputs, peers
from benchmarks.timing import STREAMSAL, compare, warm_up

BARE = [sys.executable, Path(__file__).with_name("bare_decode.py")]


def commands(video: Path, name: str) -> dict[str, list]:
    detect = [peers.scenedetect(), "-q", "-i", video]
    shortcut = "lowres=3" if name == "1080i" else "skip_loop_filter=all"
    return {
        "PySceneDetect, OpenCV": [*detect, "-b", "opencv", "detect-adaptive"],
        "PySceneDetect, PyAV": [*detect, "-b", "pyav", "detect-adaptive"],
        "bare decode": [*BARE, video],
        "bare decode, with shortcuts": [*BARE, video, shortcut, "skip_frame=noref"],
        "streamsal, shots": [STREAMSAL, "run", video, "--only", "shots"],
        "streamsal, everything": [STREAMSAL, "run", video],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"files, or any of {', '.join(inputs.RECIPES)}")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warm_up()
    print("| Input | Program | Seconds | CPU seconds | MB | Speed beside PySceneDetect |")
    print("|---|---|---|---|---|---|")
    for name in arguments.inputs or ("1080p25", "480p60", "1080i", "clip"):
        video = inputs.build(name) if name in inputs.RECIPES else Path(name)
        costs = compare(commands(video, name), arguments.rounds)
        peer = min(cost.seconds for label, cost in costs.items() if "PySceneDetect" in label)
        for label, (seconds, cpu, megabytes) in costs.items():
            figures = f"{seconds:.2f} | {cpu:.2f} | {megabytes:.0f} | {peer / seconds:.2f}x"
            print(f"| {name} | {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
