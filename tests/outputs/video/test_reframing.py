"""Crops of made footage: the subject's place is known, and the backdrop shows the crop's."""

import json
import subprocess
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
import pytest

from streamsal.outputs.video.canvas import Canvas
from streamsal.outputs.video.reframing.attention import attention_maps
from streamsal.outputs.video.reframing.bars import Bars, find_bars
from streamsal.outputs.video.reframing.reframer import open_reframer
from streamsal.outputs.video.render import render_skim
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.split import encode_clip
from streamsal.programme.parts import Part
from tests.outputs.video import media

WIDTH, HEIGHT, RATE, RADIUS = 320, 180, 25, 16
SKIN = (205, 150, 125)
QUICK = "--set=clips.crf=8", "--set=clips.speed=ultrafast"


def backdrop(seed):
    noise = np.random.default_rng(seed).uniform(60, 150, (HEIGHT // 10, WIDTH // 10))
    grey = cv2.resize(noise, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC).astype(np.uint8)
    return np.dstack([grey] * 3)


def shot(places, seed=0, colour=SKIN):
    """A face at each place in turn."""
    frames = np.repeat(backdrop(seed)[None], len(places), axis=0)
    for frame, x in zip(frames, np.round(places).astype(int).tolist(), strict=True):
        cv2.circle(frame, (x, 80), RADIUS, colour, -1)
        for eye in (-6, 6):
            cv2.circle(frame, (x + eye, 76), 2, (50, 40, 40), -1)
    return frames


def save(path, frames, *options):
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    command = f"ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s {size} -r {RATE} -i -".split()
    command += ["-pix_fmt", "yuv420p", *media.B_FRAMES.split(), *options, str(path)]
    subprocess.run(command, input=frames.tobytes(), check=True)
    return path


def pictures(path):
    return np.array([frame.to_ndarray(format="rgb24") for frame in media.frames_of(path)])


def reframed(source, spans, cuts=(), aspect="9:16", overlap=0.0):
    settings = ClipSettings(crf=8, speed="ultrafast", aspect=aspect)
    path = source.with_name("out.mp4")
    options = {"overlap": overlap, "cuts": cuts, "jumps": cuts}
    render_skim(lambda sound: media.footage(source), path, spans, settings, **options)
    return pictures(path)


def lefts(crops, seed=0):
    """Where each crop lies, by the backdrop under the face."""
    match = partial(cv2.matchTemplate, backdrop(seed)[120:], method=cv2.TM_SQDIFF)
    return np.array([match(crop[120:]).argmin() for crop in crops])


def coloured(crops):
    return np.ptp(crops, axis=3) > 40


def assert_whole_face(crops):
    seen = coloured(crops)
    assert seen.sum(axis=(1, 2)).min() > 2.5 * RADIUS**2
    assert not seen[:, :, [0, -1]].any() and not seen[:, [0, -1]].any()


def test_the_crop_holds_still_and_jumps_on_the_very_frame_of_a_cut(tmp_path):
    fidget = 4 * np.sin(np.arange(53) / 3)
    frames = np.vstack([shot(50 + fidget), shot(270 + fidget)])
    crops = reframed(save(tmp_path / "a.mp4", frames), [(0, 106 / RATE)], [53 / RATE])
    assert crops.shape == (106, 180, 102, 3)
    assert_whole_face(crops)
    assert np.flatnonzero(np.diff(lefts(crops))).tolist() == [52]


@pytest.mark.parametrize("colour", [SKIN, (110, 72, 55), (60, 90, 200)])
def test_it_follows_a_walk_smoothly_and_rests_with_it(tmp_path, colour):
    places = np.interp(np.arange(200), [50, 150], [50, 270])
    crops = reframed(save(tmp_path / "a.mp4", shot(places, colour=colour)), [(0, 8)])
    assert_whole_face(crops)
    steps = np.diff(lefts(crops))
    assert not steps[:20].any() and not steps[-20:].any()
    assert steps.min() >= 0 and abs(np.diff(steps)).max() <= 2


def test_noise_in_a_flat_area_is_not_taken_for_motion():
    pictures = np.full((4, 90, 160, 3), 200, np.uint8)
    pictures[:, :, :80] = backdrop(0)[:90, :80]
    pictures += np.random.default_rng(0).integers(0, 2, (4, 90, 160, 1), np.uint8)
    moving = np.array([*attention_maps(pictures)])
    still = np.array([next(attention_maps([picture])) for picture in pictures])
    assert abs(moving - still).sum() < 0.2 * still.sum()


def test_the_straight_edges_of_a_wooden_door_do_not_outweigh_a_face(tmp_path):
    frames = shot([110] * 25)
    frames[:, :, 220:280] = SKIN
    frames[:, :, np.r_[226:232, 246:252, 266:272]] = 50, 40, 40
    assert_whole_face(reframed(save(tmp_path / "a.mp4", frames), [(0, 1)]))


def test_a_long_shot_is_planned_in_stretches_that_join(tmp_path):
    places = np.interp(np.arange(700), [425, 575], [50, 270])
    crops = reframed(save(tmp_path / "a.mp4", shot(places)), [(0, 28)])
    assert_whole_face(crops)
    assert abs(np.diff(lefts(crops), 2)).max() <= 2


def test_a_dissolve_in_the_source_does_not_jerk(cli, tmp_path):
    share = np.interp(np.arange(150), [65, 85], [0, 1])[:, None, None, None]
    before, after = shot([70] * 150), shot([250] * 150, seed=1)
    after[:, 120:] = before[:, 120:]
    source = save(tmp_path / "a.mp4", ((1 - share) * before + share * after).astype(np.uint8))
    done = cli("skim", source, "--pin=0-6", "--ratio=1", "--aspect=9:16", "-o", tmp_path / "b.mp4")
    assert done.returncode == 0, done.stderr
    crops = pictures(tmp_path / "b.mp4")
    assert_whole_face(crops[np.r_[:40, 110:150]])
    assert abs(np.diff(lefts(crops))).max() <= 7


def test_both_sides_of_a_join_keep_their_own_crop(tmp_path):
    source = save(tmp_path / "a.mp4", np.vstack([shot([60] * 75), shot([260] * 75)]))
    crops = reframed(source, [(0.4, 2), (4, 5.6)], overlap=0.4)
    assert len(crops) == 80
    assert_whole_face(crops)


@pytest.mark.parametrize(("bars", "aspect"), [((30, 0), "9:16"), ((0, 40), "2:1")])
def test_bars_are_not_kept(tmp_path, bars, aspect):
    frames = np.pad(shot([80] * 25), [(0, 0), *((depth, depth) for depth in bars), (0, 0)])
    crops = reframed(save(tmp_path / "a.mp4", frames), [(0, 1)], aspect=aspect)
    assert_whole_face(crops)
    assert min(crops[:, [0, -1]].min(), crops[:, :, [0, -1]].min()) > 30


def test_a_title_on_black_has_no_bars_and_a_logo_hides_none():
    title, film = np.zeros((2, 90, 160), np.uint8)
    title[40:50, 30:130] = film[12:78] = film[3:8, 140:155] = 200
    assert find_bars([title], Bars()) == Bars()
    assert find_bars([film], Bars()) == Bars(13, 0)
    assert find_bars([title], Bars(13, 0)) == Bars(13, 0)


@pytest.mark.parametrize("stored", ["anamorphic", "rotated", "upright"])
def test_a_face_stays_round_and_upright(tmp_path, ffmpeg, stored):
    frames, source = shot([60] * 25), tmp_path / "a.mp4"
    if stored == "anamorphic":
        save(source, frames, "-vf", "scale=180:180,setsar=16/9")
    elif stored == "rotated":
        sideways = save(tmp_path / "b.mp4", np.rot90(frames, -1, (1, 2)))
        with av.open(sideways) as old, av.open(source, "w") as new:
            stream = new.add_stream_from_template(old.streams.video[0])
            stream.set_display_rotation(90)
            for packet in filter(lambda packet: packet.size, old.demux()):
                packet.stream = stream
                new.mux(packet)
    else:
        save(source, frames.transpose(0, 2, 1, 3))
    crops = reframed(source, [(0, 1)], aspect="1:1")
    crops = crops.transpose(0, 2, 1, 3) if stored == "upright" else crops
    assert crops.shape[1:3] == (180, 180)
    assert_whole_face(crops)
    rows, columns = np.nonzero(coloured(crops)[0])
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), abs=3)
    assert rows.mean() == pytest.approx(80, abs=2)


