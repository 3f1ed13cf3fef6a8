"""Files with a stretch zeroed, overwritten or cut out: each loss shows, and later times hold."""

import io
import random

import av
import pytest

from streamsal import IncompleteError, StreamsalError, load
from tests.ingest.servers import until_failure
from tests.support import analysed, of, parsed, times

ONLY = {"only": "shots,signals"}
SECONDS = 42
# A cut every 3 s, in a picture that keeps moving.
WAVES = "128+90*sin(X/5*cos(floor(T/3)*2)+Y/4*sin(floor(T/3)*2)+N/12)"
PICTURE = f"geq=lum='{WAVES}':cb='98+mod(floor(T/3)*23,60)':cr='98+60*mod(floor(T/3),2)'"
FILMS = {
    "a.mp4": "-c copy -movflags faststart",
    "index_last.mov": "-c:v copy -c:a pcm_s16le",
    "fragments.mp4": "-c copy -movflags frag_keyframe+delay_moov",
    "a.mkv": "-c copy",
    "mute.mkv": "-c copy -an",
    "a.flv": "-c copy",
    "a.ts": "-c copy",
    "mute.ts": "-c copy -an",
    "a.avi": "-c:v mpeg4 -bf 2 -q:v 3 -c:a mp3",
    "a.wmv": "-q:v 3 -g 25",
    "a.mpg": "-c:v mpeg2video -bf 2 -q:v 2 -c:a mp2 -ar 32000 -b:a 32k",
    "a.mxf": "-c:v mpeg2video -bf 2 -q:v 3 -ar 48000",
    "vp9.mp4": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 25 -c:a copy -movflags faststart",
}
SOUNDS = {"a.flac": "-vn", "a.mp3": "-vn", "a.ogg": "-vn", "a.m4a": "-vn -movflags faststart"}


@pytest.fixture(scope="module")
def made(ffmpeg, tmp_path_factory):
    """The film in a container. Its sound has a second of silence from 36 s."""
    folder = tmp_path_factory.mktemp("whole")
    picture = f"color=s=64x48:r=25:d={SECONDS},{PICTURE}"
    sound = f"anoisesrc=r=16000:d={SECONDS}:seed=1,volume=0:enable='between(t,36,37)'"
    inputs = ("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound)
    ffmpeg(*inputs, "-g", 25, "-sc_threshold", 0, "-b:a", "32k", film := folder / "film.mp4")

    def make(name):
        if not (path := folder / name).exists():
            ffmpeg("-i", film, *(FILMS | SOUNDS).get(name, "").split(), path)
        return path

    return make


def damaged(path, folder, how, start, stop):
    data = bytearray(path.read_bytes())
    start, stop = int(len(data) * start), int(len(data) * stop)
    filling = {"zeros": bytes, "noise": random.Random(1).randbytes, "cut": lambda _: b""}[how]
    data[start:stop] = filling(stop - start)
    (folder / path.name).write_bytes(data)
    return folder / path.name


def piped(data):
    file = io.BytesIO(data)
    file.seekable = lambda: False
    return file


def findings(events, gap=None):
    """Shots and signals, but for those that a gap hides."""
    found = [e for e in events if e["type"] != "stream"]
    if gap:
        found = [e for e in found if not -0.01 < e["time"] - gap["time"] < gap["duration"] + 0.3]
    return [
        (e["kind"], e["state"], pytest.approx(e["time"], abs=0.1))
        if e["type"] == "signal"
        else (e["frame"], pytest.approx(e["time"], abs=0.002))
        for e in found
    ]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        (name, how)
        for name in FILMS | SOUNDS
        for how in ("zeros", "noise", "cut")
        if how != "cut" or name not in ("a.mxf", "vp9.mp4", "a.m4a", "fragments.mp4", "a.wmv")
    ],
)
def test_a_hole_is_one_gap_and_what_follows_keeps_its_place(made, tmp_path, caplog, name, how):
    whole = analysed(made(name), **ONLY)
    events, error = until_failure(damaged(made(name), tmp_path, how, 0.3, 0.65), **ONLY)
    (gap,) = of(events, "gap")
    assert 10 < gap["duration"] < 22 and "missing" in error and not of(whole, "gap")
    assert findings(events) == findings(whole, gap)
    assert max(e["time"] for e in events if e["type"] != "stream") > 35
    assert events[-1]["time"] == pytest.approx(whole[-1]["time"], abs=0.1)
    assert len(caplog.records) == 1 and f"{gap['duration']:.1f} s" in caplog.text


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *((name, "zeros") for name in FILMS | SOUNDS if name != "index_last.mov"),
        *((name, "cut") for name in ("a.mp4", "a.avi", "a.mxf", "a.flac", "a.mp3", "a.wav")),
    ],
)
def test_a_lost_tail_is_a_gap_and_a_failure(made, tmp_path, name, how):
    events, _ = until_failure(damaged(made(name), tmp_path, how, 0.6, 1), **ONLY)
    (gap,) = of(events, "gap")
    guessed = name.endswith((".ts", ".mpg", ".ogg", ".wmv", "fragments.mp4"))  # From the bytes.
    assert gap["time"] + gap["duration"] == pytest.approx(SECONDS, abs=5 if guessed else 0.3)
    assert findings(events) == findings(analysed(made(name), **ONLY), gap | {"duration": SECONDS})


