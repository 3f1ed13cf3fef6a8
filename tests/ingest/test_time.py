"""Transport streams whose timestamps, tracks or formats change along the way."""

import random
from base64 import b64decode

import av
import numpy as np
import pytest

from streamsal import scte35
from tests.ingest.servers import until_failure
from tests.support import CUTS, analysed, decoded, of, times


@pytest.fixture(scope="module")
def plain(recode):
    return recode("plain.ts", "-c:a aac")


def remux(source, target, shift=lambda seconds: 0, keep=lambda kind, seconds: True):
    """Copy a stream, moving or dropping packets by their time."""
    options = {"avoid_negative_ts": "disabled", "max_interleave_delta": "100000"}
    with av.open(source) as old, open(target, "wb") as file:
        parts, start = {}, None
        for packet in old.demux():
            if packet.size:
                start = packet.dts if start is None else start
                seconds = (packet.dts - start) / 90_000
                if keep(packet.stream.type, seconds):
                    offset = round(shift(seconds) * 90_000)
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    parts.setdefault(round(shift(seconds) / 20), []).append(packet)
        for packets in parts.values():  # One muxer would refuse a step back.
            with av.open(file, "w", "mpegts", container_options=options) as new:
                streams = [new.add_stream_from_template(stream) for stream in old.streams]
                for packet in packets:
                    packet.stream = streams[packet.stream_index]
                    new.mux(packet)
    return target


@pytest.mark.parametrize("jump", [60, -60])
def test_a_jump_is_one_gap_and_time_goes_on(plain, tmp_path, jump):
    jumpy = remux(plain, tmp_path / "jumpy.ts", shift=lambda t: 100 + jump * (t > 4.95))
    events = analysed(jumpy)
    assert [gap["duration"] for gap in of(events, "gap")] == [pytest.approx(jump, abs=0.1)]
    assert times(events) == pytest.approx(CUTS)
    assert not of(events, "signal")
    assert events[-1]["time"] == pytest.approx(8)


def test_jitter_is_absorbed(plain, tmp_path):
    wobble = remux(plain, tmp_path / "wobble.ts", shift=lambda t: 1 + 0.04 * np.sin(6 * t))
    events = analysed(wobble)
    assert times(events) == pytest.approx(CUTS, abs=0.05)
    assert not of(events, "gap")


def rewrite(source, target, shift=lambda kind, seconds: 0, delay=0, shown_only=False):
    """Like `remux`, in ways that a muxer would refuse. `delay` moves sound in the multiplex."""
    stream, units, newest, seconds = source.read_bytes(), [], {}, -99
    for at in range(0, len(stream), 188):
        packet = bytearray(stream[at : at + 188])
        kind = {256: "video", 257: "audio"}.get(int.from_bytes(packet[1:3]) & 0x1FFF)
        if kind and packet[1] & 0x40:
            header = 5 + packet[4] if packet[3] & 0x20 else 4
            places = [header + 9, header + 14][: 1 + (packet[header + 7] >> 6 & 1)]
            fields = [int.from_bytes(packet[place : place + 5]) for place in places]
            stamps = [f >> 2 & 0x3FFF8000 | f >> 1 & 0x7FFF for f in fields]
            seconds = stamps[-1] / 90_000 - 1.4
            for place, stamp in zip(places[:1] if shown_only else places, stamps, strict=False):
                stamp += round(shift(kind, seconds) * 90_000)
                packet[place + 1 : place + 5] = (
                    stamp >> 15 << 17 | (stamp & 0x7FFF) << 1 | 0x10001
                ).to_bytes(4)
            newest[kind] = seconds + delay * (kind == "audio")
        units.append((newest.get(kind, seconds), packet))
    target.write_bytes(b"".join(packet for _, packet in sorted(units, key=lambda unit: unit[0])))
    return target


def assert_undisturbed(events, gaps=0):
    assert times(events) == pytest.approx(CUTS)
    assert (len(of(events, "gap")), of(events, "signal")) == (gaps, [])
    assert events[-1]["time"] == pytest.approx(8)


