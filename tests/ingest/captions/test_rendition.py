import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from streamsal.ingest.captions.rendition import RenditionReader
from streamsal.ingest.hls.follower import Addresses, Follower
from streamsal.ingest.hls.playlist import Rendition
from streamsal.ingest.hls.variants import Subtitles
from streamsal.ingest.protocols.web import WebClient
from streamsal.ingest.settings import InputSettings
from streamsal.text.settings import TextSettings


@pytest.fixture
def url(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/subs.m3u8?token=hush"
        server.shutdown()


def publish(folder, segments, stamp=900_000, ended=True, names=None):
    header = f"X-TIMESTAMP-MAP=MPEGTS:{stamp},LOCAL:00:00:00.000\n" if stamp else ""
    for number, cues in enumerate(segments):
        (folder / f"{number}.vtt").write_text(f"WEBVTT\n{header}\n{cues}\n")
    names = names or [f"{number}.vtt" for number in range(len(segments))]
    entries = "".join(f"#EXTINF:0.5,\n{name}\n" for name in names)
    (folder / "new").write_text(f"#EXTM3U\n{entries}" + "#EXT-X-ENDLIST\n" * ended)
    (folder / "new").replace(folder / "subs.m3u8")


def read(url, live):
    def follow(rendition, stop):
        addresses, settings = Addresses(url, [rendition.url]), InputSettings()
        follower = Follower(WebClient(url, settings), lambda: addresses, settings, stop)
        follower.start(addresses)
        return follower

    offered = {
        2: Rendition("SUBTITLES", "s", "Forced", "en", f"{url}/other", True, True),
        3: Rendition("SUBTITLES", "s", "English", "en", url, False, False),
    }
    return RenditionReader(Subtitles(offered, live, follow), TextSettings())


def play(source, offset):
    rendition = read(source, live=False)
    captions = [
        cue for tick in range(1, 12) for cue in rendition.take(tick / 2, offset, 0, tick == 11)
    ]
    rendition.close()
    return [(cue.start, cue.end, cue.text) for cue in captions]


ONE, TWO = "00:01.000 --> 00:03.000\nOne", "00:04.000 --> 00:05.000\nTwo"


@pytest.mark.parametrize(
    ("stamp", "offset"), [(900_000, 10), (2**33 - 180_000, -2), (None, 1.4)], ids=str
)
def test_cues_are_mapped_to_the_pictures_and_come_once(tmp_path, url, stamp, offset):
    publish(tmp_path, [ONE, ONE, TWO], stamp)
    assert play(url, offset) == [(1, 3, "One"), (4, 5, "Two")]


def test_with_no_map_cues_far_from_their_segments_are_timestamps(tmp_path, url):
    publish(tmp_path, [cue.replace("00:0", "10:0") for cue in (ONE, TWO)], None)
    assert play(url, 600) == [(1, 3, "One"), (4, 5, "Two")]


def test_cues_that_never_meet_the_pictures_are_reported(tmp_path, url, caplog):
    publish(tmp_path, [ONE, TWO])
    assert play(url, 500) == []
    assert "do not match the pictures" in caplog.text


def test_a_very_long_cue_is_split(tmp_path, url):
    publish(tmp_path, [ONE + " two" * 600])
    assert " ".join(text for _, _, text in play(url, 10)) == "One" + " two" * 600


def test_imsc_in_mp4(tmp_path, url, ffmpeg):
    publish(tmp_path, [f"{ONE}\n\n{TWO}"], None, names=["0.mp4"])
    ffmpeg("-i", tmp_path / "0.vtt", "-c:s", "ttml", tmp_path / "0.mp4")
    assert play(url, 0.5) == [(0.5, 2.5, "One"), (3.5, 4.5, "Two")]


def test_a_live_playlist_is_followed(tmp_path, url):
    publish(tmp_path, [ONE], ended=False)
    rendition = read(url, live=True)
    texts, deadline = [], time.monotonic() + 30
    while len(texts) < 2 and time.monotonic() < deadline:
        texts += [cue.text for cue in rendition.take(5.0, 10.0)]
        if texts == ["One"]:
            publish(tmp_path, [ONE, TWO], ended=False)
        time.sleep(0.02)
    rendition.close()
    assert texts == ["One", "Two"]


def test_a_remote_playlist_cannot_name_a_local_file(tmp_path, url, caplog):
    publish(tmp_path, [ONE, TWO], names=[(tmp_path / "0.vtt").as_uri(), "gone.vtt", "1.vtt"])
    assert play(url, 10) == [(4, 5, "Two")]
    assert caplog.text.count("cannot be read") == 1 and "hush" not in caplog.text


def test_a_missing_playlist_does_not_hold_up_the_pictures(tmp_path, url, caplog):
    assert play(url, 0) == []
    assert "404" in caplog.text
