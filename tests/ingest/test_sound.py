"""Sound as broadcasters deliver it. Each channel's carrier has a pitch by which it can be told."""

import logging
import subprocess

import av
import numpy as np
import pytest

from streamsal.errors import UsageError
from streamsal.outputs.video.copying import check_copy, copy_clip
from streamsal.settings import Settings, load_settings
from tests.outputs.video.test_split import split
from tests.support import analysed, decoded, of, parsed, without

RATE, SECONDS = 48_000, 3
PITCHES = {"a": 400, "b": 700, "c": 1300, "d": 1900, "e": 2300, "f": 2900, "t": 1000, "l": 60}


def channel(name, seconds=SECONDS):
    """A letter is a sound of its own, but t is tone, l bass and _ silence. A capital is inverted.

    Several letters take turns.
    """
    if len(name) > 1:
        return np.concatenate([channel(letter, seconds / len(name)) for letter in name])
    time = np.arange(round(seconds * RATE)) / RATE
    pitch = PITCHES.get(name.lower(), 0)
    carrier = 0.2 * np.sin(2 * np.pi * pitch * time)
    flutter = 1 if name in "tl" else np.sin(np.pi * 50 * time) ** 2
    return carrier * flutter * (-1 if name.isupper() else 1)


def letters(samples, rate):
    levels = abs(np.fft.rfft(samples)) / len(samples)
    return "".join(n for n, hz in PITCHES.items() if levels[hz * len(samples) // rate] > 0.003)


@pytest.fixture
def deliver(ffmpeg, tmp_path):
    """Each track is a text with a word for each channel."""

    def make(name, *tracks, options="-c:a pcm_s16le", seconds=SECONDS):
        inputs = ["-f", "lavfi", "-i", f"testsrc=s=64x48:r=25:d={seconds}"]
        for number, track in enumerate(tracks):
            channels, path = track.split(), tmp_path / f"{number}.f32"
            np.column_stack([channel(c, seconds) for c in channels]).astype("f4").tofile(path)
            inputs += ["-f", "f32le", "-ar", RATE, "-ac", len(channels), "-i", path]
        maps = [word for number in range(len(tracks) + 1) for word in ("-map", number)]
        ffmpeg(*inputs, *maps, "-c:v", "mpeg2video", *options.split(), tmp_path / name)
        return tmp_path / name

    return make


def heard(path, **choice):
    """What is analysed in the last second."""
    return letters(decoded(path, input=choice).sound.values[-17_600:-1600], 16_000)


def used(event):
    sounds = (track for track in event["tracks"] if track["kind"] == "audio" and track["used"])
    return {track["index"]: track.get("used_channels") for track in sounds}


def tracks_of(clip):
    """As `deliver` takes them."""
    with av.open(clip) as file:
        count = len(file.streams.audio)
    found = []
    for index in range(count):
        with av.open(clip) as file:
            packed = av.AudioResampler("flt", rate=RATE)
            parts = [p for frame in file.decode(audio=index) for p in packed.resample(frame)]
        samples = np.vstack([part.to_ndarray().reshape(part.samples, -1) for part in parts])
        found.append(" ".join(letters(row, RATE) or "_" for row in samples[4800:28_800].T))
    return found


@pytest.mark.parametrize(
    ("name", "tracks", "main", "listed"),
    [
        ("pairs.mxf", "a|b|c|d", "ab", {1: None, 2: None}),
        ("spare first.mov", "t|t|_|_|a|b", "ab", {5: None, 6: None}),
        ("spare beside.mxf", "a|t", "a", {1: None}),
        ("stereos.mkv", "t t|a b|c d", "ab", {2: None}),
        ("eight.mov", "a b c d e f t t", "ab", {1: [1, 2]}),
        ("eight with room.mov", "a b _ _ _ _ t t", "ab", {1: [1, 2]}),
        ("sixteen.mxf", "_ _ a b c d t t" + " _" * 8, "ab", {1: [3, 4]}),
        ("5.1 in monos.mxf", "a|b|c|l|d|d|e|f", "abcd", dict.fromkeys(range(1, 7))),
        ("5.1 and a dub.mov", "a b c l d d e f", "abcd", {1: [1, 2, 3, 4, 5, 6]}),
        ("5.1.mov", "a b c _ _ _", "abc", {1: None}),
        ("7.1.mov", "a b c l d d _ _", "abcd", {1: None}),
    ],
)
def test_the_main_mix_is_analysed_and_named(deliver, caplog, name, tracks, main, listed):
    path = deliver(name, *tracks.split("|"))
    with caplog.at_level(logging.INFO):
        assert heard(path) == main
    assert caplog.text.count("analysing") == (listed != {1: None} or "|" in tracks)
    assert used(analysed(path, only="shots")[0]) == listed


def test_coded_channels_without_loudspeakers_are_a_bundle(deliver):
    path = deliver("a.mkv", "t t a b c d _ _", options="-c:a libopus -mapping_family 255")
    assert heard(path) == "ab"


def test_a_mix_is_as_loud_in_any_wrapping(deliver):
    stereo = decoded(deliver("a.mov", "a b")).sound.values
    for tracks in (["a", "b", "t", "t"], ["a b _ _ _ _ _ _"]):
        assert decoded(deliver("b.mov", *tracks)).sound.values == pytest.approx(stereo, abs=1e-5)
    plain = decoded(deliver("c.mov", "a b c l d e")).sound.values
    coded = decoded(deliver("d.mov", "a b c l d e", options="-c:a ac3")).sound.values
    assert plain.std() == pytest.approx(coded.std(), rel=0.02)


def test_a_silent_main_mix_is_not_given_up_for_another(deliver):
    events = analysed(deliver("a.mxf", "a_a", "b_b", "c", "d"), only="signals")
    silence = [event["time"] for event in of(events, "signal") if event["kind"] == "silence"]
    assert silence == pytest.approx([1, 2], abs=0.1)
    assert not of(events, "format")


def test_content_that_begins_after_line_up_is_found(deliver):
    path = deliver("a.mxf", "t t tttttta ttttttb", seconds=14)
    events = analysed(path, only="signals")
    [change] = of(events, "format")
    assert (used(events[0]), used(change)) == ({1: [1, 2]}, {1: [3, 4]})
    assert change["time"] == pytest.approx(12.5, abs=0.6)
    assert heard(path) == "ab"


@pytest.mark.parametrize(
    ("name", "codec", "spare"),
    [("a.ts", "mp2", "t t"), ("a.mp4", "aac", "t"), ("a.mkv", "ac3", "_ _ _ _ _ _")],
)
def test_a_coded_default_track_without_content_gives_way(deliver, name, codec, spare):
    path = deliver(name, spare, "a b", "c d", options=f"-c:a {codec}")
    events = analysed(path, only="signals")
    assert (heard(path), used(events[0])) == ("ab", {2: None})
    assert not of(events, "format") and not of(events, "signal")
    assert tracks_of(split(path, [1, 2])[0]) == ["a b", spare, "c d"]


def test_a_default_track_that_is_declared_and_never_sent_gives_way(deliver):
    path = deliver("a.ts", "c d", "a b", options="-c:a mp2 -streamid 1:255")
    packets = np.fromfile(path, np.uint8).reshape(-1, 188)
    packets[packets[:, 2] != 255].tofile(path)
    assert heard(path) == "ab"
    assert tracks_of(split(path, [1, 2])[0])[0] == "a b"


def test_a_coded_default_track_is_taken_once_it_has_content(deliver):
    path = deliver("a.ts", "______a_ ______b_", "c d", options="-c:a mp2", seconds=8)
    events = analysed(path, only="signals")
    [change] = of(events, "format")
    assert (used(events[0]), used(change)) == ({2: None}, {1: None})
    assert change["time"] == pytest.approx(6.5, abs=0.6)
    assert not decoded(path).sound.values[-8000:].any()


@pytest.mark.parametrize(
    "label", ["-metadata:s:1 language=eng -metadata:s:2 language=fra", "-disposition:2 comment"]
)
def test_a_silent_default_track_is_not_given_up_for_other_matter(deliver, label):
    path = deliver("a.mkv", "_ _", "a b", options=f"-c:a mp2 {label}")
    assert used(analysed(path, only="shots")[0]) == {1: None}


def test_the_user_picks_tracks_or_channels(deliver):
    monos, coded = deliver("a.mxf", *"abcd"), deliver("b.ts", "a b", options="-c:a mp2")
    assert heard(monos, audio=1) == "a"
    assert heard(monos, audio="3,4") == heard(monos, channels="3-4") == "cd"
    assert heard(coded, channels=2) == "b"
    with pytest.raises(UsageError, match=r"no sound channel 3 \(it has: 1 to 2\)"):
        analysed(coded, input={"channels": 3})
    with pytest.raises(UsageError, match="no audio track 9"):
        analysed(monos, input={"audio": "1,9"})
    with pytest.raises(UsageError, match="such as 3,4"):
        load_settings(input={"channels": "left"})


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mp2"), ("a.mov", "aac")])
def test_coded_mono_tracks_are_heard_as_pairs_and_kept_apart(deliver, name, codec):
    path = deliver(name, *"ttab", options=f"-c:a {codec}")
    assert heard(path) == "ab"
    assert tracks_of(split(path, [1, 2])[0]) == [*"abtt"]


def test_mono_tracks_in_two_languages_or_of_two_names_are_no_pair(deliver):
    assert heard(deliver("b.mkv", "a", "b", options="-c:a mp2 -metadata:s:2 title=Talk")) == "a"
    options = "-c:a pcm_s16le -metadata:s:1 language=eng -metadata:s:2 language=fra"
    path = deliver("a.mkv", "a", "b", options=options)
    assert (heard(path), heard(path, audio="fra")) == ("a", "b")


@pytest.mark.parametrize("tracks", [["a A"], ["a", "A"], ["a aAa"]])
def test_sound_out_of_phase_is_heard_as_in_phase(deliver, tracks):
    expected = decoded(deliver("a.mov", "a a")).sound.values
    differs = abs(decoded(deliver("b.mov", *tracks)).sound.values - expected) > 0.001
    assert differs.mean() < (0.1 if "aAa" in tracks[0] else 0.001)


def test_the_faults_of_phase_and_mono_tracks(data, ffmpeg, tmp_path):
    for name, mended in (
        ("out_of_phase.mkv", "[0:a]pan=stereo|c0=c0|c1=-1*c1"),
        ("mono_tracks.mxf", "[0:1][0:2]amerge"),
    ):
        source, right = data / "faults" / name, tmp_path / "a.mov"
        ffmpeg("-i", source, "-filter_complex", mended, "-c:v", "copy", "-c:a", "pcm_s24le", right)
        got, wanted = (decoded(path).sound.values for path in (source, right))
        assert got == pytest.approx(wanted, abs=1e-4)


def test_a_pipe_gives_the_events_of_the_file(deliver, cli):
    path = deliver("a.mxf", "t", "t", "a_a", "A_A")
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as pipe:
        piped = cli("run", "-", "--only", "signals,saliency", stdin=pipe.stdout)
    assert piped.stderr.count("analysing sound tracks 3 and 4") == 1
    events = parsed(piped.stdout), analysed(path, only="signals,saliency")
    assert without(events[0][1:], "source", "run") == without(events[1][1:], "source", "run")


@pytest.mark.parametrize(
    ("tracks", "kept"),
    [
        ("a|b|_|_", ["a b", "_ _"]),
        ("t t a b c d" + " _" * 10, ["a b", "t t", "c d", *["_ _"] * 5]),
        ("a|b|c|l|d|d|e|f", ["a b c l d d", "e f"]),
    ],
)
def test_a_clip_has_a_track_for_each_mix(deliver, tracks, kept):
    source = deliver("a.mxf", *tracks.split("|"))
    assert tracks_of(split(source, [1, 2])[0]) == kept
    check_copy(str(source), Settings())
    assert tracks_of(split(source, [1, 2], copy_clip)[0]) == tracks.split("|")


def test_surround_sound_whose_centre_comes_late_stays_whole_in_clips(deliver):
    source = deliver("a.mkv", f"a b {'_' * 11}c _ d e", options="-c:a flac", seconds=24)
    assert tracks_of(split(source, [22, 23])[0]) == ["a b c _ d e"]
