from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsal.outputs.video.edit import on_frames, plan_edit
from streamsal.outputs.video.render import render_skim
from streamsal.outputs.video.settings import ClipSettings
from streamsal.stream.block import Caption
from tests.outputs.video import media
from tests.outputs.video.media import B_FRAMES, NTSC, frames_of, make, numbers_of, sound_of

QUICK = ClipSettings(crf=8, speed="ultrafast")


def render(source, spans, overlap=0.4, **options):
    path = source.with_name("skim.mp4")
    render_skim(lambda sound: media.footage(source), path, spans, QUICK, overlap=overlap, **options)
    return path


def test_200_segments_at_ntsc_rate_stay_in_step(tmp_path):
    source = make(tmp_path / "a.mkv", 6000, NTSC, options=f"{B_FRAMES} -c:a pcm_s16le")
    spans = [(i + 0.12, i + 0.64) for i in range(200)]
    path = render(source, spans, overlap=0.14)
    numbers, sound, whole = numbers_of(path), sound_of(path), media.noise(201)
    assert abs(len(numbers) - 104 * NTSC) < 1
    assert abs(len(sound) / media.SAMPLE_RATE - 104) < 0.1  # AAC pads its last frame.
    for segment in (0, 100, 199):
        index = round((segment + 0.5) * 0.52 * NTSC)
        seen = numbers[index] / NTSC
        assert spans[segment][0] < seen < spans[segment][1]
        assert media.heard_at(sound, index / NTSC, whole, seen) == pytest.approx(seen, abs=0.002)


def test_whole_frames_never_reach_past_a_cut_and_the_length_is_made_up(tmp_path):
    source = make(tmp_path / "a.mp4", 100, cuts=[50], sound=False)
    # By the running total alone, the second span would be frames 41 to 50.
    spans = [(start / 25, end / 25) for start, end in ((10, 20.3), (40.6, 50), (70, 80))]
    spans = on_frames(spans, Fraction(25), [2.0], 4.0)
    shown = numbers_of(render(source, spans, overlap=0, cuts=[2.0]))
    assert shown == [*range(10, 20), *range(41, 50), *range(70, 81)]


def test_a_join_is_a_centred_dissolve_of_picture_and_sound(tmp_path):
    source = make(tmp_path / "a.mp4", 200, cuts=[100])
    path = render(source, [(1, 2), (5, 6)])
    frames = frames_of(path)
    assert numbers_of(path)[:20] == list(range(25, 45))
    assert numbers_of(path)[30:] == list(range(130, 150))
    old, *joining, new = (frame.to_ndarray(format="gray")[8:] / 1.0 for frame in frames[19:31])
    shares = [((frame - old) * (new - old)).sum() / ((new - old) ** 2).sum() for frame in joining]
    assert shares == pytest.approx(np.arange(0.05, 1, 0.1), abs=0.02)
    middle, whole = sound_of(path)[15_000:17_000], media.noise(8)
    for borrowed in (whole[31_000:33_000], whole[79_000:81_000]):
        assert np.corrcoef(middle, borrowed)[0, 1] == pytest.approx(0.7, abs=0.12)


def test_nothing_is_borrowed_across_a_cut(tmp_path):
    source = make(tmp_path / "a.mp4", 200, cuts=[50, 125])
    pictures = [frame.to_ndarray(format="gray") / 1.0 for frame in frames_of(source)]
    frames = frames_of(render(source, [(1, 2), (5, 6)], cuts=[2, 5]))
    for index in range(20, 30):
        share = (index - 19.5) / 10
        expected = (1 - share) * pictures[min(25 + index, 49)] + share * pictures[
            max(100 + index, 125)
        ]
        assert abs(frames[index].to_ndarray(format="gray") - expected).mean() < 2


def test_no_sound_is_borrowed_from_an_excluded_range(tmp_path):
    sound = sound_of(render(make(tmp_path / "a.mp4", 200), [(1, 2), (5, 6)], walls=[2, 5]))
    whole = media.noise(8)
    assert abs(np.corrcoef(sound[16_000:19_000], whole[32_000:35_000])[0, 1]) < 0.2
    assert abs(np.corrcoef(sound[13_000:16_000], whole[77_000:80_000])[0, 1]) < 0.2


