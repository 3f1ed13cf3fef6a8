"""However a stream is packed, begun or joined, leaving frames out loses and moves no other."""

import av
import cv2
import numpy as np
import pytest

from streamsal.ingest.decoding import pool, skipper
from tests.ingest.fields import field_pictures
from tests.ingest.test_shortcuts import CODINGS, X265, encode
from tests.support import analysed, decoded

RAMP = np.add.outer(np.arange(64), np.arange(96)).astype(np.uint8)


def pan(path, codec, options):
    """130 small frames, with key frames at 60 and 120 in most codings."""
    coarse = np.random.default_rng(0).integers(40, 220, (5, 12, 3), np.uint8)
    scene = cv2.resize(coarse, (1400, 96), interpolation=cv2.INTER_CUBIC)
    views = (scene[:, 2 * n : 2 * n + 1024] for n in range(130))
    frames = [cv2.resize(view, (128, 96), interpolation=cv2.INTER_AREA) for view in views]
    return encode(path, frames, codec, options)


def starts(path):
    """Where each packet of a transport stream lies."""
    with av.open(path) as container:
        return [packet.pos for packet in container.demux() if packet.size]


def remux(source, path, edit=lambda at, packet: None):
    with av.open(source) as reader, av.open(path, "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        for at, packet in enumerate(packet for packet in reader.demux() if packet.size):
            edit(at, packet)
            packet.stream = stream
            writer.mux(packet)
    return path


@pytest.fixture
def compare(monkeypatch):
    """Each frame is that of a full decode, or a repeat. Gives the fewest repeats."""

    def repeats(path, cores, plain):
        monkeypatch.setattr(pool, "_cores", lambda: cores)
        ours = decoded(path, only="shots").pictures
        assert ours.times == pytest.approx(plain.times)
        others = np.flatnonzero((ours.pixels != plain.pixels).any(axis=(1, 2, 3)))
        assert (ours.pixels[others] == ours.pixels[others - 1]).all()
        return len(others)

    def run(path):
        monkeypatch.setattr(pool, "_cores", lambda: 1)
        monkeypatch.setattr(pool, "_WORTH_SKIPPING", np.inf)
        plain = decoded(path, only="shots").pictures
        monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
        return min(repeats(path, cores, plain) for cores in (1, 2))

    return run


@pytest.mark.parametrize("coding", ["hevc, open", "h264, open", "mpeg2, two B"])
def test_a_stream_that_is_joined_within_an_open_group(compare, tmp_path, coding):
    codec, options = CODINGS[coding]
    options = {name: value.replace("keyint=60", "keyint=26") for name, value in options.items()}
    data = pan(path := tmp_path / "a.ts", codec, options).read_bytes()
    path.write_bytes(data[: 3 * 188] + data[starts(path)[15] :])
    assert compare(path) > 15


@pytest.mark.parametrize("coding", ["hevc, open", "h264, three B"])
def test_a_splice_that_leaves_a_frame_ahead_of_its_time(compare, tmp_path, coding):
    data = pan(path := tmp_path / "a.ts", *CODINGS[coding]).read_bytes()
    path.write_bytes(data + data[: starts(path)[14]] + data)
    assert compare(path) > 15


def test_a_master_that_goes_on_in_long_groups(compare, tmp_path):
    parts = [pan(tmp_path / "a.ts", *CODINGS["h264, intra"]).read_bytes()]
    parts.append(pan(path := tmp_path / "a.ts", *CODINGS["h264, pyramid"]).read_bytes())
    path.write_bytes(b"".join(parts))
    assert compare(path) > 15


@pytest.mark.parametrize(
    "coding", [CODINGS["h264, open"], ("libx265", {"x265-params": f"{X265}repeat-headers=1"})]
)
def test_an_edit_list(compare, ffmpeg, tmp_path, coding):
    source = pan(tmp_path / "a.mp4", *coding)
    ffmpeg("-ss", 0.38, "-i", source, "-c", "copy", path := tmp_path / "b.mp4")
    assert compare(path) > 15


@pytest.mark.parametrize("coding", ["hevc, open", "h264, open", "h264, pyramid"])
def test_matroska_stamped_in_the_order_of_decoding(compare, tmp_path, coding):
    def restamp(at, packet):
        packet.pts = packet.dts = 3600 * at

    source = pan(tmp_path / "a.ts", *CODINGS[coding])
    assert compare(remux(source, tmp_path / "a.mkv", restamp)) == 0


@pytest.mark.parametrize("stray", [59, 60])
def test_a_bit_error_in_a_time_where_decoders_take_turns(monkeypatch, tmp_path, stray):
    def spoil(at, packet):
        packet.pts += 450_000 * (at == stray)

    monkeypatch.setattr(pool, "_cores", lambda: 2)
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
    source = pan(tmp_path / "a.ts", *CODINGS["h264, pyramid"])
    shown = decoded(remux(source, tmp_path / "b.ts", spoil), only="shots").pictures.times
    assert len(shown) >= 129 and shown[-1] == pytest.approx(129 / 25)


def grey_film(count):
    return [RAMP + 10 + n if n < 31 else 250 - RAMP - n for n in range(count)]


@pytest.mark.parametrize("ending", ["ts", "mp4", "mkv"])
def test_fields_in_packets_of_their_own(compare, ffmpeg, tmp_path, ending):
    source = field_pictures(tmp_path / "a.ts", grey_film(61))
    ffmpeg("-i", source, "-c", "copy", path := tmp_path / f"b.{ending}")
    assert compare(path) > 15
    ended = analysed(path, only="shots")[-1]
    assert (ended["frames"], ended["damaged"]) == (61, 0)


def test_fields_that_share_a_packet_and_b_frames_that_open_a_closed_group(compare, tmp_path):
    assert compare(field_pictures(tmp_path / "a.mp4", grey_film(62), together=True)) > 15


def test_both_fields_that_are_left_out_keep_their_captions(monkeypatch, tmp_path):
    frames, repeat = [], skipper._repeat
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
    monkeypatch.setattr(skipper, "_repeat", lambda *a: frames.append(repeat(*a)) or frames[-1])
    decoded(path := field_pictures(tmp_path / "a.ts", grey_film(31)), only="shots")
    with av.open(path) as container:
        plain = {frame.pts: bytes(frame.side_data["A53_CC"]) for frame in container.decode()}
    assert len(frames) > 5 and all(frame.captions == plain[frame.pts] for frame in frames)
