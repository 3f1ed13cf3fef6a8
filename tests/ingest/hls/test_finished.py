"""Playlists that have their end."""

import io
from base64 import b64decode, b64encode

import av
import pytest

from streamsal import scte35
from streamsal.ingest.decoding import pool
from tests.ingest.servers import failing, files, self_signed, states, until_failure, web_server
from tests.support import analysed, of, times

FMP4 = "-hls_segment_type fmp4"
ONLY = {"only": "shots,signals"}


def shots(events):
    return [(pytest.approx(shot["time"], abs=1e-3), shot["frame"]) for shot in of(events, "shot")]


def served(pages, path="/v.m3u8", requests=None, **settings):
    with web_server(pages, requests) as site:
        return analysed(f"{site}{path}?token=SECRET", **ONLY | settings)


def failed(pages, path="/v.m3u8", **settings):
    with web_server(pages) as site:
        return until_failure(f"{site}{path}?token=SECRET", **ONLY | settings)


def master(*lines):
    return "\n".join(["#EXTM3U", *lines]).encode()


@pytest.mark.parametrize(
    "options", ["", FMP4, "-hls_flags single_file", f"{FMP4} -hls_flags single_file", "key"]
)
def test_every_packaging_gives_the_events_of_the_file(package, clean, tmp_path, options):
    (tmp_path / "key").write_bytes(key := bytes(range(16)))
    (tmp_path / "info").write_text(f"key\n{tmp_path / 'key'}\n")
    pages = package(options.replace("key", f"-hls_key_info_file {tmp_path / 'info'}"))
    events = served(pages | {"/key": key, "/watch": pages["/v.m3u8"]}, "/watch")
    assert (shots(events), states(events)) == (shots(clean), ["started", "ended"])
    assert (events[0]["duration"], events[0]["live"], events[-1]["frames"]) == (16, False, 400)


