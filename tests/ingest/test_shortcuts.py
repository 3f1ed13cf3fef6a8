"""Decoding less changes no shot and no signal."""

import av
import cv2
import numpy as np
import pytest

from streamsal.ingest.decoding import codecs, pool, skipper, video
from tests.support import CUTS, analysed, decoded, of

SIZE = 480, 272
X264 = "scenecut=0:b-adapt=0:keyint=60:"
X265 = f"log-level=0:pools=none:{X264}"
CODINGS = {
    "h264, one B": ("libx264", {"x264-params": f"{X264}bframes=1"}),
    "h264, three B": ("libx264", {"x264-params": f"{X264}bframes=3:b-pyramid=none"}),
    "h264, pyramid": ("libx264", {"x264-params": f"{X264}bframes=5"}),
    "h264, open": ("libx264", {"x264-params": f"{X264}bframes=3:open-gop=1"}),
    "mpeg2, two B": ("mpeg2video", {"bf": "2", "g": "12", "sc_threshold": "1000000"}),
    "mpeg2, three B": ("mpeg2video", {"bf": "3", "g": "16", "sc_threshold": "1000000"}),
    "h264, interlaced": ("libx264", {"x264-params": f"{X264}bframes=3:open-gop=1:tff=1"}),
    "hevc, open": ("libx265", {"x265-params": f"{X265}bframes=3"}),
    "hevc, layers": (
        "libx265",
        {"x265-params": f"{X265}bframes=3:temporal-layers=2:open-gop=0"},
    ),
    "av1": ("libsvtav1", {"preset": "12", "g": "64", "svtav1-params": "lp=1"}),
    "h264, intra": ("libx264", {"g": "1", "profile": "high422"}),
    "prores": ("prores", {}),
}
ENDINGS = {"libsvtav1": "mkv", "prores": "mov"}
QUALITY = {
    "libx264": {"preset": "superfast"},
    "libx265": {"preset": "ultrafast", "crf": "20"},
    "mpeg2video": {"qmin": "4", "qmax": "4"},
}


def scenery(noise):
    coarse = noise.integers(50, 220, (14, 40, 3), np.uint8)
    return cv2.resize(coarse, (2 * SIZE[0], SIZE[1]), interpolation=cv2.INTER_CUBIC)


