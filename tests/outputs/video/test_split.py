from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

from streamsal.errors import StreamsalError, UsageError
from streamsal.outputs.video.canvas import Canvas
from streamsal.outputs.video.copying import check_copy, copy_clip
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.split import encode_clip
from streamsal.outputs.video.spool import spooled
from streamsal.outputs.video.stills import encode_image, thumbnails
from streamsal.programme.parts import Part
from streamsal.settings import Settings, load_settings
from tests.outputs.video import media
from tests.outputs.video.media import B_FRAMES, NTSC, frames_of, make, numbers_of

EDGES = [0, 1, 14, 46, 48, 51, 95, 97, 150]


def encode(footage, path, part):
    encode_clip(footage, path, part, ClipSettings(crf=8, speed="superfast"), Canvas())


def split(source, times, write=encode):
    paths = [source.with_name(f"{number}.mp4") for number in range(len(times) - 1)]
    with media.footage(source) as footage:
        for path, span in zip(paths, pairwise(times), strict=True):
            write(footage, path, Part(0, *span))
    return paths


@pytest.mark.parametrize("write", [encode, copy_clip])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", B_FRAMES),
        ("a.mkv", f"{B_FRAMES} -c:a aac"),
        ("a.ts", f"{B_FRAMES} -c:a aac -output_ts_offset 95440"),
        ("open.ts", "-c:v mpeg2video -q:v 1 -bf 2 -g 12 -c:a aac"),
    ],
)
def test_every_frame_is_in_exactly_its_own_clip(tmp_path, write, name, options):
    source = make(tmp_path / name, 150, NTSC, options=options)
    paths = split(source, [float(edge / NTSC) for edge in EDGES], write)
    assert list(map(numbers_of, paths)) == [list(range(*span)) for span in pairwise(EDGES)]
    with av.open(paths[-1]) as clip:
        assert clip.duration / 1e6 == pytest.approx(53 / NTSC, abs=0.002)
    heard = media.heard_at(media.sound_of(paths[-1]), 1, media.noise(5), 4)
    assert heard == pytest.approx(97 / NTSC + 1, abs=0.002)


def test_a_variable_rate_keeps_each_frame_at_its_time(tmp_path):
    dropping = f"{B_FRAMES} -vf select=lt(n\\,50)+not(mod(n\\,7)) -fps_mode vfr"
    _, path = split(make(tmp_path / "a.mkv", 100, options=dropping), [0, 1.8, 4])
    kept = [n for n in range(45, 100) if n < 50 or n % 7 == 0]
    assert numbers_of(path) == kept
    assert [f.time for f in frames_of(path)] == pytest.approx([(n - 45) / 25 for n in kept])


def test_a_codec_that_mp4_cannot_hold_is_refused_early(tmp_path):
    with pytest.raises(StreamsalError, match="cannot hold wmv2"):
        check_copy(str(make(tmp_path / "a.wmv", 5, options="-c:v wmv2 -an")), Settings())


