import numpy as np
import pytest

from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from tests.outputs.video import media
from tests.outputs.video.media import B_FRAMES, footage, make, number

KINDS = {
    "b_frames.mp4": B_FRAMES,
    "open_groups.mkv": f"{B_FRAMES} -x264-params open-gop=1 -c:a flac",
    "gradual_refresh.ts": "-c:v libx264 -preset ultrafast -crf 12 -g 20 -intra-refresh 1 -c:a aac",
    "mpeg2.ts": "-c:v mpeg2video -q:v 1 -bf 2 -g 15",
    "program.mpg": "-c:v mpeg2video -q:v 1 -bf 2 -g 15",
    "wrap.ts": f"{B_FRAMES} -output_ts_offset 95438",
    "no_pts.avi": f"{B_FRAMES} -c:a pcm_s16le",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -lossless 1 -g 40",
    "ten_bits.mkv": "-c:v ffv1 -pix_fmt yuv422p10le -c:a pcm_s24le",
}


@pytest.mark.parametrize("name", KINDS)
def test_finds_every_frame_by_its_time(tmp_path, name):
    with footage(make(tmp_path / name, 250, options=KINDS[name])) as source:
        for wanted in (0, 1, 30, 47, 48, 95, 97, 143, 144, 201):
            assert number(source.pictures.at(wanted / 25 + 0.01).frame) == wanted
        run = [number(picture.frame) for picture in source.pictures.between(230 / 25, 99)]
        assert run == list(range(230, 250))


def test_decodes_only_the_groups_it_needs(tmp_path):
    with footage(make(tmp_path / "a.mp4", 1000)) as source:
        sent, send = [], source.pictures._send
        source.pictures._send = lambda timed: (sent.append(timed.time), send(timed))
        assert number(source.pictures.at(30).frame) == 750
    assert min(sent) == pytest.approx(720 / 25)
    assert len(sent) < 60


def test_an_edit_list_hides_frames_and_sound_alike(tmp_path, ffmpeg):
    ffmpeg("-ss", 1, "-i", make(tmp_path / "a.mp4", 150), "-c", "copy", tmp_path / "b.mp4")
    with footage(tmp_path / "b.mp4") as source:
        assert number(source.pictures.at(0).frame) == 25
        source.seek(3)
        assert number(source.pictures.at(3).frame) == 100
        [[sound]] = source.sound.samples(3, 8000)
    assert media.heard_at(sound, 0, media.noise(6), 4) == pytest.approx(4, abs=0.001)


def test_keeps_the_clock_of_ingest_through_a_jump_and_a_late_join(tmp_path):
    first = make(tmp_path / "a.ts", 150, options=f"{B_FRAMES} -output_ts_offset 500").read_bytes()
    second = make(tmp_path / "b.ts", 100).read_bytes()
    path = tmp_path / "joined.ts"
    path.write_bytes(first[188 * 40 :] + second)
    blocks = read_blocks(str(path), load_settings(only="shots"))
    expected = np.concatenate([block.pictures.times for block in blocks if block.pictures])
    with footage(path) as source:
        times = [picture.time for picture in source.pictures.between(0, 99)]
    assert 150 < len(times) < 250
    assert times == pytest.approx(expected, abs=1e-5)


def test_sound_that_stops_becomes_silence(tmp_path):
    with footage(make(tmp_path / "a.mkv", 100, options=f"{B_FRAMES} -af atrim=0:1")) as source:
        early, _, late = source.sound.samples(0, 3 * media.SAMPLE_RATE)
    assert early.std() > 0.05
    assert not late.any()


def test_pictures_after_damage_keep_their_times(tmp_path):
    path = make(tmp_path / "a.ts", 250, sound=False)
    settings = load_settings(only="cues")
    surveyed = media.survey(str(path), settings)  # While it is whole: so large a loss fails a run.
    packets = np.fromfile(path, np.uint8).reshape(-1, 188)
    np.delete(packets, slice(len(packets) // 4, len(packets) // 2), axis=0).tofile(path)
    with media.open_footage(str(path), settings, surveyed) as source:
        assert len(list(source.pictures.between(0, 6))) < 140
        assert number(source.pictures.at(8).frame) == 200


def test_the_codec_may_change(tmp_path):
    first = make(tmp_path / "a.ts", 100, options=f"{B_FRAMES} -c:a aac").read_bytes()
    second = make(tmp_path / "b.ts", 100, options=f"{KINDS['mpeg2.ts']} -ac 2").read_bytes()
    (tmp_path / "joined.ts").write_bytes(first + second)
    with footage(tmp_path / "joined.ts") as source:
        numbers = [number(picture.frame) for picture in source.pictures.between(3, 5)]
        [[sound]] = source.sound.samples(6, 8000)
    assert numbers == [*range(75, 100), *range(25)]
    assert media.heard_at(sound, 0, media.noise(4), 2) == pytest.approx(2, abs=0.01)
