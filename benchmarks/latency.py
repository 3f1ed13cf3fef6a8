"""How long a cut takes from a 1080p25 UDP sender, through `run`, to a subscriber."""

import argparse
import socket
import subprocess
import tempfile
import threading
import time
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

import streamsal
from benchmarks import inputs
from benchmarks.timing import STREAMSAL, warm_up

RATE = 25
WARM_UP = 5  # Seconds that the engine spends probing the feed and loading kernels.
# A transport stream does not state a frame's length. The demuxer needs the start of the next one to
# end its packet, and the parser needs that whole next packet to end the frame.
FRAMING = 2


def prepare(seconds: int, folder: Path) -> tuple[list[bytes], list[int], list[int]]:
    """The bytes sent with each frame; by display order, when each is sent and when it decodes."""
    path = folder / "feed.ts"
    inputs.ffmpeg("-t", seconds, "-i", inputs.build("1080p25"), "-c", "copy", path)
    starts, stamps, decodable = [], [], []
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        for packet in container.demux(video=0):
            if packet.size:
                decodable += [len(starts)] * len(packet.decode())
                starts.append(packet.pos)
                stamps.append(packet.pts)
    data, edges = path.read_bytes(), [0, *starts[1:], None]
    return [data[a:b] for a, b in pairwise(edges)], np.argsort(stamps).tolist(), decodable


def send(frames: list[bytes], port: int, sent: list[float]) -> None:
    began = time.time()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for index, frame in enumerate(frames):
            time.sleep(max(began + index / RATE - time.time(), 0))
            sent.append(time.time())
            for at in range(0, len(frame), 1316):
                sender.sendto(frame[at : at + 1316], ("127.0.0.1", port))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--port", type=int, default=15_004)
    arguments = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        frames, order, decodable = prepare(arguments.seconds, Path(folder))
    endpoint, sent = f"tcp://127.0.0.1:{arguments.port}", []
    run = [STREAMSAL, "run", f"udp://127.0.0.1:{arguments.port}", "--publish", endpoint]
    with subprocess.Popen([*run, "--set", "input.reconnect=false"], stdout=subprocess.DEVNULL):
        threading.Timer(2, send, (frames, arguments.port, sent)).start()
        heard = [(e, time.time()) for e in streamsal.subscribe(endpoint, until_end=True)]
    delays = []
    for event, received in heard:
        deciding = round(event.decided * RATE)
        is_cut = event.type == "shot" and event.transition == "cut"
        if is_cut and event.time > WARM_UP and deciding < len(decodable) - FRAMING - 1:
            moments = decodable[deciding] + FRAMING, order[deciding], order[event.frame]
            delays.append([1000 * (received - sent[moment]) for moment in moments])
    print(f"| {len(delays)} cuts, to a subscriber from | Median, ms | 99th percentile, ms |")
    print("|---|---|---|")
    labels = (
        "the arrival of the data that lets the deciding frame decode",
        "the sending of the deciding frame",
        "the sending of the cut's own frame",
    )
    for label, column in zip(labels, np.transpose(delays), strict=True):
        print(f"| {label} | {np.median(column):.0f} | {np.percentile(column, 99):.0f} |")


if __name__ == "__main__":
    main()
