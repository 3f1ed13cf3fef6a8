import json
import subprocess
import sys

import pytest

from streamsal.bus.event_file import appending, read_events
from streamsal.cli.display import show
from streamsal.errors import StreamsalError, UsageError


def test_listen_goes_on_exactly_after_it_is_killed(hub, endpoint, feed, tmp_path, until):
    path = tmp_path / "events.jsonl"
    command = [sys.executable, "-m", "streamsal", "listen", endpoint, "--from-start", "--until-end"]
    command += ["--append", path]
    events = feed().whole(40)
    with hub(linger=0) as engine:
        sent = [engine.emit(event) for event in events[:20]]
        with subprocess.Popen(command) as first:
            until(lambda: path.exists() and path.read_text().count("\n") == 20)
            first.kill()
        path.write_bytes(path.read_bytes()[:-30])  # As if it died in the middle of a line.
        sent += [engine.emit(event) for event in events[20:]]
        subprocess.run(command, check=True)
    assert list(map(json.loads, path.read_text().splitlines())) == [e.to_dict() for e in sent]


def test_listen_filters_to_standard_output(hub, endpoint, feed, cli):
    with hub(linger=0) as engine:
        sent = [engine.emit(event) for event in feed("a").whole(20) + feed("b").whole(20)]
        done = cli("listen", endpoint, "--from-start", "--until-end", "--type=scene", "--source=b")
    expected = [e.to_dict() for e in sent if (e.type, e.source) == ("scene", "b")]
    assert list(map(json.loads, done.stdout.splitlines())) == expected
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("text", ["my notes", "my notes\n", '{"a": 1}\n', '{"type":"Feature"}'])
def test_another_file_is_left_alone(tmp_path, text):
    path = tmp_path / "notes"
    path.write_text(text)
    with pytest.raises(UsageError, match="does not end with an event"), appending(path):
        pass
    assert path.read_text() == text


def test_a_file_cut_at_any_byte_is_mended(tmp_path, feed):
    path, events = tmp_path / "events.jsonl", feed().unknown()
    with appending(path) as (_, add):
        list(map(add, events))
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with appending(path) as (last, add):
            list(map(add, events[events.index(last) + 1 :] if last else events))
        assert path.read_bytes() == whole


def test_one_listener_to_a_file(tmp_path):
    path = tmp_path / "events.jsonl"
    with appending(path), pytest.raises(StreamsalError, match="another listener"), appending(path):
        pass


def test_listen_appends_the_types_of_a_plugin(hub, endpoint, feed, cli, tmp_path):
    news, path = feed(), tmp_path / "events.jsonl"
    with hub(linger=0) as engine:
        for count in (1, 2):
            sent = [engine.emit(event) for event in [*news.unknown(), news.stream("ended")]]
            options = "--from-start", "--until-end", "--type=logo.seen", "--append", path
            assert cli("listen", endpoint, *options).stderr == ""
            assert list(read_events(path))[count - 1 :] == sent[:1]


def test_a_terminal_shows_unknown_types(feed, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    list(map(show, feed().unknown()))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 4
    assert "logo.seen corner left" in lines[0]
