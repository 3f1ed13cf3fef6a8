"""The CPU time of each saliency operator, as a share of one core in real time.

python -m benchmarks.saliency_cost [VIDEO...]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.inputs import DATA
from streamsal.pipeline.ingest import read_blocks
from streamsal.saliency.audio import AudioSaliency
from streamsal.saliency.fusion import Fusion
from streamsal.saliency.visual import VisualSaliency
from streamsal.settings import load_settings
from streamsal.skim.live import LiveSkim
from streamsal.stream.block import Block
from streamsal.stream.operator import Operator, run

VIDEOS = ("elephants_dream_opening.mp4", "big_buck_bunny.ts", "big_buck_bunny_480p60.mp4")


def seconds(make: Callable[[], Operator], blocks: list[Block]) -> float:
    start = time.process_time()
    run(make(), blocks)
    return time.process_time() - start


def main() -> None:
    settings = load_settings(only="saliency")
    operators: dict[str, Callable[[], Operator]] = {
        "audio": AudioSaliency,
        "visual": VisualSaliency,
        "fusion": lambda: Fusion(settings.saliency, 0.5),
        "live skim": lambda: LiveSkim(settings.skim, settings.ratio, 1.0),
    }
    print(f"{'percent of one core':30}{'fps':>5}", *(f"{name:>9}" for name in operators))
    for path in [*map(Path, sys.argv[1:])] or [DATA / "films" / name for name in VIDEOS]:
        blocks, shares = list(read_blocks(str(path), settings)), []
        duration = blocks[-1].now
        for make in operators.values():
            shares.append(median(seconds(make, blocks) for _ in range(5)) / duration)
            operator = make()
            blocks = [Block.join([block, operator.push(block)]) for block in blocks]
        rate = sum(len(block.pictures or ()) for block in blocks) / duration
        print(f"{path.name:30}{rate:5.0f}", *(f"{100 * share:9.3f}" for share in shares))


if __name__ == "__main__":
    main()
