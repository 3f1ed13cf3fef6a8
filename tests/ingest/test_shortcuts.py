"""Decoding less changes no shot and no signal."""

import av
import cv2
import numpy as np
import pytest

from streamsal.ingest.decoding import pool, video
from tests.support import analysed, decoded

SIZE = 480, 272
X264 = "scenecut=0:b-adapt=0:keyint=60:"
CODINGS = {
    "h264, one B": ("libx264", {"x264-params": f"{X264}bframes=1"}),
    "h264, three B": ("libx264", {"x264-params": f"{X264}bframes=3:b-pyramid=none"}),
    "h264, pyramid": ("libx264", {"x264-params": f"{X264}bframes=5"}),
    "h264, open": ("libx264", {"x264-params": f"{X264}bframes=3:open-gop=1"}),
    "mpeg2, two B": ("mpeg2video", {"bf": "2", "g": "12", "sc_threshold": "1000000"}),
    "mpeg2, three B": ("mpeg2video", {"bf": "3", "g": "16", "sc_threshold": "1000000"}),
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
        quality = {"preset": "superfast"} if codec == "libx264" else {"qmin": "4", "qmax": "4"}
        stream = container.add_stream(codec, 25, options | quality | {"threads": "1"})
        stream.width, stream.height = SIZE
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
        plain.setattr(video, "_UNFILTERED_CODECS", ())
        return findings(path)


@pytest.mark.parametrize(("seed", "coding"), enumerate(CODINGS))
def test_shortcuts_give_the_findings_of_a_plain_decode(monkeypatch, tmp_path, seed, coding):
    frames, jumps = film(seed)
    path = encode(tmp_path / "a.ts", frames, *CODINGS[coding])
    expected = plainly(monkeypatch, path)
    assert {"cut", "black", "freeze"} <= {kind for kind, _, _ in expected}
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
    monkeypatch.setattr(pool, "_cores", lambda: 2)
    assert findings(path) == expected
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


def test_a_camera_that_stands_still_is_no_freeze_at_a_reduced_size(monkeypatch, tmp_path):
    noise = np.random.default_rng(0)
    scene = scenery(noise)[:, : SIZE[0]]
    grain = (noise.normal(0, 4.5, (SIZE[1], SIZE[0], 1)) for _ in range(60))
    frames = [(scene + each).clip(0, 255).astype(np.uint8) for each in grain]
    path = encode(tmp_path / "a.ts", frames, *CODINGS["mpeg2, two B"])
    assert findings(path) == plainly(monkeypatch, path) == []
