"""Where the cues of a subtitle file fall."""

import pytest

from tests.ingest.captions.made import read, stl


def places(source, **settings):
    return [(round(cue.start, 2), round(cue.end, 2), cue.text) for cue in read(source, **settings)]


@pytest.fixture
def srt(tmp_path):
    def make(hour=0):
        cues = f"1\n{hour}:00:00,000 --> {hour}:00:00,200\nEarly\n\n"
        cues += f"2\n{hour}:00:05,000 --> {hour}:00:07,000\nHello\n"
        (tmp_path / "a.srt").write_text(cues)
        return tmp_path / "a.srt"

    return make


@pytest.mark.parametrize(("name", "start"), [("timecode.scc", 2.47), ("smpte_time.ttml", 2.0)])
def test_timecodes_count_from_the_programmes(data, name, start):
    (cue,) = places(data / "faults/timecode.mov", subtitles=data / "faults" / name)
    assert cue[:2] == (start, pytest.approx(5, abs=0.011))


def test_a_file_may_count_frames_otherwise_than_the_programme_or_from_zero(data, tmp_path):
    text = (data / "faults/timecode.scc").read_text()
    for variant in (text.replace(";", ":"), text.replace("01:00", "00:00")):
        (tmp_path / "a.scc").write_text(variant)
        assert places(data / "faults/timecode.mov", subtitles=tmp_path / "a.scc")[0][0] == 2.47


@pytest.mark.parametrize("hour", [0, 1])
def test_subrip_counts_from_zero_or_from_the_timecode(data, srt, hour):
    assert places(data / "faults/timecode.mov", subtitles=srt(hour))[-1] == (5, 7, "Hello")


def test_stl_states_the_start_that_a_copy_has_lost(demo_video, tmp_path):
    cues = [(0, 0.2, "Reel 1"), (36002, 36004, "Bonjour")]
    (tmp_path / "a.stl").write_bytes(stl(cues, start="10000000"))
    (cue,) = read(demo_video, subtitles=tmp_path / "a.stl", input={"end": 5})
    assert (cue.start, cue.text, cue.language) == (2, "Bonjour", "fr")


def test_a_file_that_misses_the_programme_says_so_and_a_setting_places_it(data, srt, caplog):
    source = data / "faults/timecode.mov"
    assert places(source, subtitles=srt(), input={"start": 8}) == []
    assert places(source, subtitles=srt(10), text={"timecode": "10:00:01:00"}) == [(4, 6, "Hello")]
    assert not caplog.text
    assert places(source, subtitles=srt(10)) == []
    assert "falls in the programme: they run from 10:00:00 to 10:00:07" in caplog.text


@pytest.mark.parametrize("start", [0, 5.2])
@pytest.mark.parametrize(("name", "lead"), [("starts_mid_gop.ts", 1.72), ("sound_leads.mkv", 0.5)])
def test_a_file_agrees_with_the_same_cues_muxed_in(data, ffmpeg, srt, tmp_path, name, lead, start):
    source, part = data / "faults" / name, {"start": start}
    ffmpeg("-v", "fatal", "-i", source, "-i", srt(), "-c", "copy", tmp_path / "muxed.mkv")
    (cue,) = places(source, subtitles=srt(), input=part)
    assert [cue] == places(tmp_path / "muxed.mkv", input=part)
    assert cue[1] == pytest.approx(7 - lead - start, abs=0.01)
