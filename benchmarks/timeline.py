"""How the report page's opening and painting grow from three minutes to three hours.

Needs Playwright, and `chromium` on the PATH.
"""

import shutil
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from streamsal.demo.programme import DURATION, make_programme
from streamsal.events import AnyEvent, Saliency, Scene, Shot, Skim, Stream
from streamsal.outputs.page.report import render_report, thumbnail_width
from streamsal.outputs.video.spool import open_footage
from streamsal.outputs.video.stills import thumbnails
from streamsal.pipeline.survey import survey
from streamsal.settings import Settings
from streamsal.stream.block import Block

SHOT, SCENE, SKIM = 4, 60, 20  # Seconds from one to the next.

KEYS = ["+"] * 6 + ["ArrowDown"] * 2 + ["-"] * 6 + ["ArrowRight"] * 6
EDITS = ["Delete", "Control+z"] * 3


def write_page(video: Path, seconds: int) -> Path:
    random = np.random.default_rng(0)
    events: list[AnyEvent] = [Stream(source="made", time=0, decided=0, state="started")]
    for time in range(1, seconds):
        at = {"time": time, "decided": time}
        audio, visual, text, fused = random.random(4).tolist()
        events.append(Saliency(**at, audio=audio, visual=visual, text=text, fused=fused))
        if time % SHOT == 0:
            events.append(Shot(**at, transition="cut", start=time, end=time, confidence=1))
        if time % SCENE == 0:
            events.append(Scene(**at, shot=time // SHOT, confidence=1))
        if time % SKIM == 0:
            events.append(Skim(**at, end=time + SHOT, score=1))
    shots = seconds // SHOT
    times = np.arange(0, DURATION, 0.04)[:shots].tolist()
    with open_footage(
        str(video), Settings(), survey(str(video), Settings(only=("cues",)))
    ) as footage:
        images = thumbnails(footage, times, thumbnail_width(shots))
    # A trailing number makes each thumbnail a different file, as a real programme's are.
    images = [images[n % len(images)] + str(n).encode() for n in range(shots)]
    path = video.with_name(f"{seconds}.html")
    path.write_bytes(render_report(Block(now=seconds, events=events), images, None))
    return path


def measure(browser: Browser, path: Path) -> tuple[float, list[float], list[float]]:
    """CPU seconds of the page's main thread: to open, to answer each key, and for each edit."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def used() -> float:
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    page.goto(path.as_uri(), timeout=0)
    page.focus("#lanes")
    marks = [used()]
    for key in KEYS * 3 + EDITS:
        page.keyboard.press(key)
        marks.append(used())
    page.close()
    spent = np.diff(marks).tolist()
    return marks[0], spent[: -len(EDITS)], spent[-len(EDITS) :]


def main() -> None:
    print("| Programme | File | Opening | Median key press | Slowest | Median edit |")
    print("|---" * 6 + "|")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        video = make_programme(Path(folder))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for seconds in (180, 10_800):
            path = write_page(video, seconds)
            opening, keys, edits = measure(browser, path)
            print(
                f"| {seconds // 60} min, {seconds // SHOT} shots"
                f" | {path.stat().st_size / 1e6:.1f} MB | {opening:.2f} s"
                f" | {1000 * statistics.median(keys):.1f} ms | {1000 * max(keys):.1f} ms"
                f" | {1000 * statistics.median(edits):.0f} ms |"
            )


if __name__ == "__main__":
    main()
