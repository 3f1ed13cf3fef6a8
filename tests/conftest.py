import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import settings

from streamsal.demo.programme import make_programme

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # For the workers: its idle threads spin.
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def _need(found, reason):
    """Skip where something is missing, but never in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


@pytest.fixture(scope="session")
def data():
    """The folder of real footage beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    _need(folder.is_dir(), "needs the footage in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def need():
    return _need


@pytest.fixture(scope="session")
def program():
    """Finds an outside program, such as ffmpeg."""
    return lambda name: _need(shutil.which(name), f"needs {name} on the PATH")


@pytest.fixture(scope="session")
def ffmpeg(program):
    command = [program("ffmpeg"), "-v", "error", "-nostdin", "-y"]
    return lambda *arguments: subprocess.run([*command, *map(str, arguments)], check=True)


@pytest.fixture(scope="session")
def cli():
    """Runs the command as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "streamsal", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture(scope="session")
def launch():
    """Starts the command, and kills it when the `with` block ends."""

    @contextmanager
    def start(*arguments, **options):
        command = [sys.executable, "-m", "streamsal", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        with subprocess.Popen(command, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Makes a module `my_plugin` with these entry points known, here and to child processes."""

    def install(module, points):
        (tmp_path / "my_plugin.py").write_text(module)
        (info := tmp_path / "my_plugin-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: my-plugin\nVersion: 1\n")
        (info / "entry_points.txt").write_text(points)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    yield install
    sys.modules.pop("my_plugin", None)


@pytest.fixture
def port():
    """Finds a free port on loopback whose neighbour above is free too."""

    def find():
        while True:
            with socket.socket() as first, socket.socket() as second, suppress(OSError):
                # Below the range that the system hands out, so that nobody else is given it.
                number = 10_000 + 2 * secrets.randbelow(10_000)
                first.bind(("127.0.0.1", number))
                second.bind(("127.0.0.1", number + 1))
                return number

    return find


@pytest.fixture(scope="session")
def demo_video(tmp_path_factory):
    """The demo programme, without its subtitles."""
    video = make_programme(tmp_path_factory.mktemp("demo"))
    video.with_suffix(".srt").unlink()
    return video


@pytest.fixture(scope="session")
def recode(demo_video, ffmpeg, tmp_path_factory):
    """Encodes the demo's first seconds anew: `recode("a.ts", "-c:v mpeg2video")`."""

    def make(name, options="", seconds=8):
        path = tmp_path_factory.mktemp("recoded") / name
        quick = "" if "-c:v" in options else "-c:v libx264 -preset superfast -g 25"
        ffmpeg("-t", seconds, "-i", demo_video, *f"{quick} {options}".split(), path)
        return path

    return make


def pytest_sessionstart(session):
    """Compile the kernels once, so that no test waits for that or sees it announced."""
    if not hasattr(session.config, "workerinput") and session.config.args == ["tests"]:
        subprocess.run([sys.executable, "-m", "streamsal", "demo"], capture_output=True)
