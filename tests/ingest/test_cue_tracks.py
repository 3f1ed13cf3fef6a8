"""Cue tracks that FFmpeg would pass over, since their programme map does not register them."""

import socket
import threading

import pytest

from streamsal.ingest.liveness import Liveness
from streamsal.ingest.protocols.bytestream import ByteStream
from streamsal.ingest.protocols.program_map import Entry, ProgramMap
from streamsal.ingest.protocols.transport import TransportStream
from streamsal.outputs.marking.packets import SectionReader, pack_section
from tests.ingest.servers import follow
from tests.outputs.marking.streams import MAP_PID, packets, pid
from tests.support import analysed, of, parsed, times


@pytest.fixture(params=["atsc", "unregistered"])
def source(data, request):
    return data / f"faults/scte35_{request.param}.ts"


def with_map(data, change):
    """The stream with another map, whose packets are spread among the others."""
    out, waiting, counter = [], [], 0
    for packet in packets(data):
        if pid(packet) == MAP_PID:
            table = change(ProgramMap.parse(SectionReader().push(packet)[0]))
            waiting += packets(packed := pack_section(table.section(), MAP_PID, counter))
            counter += len(packed) // 188
        else:
            out.append(packet)
        out += [waiting.pop(0)] if waiting else []
    return b"".join(out)


def passed_on(data, size):
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    stream = TransportStream(ByteStream(chunks, Liveness()))
    return b"".join(iter(lambda: stream.read(4096), b""))


def test_a_file_a_pipe_and_a_playlist_give_the_cue(source, cli, tmp_path):
    (cue,) = of(analysed(source, only="cues"), "cue")
    with source.open("rb") as file:
        piped = parsed(cli("run", "-", "--only", "cues", stdin=file).stdout)
    (tmp_path / "a.ts").write_bytes(source.read_bytes())
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\na.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(playlist)
    for events in (piped, analysed(tmp_path / "a.m3u8", only="cues")):
        assert [(e["time"], e["scte35"]) for e in of(events, "cue")] == [
            (cue["time"], cue["scte35"])
        ]


def test_udp_gives_the_cue(source, port):
    address, data, done = ("127.0.0.1", port()), source.read_bytes(), threading.Event()

    def send():
        with socket.socket(type=socket.SOCK_DGRAM) as out:
            out.bind(("127.0.0.1", 0))
            while not done.is_set():
                for at in range(0, len(data), 1316):
                    out.sendto(data[at : at + 1316], address)
                    done.wait(0.002)

    threading.Thread(target=send, daemon=True).start()
    try:
        events = follow(f"udp://127.0.0.1:{address[1]}", lambda e: of(e, "cue"), only="cues")
    finally:
        done.set()
    assert of(events, "cue")[0]["scte35"] == of(analysed(source, only="cues"), "cue")[0]["scte35"]


def test_mark_keeps_the_cue_beside_its_own(source, cli, tmp_path):
    options = ("--count=1", "--set=breaks.opening=1", "--fast-breaks")
    found = of(parsed(cli("mark", source, "-o", tmp_path / "a.ts", *options).stdout), "break")
    before, after = (of(analysed(path, only="cues"), "cue") for path in (source, tmp_path / "a.ts"))
    assert len(after) == 2
    assert {cue["scte35"] for cue in after} == {cue["scte35"] for cue in before + found}


@pytest.mark.parametrize("size", [146, 400])
def test_a_map_that_is_full_or_takes_several_packets(data, tmp_path, size):
    source = data / "faults/scte35_unregistered.ts"

    def padded(table):
        video, *rest = table.entries
        padding = b"\xf0\x00" * (size // 2)
        return table._replace(
            entries=(video._replace(descriptors=b"\x52\x01\x01" + padding), *rest)
        )

    (tmp_path / "a.ts").write_bytes(changed := with_map(source.read_bytes(), padded))
    assert times(analysed(tmp_path / "a.ts", only="cues"), "cue") == times(
        analysed(source, only="cues"), "cue"
    )
    whole = passed_on(changed, len(changed))
    assert len(whole) == len(changed) and passed_on(changed, 100) == whole


def test_blu_ray_sound_of_the_same_type_is_left_alone(data):
    def blu_ray(table):
        return table._replace(
            descriptors=b"\x05\x04HDMV", entries=(*table.entries[:2], Entry(0x86, 500))
        )

    changed = with_map((data / "faults/scte35_unregistered.ts").read_bytes(), blu_ray)
    assert passed_on(changed, 1316) == changed