def still_of(source, width, settings=None):
    with media.footage(source, settings) as opened:
        [jpeg] = thumbnails(opened, [0], width)
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, 0), (180, 0), (270, 0), (0, 1), (90, 1)])
def test_clips_and_stills_are_upright(tmp_path, degrees, mirrored):
    plain, source = make(tmp_path / "plain.mp4", 5), tmp_path / "a.mp4"
    with av.open(plain) as given, av.open(source, "w") as turned:
        stream = turned.add_stream_from_template(given.streams.video[0])
        stream.set_display_rotation(degrees, hflip=mirrored)
        for packet in filter(lambda packet: packet.size, given.demux(video=0)):
            packet.stream = stream
            turned.mux(packet)
    expected = np.rot90(frames_of(plain)[0].to_ndarray(format="gray"), degrees // 90) / 1.0
    expected = expected[:, ::-1] if mirrored else expected
    frame = frames_of(split(source, [0, 0.2])[0])[0]
    assert frame.rotation == 0
    assert abs(frame.to_ndarray(format="gray") - expected).mean() < 2
    assert abs(still_of(source, expected.shape[1]) - expected).mean() < 4
    with spooled("-", Settings()) as spool:
        assert abs(still_of(source, expected.shape[1], spool) - expected).mean() < 4
    assert (
        frames_of(split(source, [0, 0.2], copy_clip)[0])[0].rotation
        == frames_of(source)[0].rotation
    )


@pytest.mark.parametrize("write", [encode, copy_clip])
@pytest.mark.parametrize("tagged_by", ["codec", "container"])
def test_anamorphic_pixels_keep_their_shape(tmp_path, ffmpeg, tagged_by, write):
    source = tmp_path / "a.mkv"
    codec = ("-c", "copy") if tagged_by == "container" else ()
    ffmpeg("-i", make(tmp_path / "plain.mp4", 5), *codec, "-aspect", "7:2", source)
    with av.open(split(source, [0, 0.2], write)[0]) as clip:
        video = clip.streams.video[0]
        assert (video.width, video.height, video.sample_aspect_ratio) == (112, 64, 2)
    assert still_of(source, 140).shape == (40, 140)


@pytest.mark.parametrize("pixels", ["yuv444p10le", "yuvj422p -c:v mjpeg -q:v 1", "gray", "bgr0"])
def test_odd_sizes_and_any_pixel_format_keep_their_levels(tmp_path, pixels):
    source = make(tmp_path / "a.mkv", 5, options=f"-vf scale=113:65 -c:v ffv1 -pix_fmt {pixels}")
    given, made = frames_of(source)[0], frames_of(split(source, [0, 0.2])[0])[0]
    assert (made.width, made.height, made.format.name) == (112, 64, "yuv420p")
    levels = given.to_ndarray(format="gray", src_color_range=given.color_range)[8::16, 8::16] / 1.0
    assert abs(made.to_ndarray(format="gray")[8::16, 8::16] - levels).mean() < 3
    assert abs(still_of(source, 113)[8::16, 8::16] - levels).mean() < 3


def test_interlaced_pictures_lose_their_combs(tmp_path, ffmpeg):
    source = tmp_path / "a.ts"
    moving = "testsrc2=s=112x64:r=50:d=1,scroll=h=0.05,interlace=lowpass=0"
    ffmpeg("-f", "lavfi", "-i", moving, "-c:v", "mpeg2video", "-q:v", 1, "-flags", "+ildct", source)
    made = frames_of(split(source, [0.2, 0.6])[0])

    def combing(frame):
        return abs(np.diff(frame.to_ndarray(format="gray") / 1.0, 2, axis=0)).mean()

    assert len(made) == 10
    assert max(map(combing, made)) < 0.4 * combing(frames_of(source)[8])


def test_a_phone_clip_in_hdr(data, tmp_path):
    source = tmp_path / "a.mp4"
    source.symlink_to(data / "broadcast" / "phone_hevc10_rot90_vfr_editlist.mp4")
    [frame] = frames_of(split(source, [0, 0.03])[0])
    assert (frame.width, frame.height, frame.color_trc, frame.color_primaries) == (1080, 1920, 1, 1)


def test_thumbnails_come_in_the_order_asked(tmp_path):
    with media.footage(make(tmp_path / "a.mp4", 150)) as opened:
        jpegs = thumbnails(opened, [4, 0.4, 99, 4], 112)
    images = (cv2.imdecode(np.frombuffer(jpeg, np.uint8), 0) for jpeg in jpegs)
    frames = (av.VideoFrame.from_ndarray(image, "gray") for image in images)
    assert list(map(media.number, frames)) == [100, 10, 149, 100]


@pytest.mark.parametrize(
    ("options", "width", "size"),
    [("", 56, (56, 32)), ("", 225, (224, 128)), ("-vf setsar=2", 84, (84, 24))],
)
def test_a_clip_of_a_given_width_keeps_its_shape_and_levels(tmp_path, options, width, size):
    source = make(tmp_path / "a.mp4", 5, options=f"{B_FRAMES} {options}")
    with media.footage(source) as footage:
        settings = ClipSettings(crf=8, width=width)
        encode_clip(footage, tmp_path / "b.mp4", Part(0, 0, 0.2), settings, Canvas())
    with av.open(tmp_path / "b.mp4") as clip:
        assert clip.streams.video[0].sample_aspect_ratio == 1
    scaled, whole = frames_of(tmp_path / "b.mp4")[0], frames_of(source)[0]
    assert (scaled.width, scaled.height) == size
    expected = cv2.resize(whole.to_ndarray(format="gray"), size, interpolation=cv2.INTER_AREA)
    assert np.median(cv2.absdiff(scaled.to_ndarray(format="gray"), expected)) <= 1


def test_a_copy_cannot_be_scaled():
    with pytest.raises(UsageError, match="cannot scale"):
        check_copy("a.mp4", Settings(clips=ClipSettings(width=320)))


def test_a_still_can_be_webp():
    image = np.full((36, 64, 3), (200, 90, 30), np.uint8)
    webp = encode_image(image, ".webp", 95)
    assert webp[8:16] == b"WEBPVP8 "  # The lossy kind.
    assert cv2.absdiff(cv2.imdecode(np.frombuffer(webp, np.uint8), 1), image).max() <= 3
    with pytest.raises(StreamsalError, match="--width"):
        encode_image(np.zeros((16_384, 2, 3), np.uint8), ".webp", 95)


def with_a_dub(ffmpeg, source, name, *options):
    """The source's sound as French, and one second of it later as English, which is the default."""
    path = source.with_name(name)
    ffmpeg(
        *("-i", source, "-ss", 1, "-i", source, "-map", "0:v", "-map", "0:a", "-map", "1:a"),
        *("-c:v", "copy", "-c:a", "aac", "-disposition:1", 0, "-disposition:2", "default"),
        *("-metadata:s:1", "language=fra", "-metadata:s:2", "language=eng", *options, path),
    )
    return path


def sounds_in(path, near):
    """Each sound track's language, whether it is the default, and which second it begins with."""
    with av.open(path) as clip:
        labels = [
            (s.language, bool(s.disposition & s.disposition.default)) for s in clip.streams.audio
        ]
    source = media.noise(6)
    return [
        (*label, round(media.heard_at(media.sound_of(path, at), 0.2, source, near[at]) - 0.2, 2))
        for at, label in enumerate(labels)
    ]


@pytest.mark.parametrize("write", [encode, copy_clip])
def test_a_clip_keeps_every_sound_track_with_the_main_one_first(tmp_path, ffmpeg, write):
    source = with_a_dub(ffmpeg, make(tmp_path / "a.mp4", 150), "b.mov")
    _, path = split(source, [0, 2, 4], write)
    assert sounds_in(path, [3, 2]) == [("eng", True, 3), ("fra", False, 2)]


def test_a_chosen_sound_track_is_the_only_one(tmp_path, ffmpeg):
    source = with_a_dub(ffmpeg, make(tmp_path / "a.mp4", 150), "b.mov")
    with media.footage(source, load_settings(input={"audio": "fra"})) as footage:
        encode(footage, tmp_path / "c.mp4", Part(0, 2, 4))
    assert sounds_in(tmp_path / "c.mp4", [2]) == [("fra", True, 2)]


def test_sound_tracks_stay_in_step_through_a_jump_and_a_spool(tmp_path, ffmpeg):
    source = make(tmp_path / "a.mp4", 100)
    half = with_a_dub(ffmpeg, source, "b.ts", "-output_ts_offset", 500).read_bytes()
    (joined := tmp_path / "c.ts").write_bytes(
        half + with_a_dub(ffmpeg, source, "d.ts").read_bytes()
    )
    [path] = split(joined, [5, 6])
    direct = sounds_in(path, [1, 2])
    assert direct == [("fra", True, 1), ("eng", False, 2)]
    with spooled("-", Settings()) as settings, media.footage(joined, settings) as footage:
        encode(footage, path, Part(0, 5, 6))
    assert sounds_in(path, [1, 2]) == direct


def test_a_copy_says_which_sound_it_cannot_hold(tmp_path, ffmpeg, caplog):
    source = with_a_dub(ffmpeg, make(tmp_path / "a.mp4", 150), "b.mov", "-c:1", "pcm_alaw")
    check_copy(str(source), Settings())
    assert "leaving out a sound track in pcm_alaw" in caplog.text
    assert sounds_in(split(source, [2, 4], copy_clip)[0], [3]) == [("eng", True, 3)]