def test_a_small_loss_passes_with_one_line_and_clips_keep_their_times(made, ffmpeg, cli, tmp_path):
    ffmpeg("-i", made("a.mp4"), "-g", 5, "-an", avi := tmp_path / "whole.avi")
    holed = damaged(avi, tmp_path, "zeros", 0.2, 0.208)
    done = cli("run", holed, "--only", "shots")
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 1)
    assert len(of(parsed(done.stdout), "gap")) == 1
    folder = tmp_path / "clips"
    assert cli("split", holed, "--by", "shots", "-o", folder).returncode == 0
    levels = colours(sorted(folder.glob("*.mp4"))[-2])
    assert len(levels) == 75 and max(levels) - min(levels) < 5


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
def test_only_damage_in_the_part_that_is_analysed_counts(made, tmp_path, name):
    whole = analysed(made(name), **ONLY)
    holed = damaged(made(name), tmp_path, "zeros", 0.3, 0.5)
    (gap,) = of(until_failure(holed, **ONLY)[0], "gap")
    start, end = gap["time"], gap["time"] + gap["duration"]
    for part in ({"end": start - 0.5}, {"start": 28}):
        events = analysed(holed, **ONLY, **part)
        kept = [e for e in whole if part.get("start", 0) <= e["time"] < part.get("end", 99)]
        assert (findings(events), of(events, "gap")) == (findings(kept), [])
    for part, lost in (({"end": start + 3}, 3), ({"start": start + 1}, end - start - 1)):
        events, _ = until_failure(holed, **ONLY, **part)
        assert [gap["duration"] for gap in of(events, "gap")] == [pytest.approx(lost, abs=0.15)]
    # For a second after a loss, only a sure cut counts.
    after, expected = ([e for e in each if e["time"] > end + 1] for each in (events, whole))
    assert findings(after) == findings(expected) != []
    with pytest.raises(StreamsalError, match="damaged throughout"):
        analysed(holed, start=start + 1, end=start + 2)


def test_time_zero_stays_where_the_first_pictures_are_ruined(made, tmp_path):
    events, _ = until_failure(damaged(made("index_last.mov"), tmp_path, "zeros", 0.0001, 0.1))
    assert times(events, "gap") == [0]
    assert times(events)[-1] == 39


@pytest.mark.parametrize("name", ["a.ts", "a.mp4", "a.mkv", "a.flv", "a.avi"])
@pytest.mark.parametrize("sound", ["-an", "-c:a mp3"])
@pytest.mark.parametrize("kept", ["not(mod(n,500))", "not(between(n,100,250))"])
def test_slides_and_held_pictures_are_no_loss(made, ffmpeg, tmp_path, name, sound, kept):
    options = f"-vf select='{kept}' -fps_mode vfr {sound} -ar 22050"
    ffmpeg("-i", made("a.mp4"), *options.split(), path := tmp_path / name)
    events = analysed(path, only="shots")
    assert not of(events, "gap") and events[-1]["time"] >= 40


