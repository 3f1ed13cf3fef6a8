import math
from itertools import pairwise

import cv2
import numpy as np
import pytest

from streamsal.events import Shot
from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from streamsal.shots.detector import ShotDetector
from streamsal.shots.settings import ShotSettings
from streamsal.stream.block import Block, Missing, Pictures
from streamsal.stream.conformance import check_operator, cut, sample_stream
from streamsal.stream.operator import run

ZERO = np.array([16.0, 128, 128])[:, None, None]
BLACK = np.zeros((1, 3, 36, 64))
WHITE = BLACK + np.array([219, 0, 0])[:, None, None]
COLUMNS = np.arange(64)


def stream(*parts, rate=25, times=None):
    pixels = (np.concatenate(parts) + ZERO).round().clip(16, 235).astype(np.uint8)
    times = np.arange(len(pixels)) / rate if times is None else times
    return Block(now=times[-1] + 1 / rate, pictures=Pictures(times, pixels))


def detect(*parts, rate=25, times=None, **settings):
    """The shots, once they are seen to keep their deadlines and their order."""
    block = stream(*parts, rate=rate, times=times)
    shots = run(ShotDetector(ShotSettings(**settings)), [block]).select(Shot)
    for shot in shots:
        assert 0 <= shot.decided - shot.end <= (0.25 if shot.transition == "cut" else 1)
        assert shot.start <= shot.time <= shot.end
        assert shot.time in block.pictures.times
        assert 0 < shot.confidence <= 1
    assert [shot.time for shot in shots] == sorted({shot.time for shot in shots})
    return shots


def cuts(shots, rate=25):
    assert {shot.transition for shot in shots} <= {"cut"}
    return [round(shot.time * rate) for shot in shots]


def ramp(count):
    return np.linspace(0, 1, count + 2)[1:-1, None, None, None]


def mix(old, new, share):
    return old + share * (new - old)


def hold(picture, count):
    return picture.repeat(count, axis=0)


def edit(takes):
    return np.concatenate([takes["tractor"][:40], takes["city"][:35], takes["signer"][:40]])


def only(shots, kind, start, end):
    (shot,) = shots
    assert shot.transition == kind
    assert (shot.start, shot.end) == pytest.approx((start, end), abs=0.15 + 0.1 * (end - start))


def test_conforms():
    check_operator(ShotDetector, sample_stream(60))


def test_conforms_with_gradual_transitions(takes):
    a, b = takes["tractor"], takes["friday"]
    reel = [a[:50], mix(a[50:75], b[:25], ramp(25)), b[25:60], mix(b[60:75], BLACK, ramp(15))]
    reel += [hold(BLACK, 10), mix(BLACK, a[:15], ramp(15)), a[15:25], b[:40]]
    check_operator(ShotDetector, stream(*reel * 4))
    assert [shot.transition for shot in detect(*reel)] == ["dissolve", "fade", "cut"]


def test_a_cut_comes_with_its_deciding_frame(takes):
    block, detector = stream(edit(takes)), ShotDetector()
    said = [
        (frame.now, shot.decided)
        for frame in cut(block, block.pictures.times.tolist())
        for shot in detector.push(frame).events
    ]
    assert said == [(1.84, 1.84), (3.24, 3.24)]


def test_a_cut_does_not_wait_for_pictures_that_never_come(takes):
    detector = ShotDetector()
    assert not detector.push(stream(edit(takes)[:42])).events
    (shot,) = detector.push(Block(now=60)).events
    assert shot.time == 1.6
    assert shot.decided <= 1.85


def test_no_pictures_and_one_picture():
    assert not run(ShotDetector(), [Block(now=5)]).events
    assert not detect(WHITE)


@pytest.mark.parametrize("rate", [1, 10, 24, 60, 240])
def test_cuts_at_any_rate(takes, rate):
    assert cuts(detect(takes["friday"][:40], takes["signer"][:40], rate=rate), rate) == [40]


