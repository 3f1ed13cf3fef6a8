import logging

import pytest

import streamsal
from streamsal.ingest.source import default_name, public_name
from streamsal.redaction import redact

URLS = {
    "rtsp://admin:SECRET@host:554/stream": "rtsp://host:554",
    "rtsp://admin:SE@CRET@[::1]:554/stream": "rtsp://[::1]:554",
    "rtsp://admin:SECRET and more@host/stream": "rtsp://host",
    "rtsp://10.0.0.1:554/user=a&password=P@SECRET": "rtsp://10.0.0.1:554",
    "http://tv.example/live/me/p@SECRET/1.ts": "http://tv.example",
    "http://host/hls/SECRET.ts": "http://host",
    "http://host/my film.mp4?token=SECRET": "http://host",
    "http://host/my films/SECRET.mp4": "http://host",
    "https://host#SECRET": "https://host",
    "srt://host:9000?passphrase=SECRET": "srt://host:9000",
    "git+ssh://me:SECRET@host/a": "git+ssh://host",
    "http:/me:SECRET@host/SECRET": "http://host",
    "rtsp://admin:SE@CRET/x@host/stream": "rtsp://***",
    "rtsp://admin:SECRET?x@host/stream": "rtsp://***",
    "rtsp://admin:1234/SECRET@host/stream": "rtsp://***",
    "rtsp://admin:SECRET": "rtsp://***",
    "rtsp://me:[SECRET@host": "rtsp://***",
}


@pytest.mark.parametrize(("url", "public"), URLS.items())
def test_only_scheme_host_and_port_are_shown(url, public):
    assert public_name(url) == public_name(f" {url}") == public_name(f"cache:{url}") == public
    assert default_name(url) == default_name(f" {url}") in (public.split("//")[1], "rtsp")
    assert redact(redact(f"cannot read '{url}': no I/O")) == f"cannot read '{public}': no I/O"


@pytest.mark.parametrize(
    "text",
    [
        "use tcp:// or ipc://",
        "ipc:///tmp/a",
        "file:///a/b.ts",
        "tcp://*:5555",
        "tcp://h:1 reads C:/a/b.ts",
    ],
)
def test_what_holds_no_secret_stays(text):
    assert redact(text) == text


def test_a_folder_may_look_like_a_scheme(tmp_path):
    (folder := tmp_path / "news:").mkdir()
    (folder / "a.ts").touch()
    assert default_name(str(folder / "a.ts")) == "a"


@pytest.mark.parametrize(
    "arguments",
    [
        "run URL",
        "run VIDEO URL",
        "run VIDEO --subtitles URL",
        "run VIDEO --config URL",
        "run VIDEO --only URL",
        "export URL --to csv",
        "listen URL",
        "URL",
    ],
)
def test_no_command_repeats_a_secret(cli, demo_video, port, arguments):
    url = f" http://me:SECRET@127.0.0.1:{port()}/SECRET a.SECRET?key=SECRET"
    done = cli(*({"URL": url, "VIDEO": demo_video}.get(word, word) for word in arguments.split()))
    assert done.returncode in (1, 2)
    assert "http://127.0.0.1" in done.stderr
    assert "secret" not in (done.stdout + done.stderr).lower()


@pytest.mark.parametrize(
    "url",
    ["http://h/my SECRET.srt", "http://u:pa: SECRET@h/x", "u:SECRET@h/x", "rtsp//u:SECRET@h/x"],
)
def test_nor_one_whose_end_no_pattern_could_find(cli, demo_video, url):
    for arguments in (["export", url, "--to=csv"], ["run", demo_video, f"--subtitles={url}"]):
        done = cli(*arguments)
        assert (done.returncode, "cannot read" in done.stderr) == (1, True)
        assert "SECRET" not in done.stderr


def test_nor_does_an_exception_or_a_log_record(caplog):
    url = "http://127.0.0.1/SECRET.toml"
    with pytest.raises(streamsal.StreamsalError, match=r"read http://127\.0\.0\.1: No such"):
        streamsal.analyze("a.mp4", config=url)
    for name in ("streamsal.ingest", "application"):
        logging.getLogger(name).warning("lost %s", url)
    assert caplog.messages == ["lost http://127.0.0.1", f"lost {url}"]


@pytest.mark.parametrize(
    ("source", "name"),
    [("-", "stdin"), ("a/b c.mp4", "b c"), ("12:30 news.ts", "12:30 news"), ("udp://h:1", "h:1")],
)
def test_default_names(source, name):
    assert default_name(source) == name