def test_a_transport_stream_with_a_frame_every_twenty_seconds(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x48:r=1/20:d=600", path := tmp_path / "a.ts")
    events = analysed(path, only="shots")
    assert (events[-1]["time"] // 20, events[-1]["frames"], of(events, "gap")) == (29, 30, [])


def test_sound_alone_in_a_transport_stream_is_on_time(ffmpeg, tmp_path):
    sound = "sine=r=44100:d=6,volume=0:enable='between(t,3,4)'"
    ffmpeg("-f", "lavfi", "-i", sound, "-c:a", "aac", path := tmp_path / "a.ts")
    assert times(analysed(path, only="signals"), "signal") == pytest.approx([3.04, 4.04], abs=0.03)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac"])
def test_sound_that_is_cut_short_fails_in_a_pipe_too(made, name):
    data = made(name).read_bytes()
    assert not of(analysed(piped(data), **ONLY), "gap")
    events, error = until_failure(piped(data[: len(data) // 2]), **ONLY)
    assert "cut short" in error and len(of(events, "gap")) == 1


@pytest.mark.parametrize("header", [0, 1])
@pytest.mark.parametrize("copies", [1, 2])
def test_an_mp3_whose_length_is_estimated_too_high_is_whole(ffmpeg, tmp_path, header, copies):
    sound = "anoisesrc=d=10:seed=1,volume=0:enable='lt(t,3)'"
    options = "-q:a", 4, "-write_xing", header
    ffmpeg("-f", "lavfi", "-i", sound, *options, path := tmp_path / "a.mp3")
    path.write_bytes(path.read_bytes() * copies)
    events = analysed(path, **ONLY)
    assert (of(events, "gap"), events[-1]["time"]) == ([], pytest.approx(10 * copies, abs=0.2))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
@pytest.mark.parametrize(
    "options",
    [
        "-i FILM -t 20 -i FILM -map 0:v -map 1:a",
        "-t 20 -i FILM -i FILM -map 0:v -map 1:a",
        "-i FILM -itsoffset 6 -i FILM -map 0:v -map 1:a",
        "-ss 7.3 -i FILM",
    ],
    ids=["short sound", "short picture", "late sound", "trimmed"],
)
def test_tracks_that_begin_and_end_apart_are_no_loss(made, ffmpeg, tmp_path, name, options):
    arguments = [made(name) if word == "FILM" else word for word in options.split()]
    ffmpeg(*arguments, "-c", "copy", path := tmp_path / name)
    assert not of(analysed(path, **ONLY), "gap")


def test_joined_transport_streams_lose_nothing(made, tmp_path):
    (path := tmp_path / "a.ts").write_bytes(2 * made("a.ts").read_bytes())
    events = analysed(path, **ONLY)
    assert [gap["reason"] for gap in of(events, "gap")] == ["the timestamps jumped"]
    assert events[-1]["frames"] == 2 * 25 * SECONDS


PAUSE = "select='not(between(t,10,14))'"


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.ts", "mpeg2video"), ("a.ts", "h264"), ("a.m3u8", "h264")],
)
def test_a_pause_of_the_encoder_is_one_gap_and_no_failure(made, ffmpeg, tmp_path, name, codec):
    options = "-vf", PAUSE, "-af", f"a{PAUSE}", "-fps_mode", "vfr", "-c:v", codec, "-t", 20
    ffmpeg(
        "-i", made("a.mp4"), *options, "-ar", 48000, "-hls_list_size", 0, path := tmp_path / name
    )
    (gap,) = of(analysed(path, **ONLY), "gap")
    assert (gap["time"], gap["duration"]) == pytest.approx((10, 4), abs=0.5)
    assert gap["reason"] == "input was lost"


def test_a_held_picture_in_a_thin_program_stream_is_no_loss(made, ffmpeg, tmp_path):
    options = "-an", "-vf", PAUSE, "-fps_mode", "vfr", "-c:v", "mpeg2video", "-q:v", 20
    ffmpeg("-i", made("a.mp4"), *options, path := tmp_path / "a.mpg")
    assert not of(analysed(path, **ONLY), "gap")


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_a_pause_in_ogg_is_no_loss(made, ffmpeg, tmp_path, name):
    ffmpeg("-i", made("a.mp4"), "-vn", "-af", f"a{PAUSE}", "-t", 20, path := tmp_path / name)
    assert analysed(path, **ONLY)[-1]["time"] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("words", ["metadata", "long " * 600], ids=["short", "long"])
def test_a_wav_states_its_length_whatever_its_tags_say(made, ffmpeg, tmp_path, words):
    ffmpeg("-i", made("a.mp4"), "-metadata", f"title={words} here", path := tmp_path / "a.wav")
    assert not of(analysed(path, **ONLY), "gap")
    assert "of 42.0 s" in until_failure(damaged(path, tmp_path, "cut", 0.6, 1), **ONLY)[1]


def test_padding_after_all_that_an_mp3_states_is_no_loss(made, tmp_path):
    (path := tmp_path / "a.mp3").write_bytes(made("a.mp3").read_bytes() + bytes(50_000))
    assert not of(analysed(path, **ONLY), "gap")


def test_a_flac_that_was_trimmed_by_copying_is_whole(made, ffmpeg, tmp_path, caplog):
    ffmpeg("-i", made("a.flac"), "-t", 5, "-c", "copy", path := tmp_path / "a.flac")
    assert not of(analysed(path, **ONLY), "gap") and "was trimmed at 5." in caplog.text


def test_a_track_that_no_header_announces_is_named(made, ffmpeg, tmp_path, caplog):
    inputs = "-i", made("a.mp4"), "-itsoffset", 30, "-i", made("a.mp4")
    ffmpeg(
        *inputs, "-map", "0:v", "-map", "1:a", "-c", "copy", "-t", 40, path := tmp_path / "a.flv"
    )
    analysed(path, **ONLY)
    assert not caplog.text
    ffmpeg(
        *inputs,
        "-map",
        "0:v",
        "-map",
        "1:a",
        "-c:v",
        "copy",
        "-c:a",
        "mp3",
        "-ar",
        22050,
        "-flvflags",
        "no_metadata",
        "-y",
        path,
    )
    path.write_bytes(b"FLV\1\1" + path.read_bytes()[5:])
    analysed(path, **ONLY)
    assert caplog.text.count("a late audio track is not read") == 1


def colours(path):
    with av.open(path) as clip:
        return [frame.to_ndarray(format="yuv444p")[1].mean() for frame in clip.decode(video=0)]


@pytest.mark.parametrize(("name", "how", "stop"), [("a.ts", "zeros", 0.65), ("a.mp4", "cut", 1)])
def test_load_raises_with_what_is_there_and_so_does_its_analysis(made, tmp_path, name, how, stop):
    holed, saved = damaged(made(name), tmp_path, how, 0.3, stop), tmp_path / "saved"
    for source, analysis in ((holed, saved), (saved, None), (holed, saved)):
        with pytest.raises(IncompleteError, match=r"missing|cut short") as raised:
            load(source, analysis=analysis)
    programme = raised.value.programme
    ((start, end),) = programme.gaps
    assert 5 < start < 15 and end > 25
    clips = programme.split(tmp_path / "clips")
    assert sum(clip.duration for clip in clips) == pytest.approx(SECONDS - end + start, abs=0.3)
    for clip in clips:
        levels = colours(tmp_path / "clips" / clip.file)
        assert len(levels) <= round(25 * clip.duration) < len(levels) + 4
        assert max(levels) - min(levels) < 5
    for row in (*clips, *programme.skim(ratio=0.6)):
        assert row.end < start + 0.05 or row.start > end - 0.05


@pytest.mark.parametrize(
    ("command", "output", "written"),
    [
        ("skim", "a.mp4", "a.mp4"),
        ("stills", "a", "a/a-shot-stills.json"),
        ("report", "a.html", "a.html"),
        ("export", "a.csv", "a.csv"),
        ("mark", "b.ts", "b.ts"),
    ],
)
def test_commands_write_what_is_there_and_then_fail(made, cli, tmp_path, command, output, written):
    holed = damaged(made("a.ts"), tmp_path, "zeros", 0.3, 0.65)
    done = cli(command, holed, "-o", tmp_path / output)
    assert done.returncode == 1 and "are missing" in done.stderr.splitlines()[-1]
    assert (tmp_path / written).stat().st_size
