"""Reading marked streams without the code that marked them."""

import av
import threefive

MAP_PID, CUE_PID = 0x1000, 0x1F35
# Black, silent and in the middle of a shot, from 5 to 6 s.
PAUSE = (
    "-vf drawbox=t=fill:c=black:enable=between(t\\,5\\,5.99) -af volume=0:enable=between(t\\,5\\,6)"
)
EARLY = ("--set=breaks.opening=1", "--set=breaks.min_score=0.7")


def packets(data):
    assert len(data) % 188 == 0
    return [data[at : at + 188] for at in range(0, len(data), 188)]


def pid(packet):
    return int.from_bytes(packet[1:3]) & 0x1FFF


def others(data, *pids):
    """The packets of every PID but these, the map's and the added track's."""
    return [packet for packet in packets(data) if pid(packet) not in (MAP_PID, CUE_PID, *pids)]


def counters_are_continuous(data):
    last = {}
    for packet in packets(data):
        if packet[3] & 0x10 and pid(packet) != 0x1FFF:
            if (packet[3] - last.get(pid(packet), packet[3] - 1)) % 16 != 1:
                return False
            last[pid(packet)] = packet[3]
    return True


def cues(path):
    found = []
    with open(path, "rb") as file:
        threefive.Stream(file).decode(func=found.append)
    return found


def leads(path):
    """By how many seconds each cue precedes its splice, going by FFmpeg's clock references."""
    with av.open(path) as container:
        track = next(s for s in container.streams if s.type == "data" and s.name == "scte_35")
        sent = [(p.pts / 90_000, bytes(p)) for p in container.demux(track) if p.size]
    return [(threefive.Cue(cue).command.pts_time - at) % (2**33 / 90_000) for at, cue in sent]


def pictures(path):
    with av.open(path) as container:
        return [frame.to_ndarray().tobytes() for frame in container.decode(video=0)]