def test_touching_segments_run_on_unbroken(tmp_path):
    path = render(make(tmp_path / "a.mp4", 100), [(0, 1), (1, 2.48), (2.48, 4)])
    assert numbers_of(path) == list(range(100))
    around = slice(15_950, 16_050)
    assert np.corrcoef(sound_of(path)[around], media.noise(4)[around])[0, 1] > 0.95


def test_a_variable_rate_keeps_true_time(tmp_path):
    dropping = f"{B_FRAMES} -vf select=lt(n\\,50)+not(mod(n\\,5)) -fps_mode vfr"
    numbers = numbers_of(render(make(tmp_path / "a.mkv", 200, options=dropping), [(1, 4)]))
    assert numbers == [n if n < 50 else n - n % 5 for n in range(25, 100)]


def test_subtitles_move_with_their_pictures(tmp_path):
    cues = [(0.5, 1.5, "<b>café</b>"), (3, 4, "skipped"), (5.2, 5.8, "one"), (5.5, 7, "two")]
    captions = [Caption(0, *cue) for cue in cues]
    with av.open(
        render(make(tmp_path / "a.mp4", 200), [(1, 2), (5, 6)], captions=captions)
    ) as clip:
        lines = [
            (float(p.pts * p.time_base), float(p.duration * p.time_base), bytes(p)[2:].decode())
            for p in clip.demux(subtitles=0)
            if p.size > 2
        ]
    assert lines == [
        (0, 0.5, "<b>café</b>"),
        (1.2, 0.3, "one"),
        (1.5, 0.3, "one\ntwo"),
        (1.8, 0.2, "two"),
    ]


@pytest.mark.parametrize(("option", "kinds"), [("-an", ["video"]), ("-vn", ["audio"])])
def test_a_source_with_one_track(tmp_path, option, kinds):
    source = make(tmp_path / "a.mp4", 200, options=f"{B_FRAMES} {option}")
    with av.open(render(source, [(1, 2), (5, 6.5)])) as clip:
        assert [stream.type for stream in clip.streams] == kinds
        assert clip.duration / 1e6 == pytest.approx(2.5, abs=0.021)


def test_formats_that_change_midway(data, tmp_path):
    source = tmp_path / "a.ts"
    source.symlink_to(data / "broadcast" / "resolution_change_bbb.ts")
    path = render(source, [(4, 5), (9.5, 10.5), (14, 15), (24, 25)])
    assert [(frame.width, frame.height) for frame in frames_of(path)] == [(320, 184)] * 120
    assert all(part.std() > 1e-4 for part in np.array_split(sound_of(path), 16))


@given(
    st.lists(st.tuples(st.floats(0, 2), st.floats(0.001, 3)), max_size=60),
    st.sampled_from([NTSC, Fraction(24), Fraction(60)]),
)
def test_a_plan_keeps_its_length_and_never_goes_back(steps, rate):
    edges = np.cumsum(steps).reshape(-1, 2)
    segments = plan_edit([tuple(span) for span in edges.tolist()], rate, 0.4)
    assert abs(sum(s.count for s in segments) - sum(step[1] for step in steps) * rate) <= 0.501
    reach = [n for s in segments for n in (s.first - s.head, s.first + s.count + s.tail)]
    assert reach == sorted(reach)
    assert all(s.head + s.tail <= s.count for s in segments)


def test_spans_play_in_their_order_with_their_sound(tmp_path):
    source = make(tmp_path / "a.mkv", 250, Fraction(25), options=f"{B_FRAMES} -c:a pcm_s16le")
    path = render(source, [(8, 10), (0, 2), (1, 3), (3, 4)])
    numbers, sound, whole = numbers_of(path), sound_of(path), media.noise(10)
    assert len(numbers) == 175
    for second, seen in {1: 9, 3: 1, 5: 2, 6.4: 3.4}.items():  # Outside the joins.
        assert numbers[round(25 * second)] == round(25 * seen)
        assert media.heard_at(sound, second, whole, seen) == pytest.approx(seen, abs=0.002)


def test_a_slide_show_is_cut_finer_than_its_frames(tmp_path):
    path = render(make(tmp_path / "a.mp4", 10, Fraction(1, 2)), [(3.3, 4.5)])
    with av.open(path) as clip:
        assert clip.duration / 1e6 == pytest.approx(1.2)
    assert numbers_of(path) == [1] * 7 + [2] * 5
