"""`streamsal.load`, and a program's own operators."""

import json
import pickle

import numpy as np
import pandas
import pytest

import streamsal
from streamsal.saliency.measures import Measures
from streamsal.stream.functions import StillFunction


def test_shots_are_rows_of_a_table(programme):
    table = pandas.DataFrame(programme.shots)
    assert table[["start", "end", "start_frame", "end_frame"]].values.tolist() == [
        [0, 3.6, 0, 90],
        [3.6, 6.4, 90, 160],
        [6.4, 8, 160, 200],
    ]
    first, second, third = programme.shots
    assert (first.transition, second.transition, first.confidence) == (None, "cut", None)
    assert second.brightness < min(first.brightness, third.brightness) - 0.1
    assert second.sharpness < min(first.sharpness, third.sharpness) / 3
    assert [first.loudness, second.loudness] == pytest.approx([-21.1, -41.1], abs=1.5)
    assert first.speech == 0 and 0 < first.saliency < 1
    assert pickle.loads(pickle.dumps(first)) == json.loads(json.dumps(first)) == first
    assert (programme.scenes[0].start, programme.scenes[-1].end) == (0, 8)


def test_motion_counts_no_cut_and_is_the_same_at_any_rate():
    ramp = np.tile(np.abs(np.arange(1280) % 256 - 128).astype(np.uint8), (72, 1))

    def shots(rate):
        still = [np.full((72, 128), 200, np.uint8)] * 2 * rate
        moving = [ramp[:, n * 100 // rate :][:, :128] for n in range(2 * rate)]
        return streamsal.load(still + moving, rate=rate).shots

    (white, slow), (_, fast) = shots(25), shots(50)
    assert (white.motion, white.loudness, white.speech) == (0, None, None)
    assert white.brightness == pytest.approx(200 / 255, abs=0.01)
    assert slow.motion == pytest.approx(fast.motion, rel=0.1) == pytest.approx(100 / 255, rel=0.15)


def test_a_part_keeps_the_times_of_the_whole(video, programme):
    part = streamsal.load(video, start=2, end=7)
    assert [(s.start, s.end, s.start_frame) for s in part.shots] == [
        (2, 3.6, 50),
        (3.6, 6.4, 90),
        (6.4, 7, 160),
    ]
    assert part.shots[1].brightness == pytest.approx(programme.shots[1].brightness, abs=1e-3)
    [segment] = part.skim(duration=2, pin=[[4, 6]])
    assert (segment.start, segment.end) == (4, 6)


def test_what_pandas_gives_is_taken(video, programme, tmp_path):
    table = pandas.DataFrame(programme.shots)
    assert streamsal.load(video, start=table.start[2]).start == 6.4
    for rows in (table.iloc[2], table[2:].itertuples(), programme.shots[2]):
        [clip] = programme.split(tmp_path, rows, force=True, width=np.int64(32))
        assert (clip["index"], clip.start, clip.end) == (2, 6.4, 8)


def test_mistaken_arguments_are_named(video, programme, tmp_path):
    with pytest.raises(streamsal.UsageError, match="row 0 has no start and end"):
        programme.split(tmp_path, (1, 2))
    with pytest.raises(streamsal.UsageError, match="BytesIO"):
        streamsal.load(b"\0\0\0 ftyp")
    with pytest.raises(streamsal.UsageError, match="no dot"):
        streamsal.load(video, operators={"colour.red": redness})


def test_words_and_skims(video, tmp_path):
    (subtitles := tmp_path / "a.srt").write_text("1\n00:00:04,000 --> 00:00:05,000\nHello there\n")
    for start in (0, 3):
        programme = streamsal.load(video, subtitles=subtitles, start=start)
        assert [word.text.lower() for word in programme.words] == ["hello", "there"]
        assert 3.9 <= programme.words[0].start < programme.words[1].end <= 5.1
    assert sum(row.duration for row in programme.skim(duration=3)) == pytest.approx(3, abs=0.1)


def redness(rgb):
    return rgb[..., 0].mean() / 255


class Clock:
    lookahead = 0.0

    def push(self, block):
        times = block.pictures.times if block.pictures else []
        steps = [streamsal.Track(round(t * 25), np.float32([t])) for t in times]
        return streamsal.Block(curves={"clock": streamsal.Track.join(steps)} if steps else {})

    def flush(self):
        return streamsal.Block()


def test_a_program_s_own_values_are_columns(video, tmp_path):
    tint = streamsal.StillEmbedder("tint", lambda rgb: rgb.mean(axis=(0, 1)))
    operators = {"red": redness, "clock": Clock, "tint": tint, "size": lambda p: {"x": p.shape[1]}}
    programme = streamsal.load(video, operators=operators, analysis=tmp_path / "a")
    assert [shot.clock for shot in programme.shots] == pytest.approx([1.78, 4.98, 7.18], abs=0.01)
    for shot in programme.shots:
        assert (shot.red, shot.size_x) == (pytest.approx(shot.tint[0] / 255, abs=0.06), 320)
    assert streamsal.load(tmp_path / "a").shots == programme.shots


def test_a_function_gives_events(video):
    events = list(streamsal.analyze(video, only="shots", operators=[redness]))
    values = [event.value for event in events if event.type == "redness.value"]
    assert len(values) == 16 and 0 < min(values) < max(values) < 1
    assert sum(event.type == "shot" for event in events) == 2
    with pytest.raises(streamsal.StreamsalError, match="plugin 'lambda' failed: ZeroDivision"):
        list(streamsal.analyze(video, only="shots", operators=[lambda rgb: 1 / 0]))


@pytest.mark.parametrize("make", [Measures, lambda: StillFunction("red", redness)])
def test_the_operators_conform(make):
    streamsal.check_operator(make)


def test_a_finished_run_cannot_be_read_again(video):
    run = streamsal.analyze(video, only="shots")
    assert next(iter(run)).state == "started"
    assert list(run)[-1].state == "ended"
    with pytest.raises(streamsal.UsageError, match="have been read"):
        list(run)


def test_a_missing_plugin_says_how_to_get_it(video):
    with pytest.raises(streamsal.UsageError, match="install its package with pip"):
        streamsal.analyze(video, plugins={"absent": {}})


def test_every_public_name_is_there():
    assert all(getattr(streamsal, name) for name in streamsal.__all__)
