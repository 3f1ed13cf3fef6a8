"""A day of media through `run` at speed, across a timestamp wrap: memory and exact times."""

import argparse
import json
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import IO

import av
import psutil

from benchmarks import inputs
from benchmarks.timing import STREAMSAL, warm_up
from streamsal.demo.programme import make_programme

LOOP = 48  # Seconds: a whole number of both pictures and MP2 frames.
TICKS = 90_000
WRAP = 2**33


def pour(clip: Path, loops: int, pipe: IO[bytes]) -> None:
    """Repeat the clip with running timestamps that wrap half way."""
    first = WRAP - loops // 2 * LOOP * TICKS
    with pipe, av.open(pipe, "w", "mpegts") as feed:
        for loop in range(loops):
            with av.open(clip) as source:
                if not loop:
                    streams = list(map(feed.add_stream_from_template, source.streams))
                for packet in source.demux():
                    if packet.size and packet.pts < packet.stream.start_time + LOOP * TICKS:
                        shift = first + loop * LOOP * TICKS
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream_index]
                        feed.mux(packet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    loops = round(parser.parse_args().hours * 3600 / LOOP)
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "loop.ts")
        demo = make_programme(Path(folder))
        inputs.ffmpeg("-i", demo, "-t", LOOP, "-s", "128x72", "-ar", 48_000, "-c:v", "h264", clip)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([STREAMSAL, "run", "-"], **pipes) as run:
            threading.Thread(target=pour, args=(clip, loops, run.stdin)).start()
            memory, cuts, gaps = {}, [], 0
            for event in map(json.loads, run.stdout):
                gaps += event.get("state") == "gap"
                if event.get("transition") == "cut":
                    cuts.append(event)
                    hour = int(event["time"] // 3600)
                    memory[hour] = max(
                        memory.get(hour, 0), psutil.Process(run.pid).memory_info().rss
                    )
    origin = cuts[0]["pts"] - cuts[0]["frame"] * TICKS // 25
    wrong = sum(
        cut["time"] != cut["frame"] / 25 or cut["pts"] != (origin + cut["frame"] * 3600) % WRAP
        for cut in cuts
    )
    print(f"{event['time']} s and {event['frames']} frames of {loops * LOOP} s; {gaps} gaps")
    print(f"{wrong} of {len(cuts)} cuts have a time or PTS that is not their frame's")
    first, most = memory[0] / 2**20, max(memory.values()) / 2**20
    print(
        f"memory: {first:.1f} MB in the first hour, {most:.1f} MB at most ({most / first - 1:+.1%})"
    )


if __name__ == "__main__":
    main()