@pytest.mark.parametrize("options", ["", FMP4])
@pytest.mark.parametrize("fault", [503, 403, b"<html>", "half"])
def test_segments_that_fail_once_are_fetched_again(package, clean, options, fault):
    pages = package(options)
    for path, page in pages.items():
        if path != "/v.m3u8" or fault == 503:
            pages[path] = failing(page, page[: len(page) // 2 | 1] if fault == "half" else fault)
    events = served(pages)
    assert (shots(events), states(events)) == (shots(clean), ["started", "ended"])


@pytest.mark.parametrize("options", ["", FMP4])
@pytest.mark.parametrize("lost", [2, 7])
def test_a_segment_that_stays_cut_short_is_lost(package, options, lost):
    pages = package(options)
    page, end = pages[f"/v{lost}"], len(pages[f"/v{lost}"]) // 3 // 188 * 188
    while not options and page[end - 188 : end - 184] not in {
        bytes([0x47, 1, 0, 0x10 + counter]) for counter in range(16)
    }:
        end -= 188  # To a packet in the middle of a picture.
    events, error = failed(pages | {f"/v{lost}": page[:end]})
    (gap,) = of(events, "gap")
    assert (gap["time"], gap["duration"]) == pytest.approx((2 * lost, 2), abs=0.05)
    assert "cut short" in error and not of(events, "signal")


@pytest.mark.parametrize("options", ["", "-an"])
@pytest.mark.parametrize("lost", [2, 7])
def test_a_segment_that_is_cut_between_two_frames_is_a_loss(package, clean, options, lost):
    pages = package(options)
    page = pages[f"/v{lost}"]
    frames = [at for at in range(0, len(page), 188) if page[at + 1 : at + 3] == b"\x41\x00"]
    following = pages.get(f"/v{lost + 1}", b"")
    counter = following.partition(b"\x47\x41\x00")[2][:1]
    end = next(at for at in frames[20:] if page[at + 3 : at + 4] != counter)  # Else no byte tells.
    events, error = failed(pages | {f"/v{lost}": page[:end]})
    (gap,) = of(events, "gap")
    assert (gap["time"], gap["duration"]) == pytest.approx((2 * lost + 0.8, 1.2), abs=0.2)
    kept = [shot for shot in of(clean, "shot") if not 0.6 < shot["time"] - 2 * lost <= 2]
    assert shots(events) == [(shot["time"], shot["frame"]) for shot in kept]
    assert "missing" in error and not of(events, "signal")


@pytest.mark.parametrize("cores", [1, 2])
def test_a_segment_without_an_extension(data, monkeypatch, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    events = served(files(data / "faults/hls"), "/no_extension.m3u8")
    assert [shot["frame"] for shot in of(events, "shot")] == [41, 102, 163, 204]


def test_a_transport_stream_among_fragments(package, clean):
    pages = package(FMP4) | package("", "w")
    advert = b"#EXT-X-DISCONTINUITY\nw2\n#EXT-X-DISCONTINUITY\n"
    events = served(pages | {"/v.m3u8": pages["/v.m3u8"].replace(b"v2\n", advert)})
    assert (shots(events), events[-1]["frames"]) == (shots(clean), 400)


@pytest.mark.parametrize("options", ["", FMP4])
@pytest.mark.parametrize(("lost", "page"), [(0, 404), (2, 403), (2, b"<html>"), (7, 404)])
def test_a_lost_segment_is_a_gap_and_later_times_are_true(package, clean, options, lost, page):
    events, error = failed(package(options) | {f"/v{lost}": page})
    (gap,) = of(events, "gap")
    assert (gap["time"], gap["duration"]) == pytest.approx((2 * lost, 2), abs=0.05)
    cause = str(page) if isinstance(page, int) else "no picture or sound"
    assert cause in gap["reason"] and cause in error and "2.0 s" in error
    kept = [shot for shot in of(clean, "shot") if not 2 * lost <= shot["time"] <= 2 * lost + 2]
    assert shots(events) == [(shot["time"], shot["frame"]) for shot in kept]
    assert (of(events, "signal"), events[-1]["time"]) == ([], pytest.approx(16, abs=0.05))


@pytest.mark.parametrize("leap", [-100, 5, 100])
@pytest.mark.parametrize("lost", [False, True])
def test_a_discontinuity_loses_no_time(package, clean, leap, lost):
    other = f"-output_ts_offset {200 + leap} -hls_segment_options mpegts_service_id=9"
    pages = package("-output_ts_offset 200") | package(other, "w")
    names = ["v0", "v1", "gone" if lost else "v2", "w3", "w4", "w5", "w6", "w7"]
    lines = [f"{'#EXT-X-DISCONTINUITY' * (name == 'w3')}\n#EXTINF:2,\n{name}" for name in names]
    pages["/v.m3u8"] = master(*lines, "#EXT-X-ENDLIST")
    events = failed(pages)[0] if lost else served(pages)
    assert (shots(events), of(events, "signal")) == (shots(clean), [])
    assert [gap["duration"] for gap in of(events, "gap")] == [2] * lost


@pytest.mark.parametrize("cores", [1, 2])
def test_a_new_initialisation_section(data, monkeypatch, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    events = analysed(data / "faults/hls/new_init_segment.m3u8", only="shots")
    assert times(events) == [1.64, 4.08, 6.52, 8.16]
    assert (events[-1]["frames"], events[-1]["damaged"], of(events, "gap")) == (250, 0, [])


@pytest.mark.parametrize("cores", [1, 2])
def test_a_cue_that_is_stated_three_ways_is_one(data, monkeypatch, cores):
    monkeypatch.setattr(pool, "_cores", lambda: cores)
    events = analysed(data / "faults/hls/cue_tags.m3u8", only="shots,cues")
    assert [(cue["time"], cue["duration"]) for cue in of(events, "cue")] == [(0, 30)]
    assert of(events, "shot")[0]["wall"] == 1767225600 + 1.64


def test_cue_tags_have_their_times(package):
    pages, message = package(), scte35.time_signal(0, 5)
    dated = '#EXT-X-DATERANGE:ID="a",START-DATE="2026-01-01T00:00:13Z",SCTE35-CMD=0x'

    tags = {
        0: f"#EXT-X-PROGRAM-DATE-TIME:2026-01-01T00:00:00Z\n{dated}{b64decode(message).hex()}",
        1: "#EXT-X-CUE-OUT:DURATION=4",
        2: "#EXT-X-CUE-OUT-CONT:2/4\n#EXT-OATCLS-SCTE35:damaged",
        3: "#EXT-X-CUE-IN",
        6: f"#EXT-OATCLS-SCTE35:{message}",
    }
    lines = [f"{tags.get(at, '')}\n#EXTINF:2,\nv{at}" for at in range(8)]
    cues = of(served(pages | {"/v.m3u8": master(*lines, "#EXT-X-ENDLIST")}, only=None), "cue")
    stated = [(cue["time"], cue["out_of_network"], cue["duration"], cue["scte35"]) for cue in cues]
    assert stated == [(2, True, 4, ""), (6, False, None, ""), (13, None, None, message)]


@pytest.fixture(scope="module")
def ladder(package):
    pages, sizes = {}, {"a": "1920x1080", "b": "256x144", "c": "640x360", "d": "960x540"}
    for name in sizes:
        pages |= package("-t 4", name)
    lines = [f"#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION={sizes[n]}\n{n}.m3u8" for n in sizes]
    sound = '#EXT-X-STREAM-INF:BANDWIDTH=1,CODECS="mp4a.40.2"\ne.m3u8'
    return pages | {"/v.m3u8": master(*lines, sound)}


@pytest.mark.parametrize(
    ("settings", "dead", "number"),
    [
        ({}, ["/a.m3u8"], 2),
        ({"program": 1}, [], 1),
        ({"variant": "best"}, [], 0),
        ({}, ["/c.m3u8"], 3),
        ({}, ["/c0", "/c1", "/c2"], 3),
    ],
)
def test_one_variant_is_fetched(ladder, settings, dead, number):
    requests = []
    events = served(ladder | dict.fromkeys(dead, 403), requests=requests, input=settings)
    assert (events[0]["program"], states(events)) == (number, ["started", "ended"])
    fetched = {path[1] for path, _ in requests if path[-1].isdigit() and "." not in path}
    assert fetched - {path[1] for path in dead} == {"abcd"[number]}


@pytest.mark.parametrize("copy", [[], ["--copy"]])
def test_clips_are_cut_from_the_best_variant(ladder, cli, tmp_path, copy):
    requests = []
    with web_server(ladder, requests) as site:
        result = cli("split", f"{site}/v.m3u8", "--by", "shots", "-o", tmp_path, *copy)
    assert result.returncode == 0, result.stderr
    assert {path[1] for path, _ in requests} == {"v", "a"}
    assert len(list(tmp_path.glob("*.mp4"))) == 2


def packed(pages):
    """The sound of transport segments as bare ADTS behind an ID3 timestamp."""

    def convert(segment):
        with av.open(io.BytesIO(segment)) as container:
            packets = [packet for packet in container.demux() if packet.size]
            body = b"com.apple.streaming.transportStreamTimestamp\0" + packets[0].pts.to_bytes(8)
            frame = b"PRIV" + len(body).to_bytes(4) + bytes(2) + body
            return b"ID3\4\0\0" + len(frame).to_bytes(4) + frame + b"".join(map(bytes, packets))

    return {path: page if "." in path else convert(page) for path, page in pages.items()}


def with_renditions(package, kind):
    options = FMP4 if kind == "fmp4" else "-output_ts_offset 1000"
    sound = package(f"-vn {options}", "fr", seconds=3)
    lines = [
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="s",NAME="a",LANGUAGE="en",DEFAULT=YES,URI="en.m3u8"',
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="s",NAME="b",LANGUAGE="fr",URI="fr.m3u8"',
        '#EXT-X-STREAM-INF:BANDWIDTH=1,AUDIO="s"\np.m3u8',
    ]
    sound = packed(sound) if kind == "packed" else sound
    return package(f"-an {options}", "p") | sound | {"/v.m3u8": master(*lines)}


def sound_of(events):
    return [event["audio"] for event in of(events, "saliency")]


@pytest.mark.parametrize("kind", ["ts", "fmp4", "packed"])
def test_sound_from_a_rendition(package, film, clean, kind):
    events = served(with_renditions(package, kind), only=None, input={"audio": "fra"})
    listed = [(track["language"], track["used"]) for track in events[0]["tracks"][1:]]
    assert listed == [("en", False), ("fr", True)]
    assert (shots(events), states(events)) == (shots(clean), ["started", "ended"])
    assert sound_of(events)[:15] == pytest.approx(sound_of(analysed(film))[:15], abs=0.15)


@pytest.mark.parametrize("kind", ["ts", "packed"])
@pytest.mark.parametrize(
    ("lost", "start", "length"), [("fr0", 0, 3), ("fr2", 6, 3), ("fr4 fr5", 12, 4), ("p2", 4, 2)]
)
def test_a_rendition_or_its_picture_loses_a_segment(package, clean, kind, lost, start, length):
    pages = with_renditions(package, kind) | {f"/{name}": 403 for name in lost.split()}
    events, _ = failed(pages, input={"audio": 2})
    gaps = [(gap["time"], gap["duration"]) for gap in of(events, "gap")]
    assert gaps == [pytest.approx((start, length), abs=0.2)]
    assert (shots(events), of(events, "signal")) == (shots(clean), [])


def test_a_rendition_across_a_discontinuity(package, clean):
    pages = with_renditions(package, "ts")
    for name, options in (("p", "-an"), ("fr", "-vn")):
        pages |= package(f"{options} -output_ts_offset 1000", name) | package(options, f"{name}x")
        lines = [f"#EXTINF:2,\n{name}{'x' * (at > 3)}{at}" for at in range(8)]
        lines.insert(4, "#EXT-X-DISCONTINUITY")
        pages[f"/{name}.m3u8"] = master(*lines, "#EXT-X-ENDLIST")
    events = served(pages, only=None, input={"audio": "fr"})
    assert (shots(events), states(events)) == (shots(clean), ["started", "ended"])
    assert None not in sound_of(events)[:15] and not of(events, "signal")


def test_the_login_stays_with_its_host_and_cookies_and_options_are_sent(package):
    here, there = [], []
    options = {"headers": "X-A: 1\r\nAuthorization: x\r\n", "user_agent": "me", "referer": "r"}
    options["cookies"] = "given=1; path=/"
    with web_server(package("-t 2"), there) as other:
        moved = {"Location": f"{other.replace('user:SECRET@', '')}/v.m3u8", "Set-Cookie": "set=2"}
        served({"/go": (302, moved)}, "/go", here, input={"options": options})
    assert here[0][1]["Authorization"] == f"Basic {b64encode(b'user:SECRET').decode()}"
    assert "/v0" in dict(there)
    for _, headers in there:
        sent = [headers[name] for name in ("Authorization", "X-A", "User-Agent", "Referer")]
        assert sent == [None, "1", "me", "r"]
        assert set(headers["Cookie"].split("; ")) == {"given=1", "set=2"}


def test_certificates_are_checked(package, program, tmp_path):
    tls = self_signed(program("openssl"), tmp_path / "cert")
    with web_server(package("-t 2"), tls=tls) as site:
        assert "not trusted" in until_failure(f"{site}/v.m3u8")[1]
        for options in ({"ca_file": str(tmp_path / "cert")}, {"tls_verify": "0"}):
            assert analysed(f"{site}/v.m3u8", only="shots", input={"options": options})


@pytest.mark.parametrize(
    "lines",
    [
        "#EXTINF:2,\n{url}",
        '#EXT-X-MAP:URI="{url}"\n#EXTINF:2,\nv0',
        '#EXT-X-KEY:METHOD=AES-128,URI="{url}"\n#EXTINF:2,\nv0',
        "#EXT-X-STREAM-INF:BANDWIDTH=1\n{url}",
        "#EXTINF:2,\nmoved",
    ],
)
def test_a_remote_playlist_cannot_name_a_local_file(package, film, lines):
    pages = package("-t 2") | {"/moved": (302, {"Location": film.as_uri()})}
    pages["/v.m3u8"] = master(lines.format(url=film.as_uri()), "#EXT-X-ENDLIST")
    assert "may name only HTTP" in failed(pages)[1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("#EXTINF:nan,\nv0", "malformed"),
        ("#EXT-X-BYTERANGE:-1\n#EXTINF:2,\nv0", "malformed"),
        ("#EXT-X-STREAM-INF:BANDWIDTH=1\nv.m3u8", "names another"),
        ('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="k"\n#EXTINF:2,\nv0', "only AES-128"),
        ("#EXT-X-BYTERANGE:999999999@0\n#EXTINF:2,\nv0", "over the limit"),
        ("#EXTINF:60,\nv0", "cut short"),
        ("#" * (17 << 20), "over the limit"),
        ("", "no picture or sound"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_playlist_gets_one_line(package, lines, message):
    assert message in failed(package("-t 2") | {"/v.m3u8": master(lines, "#EXT-X-ENDLIST")})[1]


def test_a_finished_playlist_is_read_once_even_as_a_feed(package):
    events, error = failed(package("-t 6") | {"/v1": 403}, input={"live": True})
    assert "missing" in error and states(events) == ["started", "gap", "ended"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"#EXTM3U", b"\xef\xbb\xbf#EXTM3U"),
        (b"\n", b" \r\n"),
        (b"TARGETDURATION:2", b"TARGETDURATION:2.0"),
        (b"000,", b'000 tvg-id="a",A title'),
        (b"#EXTINF", b"#EXT-X-PROGRAM-DATE-TIME:soon\n#EXTINF"),
        (b"#EXTINF", b"#EXT-X-BITRATE:12.5\n#EXT-X-START:TIME-OFFSET=x\n#EXTINF"),
    ],
)
def test_flaws_that_players_pass_over(package, old, new):
    pages = package("-t 4")
    assert old in pages["/v.m3u8"]
    events = served(pages | {"/v.m3u8": pages["/v.m3u8"].replace(old, new)})
    assert events[1:] and times(events) == times(served(pages))