def test_cuts_at_a_variable_rate(takes):
    times = np.cumsum(np.random.default_rng(0).choice([0.016, 0.04, 0.1, 0.4], 115))
    assert [shot.time for shot in detect(edit(takes), times=times)] == times[[40, 75]].tolist()


@pytest.mark.parametrize("times", [2, 3, 4])
def test_repeated_frames(takes, times):
    frames = np.arange(115)
    first = [-(-at // times) * times for at in (40, 75)]
    assert cuts(detect(edit(takes)[frames - frames % times])) == first


def test_a_cut_inside_a_frame_is_one_cut(takes):
    reel = edit(takes)
    reel[40] = (reel[39] + reel[40]) / 2
    assert cuts(detect(reel)) in ([40, 75], [41, 75])


def test_dark_shots(takes):
    assert cuts(detect(edit(takes) / 8)) == [40, 75]


def test_two_views_of_one_set(takes):
    close = [[cv2.resize(p[4:24, 14:50], (64, 36)) for p in frame] for frame in takes["friday"]]
    assert cuts(detect(takes["friday"][:40], np.array(close)[40:80])) == [40]


def test_shots_of_four_frames(takes):
    brief = [take[60:64] for take in takes.values()]
    assert cuts(detect(takes["city"][:30], *brief[:3], takes["city"][:30])) == [30, 34, 38, 42]


def test_bars_a_logo_and_a_ticker(takes):
    reel = edit(takes)
    reel[:, :, :8] = reel[:, :, -8:] = 0
    reel[:, 0, 2:7, 50:61] = 219
    text = np.random.default_rng(0).uniform(0, 219, (3, 64))
    reel[:, 0, -5:-2] = [np.roll(text, -i // 2, axis=1) for i in range(len(reel))]
    assert cuts(detect(reel)) == [40, 75]


@pytest.mark.parametrize("sensitivity", [0.5, 1])
def test_side_bars_that_switch_a_frame_early_under_a_banner(takes, sensitivity):
    reel = edit(takes)
    reel[:40, ..., :8] = reel[:40, ..., -8:] = 0
    reel[39, ..., :8], reel[39, ..., -8:] = reel[40, ..., :8], reel[40, ..., -8:]
    reel[:, :, -8:] = [[[50]], [[60]], [[-10]]]
    assert cuts(detect(reel, sensitivity=sensitivity)) in ([39, 75], [40, 75])


@pytest.mark.parametrize(("length", "rate"), [(30, 25), (6, 25), (4, 30)])
def test_jump_cuts(takes, length, rate):
    """A figure, a tenth of the picture, sways before one background and jumps to another place."""
    jumps = [30 + length * i for i in range(4)]
    reel, (y, x) = hold(takes["friday"][:1], jumps[-1] + 30), np.mgrid[:36, :64]
    for i, frame in enumerate(reel):
        place = (28, 35, 26, 38, 30)[np.searchsorted(jumps, i, "right")] + math.sin(i / 6)
        cover = (4 - 4 * np.hypot((x - place) / 7, (y - 24) / 14)).clip(0, 1)
        moved = np.array([[1, 0, place - 32], [0, 1, 0]])
        frame[:] = mix(
            frame, [cv2.warpAffine(p, moved, (64, 36)) for p in takes["tractor"][0]], cover
        )
    assert cuts(detect(reel, rate=rate), rate) == jumps


def slide(*lines, clock=0, pointer=(400, 200), dark=False):
    page = np.full((360, 640), 219, np.uint8)
    for row, line in enumerate(lines):
        cv2.putText(page, line, (40, 60 + 45 * row), 0, 0.7 if row else 1.1, 0, 2)
    cv2.putText(page, f"10:{clock}", (540, 340), 0, 0.8, 0, 2)
    cv2.circle(page, pointer, 8, 60, -1)
    picture = BLACK.copy()
    picture[0, 0] = cv2.resize(219 - page if dark else page, (64, 36), interpolation=cv2.INTER_AREA)
    return hold(picture, 25)


@pytest.mark.parametrize("dark", [False, True])
def test_new_text_is_a_new_slide_but_a_pointer_a_clock_or_a_bullet_is_not(dark):
    first = "Tides", "- the moon pulls the sea", "- twice a day", "- more at full moon"
    second = "Currents", "- wind drives the surface", "- salt and cold drive the deep"
    reel = [
        slide(*first[:3], clock=19, dark=dark),
        slide(*first, clock=19, dark=dark),
        slide(*first, clock=20, dark=dark),
        slide(*first, clock=20, pointer=(200, 250), dark=dark),
        slide(*second, clock=20, pointer=(200, 250), dark=dark),
    ]
    assert cuts(detect(*reel)) == [100]


def flashes(reel):
    reel[[20, 50, 51, 90], 0] += 130
    reel[70] = WHITE


def strobe(reel):
    reel[30:90:4, 0] = reel[30:90:4, 0] * 2 + 60


def key_frames(reel):
    """Each replaces the coding errors of the frames before."""
    errors = np.random.default_rng(0).normal(0, 1.5, (5, 3, 9, 16))
    reel += errors.repeat(22, 0).repeat(4, 2).repeat(4, 3)


def lights_up(reel):
    reel[:50] *= 0.3


def lights_slowly_up(reel):
    reel *= np.interp(range(len(reel)), [40, 70], [0.3, 1])[:, None, None, None]


def explosion(reel):
    y, x = np.mgrid[-18:18, -32:32]
    for age in range(25):
        glow = np.exp(-(x * x + y * y) / (200 + 60 * age)) * (1 - age / 25)
        reel[40 + age] = mix(reel[40 + age], WHITE[0], glow)


def whip_pan(reel):
    wide = np.concatenate([reel, reel[..., ::-1, ::-1], reel[..., ::-1]], axis=3)
    places = np.interp(range(len(reel)), [40, 43, 50, 53], [0, 15, 105, 120]).astype(int)
    for i, left in enumerate(places):
        smear = range(places[i - 1 if i else 0], left + 1)
        reel[i] = np.mean([wide[i, ..., at : at + 64] for at in smear], axis=0)


def passer_by(reel):
    for i in range(20):
        reel[40 + i, :, :, abs(COLUMNS + 25 - 6 * i) < 22] = [[20], [0], [0]]


def approach(reel):
    y, x = np.mgrid[-18:18, -32:32].astype("f")
    for i, frame in enumerate(reel):
        radius = 60 / (1 + math.exp((60 - i) / 10))
        ball = [
            cv2.remap(p, 32 + x * 18 / radius, 18 + y * 18 / radius, 1) for p in frame.astype("f")
        ]
        frame[:] = np.where(np.hypot(x, y) < radius, mix(np.array(ball), WHITE[0], 0.4), frame / 12)


def caption(reel):
    reel[30:70, :, 27:33, 4:44] = [[[40]], [[50]], [[-10]]]
    reel[30:70, 0, 29:31, 6:42:2] = 200


@pytest.mark.parametrize("name", ["tractor", "friday", "signer"])
@pytest.mark.parametrize(
    "hazard",
    [
        flashes,
        strobe,
        key_frames,
        lights_up,
        lights_slowly_up,
        explosion,
        whip_pan,
        passer_by,
        caption,
    ],
)
def test_hazards_are_no_boundaries(takes, name, hazard):
    hazard(reel := takes[name][:110].copy())
    assert detect(reel) == []


def test_an_approach_is_seldom_taken_for_an_iris(takes):
    reels = [take[:110].copy() for take in takes.values()]
    for reel in reels:
        approach(reel)
    assert sum(len(detect(reel)) for reel in reels) <= 1


@pytest.mark.parametrize("flash", [37, 39, 40, 42])
def test_a_cut_beside_a_flash_is_kept(takes, flash):
    reel = edit(takes)
    reel[flash, 0] += 100
    assert cuts(detect(reel)) == pytest.approx([40, 75], abs=1)


@pytest.mark.parametrize("count", [4, 6, 8, 25, 70])
def test_dissolve(takes, count):
    a, b = takes["tractor"], takes["city"]
    shots = detect(a[:50], mix(a[50 : 50 + count], b[:count], ramp(count)), b[count : count + 50])
    only(shots, "dissolve", 2, 2 + count / 25)


@pytest.mark.parametrize("order", [COLUMNS / 63, np.hypot(*np.mgrid[-18:18, -32:32]) / 37])
def test_wipe(takes, order):
    a, b = takes["friday"], takes["city"]
    only(detect(a[:50], mix(a[50:75], b[:25], ramp(25) > order), b[25:75]), "wipe", 2, 3)


def push_left(old, new, share):
    return np.concatenate([old, new], axis=2)[..., round(64 * share) :][..., :64]


def push_up(old, new, share):
    return np.concatenate([old, new], axis=1)[:, round(36 * share) :][:, :36]


def whip(old, new, share):
    smear = 1 + round(60 * min(share, 1 - share))
    return [cv2.blur(plane, (smear, 1)) for plane in mix(old, new, share)]


def zoom(old, new, share):
    closer = cv2.getRotationMatrix2D((32, 18), 0, 1 + 20 * share**2)
    old = np.array([cv2.warpAffine(plane, closer, (64, 36)) for plane in old])
    return mix(old, new, max(2 * share - 1, 0))


def tiles(old, new, share):
    turns = np.random.default_rng(0).permutation(12).reshape(3, 4).repeat(12, 0).repeat(16, 1)
    return np.where(turns + 0.5 < 12 * share, new, old)


@pytest.mark.parametrize("count", [10, 20])
@pytest.mark.parametrize("effect", [push_left, push_up, whip, zoom, tiles])
def test_an_effect_is_one_event(takes, effect, count):
    a, b = takes["friday"], takes["city"]
    between = [effect(a[50 + i], b[i], (i + 1) / (count + 1)) for i in range(count)]
    (shot,) = detect(a[:50], between, b[count : count + 50])
    assert shot.transition != "cut"
    assert 2 < shot.time < 2 + count / 25


@pytest.mark.parametrize("half", [2, 3])
@pytest.mark.parametrize("blank", [BLACK, WHITE], ids=["black", "white"])
def test_a_short_dip(takes, blank, half):
    a, b = takes["tractor"], takes["signer"]
    going, coming = mix(a[50 : 50 + half], blank, ramp(half)), mix(blank, b[:half], ramp(half))
    only(detect(a[:50], going, blank, coming, b[half:50]), "fade", 2, 2.04 + half / 12.5)


def faded(takes, blank, held):
    a, b = takes["tractor"], takes["signer"]
    going, coming = mix(a[50:65], blank, ramp(15)), mix(blank, b[:15], ramp(15))
    return a[:50], going, hold(blank, held), coming, b[15:65]


@pytest.mark.parametrize("held", [0, 5, 40])
@pytest.mark.parametrize("blank", [BLACK, WHITE], ids=["black", "white"])
def test_a_fade_out_and_in_is_one_event(takes, blank, held):
    only(detect(*faded(takes, blank, held)), "fade", 2, 3.2 + held / 25)


def test_a_long_black_is_a_shot(takes):
    going, coming = detect(*faded(takes, BLACK, 150))
    assert going.transition == coming.transition == "fade"
    assert (going.start, coming.end) == pytest.approx((2, 9.2), abs=0.2)


def test_fades_at_either_end_start_no_shot(takes):
    before, going, black, coming, after = faded(takes, BLACK, 10)
    assert detect(black, coming, after) == detect(coming, after) == []
    assert detect(before, going, black) == detect(before, going) == []


def test_half_a_fade_with_a_cut_is_one_event(takes):
    before, going, black, coming, after = faded(takes, BLACK, 12)
    only(detect(before, going, black, after), "fade", 2, 3.08)
    assert cuts(detect(before, black, coming, after)) == [50]


@pytest.mark.parametrize(("held", "expected"), [(3, [50]), (8, [50]), (25, [50, 75])])
def test_cuts_to_and_from_black(takes, held, expected):
    assert cuts(detect(takes["tractor"][:50], hold(BLACK, held), takes["city"][:50])) == expected


def test_min_length(takes):
    assert cuts(detect(edit(takes), min_length=1.5)) == [40]
    assert cuts(detect(edit(takes), min_length=1.7)) == [75]


def test_sensitivity_admits_less_certain_boundaries(takes):
    reel = takes["friday"].copy()
    for i, width in enumerate(range(16, 64, 8)):  # Ever more of the picture is replaced.
        part = np.s_[15 + 30 * i : 30 + 30 * i, ..., :width]
        reel[part] = takes["city"][part]
    counts = [len(detect(reel, sensitivity=level)) for level in (0, 0.5, 1)]
    assert counts == sorted(counts)
    assert counts[0] < counts[2]


@pytest.mark.parametrize("seed", range(4))
def test_a_higher_sensitivity_loses_no_boundary(takes, seed):
    random, reel = np.random.default_rng(seed), []
    for _ in range(14):  # Title cards, and shots that a mix may only half replace.
        take = [*takes.values(), hold(slide("The end", dark=True), 8)][random.integers(5)]
        shot, count = (
            take[random.integers(100) :][: random.integers(8, 45)].copy(),
            random.integers(8),
        )
        if reel and random.random() < 0.6:
            shot = mix(reel[-1][-1], shot, random.uniform(0.1, 1))
            shot[:count] = mix(reel[-1][-1], shot[:count], ramp(count))
        reel.append(shot)
    found = [
        set(map(repr, detect(*reel, sensitivity=level))) for level in (0, 0.3, 0.5, 0.8, 0.95, 1)
    ]
    assert all(fewer <= more for fewer, more in pairwise(found))
    assert found[0] < found[-1]


@pytest.mark.parametrize(
    ("filters", "codec"),
    [
        ("format=yuv420p10le", "ffv1"),
        ("format=yuv422p,scale=out_range=full", "mjpeg"),
        ("format=rgb24", "png"),
        ("format=gray,scale=161:91", "ffv1"),
        ("fps=50,trim=start_frame=1,setpts=PTS-STARTPTS,interlace", "mpeg2video"),
        ("telecine", "mpeg2video"),
    ],
)
def test_formats(demo_video, ffmpeg, tmp_path, filters, codec):
    clips = [("-ss", start, "-t", 2, "-i", demo_video) for start in (0, 16)]
    each = "".join(f"[{i}]scale=160:96,setsar=1,fps=24,trim=end_frame=30[{i}s];" for i in (0, 1))
    graph, video = f"{each}[0s][1s]concat,fps=24,{filters}", tmp_path / "made.mkv"
    ffmpeg(*clips[0], *clips[1], "-filter_complex", graph, "-an", "-c:v", codec, video)
    blocks = read_blocks(str(video), load_settings(only="shots"))
    (shot,) = run(ShotDetector(), blocks).events
    assert (shot.transition, shot.time) == ("cut", pytest.approx(1.25, abs=0.04))


@pytest.mark.parametrize(("lost", "times"), [(False, [3]), (True, [])])
def test_a_cut_that_the_decoder_held_back_counts_unless_the_feed_was_lost(lost, times):
    before, rest = sample_stream(5).pictures.split(2.9)
    held_back, after = rest.split(3.15)
    blocks = [
        Block(now=3.5, pictures=before, missing=[Missing(3.5, stalled=True)]),
        Block(now=4, pictures=held_back, missing=[Missing(4, stalled=True)]),
        Block(now=9, missing=[Missing(9, stalled=False)]) if lost else Block(now=5, pictures=after),
    ]
    assert [shot.time for shot in run(ShotDetector(), blocks).select(Shot)] == times
