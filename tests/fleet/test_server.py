import json
import os
import signal

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamsal.bus.journal import read_journal
from streamsal.bus.subscriber import statuses, subscribe
from tests.support import parsed


def workers(process):
    return psutil.Process(process.pid).children()


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def metrics(server):
    families = text_string_to_metric_families(server.get("/metrics")[1])
    return {(s.name, s.labels.get("channel")): s.value for f in families for s in f.samples}


def test_channels_give_the_events_of_run_and_a_bad_one_is_retried(server, clip, cli, tmp_path):
    late = tmp_path / "late.mp4"
    server.write({"good": clip, "late": late}, "max_backoff = 1")
    server.start()
    server.wait_for("ended", "good")
    failure = server.logged("restarting in 0.5 s")
    assert (failure["channel"], failure["level"]) == ("late", "error")
    assert server.get("/healthz")[0] == 200
    assert server.get("/readyz/late")[0] == 503
    late.symlink_to(clip)
    server.wait_for("ended", "late")

    def plain(events):
        return [{**event, "run": "", "source": "", "url": ""} for event in events]

    expected = plain(map(json.loads, cli("run", clip, "--only=shots").stdout.splitlines()))
    assert [event["time"] for event in expected if event["type"] == "shot"] == [2.0]
    assert plain(event.to_dict() for event in server.of("good")) == expected
    failure, *rest = server.of("late")
    assert (failure.state, "no such file" in failure.reason) == ("gap", True)
    assert [(event.type, event.time) for event in rest] == [
        (e["type"], e["time"]) for e in expected
    ]


SINK = """
import json, time

class Log:
    def __init__(self, path, fault=None):
        self.path, self.fault = path, fault
        time.sleep(1000 * (fault == "slow start"))
        assert fault != "no start"

    def send(self, event):
        time.sleep(1000 * (self.fault == "hang"))
        assert self.fault is None
        with open(self.path, "a") as file:
            print(json.dumps(event.to_dict()), file=file)

    def close(self):
        pass
"""
POINTS = "[streamsal.sink]\nlog = my_plugin:Log\nother = my_plugin:Log"


@pytest.mark.parametrize("fault", ["hang", "fail", "slow start", "no start"])
def test_sinks_get_a_failures_events_and_hold_up_nobody(
    server, long_clip, install_plugin, tmp_path, until, fault
):
    install_plugin(SINK, POINTS)
    log = tmp_path / "sunk.jsonl"
    plugins = f'plugins.other = {{path = "", fault = "{fault}"}}\nplugins.log.path = "{log}"'
    server.write({"a": long_clip}, f"realtime = true\n{plugins}")
    server.start()
    server.wait_for("started")
    workers(server.process)[0].kill()
    server.wait_for("started", count=2)
    workers(server.process)[0].kill()
    server.wait_for("gap", count=2)
    server.process.terminate()
    server.wait_for("ended")
    until(lambda: '"ended"' in log.read_text())
    assert parsed(log.read_text()) == [event.to_dict() for event in server.events]
    if fault in ("fail", "no start"):
        assert server.logged("plugin 'other'")["channel"] == "a"


def test_a_hung_worker_is_down_at_once_and_dead_before_its_replacement(server, long_clip, until):
    server.write({"a": long_clip}, "realtime = true")
    server.start()
    until(lambda: server.get("/readyz/a")[0] == 200)
    (hung,) = workers(server.process)
    hung.suspend()
    until(lambda: server.get("/readyz/a")[0] == 503)
    assert metrics(server)["streamsal_restarts_total", "a"] == 0
    assert "silent" in server.wait_for("gap").reason
    server.wait_for("started", count=2)
    assert gone(hung)


