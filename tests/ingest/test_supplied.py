"""Sources with no container or no name: images, arrays and file objects."""

import io

import av
import cv2
import numpy as np
import pytest

import streamsal
from tests.support import CUTS, analysed, of, parsed, times


@pytest.fixture(scope="module")
def video(recode):
    return recode("a.mp4", "-vf scale=160:90")


@pytest.fixture(scope="module")
def frames(video):
    with av.open(video) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def test_arrays_from_any_iterable(frames):
    def reusing():  # As a capture loop does.
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    views = (frame[:-1, 1:, ::-1] for frame in frames)
    for source in (frames, np.array(frames), reusing(), views, (f[..., 1] for f in frames)):
        events = analysed(source, rate=25, only="shots")
        assert times(events) == CUTS
        assert (events[-1]["time"], events[-1]["frames"]) == (8, 200)
    assert [e["frame"] for e in of(analysed(frames, rate=29.97, only="shots"), "shot")] == [90, 160]


def test_arrays_with_sound(frames):
    tone = np.sin(np.arange(8 * 44_100) / 10) / 4
    tone[2 * 44_100 : 5 * 44_100] = 0
    stereo = np.column_stack([tone * 32767] * 2).astype(np.int16)
    for sound in (tone, stereo, iter(np.array_split(stereo, 7))):
        events = analysed(iter(frames), rate=25, sound=sound, sample_rate=44_100, only="signals")
        silence = [event["time"] for event in of(events, "signal") if event["kind"] == "silence"]
        assert silence == pytest.approx([2, 5], abs=0.05)


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ([np.zeros((36, 64, 3), np.uint8)], {}, "need a frame rate"),
        ([], {"rate": 25}, "there are none"),
        ([np.zeros((36, 64, 3))], {"rate": 25}, "frame 0 is float64"),
        ([np.zeros((3, 36, 64), np.uint8)], {"rate": 25}, r"shape \(3, 36, 64\)"),
        ([np.zeros((36, n, 3), np.uint8) for n in (64, 32)], {"rate": 25}, "frame 1 has the shape"),
        ([np.zeros((36, 64, 3), np.uint8)], {"rate": 25, "sound": np.zeros(9)}, "together"),
        (io.StringIO("text"), {}, "open it with 'rb'"),
        (io.BytesIO(), {}, "it is empty"),
        (7, {}, "not int"),
    ],
)
def test_what_is_no_source_is_refused(source, keywords, message):
    with pytest.raises(streamsal.StreamsalError, match=message):
        analysed(source, only="shots", **keywords)


def test_a_failure_of_the_iterable_reaches_the_caller(frames):
    def failing():
        yield from frames[:50]
        raise KeyError("camera")

    with pytest.raises(KeyError, match="camera"):
        analysed(failing(), rate=25, only="shots")


def test_file_objects(video, recode):
    class Unseekable(io.BytesIO):
        def seekable(self):
            return False

    for path in (video, recode("a.ts", "-vf scale=160:90")):
        for kind in (io.BytesIO, Unseekable):
            assert times(analysed(file := kind(path.read_bytes()), only="shots")) == CUTS
            assert not file.closed


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_image_sequences(frames, tmp_path, cli, ending):
    for number, frame in enumerate(frames, 907):
        cv2.imwrite(str(tmp_path / f"take_{number}.{ending}"), frame[..., ::-1])
    pattern = tmp_path / f"take_%d.{ending}"
    events = parsed(cli("run", pattern, "--rate", 25, "--only", "shots").stdout)
    assert (times(events), events[0]["source"], events[0]["duration"]) == (CUTS, "take", 8)
    assert times(analysed(tmp_path, rate=25, only="shots")) == CUTS
    [cut] = of(analysed(pattern, rate=25, only="shots", start=5), "shot")
    assert (cut["time"], cut["frame"]) == (6.4, 160)
    (tmp_path / f"take_950.{ending}").unlink()
    assert times(analysed(pattern, rate=25, only="shots")) == CUTS
    with pytest.raises(streamsal.UsageError, match="need a frame rate"):
        analysed(pattern)
