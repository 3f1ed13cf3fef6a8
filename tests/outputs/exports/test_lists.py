import subprocess
from fractions import Fraction
from itertools import pairwise

import av
import pytest

import streamsal
from benchmarks.peers import scenedetect
from streamsal.outputs.exports.formats import export

RATES = ["25", "24000/1001", "30000/1001"]
CUTS, FRAMES = (7, 34, 61), 90


@pytest.fixture(params=RATES)
def rate(request):
    return request.param


@pytest.fixture
def events(make_events, rate):
    return make_events(rate, CUTS, FRAMES)


@pytest.fixture
def encode(ffmpeg, tmp_path):
    def run(rate, *options):
        source = ("-f", "lavfi", "-i", f"color=s=64x36:r={rate}", "-frames:v", FRAMES)
        ffmpeg(*source, "-preset", "ultrafast", *options, tmp_path / "film.mp4")
        return tmp_path / "film.mp4"

    return run


def shot_times(rate):
    edges = [float(frame / Fraction(rate)) for frame in (0, *CUTS, FRAMES)]
    return [pytest.approx(pair, abs=0.001) for pair in pairwise(edges)]


# One test for all rates, so that parallel workers do not each install PySceneDetect.
def test_pyscenedetect_loads_the_list_and_writes_the_same(make_events, encode, tmp_path):
    ours, theirs = tmp_path / "ours.csv", tmp_path / "theirs.csv"
    for rate in RATES:
        ours.write_text(export(make_events(rate, CUTS, FRAMES), "shots", "csv"))
        command = [scenedetect(), "-q", "-i", encode(rate), "load-scenes", "-i", ours]
        subprocess.run([*command, "list-scenes", "-s", "-f", theirs], check=True)
        assert theirs.read_text() == ours.read_text()


def test_ffmpeg_reads_the_chapters(events, rate, tmp_path):
    (tmp_path / "film.ffmeta").write_text(export(events, "shots", "ffmetadata"))
    with av.open(tmp_path / "film.ffmeta") as file:
        chapters = file.chapters()
    assert [(c["start"] / 1000, c["end"] / 1000) for c in chapters] == shot_times(rate)
    assert chapters[1]["metadata"] == {"title": "Shot 2"}


def test_ffmpeg_reads_the_webvtt(events, rate, tmp_path):
    (tmp_path / "film.vtt").write_text(export(events, "shots", "vtt"))
    with av.open(tmp_path / "film.vtt") as file:
        cues = [packet for packet in file.demux() if packet.size]
    assert [(cue.pts / 1000, (cue.pts + cue.duration) / 1000) for cue in cues] == shot_times(rate)
    assert bytes(cues[1]) == b"Shot 2"


def test_ffmpeg_puts_key_frames_on_the_cuts(events, rate, encode):
    path = encode(rate, "-force_key_frames", export(events, "shots", "keyframes").strip())
    with av.open(path) as file:
        keys = [index for index, frame in enumerate(file.decode(video=0)) if frame.key_frame]
    assert keys == [0, *CUTS]


def cut_times(path):
    """When each cut's picture is shown, by the file's own timestamps."""
    events = list(streamsal.analyze(path, only="shots"))
    return [float(e.pts * Fraction(events[0].time_base)) for e in events if e.type == "shot"]


@pytest.mark.parametrize("name", ["starts_mid_gop.ts", "sound_leads.mkv"])
def test_ffmpeg_finds_the_cuts_where_sound_comes_first(data, ffmpeg, tmp_path, name):
    source, made, chapters = data / "faults" / name, tmp_path / "a.mp4", tmp_path / "a.ffmeta"
    events = list(streamsal.analyze(source, only="shots"))
    keys = export(events, "shots", "keyframes").strip()
    ffmpeg("-i", source, "-preset", "ultrafast", "-force_key_frames", keys, made)
    with av.open(made) as file:
        keyed = [frame.time for frame in file.decode(video=0) if frame.key_frame]
    assert len(keyed) >= 4
    assert keyed[1:] == pytest.approx(cut_times(made))

    chapters.write_text(export(events, "shots", "ffmetadata"))
    ffmpeg("-i", source, "-i", chapters, "-map_chapters", 1, "-c", "copy", made)
    with av.open(made) as file:
        starts = [float(chapter["start"] * chapter["time_base"]) for chapter in file.chapters()]
    assert starts == pytest.approx([0, *cut_times(made)], abs=0.002)


def test_every_list_for_a_player_counts_as_it_does(make_events):
    events = make_events(cuts=(250, 500, 750), lead=2.0)
    assert export(events, "shots", "youtube").split("\n")[:2] == ["00:00 Shot 1", "00:12 Shot 2"]
    assert "00:00:00.000 --> 00:00:12.000" in export(events, "shots", "vtt")
    assert export(events, "shots", "csv") == export(
        make_events(cuts=(250, 500, 750)), "shots", "csv"
    )


def test_a_qp_file_names_the_frames(events):
    assert export(events, "shots", "qp") == "0 I -1\n7 I -1\n34 I -1\n61 I -1\n"


def test_youtube_chapters_keep_its_rules(make_events, caplog):
    events = make_events(cuts=(100, 500, 600, 91_000, 99_900), frames=100_000)
    assert export(events, "shots", "youtube") == "00:00 Shot 1\n00:20 Shot 2\n01:00:40 Shot 3\n"
    assert not caplog.text
    assert export(events, "breaks", "youtube") == "00:00 Part 1\n00:20 Part 2\n"
    assert "needs three chapters" in caplog.text


def test_a_skim_of_uneven_frames_is_counted_at_one_rate_except_for_an_encoder(make_events):
    events = make_events()
    events[2].frame = 2
    assert export(events, "skim", "csv") == export(make_events(), "skim", "csv")
    assert export(events, "skim", "qp").startswith("2 I")


def test_a_skim_lists_only_its_segments(make_events):
    assert export(make_events(), "skim", "csv").splitlines()[1:] == [
        "1,6,00:00:00.200,0.200,50,00:00:02.000,2.000,45,00:00:01.800,1.800",
        "2,941,00:00:37.600,37.600,997,00:00:39.880,39.880,57,00:00:02.280,2.280",
    ]
