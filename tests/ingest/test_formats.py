"""Every kind of file gives the same pictures at the same times."""

import numpy as np
import pytest

from streamsal import StreamsalError
from streamsal.ingest.decoding import pool
from tests.support import CUTS, analysed, decoded, of, times

WITH_STILLS = {"scenes": {"method": "stg"}}


@pytest.fixture(scope="module")
def reference(recode):
    return decoded(recode("reference.mp4")).pictures


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ten-bit.mkv", "-pix_fmt yuv422p10le"),
        ("full-range.mp4", "-pix_fmt yuvj420p"),
        ("grey.mkv", "-c:v ffv1 -pix_fmt gray"),
        ("rgb.mov", "-c:v qtrle -s 321x181"),
        ("palette.gif", "-c:v gif -s 160x90 -an"),
        ("jpeg.avi", "-c:v mjpeg -q:v 4 -an"),
        ("reordered.avi", ""),
        ("packed.avi", "-c:v mpeg4 -bf 2 -q:v 4"),
        ("raw.h264", "-an"),
        ("interlaced.ts", "-flags +ildct+ilme -s 480x272"),
        ("mpeg2.mpg", "-c:v mpeg2video -bf 2 -q:v 4"),
        ("late.ts", "-output_ts_offset 50000"),
        ("wraps.ts", "-output_ts_offset 95438"),
        ("flash.flv", "-ar 44100"),
        ("vp9.webm", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 50"),
    ],
)
def test_pictures_and_times(recode, reference, name, options):
    pictures = decoded(recode(name, options), only="shots").pictures
    count = len(reference) - 1  # Some containers pad the start with a repeat, or lose the end.
    assert pictures.times[:count] == pytest.approx(reference.times[:count], abs=0.002)
    difference = np.abs(pictures.pixels[:count, 0].astype(int) - reference.pixels[:count, 0])
    assert np.median(difference.mean(axis=(1, 2))) < 6


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("closed.mp4", ""),
        ("open.ts", "-x264-params open-gop=1:scenecut=0:b-adapt=0"),
        ("open.mkv", "-x264-params open-gop=1:scenecut=0:b-adapt=0"),
        ("refresh.ts", "-x264-params intra-refresh=1"),
        ("mpeg2.ts", "-c:v mpeg2video -bf 2 -g 12 -q:v 4"),
        ("open-hevc.mp4", "-c:v libx265 -preset ultrafast -x265-params log-level=0:keyint=50"),
        ("intra.mov", "-c:v mjpeg"),
    ],
)
@pytest.mark.parametrize("skipping", [False, True])
def test_any_number_of_decoders_gives_the_same(recode, monkeypatch, name, options, skipping):
    if skipping:
        monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
    video, results = recode(name, options), []
    for cores in (1, 3):
        monkeypatch.setattr(pool, "_cores", lambda cores=cores: cores)
        results.append(decoded(video, **WITH_STILLS))
    one, three = results
    assert len(one.pictures) == 200
    assert np.array_equal(one.pictures.times, three.pictures.times)
    assert np.array_equal(one.pictures.pixels, three.pictures.pixels)
    assert [still.known for still in one.stills] == [still.known for still in three.stills]
    assert np.diff([grey.known for grey in one.greys[1:]]) == pytest.approx(1, abs=0.2)
    assert [grey.known for grey in one.greys] == [grey.known for grey in three.greys]
    assert analysed(video, only="cues")[-1]["damaged"] == 0


# Without scene-cut key frames, cuts fall anywhere in a group.
@pytest.mark.parametrize(
    "options",
    [
        *(f"-x264-params scenecut=0:b-adapt=0:bframes={n}:keyint=100" for n in (1, 2, 3, 5)),
        *(f"-c:v mpeg2video -q:v 4 -bf {n} -g 12 -sc_threshold 1000000" for n in (2, 3)),
    ],
)
def test_skipped_frames_never_move_a_cut(recode, monkeypatch, options):
    video = recode("fixed.ts", f"-an {options}", seconds=14)
    whole = analysed(video, only="shots")
    monkeypatch.setattr(pool, "_WORTH_SKIPPING", 0)
    pixels = decoded(video, only="shots").pictures.pixels
    assert len(pixels) == 350
    assert (pixels[1:] == pixels[:-1]).all(axis=(1, 2, 3)).sum() > 30
    assert times(analysed(video, only="shots")) == times(whole) == [*CUTS, 9.2, 12.0]


