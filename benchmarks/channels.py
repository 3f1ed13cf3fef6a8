"""How many live channels `serve` sustains with the whole analysis, beside bare decoding."""

import argparse
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import psutil

from benchmarks.inputs import build
from benchmarks.peers import ffmpeg
from benchmarks.timing import STREAMSAL, warm_up
from streamsal.bus.subscriber import statuses
from streamsal.cores import usable_cores

CORES = usable_cores()
FRAME_RATE = 25
SETTLE_SECONDS = 10


def free_port(kind: int = socket.SOCK_DGRAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def sender(source: Path, ports: list[int]) -> list:
    """The command that plays `source` for ever to each port, as MPEG-TS over UDP."""
    command = [ffmpeg(), "-v", "error", "-nostdin", "-re", "-stream_loop", "-1", "-i", source]
    for port in ports:
        command += ["-c", "copy", "-f", "mpegts", f"udp://127.0.0.1:{port}?pkt_size=1316"]
    return command


@contextmanager
def running(command: list) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def bare_channels(source: Path) -> float:
    """The channels' worth of pictures and sound that one core decodes while doing nothing else."""
    began = time.perf_counter()
    with av.open(source) as container:
        container.streams.video[0].thread_count = 1
        for frame in container.decode():
            if frame.time >= 60:
                break
    return frame.time / (time.perf_counter() - began)


def trial(source: Path, count: int, seconds: float, scratch: Path) -> tuple[bool, float]:
    """Print a row, and return whether nothing was lost, and the megabytes in use."""
    endpoint, ports = f"ipc://{scratch}/events", [free_port() for _ in range(count)]
    tables = (f'[[channel]]\nname = "{p}"\nsource = "udp://127.0.0.1:{p}"\n' for p in ports)
    (scratch / "channels.toml").write_text(f'publish = "{endpoint}"\n{"".join(tables)}')
    with (
        running([STREAMSAL, "serve", scratch / "channels.toml"]) as server,
        running(sender(source, ports)),
    ):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            time.sleep(1)
            if sum(status.frames > 0 for status in statuses(endpoint).values()) == count:
                break
        time.sleep(SETTLE_SECONDS)
        family = [psutil.Process(server.pid), *psutil.Process(server.pid).children()]
        before, began = list(statuses(endpoint).values()), time.monotonic()
        cpu = [sum(process.cpu_times()[:2]) for process in family]
        time.sleep(seconds)
        after, took = list(statuses(endpoint).values()), time.monotonic() - began
        cpu = [sum(p.cpu_times()[:2]) - was for p, was in zip(family, cpu, strict=True)]
        resident = sum(process.memory_info().rss for process in family) / 2**20
        shared = sum(process.memory_full_info().pss for process in family) / 2**20
    pairs = list(zip(before, after, strict=True))
    lost = sum(b.dropped + b.damaged - a.dropped - a.damaged for a, b in pairs)
    # Health is reported twice a second, so a second's worth of frames may go uncounted.
    kept_up = all(b.frames - a.frames >= FRAME_RATE * (took - 1) for a, b in pairs)
    kept_up &= max(status.queue for status in after) <= 4
    print(
        f"| {count} | {'yes' if kept_up else 'no'} | {lost} | {sum(a.dropped for a in before)}"
        f" | {sum(cpu[1:]) / took / count:.3f} | {cpu[0] / took:.3f}"
        f" | {resident:.0f} | {shared:.0f} |",
        flush=True,
    )
    return kept_up and not lost, resident


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 4, 8, 10, 12, 14, 16, 20, 24])
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    source = build("1080p25")
    warm_up()
    with ProcessPoolExecutor(CORES) as pool:
        bare = sum(pool.map(bare_channels, [source] * CORES))
    print(
        "| Channels | Kept up | Frames lost | Shed while starting | Cores each | Cores, serve"
        " | RSS MB | PSS MB |\n|---|---|---|---|---|---|---|---|"
    )
    memory, sustained = {}, 0
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch:
            good, memory[count] = trial(source, count, options.seconds, Path(scratch))
        if not good:
            break
        sustained = count
    print(
        f"\n{sustained} channels on {CORES} cores"
        f"; bare decoding: {bare:.1f} ({sustained / bare:.0%})"
    )
    if (least := min(memory)) != (most := max(memory)):
        print(f"{(memory[most] - memory[least]) / (most - least):.0f} MB for each further channel")


if __name__ == "__main__":
    main()
