"""Kill the engine, the sender or the subscriber at random: what is lost, and for how long?"""

import argparse
import itertools
import json
import random
import socket
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.channels import free_port, sender
from benchmarks.inputs import build
from benchmarks.timing import STREAMSAL, warm_up
from streamsal.bus.journal import read_journal

PATIENCE = 60


def heard(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []


def time_to_resume(journal: Path, log: Path) -> float:
    """Seconds until the subscriber has a shot or saliency event about media that is yet to come."""
    began = time.monotonic()
    known = list(read_journal(journal)) if journal.exists() else []
    run = known[-1].run if known else None
    # What was waiting for a decision when the feed went away does not count.
    edge = max((event.decided for event in known if event.run == run), default=0) + 0.5
    while time.monotonic() - began < PATIENCE:
        for event in heard(log)[len(known) :]:
            if event["type"] in ("shot", "saliency") and (
                event["run"] != run or event["time"] > edge
            ):
                return time.monotonic() - began
        time.sleep(0.1)
    raise SystemExit(f"analysis did not resume within {PATIENCE} s")


def torment(rounds: int, chance: random.Random, journal: Path, log: Path) -> dict[str, list[float]]:
    port, endpoint = free_port(), f"tcp://127.0.0.1:{free_port(socket.SOCK_STREAM)}"
    outlets = ["--publish", endpoint, "--journal", journal]
    commands = {
        "subscriber": [STREAMSAL, "listen", endpoint, "--from-start", "--append", log],
        "engine": [STREAMSAL, "run", f"udp://127.0.0.1:{port}", *outlets],
        "sender": sender(build("1080p25"), [port]),
    }
    processes = {}

    def start(name: str) -> None:
        quiet = subprocess.DEVNULL
        processes[name] = subprocess.Popen(commands[name], stdout=quiet, stderr=quiet)

    waits = defaultdict(list)
    try:
        for name in commands:
            start(name)
        time_to_resume(journal, log)
        for _ in range(rounds):
            time.sleep(chance.uniform(0, 1))
            victim = chance.choice(list(commands))
            processes[victim].kill()
            processes[victim].wait()
            # A sender is sometimes away for longer than the engine's timeout.
            time.sleep(chance.choice([0.5, 2, 7]) if victim == "sender" else chance.uniform(0, 1))
            start(victim)
            waits[victim].append(time_to_resume(journal, log))
        processes["engine"].terminate()
        processes["engine"].wait()
        time.sleep(2)  # For the subscriber to write what it has.
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        journal, log = Path(scratch, "journal"), Path(scratch, "heard.jsonl")
        waits = torment(options.rounds, random.Random(options.seed), journal, log)
        kept, got = [event.to_dict() for event in read_journal(journal)], heard(log)
    print("| Killed | Rounds | Median s to resume | Worst s |\n|---|---|---|---|")
    for victim, times in waits.items():
        print(f"| {victim} | {len(times)} | {statistics.median(times):.1f} | {max(times):.1f} |")
    numbers = [event["seq"] for event in got]
    print(
        f"\n{len(kept)} events journalled; at the subscriber"
        f" {len({event['seq'] for event in kept} - set(numbers))} lost,"
        f" {len(numbers) - len(set(numbers))} repeated,"
        f" {sum(a > b for a, b in itertools.pairwise(numbers))} out of order"
    )
    if got != kept or numbers != list(range(len(numbers))):
        raise SystemExit("the subscriber's events are not those of the journal")


if __name__ == "__main__":
    main()