@pytest.mark.parametrize(
    ("track", "error", "shown_only"),
    [("video", 3, False), ("video", -0.5, False), ("video", 3, True), ("audio", 3, False)],
)
def test_one_wrong_timestamp_moves_nothing(plain, tmp_path, track, error, shown_only):
    first = {}

    def shift(kind, seconds):
        return error * (kind == track and seconds > 4.5 and first.setdefault(0, seconds) == seconds)

    stray = rewrite(plain, tmp_path / "stray.ts", shift, shown_only=shown_only)
    assert_undisturbed(analysed(stray))


def test_sound_that_trails_a_small_jump_stays_whole(plain, tmp_path):
    jumpy = rewrite(plain, tmp_path / "jumpy.ts", lambda _, t: -2 * (t > 4.95), delay=1)
    assert_undisturbed(analysed(jumpy), gaps=1)


@pytest.mark.parametrize(("delay", "live"), [(-8, False), (3, True), (-3, True)])
def test_tracks_that_lie_far_apart_in_the_multiplex(recode, tmp_path, delay, live):
    apart = rewrite(recode("a.ts", "-c:a aac", seconds=14), tmp_path / "apart.ts", delay=delay)
    events = analysed(apart, input={"live": live})
    assert times(events) == pytest.approx([*CUTS, 9.2, 12])
    assert all(time < 3 for time in times(events, "signal"))


@pytest.mark.parametrize("name", ["slides.mp4", "slides.mkv", "slides.flv", "slides.ts"])
def test_a_slide_show_keeps_its_times_and_is_whole(recode, name):
    events = analysed(recode(name, "-an -vf fps=1/5", seconds=30), only="shots")
    assert (events[-1]["time"], events[-1]["frames"], of(events, "gap")) == (30, 6, [])


