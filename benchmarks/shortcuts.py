"""How many shots and signals differ between a run and one that decodes every frame properly."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import streamsal
from benchmarks import inputs
from streamsal.ingest.decoding import codecs, pool, skipper, video

_SAME_EVENT = 0.5  # Seconds.


def findings(source: Path) -> set[tuple[str, float]]:
    events = (event.to_dict() for event in streamsal.analyze(source, only="shots,signals"))
    return {
        (event.get("transition") or f"{event['kind']} {event['state']}", event["time"])
        for event in events
        if event["type"] != "stream"
    }


def plain_findings(source: Path) -> set[tuple[str, float]]:
    with ExitStack() as plain:
        plain.enter_context(patch.object(pool, "_WORTH_SKIPPING", float("inf")))
        plain.enter_context(patch.object(video, "_LOWRES_CODECS", ()))
        for codec in (codecs.H264, codecs.Hevc, codecs.Av1):
            plain.enter_context(patch.object(codec, "options", {}))
        return findings(source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ["1080p25", "grain", "h264-1080i", "hevc", "av1", "1080i", "480p60", "prores"]
    parser.add_argument("inputs", nargs="*", default=names)
    print("| Input | Frames left out | Events | Moved | Lost | Added |\n|---|---|---|---|---|---|")
    for name in parser.parse_args().inputs:
        source = inputs.build(name) if name in inputs.RECIPES else Path(name)
        with patch.object(skipper, "_repeat", wraps=skipper._repeat) as left_out:
            ours = findings(source)
        plain = plain_findings(source)
        lost, added = plain - ours, ours - plain
        moved = sum(
            any(k == kind and abs(t - at) < _SAME_EVENT for k, t in added) for kind, at in lost
        )
        counts = left_out.call_count, len(plain), moved, len(lost) - moved, len(added) - moved
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)
        print("lost", sorted(lost), "added", sorted(added), file=sys.stderr)


if __name__ == "__main__":
    main()
