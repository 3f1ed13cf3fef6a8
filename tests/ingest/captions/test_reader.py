import pytest

from streamsal.errors import StreamsalError
from streamsal.outputs.video.subtitles import as_last_given
from tests.ingest.captions.made import read

SRT = "1\n00:00:01,000 --> 00:00:02,500\n<i>{}</i>\nsecond line\n"


@pytest.fixture
def film(ffmpeg, tmp_path):
    def make(name, codec):
        (tmp_path / "a.srt").write_text(SRT.format("Grüße"), "utf-8")
        (tmp_path / "b.srt").write_text(SRT.format("Hello"), "utf-8")
        ffmpeg(
            *("-f", "lavfi", "-i", "testsrc=s=64x36:d=4", "-i", tmp_path / "a.srt"),
            *("-i", tmp_path / "b.srt", "-map", 0, "-map", 1, "-map", 2, "-c:s", codec),
            *("-metadata:s:1", "language=ger", "-metadata:s:2", "language=eng"),
            *("-preset", "ultrafast", tmp_path / name),
        )
        return tmp_path / name

    return make


@pytest.mark.parametrize(
    ("name", "codec"),
    [("f.mkv", "srt"), ("f.mkv", "ass"), ("f.mkv", "webvtt"), ("f.mp4", "mov_text")],
)
def test_embedded_tracks(film, name, codec):
    source = film(name, codec)
    (caption,) = read(source)
    assert (caption.start, caption.end, caption.text) == (1, 2.5, "Hello\nsecond line")
    for choice in ({"language": "de"}, {"track": 1}):
        (caption,) = read(source, text=choice)
        assert (caption.text, caption.language) == ("Grüße\nsecond line", "de")


def test_a_given_file_goes_before_a_found_one_and_that_before_a_track(film, tmp_path, caplog):
    source = film("f.mkv", "srt")
    (tmp_path / "f.srt").write_text(SRT.format("Beside"))
    assert read(source)[0].text.startswith("Beside")
    assert read(source, subtitles=tmp_path / "a.srt")[0].text.startswith("Grüße")
    (tmp_path / "f.srt").write_text("Not subtitles")
    assert read(source)[0].text.startswith("Hello")
    assert "going on without it" in caplog.text
    with pytest.raises(StreamsalError, match="not SRT"):
        read(source, subtitles=tmp_path / "f.srt")
    with pytest.raises(StreamsalError, match="there are: 1, 2"):
        read(source, text={"track": 7})


@pytest.mark.parametrize(
    ("length", "titles"), [(4, ["Scene 1"]), (2, ["Boat", "Shot 2"]), (20, ["Boat", "Lisbon"])]
)
def test_exported_chapters_beside_the_video_are_not_speech(film, tmp_path, length, titles):
    cues = (f"0:{n * length} --> 0:{(n + 1) * length}\n{title}" for n, title in enumerate(titles))
    (tmp_path / "f.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    assert read(film("f.mkv", "srt"))[0].text.startswith("Hello")


@pytest.mark.parametrize(("name", "language"), [("This.Is.Us", None), ("Us.pt-BR.sdh", "pt")])
def test_a_title_is_not_taken_for_a_language(film, tmp_path, name, language):
    (path := tmp_path / f"{name}.srt").write_text(SRT.format("Hello"))
    assert read(film("f.mkv", "srt"), subtitles=path)[0].language == language


def test_an_hls_rendition_across_a_discontinuity(data):
    captions = read(data / "broadcast/hls_discontinuity_vtt_tos/index.m3u8")
    assert [(caption.start, caption.text) for caption in captions][:2] == [
        (0, "You're a jerk Tom!"),
        (2, "You're jealous of my robot hand!"),
    ]
    assert captions[2].text == "cues after discontinuity" and 5.5 < captions[2].start < 8


def test_captions_in_the_picture(data):
    captions = as_last_given(read(data / "broadcast/cea608_708_bbb.ts"))
    assert captions[1].text == "- FINE.\n20."
    assert (captions[1].start, captions[1].end) == pytest.approx((3.545, 5.96), abs=0.05)


def test_a_very_long_cue_in_a_track_is_split(ffmpeg, tmp_path):
    (tmp_path / "a.srt").write_text(SRT.format("word " * 500))
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x36:d=3", "-i", tmp_path / "a.srt", tmp_path / "f.mkv")
    captions = read(tmp_path / "f.mkv")
    assert " ".join(caption.text for caption in captions) == "word " * 500 + "second line"
    assert (len(captions), captions[0].start, captions[-1].end) == (2, 1, pytest.approx(2.5))


def test_a_track_with_no_decoder_is_not_taken_for_teletext(film, caplog):
    assert read(film("f.mp4", "ttml")) == []
    assert "unknown subtitles cannot be read" in caplog.text


def test_bitmap_subtitles_are_named_once(data, caplog):
    assert read(data / "broadcast/pgs_subs.mkv") == []
    assert caplog.text.count("hdmv_pgs_subtitle subtitles cannot be read as text") == 1