def test_files_that_state_a_longer_length_are_not_cut_short(recode, ffmpeg, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:25,000\nA sign\n\n2\n00:00:02,000 --> 00:00:03,000\nHello\n"
    (tmp_path / "cues.srt").write_text(cues)
    ffmpeg("-i", recode("a.mp4"), "-i", tmp_path / "cues.srt", "-c", "copy", tmp_path / "a.mkv")
    for video in (tmp_path / "a.mkv", recode("piped.avi", "-an -seekable 0")):
        assert times(analysed(video, only="shots")) == pytest.approx(CUTS)


@pytest.mark.parametrize(("offset", "jump"), [(0, 0), (95438, 0), (0, 60)])
def test_a_cue_finds_its_cut_across_a_wrap_or_just_after_a_jump(recode, tmp_path, offset, jump):
    video = recode("a.ts", f"-an -output_ts_offset {offset}")
    if jump:
        video = rewrite(video, tmp_path / "b.ts", lambda _, t: jump * (t > 4.85))
    pts = of(analysed(video, only="shots"), "shot")[1]["pts"]
    stream, packets, frames = video.read_bytes(), [], 0
    for at in range(0, len(stream), 188):
        packet = stream[at : at + 188]
        if packet[1:3] == b"\x50\x00":  # The programme map gains a track of splice messages.
            section = packet[5:7] + bytes([packet[7] + 11]) + packet[8:16] + b"\x06\x05\x04CUEI"
            section += packet[17:22] + b"\x86\xe1\xf4\xf0\x00"
            packet = packet[:5] + section + scte35.crc32(section).to_bytes(4)
        packets.append(packet)
        frames += packet[1:3] == b"\x41\x00"
        if packet[1:3] == b"\x41\x00" and frames == 128:
            packets.append(b"\x47\x41\xf4\x10\x00" + b64decode(scte35.time_signal(pts, 1)))
    video.write_bytes(b"".join(packet.ljust(188, b"\xff") for packet in packets))
    (cue,) = of(analysed(video, only="cues"), "cue")
    assert (cue["time"], cue["pts"]) == (CUTS[1], pts)


def test_timestamps_wrap_and_so_does_the_exported_one(recode):
    events = analysed(recode("wraps.ts", "-output_ts_offset 95438"), only="shots")
    before, after = of(events, "shot")
    assert times(events) == pytest.approx(CUTS)
    assert (after["pts"] - before["pts"]) % 2**33 == round(2.8 * 90_000)
    assert 0 <= after["pts"] < before["pts"] < 2**33


def test_a_damaged_group_is_counted_and_later_cuts_keep_their_times(plain, tmp_path):
    stream, noise = bytearray(plain.read_bytes()), random.Random(0)
    start = len(stream) // 6 // 188 * 188
    for at in range(start, start + 60 * 188, 188):
        stream[at + 30 : at + 188] = noise.randbytes(158)
    stream[start:start] = noise.randbytes(1001)
    (tmp_path / "damaged.ts").write_bytes(stream)
    events, _ = until_failure(tmp_path / "damaged.ts")  # Five frames are over 2% of it.
    assert times(events)[-2:] == pytest.approx(CUTS)
    assert events[-1]["damaged"] > 0


def test_joining_inside_a_group_starts_at_the_next_key_frame(plain, tmp_path):
    late = remux(plain, tmp_path / "late.ts", keep=lambda kind, t: t > 0.4)
    assert times(analysed(late)) == pytest.approx([cut - 1 for cut in CUTS])


@pytest.mark.parametrize(("kind", "signal"), [("audio", "silence"), ("video", "freeze")])
def test_one_track_stops_and_the_other_goes_on(recode, tmp_path, kind, signal):
    whole = recode("whole.ts", "-c:a aac", seconds=26)
    holed = remux(whole, tmp_path / "holed.ts", keep=lambda k, t: k != kind or not 2 < t < 16.9)
    events = analysed(holed)
    spans = [e["time"] for e in of(events, "signal") if e["kind"] == signal]
    assert spans == pytest.approx([2, 17], abs=0.8)
    assert times(events)[-3:] == pytest.approx([18.8, 21.6, 24.4])
    assert times(events, "saliency") == list(range(26))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("-c:a aac", "-c:a aac -s 640x360 -r 50"),
        ("-c:a ac3", "-c:a ac3 -ac 6 -ar 44100"),
        ("-c:a aac", "-c:v mpeg2video -q:v 3 -c:a mp2"),
        ("-an", "-c:a aac"),
    ],
    ids=["size and rate", "channels", "codecs", "a late track"],
)
def test_a_format_change_is_an_event_and_no_cut(recode, tmp_path, first, second):
    parts = recode("a.ts", first, seconds=2), recode("b.ts", f"-ss 2 {second}")
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    events = analysed(joined)
    assert times(events, "format")[0] == pytest.approx(2, abs=0.4)
    assert times(events) == pytest.approx(CUTS, abs=0.05)
    assert np.abs(decoded(joined).sound.values[-16000:]).max() > 0.01


def test_programmes_and_languages_are_chosen_and_reported(ffmpeg, demo_video, tmp_path):
    both = tmp_path / "both.ts"
    ffmpeg(
        *("-t", 8, "-i", demo_video, "-ss", 1, "-t", 8, "-i", demo_video),
        *("-map", "0:v", "-map", "0:a", "-map", "1:v", "-map", "1:a", "-map", "1:a"),
        *("-metadata:s:3", "language=eng", "-metadata:s:4", "language=fra", "-preset", "ultrafast"),
        *("-program", "program_num=5:st=0:st=1", "-program", "program_num=9:st=2:st=3:st=4", both),
    )
    for choice, program, used, cuts in (
        ({}, 5, [0, 1], CUTS),
        ({"program": 9}, 9, [2, 3], [2.6, 5.4]),
        ({"audio": "fra"}, 9, [2, 4], [2.6, 5.4]),
    ):
        events = analysed(both, only="shots", input=choice)
        assert events[0]["program"] == program
        assert [track["index"] for track in events[0]["tracks"] if track["used"]] == used
        assert times(events) == pytest.approx(cuts)
