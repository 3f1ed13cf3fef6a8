import pytest
from ttconv.scc import reader as scc_reader

from streamsal.errors import StreamsalError
from streamsal.ingest.captions.sidecar import find_sidecar, read_sidecar
from streamsal.text.settings import TextSettings
from tests.ingest.captions.made import stl

CUES = [(1.0, 2.5, "Café & co.\nTwo lines"), (3.0, 4.0, "1984"), (5.0, 6.0, "<script> =1+1")]
BLOCKS = [
    "1\n00:00:01,000 --> 00:00:02,500\nCafé & co.\nTwo lines\n",
    "2\n00:00:03,000 --> 00:00:04,000\n1984\n",
    "3\n00:00:05,000 --> 00:00:06,000\n<script> =1+1\n",
]
SRT = "\n".join(BLOCKS)
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 line:0 align:start
<v Anna><c.loud>Café</c> &amp; co.
Two<00:00:01.500> lines<00:00:02.000></v>

NOTE nobody says this,
or this

a name
00:03.000 --> 00:04.000
1984

00:05.000 --> 00:06.000
&lt;script&gt; =1+1
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Anna,0,0,0,,{\an8\i1}Café & co.\NTwo\hlines
Comment: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,Not shown
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,1984
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,<script> =1+1
"""
TTML = """<?xml version="1.0" encoding="UTF-8"?>
<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="http://www.w3.org/ns/ttml#parameter"
    ttp:frameRate="50" ttp:tickRate="1000"><body><div>
  <p begin="1s" end="00:00:02:25"><span>Café &amp;
     co.</span><br/>Two lines</p>
  <div begin="2s"><p begin="1000t" dur="1s">1984</p></div>
  <p><span begin="00:00:05.000" end="6000ms">&lt;script&gt; =1+1</span></p>
