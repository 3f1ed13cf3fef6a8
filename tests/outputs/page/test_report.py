import math
import re

import pytest
from playwright.sync_api import expect

from streamsal.events import Break, Saliency, Scene, Shot, Signal, Skim, Stream
from streamsal.outputs.page.report import render_report, shot_middles, video_link
from streamsal.stream.block import Block, Word

HOSTILE = '</script><img src=x onerror="document.title=1"> $data <!--'


def programme(seconds=20, name="film"):
    """A cut every 4 s and a scene every 12 s."""

    def at(time):
        return {"source": name, "time": time, "decided": time}

    events = [
        Stream(**at(0), state="started", frame_rate="25", width=64, height=36, url="/secret/path"),
        *(
            Shot(**at(t), transition="cut", start=t, end=t, confidence=0.9)
            for t in range(4, seconds, 4)
        ),
        *(Scene(**at(t), shot=t // 4, confidence=0.8) for t in range(12, seconds, 12)),
        *(
            Saliency(**at(t), audio=0.25, visual=0.5, text=None, fused=0.5 + 0.4 * math.sin(t))
            for t in range(seconds)
        ),
        *(Skim(**at(t), end=t + 1, score=0.7) for t in range(5, seconds, 10)),
        Signal(**at(11), kind="black", state="start"),
        Signal(**at(12), kind="black", state="end"),
        Break(**at(12), score=0.9, reasons=["scene", name]),
        Stream(**at(seconds), state="ended", frames=25 * seconds),
    ]
    return Block(now=seconds, events=events, words=[Word(5, 5, 6, name, 1)])


@pytest.fixture
def show(page, jpeg, tmp_path):
    def open_report(block, video=None):
        path = tmp_path / "report.html"
        thumbnails = [jpeg(0, 0, 255)] * len(shot_middles(block))
        path.write_bytes(render_report(block, thumbnails, video and video_link(str(video), path)))
        page.goto(path.as_uri())
        expect(page.locator("#clock")).to_have_text("0:00.00")

    return open_report


def view(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return [float(edge) for edge in page.get_attribute("#lanes", "data-view").split()]


def test_it_groups_shots_by_scene_and_loads_nothing_else(page, show):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(programme())
    expect(page.locator("#counts")).to_have_text("2 scenes5 shots1 break0:02 of skim")
    scenes = page.locator("#scenes section").all()
    assert [scene.locator("img").count() for scene in scenes] == [3, 2]
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert "secret" not in page.content()
    page.wait_for_function(  # The shots' lane shows their red thumbnails.
        "() => lanes.getContext('2d').getImageData(120, 70, 1, 1).data[0] > 250"
        " && lanes.getContext('2d').getImageData(120, 70, 1, 1).data[1] < 9"
    )


def test_the_keyboard_moves_and_zooms(page, show):
    show(programme())
    for key, time in [
        ("ArrowRight", "0:04.00"),
        ("ArrowDown", "0:12.00"),
        ("Shift+ArrowRight", "0:13.00"),
        ("ArrowLeft", "0:12.00"),
        ("ArrowLeft", "0:08.00"),
    ]:
        page.press("#lanes", key)
        expect(page.locator("#clock")).to_have_text(time)
    expect(page.locator("#place")).to_contain_text("Scene 1 · Shot 3")
    page.press("#lanes", "+")
    assert view(page) == [4, 14]
    page.press("#lanes", "0")
    assert view(page) == [0, 20]
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#clock")).to_have_text("0:04.00")


def test_a_click_seeks_the_video(page, show, ffmpeg, tmp_path):
    video = tmp_path / "a #1 100%.webm"
    ffmpeg("-f", "lavfi", "-i", "color=s=64x36:r=5:d=20", "-c:v", "libvpx", video)
    show(programme(), video)
    expect(page.locator("#video")).to_be_visible()
    width = page.locator("#lanes").bounding_box()["width"]
    page.click("#lanes", position={"x": 66 + (width - 66) * 0.75, "y": 150})
    assert page.evaluate("video.currentTime") == pytest.approx(15, abs=0.05)
    page.get_by_role("button", name="Shot 3").click()
    assert page.evaluate("video.currentTime") == pytest.approx(8, abs=0.01)
    page.click("#skim")
    page.wait_for_function("() => video.paused && video.currentTime >= 16")
    assert page.evaluate("[0, 1].map((n) => Math.round(video.played.start(n)))") == [5, 15]


def test_a_seek_shows_the_right_frame_of_a_file_that_starts_late(page, cli, ffmpeg, tmp_path):
    scenes = "smptebars=s=64x36:d=2[a];testsrc=s=64x36:d=2[b];[a][b]concat"
    ffmpeg(
        "-f", "lavfi", "-i", scenes, "-c:v", "libvpx", "-output_ts_offset", 10, tmp_path / "a.webm"
    )
    assert cli("report", "a.webm", "-o", "out.html", cwd=tmp_path).returncode == 0
    page.goto((tmp_path / "out.html").as_uri())
    expect(page.locator("#video")).to_be_visible()
    page.get_by_role("button", name="Shot 2").click()
    assert page.evaluate("video.currentTime") == pytest.approx(12.01, abs=0.01)
    expect(page.locator("#clock")).to_have_text("0:02.00")


def test_a_video_that_cannot_play_gives_way_to_the_thumbnail(page, show, ffmpeg, tmp_path):
    (tmp_path / "film.ts").write_bytes(b"\x47" * 1880)
    show(programme(), tmp_path / "film.ts")
    page.wait_for_function("() => video.error")
    expect(page.locator("#still")).to_be_visible()
    expect(page.locator("#video")).to_be_hidden()
    ffmpeg("-f", "lavfi", "-i", "color=s=64x36:d=1", "-c:v", "libvpx", tmp_path / "copy.webm")
    page.set_input_files("#file", tmp_path / "copy.webm")
    expect(page.locator("#video")).to_be_visible()


def test_text_stays_text(page, show):
    show(programme(name=HOSTILE))
    assert page.title() == f"{HOSTILE} · streamsal"
    for place in ("h1", "#events", "#scenes"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.locator("img[src=x]").count() == 0


def test_it_follows_the_system_theme_and_can_be_switched(page, show):
    page.emulate_media(color_scheme="dark")
    show(programme())
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 17, 23)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(243, 244, 247)")


def test_three_hours_are_painted_with_work_bounded_by_the_width(page, show):
    show(programme(3 * 3600))
    expect(page.locator("#counts")).to_contain_text("2700 shots")
    page.evaluate("""() => {
        const draw = CanvasRenderingContext2D.prototype.drawImage;
        window.drawn = 0;
        CanvasRenderingContext2D.prototype.drawImage = function (...all) {
            window.drawn++;
            draw.apply(this, all);
        };
    }""")
    page.press("#lanes", "End")
    expect(page.locator("#clock")).to_have_text("3:00:00.00")
    assert 0 < page.evaluate("drawn") < 100


def test_a_link_never_carries_a_secret(tmp_path):
    page = tmp_path / "report.html"
    for source in ("http://me:pw@127.0.0.1/a.mp4", "http://127.0.0.1/SECRET.mp4", "-"):
        assert video_link(source, page) is None


def test_the_command_reports_on_sound_alone(page, cli, ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=2", tmp_path / "alone.mp4")
    made = cli("report", "alone.mp4", "-o", "out.html", cwd=tmp_path)
    assert made.returncode == 0, made.stderr
    page.goto((tmp_path / "out.html").as_uri())
    expect(page.locator("#facts")).to_contain_text("0:02")
    expect(page.locator("#meters p").first).to_have_text(re.compile(r"fused\d\.\d\d"))
    assert page.locator("#scenes img").count() == 0
    assert cli("report", "alone.mp4", "-o", "out.html", cwd=tmp_path).returncode == 2