@pytest.mark.parametrize("cores", [1, 2, 3])
@pytest.mark.parametrize("ending", ["flv", "mp4"])
def test_parameter_sets_that_are_sent_once_reach_every_decoder(data, monkeypatch, ending, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    events = analysed(data / f"faults/new_parameters.{ending}", only="shots")
    assert [shot["frame"] for shot in of(events, "shot")] == [41, 102, 163, 204]
    assert len(of(events, "format")) == 1


@pytest.mark.parametrize("matrix", [8, 10, 14])
def test_rare_colour_matrices_are_analysed_and_drawn(recode, cli, tmp_path, matrix):
    video = recode("rare.ts", f"-bsf:v h264_metadata=matrix_coefficients={matrix}")
    assert times(analysed(video, **WITH_STILLS)) == pytest.approx(CUTS)
    assert cli("stills", video, "-o", tmp_path).returncode == 0
    assert list(tmp_path.glob("*.jpg"))


def test_a_variable_rate_keeps_true_times(recode):
    options = "-vf select=not(between(t\\,1\\,3))*(lt(t\\,5)+not(mod(n\\,2))) -fps_mode vfr"
    events = analysed(recode("variable.mp4", options), only="shots")
    assert times(events)[-2:] == pytest.approx(CUTS)
    assert not of(events, "gap")


@pytest.mark.parametrize("form", ["yuv420p", "yuvj422p", "yuv420p10le", "rgb24", "gray", "pal8"])
def test_greys_are_upright_and_full_range_in_any_format(ffmpeg, tmp_path, form):
    codec = {"rgb24": "png", "pal8": "png", "gray": "png"}.get(form, "libx264")
    flat, turned = tmp_path / "flat.mov", tmp_path / "turned.mov"
    graph = "color=black:s=400x300:d=2,drawbox=w=200:h=300:c=white:t=fill"
    ffmpeg("-f", "lavfi", "-i", graph, "-pix_fmt", form, "-c:v", codec, flat)
    ffmpeg("-i", flat, "-c", "copy", "-metadata:s:v", "rotate=90", turned)
    for video, corners in ((flat, [255, 0, 255, 0]), (turned, [0, 0, 255, 255])):
        block = decoded(video, only="content")
        assert not block.stills
        assert [grey.luma.shape for grey in block.greys] == [(180, 320)] * 2
        assert block.greys[0].luma[::179, ::319].ravel() == pytest.approx(corners, abs=8)


def test_stills_are_upright_and_undistorted(recode, ffmpeg, tmp_path):
    squeezed = recode("squeezed.mp4", "-vf scale=240:270,setdar=16/9", seconds=5)
    assert {still.rgb.shape for still in decoded(squeezed, **WITH_STILLS).stills} == {(180, 320, 3)}
    ffmpeg("-i", squeezed, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "turned.mp4")
    assert {
        still.rgb.shape for still in decoded(tmp_path / "turned.mp4", **WITH_STILLS).stills
    } == {(320, 180, 3)}


def test_cover_art_is_no_picture(ffmpeg, demo_video, tmp_path):
    ffmpeg("-i", demo_video, "-frames:v", 1, tmp_path / "cover.jpg")
    inputs = ("-t", 4, "-i", demo_video, "-i", tmp_path / "cover.jpg")
    ffmpeg(*inputs, "-map", "0:a", "-map", 1, "-c:v", "copy", tmp_path / "song.mp3")
    events = analysed(tmp_path / "song.mp3")
    assert not of(events, "shot")
    assert {(e["visual"], e["audio"] is None) for e in of(events, "saliency")} == {(None, False)}


def test_the_start_timecode_counts_on_in_drop_frame(recode):
    video = recode("timed.mov", "-r 30000/1001 -timecode 00:59:57;00")
    first = of(analysed(video, only="shots"), "shot")[0]
    assert (first["frame"], first["timecode"]) == (108, "01:00:00;18")


def test_a_picture_over_the_limit_is_refused(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=9000x4608", "-frames:v", 1, tmp_path / "huge.jpg")
    with pytest.raises(StreamsalError, match="over the limit"):
        analysed(tmp_path / "huge.jpg")


def test_every_broadcast_sample_gives_events_or_a_reason(data):
    folder = data / "broadcast"
    files = [f for f in folder.iterdir() if f.suffix in (".ts", ".mp4", ".mkv")]
    for path in [*files, *folder.glob("*/index.m3u8")]:
        if "teletext" in path.name:
            with pytest.raises(StreamsalError, match="no picture or sound"):
                analysed(path)
            continue
        events = analysed(path)
        assert (events[0]["state"], events[-1]["state"]) == ("started", "ended"), path
        assert of(events, "saliency"), path
        assert len(of(events, "format")) == 2 * ("resolution_change" in path.name), path
        assert bool(of(events, "cue")) == ("scte35" in path.name), path
        assert not of(events, "gap"), path
