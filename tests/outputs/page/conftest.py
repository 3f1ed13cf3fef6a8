import math
import time

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from streamsal.events import Break, Content, Saliency, Scene, Shot, Signal, Skim, Stream
from streamsal.outputs.page.report import render_report, shot_middles, video_link
from streamsal.stream.block import Block, Word

expect.set_options(timeout=30_000)

# Of the made programme's shots in turn, as blue, green and red.
COLOURS = {
    "red": (0, 0, 255),
    "lime": (0, 255, 0),
    "blue": (255, 0, 0),
    "yellow": (0, 255, 255),
    "white": (255, 255, 255),
}


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, request):
    """A tab that fails the test on any script error or blocked request. It may be a "phone"."""
    phone = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
    desktop = {"viewport": {"width": 1280, "height": 900}}
    device = phone if getattr(request, "param", "") == "phone" else desktop
    page = browser.new_page(**device, timezone_id="Asia/Kolkata")
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="session")
def jpeg():
    """Makes a thumbnail of one colour."""
    return lambda *bgr: cv2.imencode(".jpg", np.full((90, 160, 3), bgr, np.uint8))[1].tobytes()


@pytest.fixture(scope="session")
def made():
    """Makes a programme with a cut every 4 s, every other in doubt, and a scene every 12 s."""

    def make(seconds=20, name="film", **details):
        def at(time):
            return {"source": name, "time": time, "decided": time}

        def cut(time):
            sure = 0.99 if time % 8 else 0.7
            return Shot(**at(time), transition="cut", start=time, end=time, confidence=sure)

        def saliency(time):
            curves = {"audio": 0.25, "visual": 0.5, "fused": 0.5 + 0.4 * math.sin(time)}
            return Saliency(**at(time), **curves, text=None, speech=float(time == 5))

        details |= {"frame_rate": "25", "width": 64, "height": 36, "url": "/secret/path"}
        events = [
            Stream(**at(0), state="started", **details),
            *map(cut, range(4, seconds, 4)),
            *(Scene(**at(t), shot=t // 4, confidence=0.8) for t in range(12, seconds, 12)),
            *map(saliency, range(seconds)),
            *(Skim(**at(t), end=t + 1, score=0.7) for t in range(5, seconds, 10)),
            Content(**at(0), kind="programme", confidence=0.9, reasons=[]),
            Content(**at(16), kind="advert", confidence=0.9, reasons=[]),
            Signal(**at(11), kind="black", state="start"),
            Signal(**at(12), kind="black", state="end"),
            Break(**at(12), score=0.9, reasons=["scene", name]),
            Stream(**at(seconds), state="ended", frames=25 * seconds),
        ]
        return Block(now=seconds, events=events, words=[Word(5, 5, 6, name, 1)])

    return make


@pytest.fixture(scope="session")
def film(ffmpeg, tmp_path_factory):
    """The video of the made programme, with sound."""
    path = tmp_path_factory.mktemp("film") / "a #1 100%.mp4"
    shots = "".join(f"color={name}:s=64x36:d=4[{name}];" for name in COLOURS)
    graph = f"{shots}[{']['.join(COLOURS)}]concat={len(COLOURS)}"
    ffmpeg("-f", "lavfi", "-i", graph, "-f", "lavfi", "-i", "sine=r=8000:d=20", "-g", 25, path)
    return path


@pytest.fixture
def show(page, jpeg, tmp_path):
    def open_report(block, video=None):
        path, colours = tmp_path / "report.html", [*COLOURS.values()]
        thumbnails = [jpeg(*colours[n % len(colours)]) for n in range(len(shot_middles(block)))]
        path.write_bytes(render_report(block, thumbnails, video and video_link(str(video), path)))
        page.goto(path.as_uri())
        expect(page.locator("#clock")).to_have_text("0:00.00")

    return open_report


@pytest.fixture
def sees(page):
    """Waits until the picture on the screen has a colour."""

    def wait(name):
        deadline = time.monotonic() + 30
        while True:
            box = page.locator("#screen").bounding_box()
            clip = {"x": box["x"] + 100, "y": box["y"] + 60, "width": 1, "height": 1}
            shot = np.frombuffer(page.screenshot(clip=clip), np.uint8)
            seen = cv2.imdecode(shot, cv2.IMREAD_COLOR)[0, 0].astype(int)
            if abs(seen - COLOURS[name]).max() < 80:
                return
            assert time.monotonic() < deadline, f"{seen} is not {name}"

    return wait


@pytest.fixture
def point(page):
    """Where a time lies in the timeline, at a height."""

    def find(time, y):
        page.evaluate("new Promise(requestAnimationFrame)")
        start, end = map(float, page.get_attribute("#lanes", "data-view").split())
        width = page.locator("#lanes").bounding_box()["width"]
        return {"x": 66 + (width - 66) * (time - start) / (end - start), "y": y}

    return find


@pytest.fixture
def painted(page):
    """Waits until a text has been written on the timeline's canvas."""
    page.add_init_script("""{
        const write = CanvasRenderingContext2D.prototype.fillText;
        window.painted = new Set();
        CanvasRenderingContext2D.prototype.fillText = function (...all) {
            painted.add(all[0]);
            write.apply(this, all);
        };
    }""")
    return lambda text: page.wait_for_function("(text) => painted.has(text)", arg=text)