def test_a_truncated_file_ends_once(server, ffmpeg, long_clip, tmp_path):
    ffmpeg("-i", long_clip, "-t", 20, "-c", "copy", path := tmp_path / "short.mkv")
    os.truncate(path, path.stat().st_size // 2)
    server.write({"a": path})
    server.start()
    assert "cut short" in server.wait_for("ended").reason
    assert server.logged("cut short")["level"] == "error"
    assert json.loads(server.get("/healthz")[1])["channels"] == {"a": "ended"}
    assert metrics(server)["streamsal_restarts_total", "a"] == 0


def test_dead_air_shows_in_metrics_logs_and_status(server, ffmpeg, tmp_path, until):
    dead = "-f lavfi -i color=black:s=64x36:d=100 -f lavfi -i anullsrc -t 100 -preset ultrafast"
    ffmpeg(*dead.split(), tmp_path / "dead.ts")
    server.write({"a": tmp_path / "dead.ts"}, "realtime = true")
    server.file.write_text(server.file.read_text().replace('"shots"', '"signals"'))
    server.start()
    assert server.logged("black for")["level"] == server.logged("silence for")["level"] == "warning"
    until(lambda: statuses(server.endpoint)["a"].signals["silence"] >= 5)
    seconds = {
        sample.labels["kind"]: sample.value
        for family in text_string_to_metric_families(server.get("/metrics")[1])
        for sample in family.samples
        if sample.name == "streamsal_signal_seconds"
    }
    assert min(seconds["black"], seconds["silence"]) >= 5
    assert seconds["freeze"] == 0
    with subscribe(server.endpoint) as late:
        assert until(lambda: late.sources)["a"].signals.keys() == {"black", "silence"}


def test_a_live_clips_note_has_the_event_as_serve_numbered_it(server, demo_video, tmp_path, until):
    late = tmp_path / "late.mp4"
    server.write({"a": late}, f'clips.folder = "{tmp_path}/clips"\nclips.speed = "ultrafast"')
    server.file.write_text(server.file.read_text().replace('"shots"', '"skim"'))
    server.start()
    server.wait_for("gap")
    late.symlink_to(demo_video)
    server.wait_for("ended")
    skims = [event.to_dict() for event in server.events if event.type == "skim"]
    until(lambda: len(list(tmp_path.glob("clips/a/*.json"))) == len(skims) > 0)
    assert [
        json.loads(p.read_text())["event"] for p in sorted(tmp_path.glob("clips/a/*.json"))
    ] == skims


def test_a_crash_a_reload_and_a_stop(server, long_clip, tmp_path, until):
    top = f'realtime = true\njournal = "{tmp_path}/journal"'
    server.write({"a": long_clip, "b": long_clip}, top)
    server.start()
    server.wait_for("started", count=2)
    until(lambda: all(metrics(server)["streamsal_frames_total", name] for name in "ab"))
    assert server.get("/readyz")[0] == 200
    until(lambda: statuses(server.endpoint)["a"].preview)

    workers(server.process)[0].send_signal(signal.SIGSEGV)
    gap = server.wait_for("gap")
    assert "Segmentation fault" in gap.reason
    victim, bystander = gap.source, {"a": "b", "b": "a"}[gap.source]
    assert server.wait_for("started", victim, 2).run != gap.run
    assert metrics(server)["streamsal_restarts_total", victim] == 1

    server.file.write_text("nonsense")
    server.process.send_signal(signal.SIGHUP)
    server.logged("not reloaded")
    server.write({bystander: long_clip, "c": long_clip}, top)
    server.process.send_signal(signal.SIGHUP)
    server.wait_for("ended", victim)
    server.wait_for("started", "c")
    until(lambda: ("streamsal_channel_up", victim) not in metrics(server))

    last = workers(server.process)
    server.process.terminate()
    server.wait_for("ended", count=3)
    assert server.process.wait() == 0
    assert all(map(gone, last))
    assert [e.state for e in server.of(bystander) if e.type == "stream"] == ["started", "ended"]
    assert list(read_journal(tmp_path / "journal")) == server.events
    for name in "abc":
        assert [event.seq for event in server.of(name)] == list(range(len(server.of(name))))


def test_workers_do_not_outlive_a_killed_server(server, long_clip, until):
    server.write({"a": long_clip}, "realtime = true")
    server.start()
    server.wait_for("started")
    (worker,) = workers(server.process)
    server.process.kill()
    until(lambda: gone(worker))


def test_channels_move_when_a_dask_worker_dies(server, cluster, long_clip, until):
    scheduler, add_worker = cluster
    first = add_worker()
    server.write({"a": long_clip, "b": long_clip}, "realtime = true")
    server.start("--scheduler", scheduler)
    server.wait_for("started", count=2)
    orphans = workers(first)
    second = add_worker()
    first.kill()
    for name in "ab":
        server.wait_for("started", name, 2)
        states = [event.state for event in server.of(name) if event.type == "stream"]
        assert [state for state in states if state != "dropped"] == ["started", "gap", "started"]
        assert [event.seq for event in server.of(name)] == list(range(len(server.of(name))))
    assert len(orphans) == len(workers(second)) == 2
    until(lambda: all(map(gone, orphans)))
    server.process.terminate()
    server.wait_for("ended", count=2)
    assert server.process.wait() == 0
    until(lambda: not workers(second))