def test_a_source_of_that_shape_is_left_as_it_is(tmp_path):
    frames = shot([60] * 25)
    frames[:, :20] = frames[:, -20:] = 0
    source = save(tmp_path / "a.mp4", frames)
    same, plain = (reframed(source, [(0, 1)], aspect=aspect) for aspect in ("16:9", None))
    assert np.array_equal(same, plain)


def test_captions_stay_in_a_cropped_clip(data, tmp_path):
    source, settings = data / "broadcast" / "cea608_sintel.ts", ClipSettings(aspect="1:1")
    with (
        media.footage(source) as footage,
        open_reframer(settings, lambda sound: media.footage(source), []) as reframer,
    ):
        encode_clip(
            footage, tmp_path / "a.mp4", Part(0, 0, 1), settings, Canvas(), reframer=reframer
        )
    frames = media.frames_of(tmp_path / "a.mp4")
    assert Fraction(frames[0].width, frames[0].height) == 1
    assert any(frame.side_data.get("A53_CC") for frame in frames)


@pytest.fixture
def two_sides(tmp_path):
    shots = [shot([x] * 40, seed) for seed, x in enumerate([50, 270] * 4)]
    return save(tmp_path / "a.ts", np.vstack(shots))


def test_split_crops_a_pipe_but_cannot_crop_a_copy(cli, two_sides, tmp_path):
    with two_sides.open("rb") as pipe:
        done = cli("split", "-", "--aspect=4:5", "-o", tmp_path / "out", *QUICK, stdin=pipe)
    assert done.returncode == 0, done.stderr
    crops = np.array([pictures(path) for path in tmp_path.glob("out/*.mp4")])
    assert crops.shape == (8, 40, 180, 144, 3)
    assert_whole_face(np.vstack(crops))
    for option in ("--aspect=4:5", "--set=clips.aspect=4:5"):
        done = cli("split", two_sides, "--copy", option, "-o", tmp_path / "copy")
        assert done.returncode == 2 and "cannot crop" in done.stderr
        assert not (tmp_path / "copy").exists()


def test_live_clips_and_catchup_jump_at_cuts_that_nobody_asked_for(cli, two_sides, tmp_path):
    options = "--clips", tmp_path, "--set=clips.aspect=9:16", "--set=skim.pin=[[1,7]]", *QUICK
    done = cli("run", two_sides, "--only=skim", "--ratio=0.6", *options)
    assert {json.loads(line)["type"] for line in done.stdout.splitlines()} == {"stream", "skim"}
    done = cli("catchup", tmp_path / "a", "--aspect=9:16", "-o", tmp_path / "all.mp4", *QUICK)
    assert done.returncode == 0, done.stderr
    live = np.vstack([pictures(path) for path in tmp_path.glob("a/*.mp4")])
    assert live.shape == pictures(tmp_path / "all.mp4").shape and live.shape[2] == 102
    assert_whole_face(live)
    assert coloured(pictures(tmp_path / "all.mp4")).any(axis=(1, 2)).all()