</div></body></tt>"""


def read(tmp_path, content, **settings):
    path = tmp_path / "film.srt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sidecar(path, TextSettings(**settings)).cues


FORMS = {
    "clean": SRT,
    "cp1252": SRT.encode("cp1252"),
    "utf-16": SRT.encode("utf-16"),
    "mark": SRT.encode("utf-8-sig"),
    "crlf": SRT.replace("\n", "\r\n"),
    "stray blank lines": "\n\n" + SRT.replace("\n", "\n \n"),
    "no blank lines": "".join(BLOCKS),
    "no numbers": "\n".join(block[2:] for block in BLOCKS),
    "out of order": "\n".join(reversed(BLOCKS)),
    "loose times": SRT.replace(",000", "").replace(",500", ".5").replace(" --> ", "->"),
    "markup": SRT.replace("Café", r'{\an8}<I><font color="red">Café</font></I>'),
    "webvtt": VTT,
    "ass": ASS,
    "ttml": TTML,
    "ttml in utf-16": TTML.replace("UTF-8", "UTF-16").encode("utf-16"),
    "dfxp draft": TTML.replace("ns/ttml", "2006/10/ttaf1"),
    "loose ttml": TTML.replace('"1s"', '"1"').replace("00:00:05.000", "0:05,0"),
    "ttml with no division": TTML.replace("<body><div>", "<body>").replace("</div></b", "</b"),
    "ttml with a bad style": TTML.replace('<p begin="1s"', '<p style="none" begin="1s"'),
    "ebu stl": stl(CUES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cues(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == CUES


@pytest.mark.parametrize(
    ("body", "cues"),
    [
        (
            '<div timeContainer="seq"><p dur="2s">A</p><p begin="1s" dur="2s">B</p></div>',
            [(0, 2, "A"), (3, 5, "B")],
        ),
        (
            '<div timeContainer="seq"><div><p dur="2s">A</p></div><div><p dur="2s">B</p></div>'
            '<p begin="1s"> <span dur="1s">C</span> </p><p>D</p><p dur="1s">Never</p></div>',
            [(0, 2, "A"), (2, 4, "B"), (5, 6, "C"), (6, 16, "D")],
        ),
        (
            '<div><p begin="1s" end="9s" tts:display="none">'
            '<set begin="2s" dur="3s" tts:display="auto"/>A</p></div>',
            [(3, 6, "A")],
        ),
        ('<div begin="1s"><p region="late">A</p></div>', [(4, 6, "A")]),
        ('<div><p begin="1s">A</p><p begin="4s">B</p></div>', [(1, 4, "A"), (4, 14, "B")]),
        ('<div end="3s"><p begin="1s" end="9s">A</p><p begin="4s">B</p></div>', [(1, 3, "A")]),
        (
            '<div><p begin="1s" end="4s">A <span begin="1s" end="2s">B</span> C</p></div>',
            [(1, 2, "A C"), (2, 3, "A B C"), (3, 4, "A C")],
        ),
        ('<div><p end="1s">A <span tts:display="none">B</span></p></div>', [(0, 1, "A")]),
        (
            '<div><p end="1s"><span tts:ruby="container"><span tts:ruby="base">空</span>'
            '<span tts:ruby="text">そら</span></span></p></div>',
            [(0, 1, "空")],
        ),
    ],
    ids=["sequence", "nested", "set", "region", "no end", "cut short", "span", "hidden", "ruby"],
)
def test_ttml_timing(tmp_path, body, cues):
    names = 'xmlns="http://www.w3.org/ns/ttml" xmlns:tts="http://www.w3.org/ns/ttml#styling"'
    head = '<head><layout><region xml:id="late" begin="4s" end="6s"/></layout></head>'
    assert read(tmp_path, f"<tt {names}>{head}<body>{body}</body></tt>") == cues


def test_stl_keeps_subtitles_that_overlap_and_drops_comments(tmp_path):
    cues = [(1, 3, "One"), (1, 2, "Two")]
    assert read(tmp_path, stl([*cues, (4, 5, "A note")], comments=[2])) == cues


@pytest.mark.parametrize(
    ("name", "start", "end"), [("non_drop", 3003.467, 3008.005), ("long_pop_on", 3.303, 8.008)]
)
def test_scc_counts_frames_and_sends_a_pair_in_each(data, name, start, end):
    (cue,) = read_sidecar(data / f"faults/{name}.scc", TextSettings()).cues
    assert cue[:2] == pytest.approx((start, end), abs=0.001)


def test_scc_needs_no_parity_and_a_line_waits_for_the_one_before(tmp_path):
    lines = ["00:00:01:00 1420 1470 4865 6c6c 6f21 142f", "00:00:01:02 0000 0000 142c"]
    (cue,) = read(tmp_path, "\n".join(["Scenarist_SCC V1.0", *lines]))
    assert cue == (pytest.approx(35 * 1.001 / 30), pytest.approx(38 * 1.001 / 30), "Hello!")


def test_a_feature_length_scc_agrees_with_ttconv(data):
    path = data / "subtitles/plan9_from_outer_space.scc"
    (theirs,) = scc_reader.to_model(path.read_text()).get_body()
    starts = [float(paragraph.get_begin()) for paragraph in theirs]
    ours = [start for start, _, _ in read_sidecar(path, TextSettings()).cues]
    assert ours == pytest.approx(starts, abs=0.07)


def test_other_code_pages_are_named(tmp_path):
    content = BLOCKS[1].replace("1984", "Привет").encode("cp1251")
    assert read(tmp_path, content, encoding="cp1251") == [(3, 4, "Привет")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Just some notes.", "not SRT"),
        (TTML[:-20], "line 7"),
        (TTML.replace('"1s"', '"soon"'), "Bad begin attribute value: soon"),
        (TTML.replace("<tt ", '<!DOCTYPE tt [<!ENTITY a "aa">]><tt '), "XML entities"),
        (TTML.replace("1984", "<span>" * 5000 + "</span>" * 5000), "nested too deeply"),
        (TTML.replace("1984", "<br/>" * 200_000), "limit of 200000 XML elements"),
        (TTML.replace("1984", "<p>A paragraph in another</p>"), "Children"),
        (TTML.replace('"1000"', '"0"'), "cannot read"),
        (TTML.replace('"1s"', f'"{"9" * 400}s"'), "cannot read"),
        (stl(CUES)[:-5], "cut short"),
        ("Scenarist_SCC V1.0\n\n00:00:01:00 94ae 94", "line 3 is not a timecode"),
        (SRT.replace("04,000", "0x,000"), "cannot read the times"),
        (ASS.replace("0:00:03.00", "later"), "later"),
        (SRT.replace("1984", "word " * 500), "at 3 s is over the limit of 2000"),
    ],
    ids=lambda value: value[:20] if len(value) < 40 else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(StreamsalError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("names", "language", "found"),
    [
        ("film.SRT film.de.srt", "en", "film.SRT"),
        ("film.srt film.de.srt film.en-GB.vtt", "en", "film.en-GB.vtt"),
        ("film.eng.srt film.ger.srt", "de", "film.ger.srt"),
        ("film.en.forced.srt film.captions.en.vtt", "en", "film.captions.en.vtt"),
        ("film.sv.ass", "en", "film.sv.ass"),
        ("film.chapters.en.vtt film.part2.srt film2.srt film.txt", "en", None),
    ],
)
def test_the_best_sidecar_is_found(tmp_path, names, language, found):
    for name in ["film.mp4", *names.split()]:
        (tmp_path / name).touch()
    assert find_sidecar(tmp_path / "film.mp4", language) == (found and tmp_path / found)
