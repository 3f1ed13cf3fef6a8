import json
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest

from streamsal.bus.subscriber import subscribe
from tests.support import wait_until


class Server:
    """A real `streamsal serve`, with a subscriber."""

    def __init__(self, folder, port, launch, stack):
        self._launch, self._stack = launch, stack
        self.file, self._log = folder / "channels.toml", folder / "log"
        self.endpoint = f"tcp://127.0.0.1:{port}"
        self.events = []

    def write(self, channels, top=""):
        tables = "".join(
            f'[[channel]]\nname = "{name}"\nsource = "{source}"\n'
            for name, source in channels.items()
        )
        head = f'publish = "{self.endpoint}"\nmetrics = "127.0.0.1:0"\nonly = "shots"\n'
        self.file.write_text(f"{head}{top}\n{tables}")

    def start(self, *options):
        self._subscription = self._stack.enter_context(subscribe(self.endpoint))
        log = self._stack.enter_context(self._log.open("w"))
        serve = self._launch("serve", self.file, *options, stderr=log)
        self.process = self._stack.enter_context(serve)

    def wait_for(self, state, source=None, count=1):
        """Read on until `count` such stream events have come in all, and return the last."""
        while len(found := self.of(source, state)) < count:
            self.events.append(next(self._subscription))
        return found[count - 1]

    def of(self, source, state=None):
        return [
            event
            for event in self.events
            if source in (None, event.source) and state in (None, getattr(event, "state", ""))
        ]

    def logged(self, words):
        """Wait for a log record, all of which must be JSON."""

        def find():
            records = map(json.loads, self._log.read_text().split("\n")[:-1])
            return next((record for record in records if words in record["message"]), None)

        return wait_until(find)

    def get(self, path):
        address = self.logged("metrics and health on")["message"].split()[-1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{address}{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()


@pytest.fixture
def server(tmp_path, port, launch):
    with ExitStack() as stack:
        yield Server(tmp_path, port(), launch, stack)


@pytest.fixture
def until():
    return wait_until


@pytest.fixture(scope="session")
def clip(ffmpeg, tmp_path_factory):
    """Four seconds, with a cut at two."""
    path = tmp_path_factory.mktemp("fleet") / "clip.mp4"
    scenes = "testsrc2=s=160x90:r=25:d=2[a];smptebars=s=160x90:r=25:d=2[b];[a][b]concat"
    ffmpeg("-filter_complex", scenes, "-pix_fmt", "yuv420p", "-preset", "ultrafast", path)
    return path


@pytest.fixture(scope="session")
def long_clip(ffmpeg, clip):
    path = clip.with_name("long.mp4")
    ffmpeg("-stream_loop", 99, "-i", clip, "-c", "copy", path)
    return path


@pytest.fixture
def cluster(tmp_path, port):
    """A real Dask scheduler on loopback: its address, and a function that adds a worker."""
    with ExitStack() as stack:

        def start(*arguments):
            local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        address = f"tcp://127.0.0.1:{port()}"
        start("scheduler", f"--port={address.rpartition(':')[2]}")
        options = "--nthreads=2", "--no-nanny", f"--local-directory={tmp_path}"
        yield address, lambda: start("worker", address, *options)
