"""Throws every kind of fault at four channels, and holds a subscriber's events to the clean file's.

The status is 1 if there was a false or missed event, a late one, or a green light in a fault.
"""

import argparse
import random
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import streamsal
from benchmarks.chaos import material
from benchmarks.chaos.scoring import Channel, score
from benchmarks.chaos.senders import Origin, schedule, send_datagrams

LEAD = 6  # Seconds for `serve` to start its workers.
DRIFT = 0.01  # 200 times the usual, to pass 10 s within the run.
# A signal is false where the clean file does not even come near one: a few samples more or less
# before the first decide whether a borderline silence counts.
_LENIENT = {"silence_level": -57, "silence": 0.3, "freeze": 1.5}
_DATAGRAMS = ["short outage", "outage", "null packets", "failover"]
_PLAYLISTS = [
    "flaky segment",
    "lost segment",
    "failing segments",
    "frozen playlist",
    "playlist away",
]


def free_port(kind: int = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def first_pts(path: Path) -> float:
    with streamsal.analyze(path, only="cues") as run:
        started = next(run)
    return float(started.pts * Fraction(started.time_base))


def spawn(stack: ExitStack, *command: object, **options: object) -> None:
    process = stack.enter_context(subprocess.Popen(list(map(str, command)), **options))
    stack.callback(process.terminate)


def background(work, *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def start_senders(stack: ExitStack, folder: Path, seconds: int, seed: int) -> tuple[list, float]:
    chance, channels = random.Random(seed), []
    starts = {name: first_pts(folder / name) for name in ("main.ts", "programme0.ts")}
    starts["m4s"] = first_pts(folder / "programme.m4s.m3u8")
    epoch = time.time() + LEAD
    udp, relay, srt = (free_port(socket.SOCK_DGRAM) for _ in range(3))
    faults = schedule(_DATAGRAMS, seconds, chance, 0.04)
    channels.append(
        Channel("udp", f"udp://127.0.0.1:{udp}", faults, starts["main.ts"], sound_slack=3)
    )
    background(send_datagrams, folder, udp, faults, epoch, DRIFT)

    faults = schedule([*_DATAGRAMS, "restart"], seconds, chance, 0.04)
    channels.append(Channel("srt", f"srt://127.0.0.1:{srt}?latency=120", faults, starts["main.ts"]))
    listener = f"srt://127.0.0.1:{srt}?mode=listener&adapter=127.0.0.1"
    spawn(stack, "srt-live-transmit", "-q", f"udp://127.0.0.1:{relay}", listener)
    background(send_datagrams, folder, relay, faults, epoch, 0)

    for ending, kinds, start in ("ts", [], "programme0.ts"), ("m4s", ["advert"], "m4s"):
        faults = schedule(_PLAYLISTS + kinds, seconds, chance, material.SEGMENT)
        origin = stack.enter_context(Origin(folder, ending, faults, seconds))
        origin.epoch = epoch
        background(origin.serve_forever)
        stack.callback(origin.shutdown)
        channels.append(Channel(f"hls-{ending}", origin.url, faults, starts[start], segmented=True))
    return channels, epoch


def watch(stack: ExitStack, channels: list[Channel], epoch: float, seconds: int, log: Path) -> None:
    endpoint, metrics = f"tcp://127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "channels.toml"
    tables = (f'[[channel]]\nname = "{c.name}"\nsource = "{c.source}"\n' for c in channels)
    config.write_text(
        f'publish = "{endpoint}"\nmetrics = "{metrics}"\nmax_backoff = 1\n' + "".join(tables)
    )
    named = {channel.name: channel for channel in channels}
    events = stack.enter_context(streamsal.subscribe(endpoint, from_start=True))
    errors = stack.enter_context(log.open("w"))
    spawn(stack, sys.executable, "-m", "streamsal", "serve", config, stderr=errors)

    def listen() -> None:
        for event in events:
            named[event.source].events.append((time.time() - epoch, event))

    background(listen)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    time.sleep(LEAD + 5)
    while (now := time.time() - epoch) < seconds + 4:
        with direct.open(f"http://{metrics}/metrics") as response:
            text = response.read().decode()
        for channel in channels:
            up = f'streamsal_channel_up{{channel="{channel.name}"}} 1' in text
            black = re.search(rf'seconds{{channel="{channel.name}",kind="black"}} (\S+)', text)
            channel.health.append((now, up, float(black[1]) if black else 0))
        time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    seconds = 60 * max(arguments.minutes, 3)
    folder = material.build(seconds)
    clean = [
        list(streamsal.analyze(folder / f"{name}.mp4", only="shots,signals", signals=_LENIENT))
        for name in ("programme", "advert")
    ]
    list(streamsal.analyze(folder / "programme0.ts"))  # Or four workers would compile at once.
    with ExitStack() as stack:
        channels, epoch = start_senders(stack, folder, seconds, arguments.seed)
        watch(stack, channels, epoch, seconds, folder / "serve.log")
    print("| Channel | Faults | Shots | False | Missed | Worst time | Latest | Green in a fault |")
    print("|---|---|---|---|---|---|---|---|")
    problems = []
    for channel in channels:
        result = score(channel, clean)
        slack = 1 + 1.5 * material.SEGMENT * channel.segmented
        late = [(round(by, 2), what) for by, what in result.lateness if by > slack]
        cells = len(channel.faults), result.shots, len(result.false), len(result.missed)
        print(
            f"| {channel.name} | {' | '.join(map(str, cells))} | {result.worst_time:.2f} s"
            f" | {max(result.lateness)[0]:+.2f} s of {len(result.lateness)} | {len(result.green)} |"
        )
        found = {
            "false": result.false,
            "missed": result.missed,
            "late": late,
            "green": result.green,
        }
        problems += [f"{channel.name}, {kind}: {items}" for kind, items in found.items() if items]
        with (folder / f"{channel.name}.log").open("w") as record:
            print(*channel.faults, sep="\n", file=record)
            print(*(f"{at:.2f} {event}" for at, event in channel.events), sep="\n", file=record)
    if problems:
        raise SystemExit("\n".join([*problems, f"the faults and events are in {folder}"]))


if __name__ == "__main__":
    main()