def film(seed):
    """A slow pan with cuts, brief blacks, a freeze and local jumps, and the frames of those."""
    noise, frames, jumps = np.random.default_rng(seed), [], []
    scene, at = scenery(noise), 0
    for event in noise.permutation(["cut", "cut", "black", "black", "freeze", "jump", "jump"]):
        for _ in range(noise.integers(20, 28)):
            at += 1
            frames.append(scene[:, at // 2 : at // 2 + SIZE[0]].copy())
            cv2.circle(frames[-1], (40 + 2 * at, 30), 20, (255, 255, 255), -1)
        if event == "cut":
            scene = scenery(noise)
        elif event == "black":
            frames += [np.zeros_like(frames[-1])] * 3
        elif event == "freeze":
            frames += frames[-1:] * 55
        else:  # In 6% of the picture.
            area = np.s_[150:240, at // 2 + 100 : at // 2 + 190]
            scene[area] = 255 - scene[area]
            jumps.append(len(frames))
    frames += [scene[:, (at + n) // 2 :][:, : SIZE[0]].copy() for n in range(1, 12)]
    return frames, jumps


def encode(path, frames, codec, options):
    with av.open(path, "w") as container:
        stream = container.add_stream(
            codec, 25, options | QUALITY.get(codec, {}) | {"threads": "1"}
        )
        is_master = codec == "prores" or "profile" in options
        stream.pix_fmt = "yuv422p10le" if is_master else "yuv420p"
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        container.mux(stream.encode())
    return path


def findings(path):
    events = analysed(path, only="shots,signals")
    found = [e for e in events if e["type"] != "stream"]
    return [(e.get("kind") or e["transition"], e.get("state"), e["frame"]) for e in found]


def plainly(monkeypatch, path):
    with monkeypatch.context() as plain:
        plain.setattr(pool, "_cores", lambda: 1)
        plain.setattr(pool, "_WORTH_SKIPPING", np.inf)
        plain.setattr(video, "_LOWRES_CODECS", ())
        for codec in (codecs.H264, codecs.Hevc, codecs.Av1):
            plain.setattr(codec, "options", {})
        return findings(path)


@pytest.fixture
def left_out(monkeypatch):
    """The frames that have been, at any size of picture."""
    frames, repeat = [], skipper._repeat
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
    monkeypatch.setattr(skipper, "_repeat", lambda *a: frames.append(repeat(*a)) or frames[-1])
    return frames


@pytest.mark.parametrize(("seed", "coding"), [*enumerate(CODINGS)])
def test_shortcuts_give_the_findings_of_a_plain_decode(
    monkeypatch, tmp_path, left_out, seed, coding
):
    (frames, jumps), (codec, options) = film(seed), CODINGS[coding]
    path = encode(tmp_path / f"a.{ENDINGS.get(codec, 'ts')}", frames, codec, options)
    expected = plainly(monkeypatch, path)
    assert {"cut", "black", "freeze"} <= {kind for kind, _, _ in expected}
    monkeypatch.setattr(pool, "_cores", lambda: 2)
    for ours, plain in zip(findings(path), expected, strict=True):
        # Whether a frame that is left out had already stopped moving cannot be seen.
        late = (0, 1) if plain[:2] == ("freeze", "start") else (0,)
        assert ours[:2] == plain[:2] and ours[2] - plain[2] in late
    assert len(left_out) > 15
    luma = decoded(path, only="shots").pictures.pixels[:, 0].astype(int)
    changes = np.abs(np.diff(luma, axis=0, prepend=luma[:1]))[:, 20:32, 13:25].mean(axis=(1, 2))
    assert [jump - 5 + changes[jump - 5 : jump + 5].argmax() for jump in jumps] == jumps


@pytest.mark.parametrize("cores", [1, 2])
def test_blacks_of_three_frames_that_nothing_refers_to(data, monkeypatch, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    path = data / "faults/three_black_frames.mp4"
    found = findings(path)
    assert sum(finding[:2] == ("black", "start") for finding in found) == 5
    assert found == plainly(monkeypatch, path)


@pytest.mark.parametrize("skipping", [False, True])
def test_captions_in_open_groups_are_the_same_on_any_cores(data, monkeypatch, skipping):
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0 if skipping else np.inf)
    results = []
    for cores in (1, 2, 3):
        monkeypatch.setattr(pool, "_cores", lambda cores=cores: cores)
        results.append(list(decoded(data / "faults/open_gop_captions.ts").captions))
    assert len(results[0]) >= 13
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("name", ["cea608_708_bbb.ts", "../faults/open_gop_captions.ts"])
def test_a_frame_that_is_left_out_keeps_its_captions(data, monkeypatch, left_out, name):
    captions = decoded(data / "broadcast" / name).captions
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", np.inf)
    assert any(frame.captions for frame in left_out)
    assert captions and captions == decoded(data / "broadcast" / name).captions


def test_a_feed_leaves_frames_out_and_delays_no_cut(recode, monkeypatch, left_out):
    path = recode("feed.ts", "-an -x264-params scenecut=0:b-adapt=0")
    events = of(analysed(path, only="shots", input={"live": True, "reconnect": False}), "shot")
    assert len(left_out) > 20
    assert [shot["time"] for shot in events] == pytest.approx(CUTS)
    assert all(shot["decided"] - shot["time"] <= 0.25 for shot in events)


@pytest.mark.parametrize("fault", ["pts=DTS", "pts='PTS+eq(N,61)*900000'"])
def test_wrong_timestamps_do_not_shuffle_the_pictures(recode, ffmpeg, tmp_path, left_out, fault):
    source = recode("feed.ts", "-an -x264-params scenecut=0:b-adapt=0")
    ffmpeg(
        "-i", source, "-c", "copy", "-bsf:v", f"setts={fault}:dts=DTS", path := tmp_path / "a.ts"
    )
    events = analysed(path, only="shots")
    assert [shot["frame"] for shot in of(events, "shot")] == [round(25 * cut) for cut in CUTS]
    assert events[-1]["time"] == pytest.approx(8, abs=0.1)


def test_a_camera_that_stands_still_is_no_freeze_at_a_reduced_size(monkeypatch, tmp_path):
    noise = np.random.default_rng(0)
    scene = scenery(noise)[:, : SIZE[0]]
    grain = (noise.normal(0, 4.5, (SIZE[1], SIZE[0], 1)) for _ in range(60))
    frames = [(scene + each).clip(0, 255).astype(np.uint8) for each in grain]
    path = encode(tmp_path / "a.ts", frames, *CODINGS["mpeg2, two B"])
    assert findings(path) == plainly(monkeypatch, path) == []


def test_an_empty_room_in_mpeg2_is_no_freeze(data, ffmpeg, tmp_path):
    options = "-t 6 -an -vf fps=25,scale=720:576 -c:v mpeg2video -g 15 -bf 2 -b:v 4M"
    ffmpeg("-i", data / "clips/intel_one_by_one.mp4", *options.split(), path := tmp_path / "a.ts")
    assert findings(path) == []


@pytest.mark.parametrize("cores", [1, 2])
def test_a_rare_colour_matrix(data, monkeypatch, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    events = analysed(data / "faults/bt2020_constant_luminance.ts")
    assert events[-1]["frames"] == 125 and of(events, "shot") and of(events, "saliency")


@pytest.mark.parametrize("cores", [1, 2])
def test_a_timestamp_that_comes_twice_moves_no_later_frame(monkeypatch, tmp_path, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    frames = film(0)[0][:150]
    source = encode(tmp_path / "a.ts", frames, *CODINGS["mpeg2, two B"])
    with av.open(source) as reader, av.open(path := tmp_path / "b.ts", "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        packets = [packet for packet in reader.demux() if packet.size]
        key = next(at for at, packet in enumerate(packets) if packet.is_keyframe and at > 48)
        packets[key].pts = packets[key + 1].pts  # As FFmpeg may guess in a program stream.
        for packet in packets:
            packet.stream = stream
            writer.mux(packet)
    shown = decoded(path, only="shots").pictures.times
    assert len(shown) == 150 and shown[80:] == pytest.approx(np.arange(80, 150) / 25)
