import random

import pytest

from streamsal.errors import UsageError
from streamsal.ingest.captions.sidecar import read_sidecar
from streamsal.ingest.captions.teletext import DeclaredPage, Teletext
from streamsal.outputs.video.subtitles import retime
from streamsal.stream.block import Block
from streamsal.stream.operator import run
from streamsal.text.saliency import TextSaliency
from streamsal.text.settings import TextSettings
from tests.ingest.captions.made import header, read, row, triplets
from tests.support import analysed


@pytest.fixture(scope="module")
def broadcast(data, ffmpeg, tmp_path_factory):
    """The sample has no picture, so it is given one."""
    path = tmp_path_factory.mktemp("teletext") / "a.ts"
    sample = ("-fix_teletext_pts", 0, "-i", data / "broadcast/dvb_teletext_fr.ts")
    picture = ("-f", "lavfi", "-i", "color=s=64x36:d=38")
    ffmpeg(*picture, *sample, "-map", 0, "-map", "1:s", "-c:s", "copy", path)
    return path


@pytest.fixture(scope="module")
def expected(data):
    return read_sidecar(data / "broadcast/dvb_teletext_fr.expected.srt", TextSettings()).cues


def test_a_broadcast_gives_the_expected_text_and_times(broadcast, expected):
    captions = read(broadcast)
    lines = retime(captions, [(0, 38)])
    assert [line.text for line in lines] == [text for _, _, text in expected]
    lead = lines[0].start - expected[0][0]  # The expected times count from a later packet.
    for line, (start, end, _) in list(zip(lines, expected, strict=True))[:-1]:
        assert line[:2] == pytest.approx((start + lead, end + lead), abs=0.1)
    assert abs(lead) < 0.5 and {caption.language for caption in captions} == {"fr"}


def test_each_word_counts_once_and_in_time_for_the_curve(broadcast, expected):
    stream = Block(now=38.0, captions=read(broadcast))
    words = run(TextSaliency(TextSettings(), timed=True), [stream]).words
    said = " ".join(text for _, _, text in expected).replace("\n- ", " ").replace(" - ", " ")
    assert " ".join(word.text for word in words).split() == said.split()
    assert all(word.known - word.start <= 4.5 for word in words)
    assert words[9].end == pytest.approx(expected[0][1], abs=0.6)


def test_pages_are_reported_and_chosen(broadcast, caplog):
    def used(**text):
        track = analysed(broadcast, only="keywords", text=text)[0]["tracks"][-1]
        assert (track["codec"], track["index"]) == ("dvb_teletext", 1)
        return [tuple(page.values()) for page in track["pages"]]

    assert used() == [(888, "fr", True, True), (889, "fr", False, True)]
    assert used(page=889) == [(888, "fr", True, False), (889, "fr", False, True)]
    assert "had no subtitles" not in caplog.text
    assert read(broadcast, text={"page": 888}) == []
    assert "page 888 had no subtitles" in caplog.text


def test_the_language_chooses_among_pages(broadcast, ffmpeg, tmp_path):
    ffmpeg(
        "-i",
        broadcast,
        "-map",
        0,
        "-c",
        "copy",
        "-metadata:s:1",
        "language=eng,fra",
        tmp_path / "b.ts",
    )
    assert read(tmp_path / "b.ts") == []
    assert read(tmp_path / "b.ts", text={"language": "fr"})[0].text.startswith("Un train")


def test_a_page_of_a_source_without_teletext_is_refused(data):
    with pytest.raises(UsageError, match="no teletext"):
        read(data / "faults/timecode.mov", text={"page": 888})


def texts(*packets, language=None, pages=(888,)):
    decoder = Teletext([DeclaredPage(page, language, False) for page in pages])
    for time, units in enumerate(packets):
        decoder.feed(b"\x10" + units, time)
    return [caption.text for caption in decoder.take(99, last=True)]


@pytest.mark.parametrize(
    ("language", "option", "sent", "shown"),
    [
        ("en", 0, "#5 or $5", "£5 or $5"),
        ("de", 1, "Gr}~e", "Grüße"),
        ("sv", 2, "Sm|rg}s", "Smörgås"),
        ("es", 5, "`A|o?", "¿Año?"),
        ("cs", 6, "P_^li~", "Příliš"),
        ("tr", 6, "I{`k", "Iş\u0131k"),
        ("pl", 0, "[_}w", "Żółw"),
        ("ru", 4, "Now&j", "Новый"),
        ("el", 7, "Jakgl]qa", "Καλημέρα"),
        ("he", 5, "12 mely", "שלום 12"),
    ],
)
def test_national_characters(language, option, sent, shown):
    assert texts(header(888, option) + row(888, 22, sent), language=language) == [shown]


@pytest.mark.parametrize("packet", [28, 29])
def test_a_stream_may_name_its_character_set(packet):
    named = triplets(888, packet, 0x24 << 7, 0)
    assert texts(header(888, 4) + named + row(888, 22, "Da")) == ["Да"]


def test_enhancements_replace_characters_and_survive_a_wrong_bit():
    at_row, acute, note = 62 | 4 << 6, 2 | 0x12 << 6 | ord("E") << 11, 6 | 0x0F << 6 | 0x55 << 11
    units = header(888) + triplets(888, 26, at_row, acute, note) + row(888, 22, "Ete #")
    assert texts(units) == ["Éte ♪"]
    for at in (5, 7, 56, 57):
        assert texts(units[:at] + bytes([units[at] ^ 4]) + units[at + 1 :]) == ["Éte ♪"]


def test_rows_of_other_pages_and_repeats_are_left_out_and_late_rows_are_not():
    ours, other = header(888) + row(888, 20, "One"), header(889) + row(889, 22, "Other")
    added = header(888, erase=False)
    assert texts(ours + other, ours, added, row(888, 22, "two")) == ["One", "One\ntwo"]
    assert texts(other, ours, pages=()) == ["Other"]


def test_arabic_is_named_as_unreadable(caplog):
    assert texts(header(888, 7) + row(888, 22, "abc"), language="ar") == []
    assert "Arabic" in caplog.text


def test_noise_does_no_harm():
    noise, units = random.Random(1), header(888) + triplets(888, 26, 62) + row(888, 22, "Text")
    damaged = [
        bytes(b ^ (noise.random() < 0.05) * noise.randrange(256) for b in units) for _ in range(90)
    ]
    assert "Text" in texts(*damaged)
