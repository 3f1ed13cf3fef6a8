import re

import pytest
from playwright.sync_api import expect

from streamsal.events import Shot, Stream
from streamsal.outputs.page.report import video_link
from streamsal.stream.block import Word

HOSTILE = '</script><img src=x onerror="document.title=1"> $data <!--'


def view(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return [float(edge) for edge in page.get_attribute("#lanes", "data-view").split()]


def test_it_groups_shots_by_scene_and_loads_nothing_else(page, show, made):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(made())
    expect(page.locator("#counts")).to_have_text("2 scenes5 shots1 break0:02 of skim")
    scenes = page.locator("#scenes section").all()
    assert [scene.locator("img").count() for scene in scenes] == [3, 2]
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert "secret" not in page.content()
    page.wait_for_function(  # The shots' lane shows their red thumbnails.
        "() => lanes.getContext('2d').getImageData(120, 70, 1, 1).data[0] > 250"
        " && lanes.getContext('2d').getImageData(120, 70, 1, 1).data[1] < 9"
    )


def test_the_keyboard_moves_and_zooms(page, show, made):
    show(made())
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
    page.focus("#save")
    for key in ("Tab", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#clock")).to_have_text("0:04.00")


def test_content_and_speech_are_shown(page, painted, show, made, point):
    show(made())
    painted("advert")
    page.click("#lanes", position=point(5.5, 150))
    expect(page.locator("#place")).to_have_text("Scene 1 · Shot 2 · programme · speech")
    page.click("#lanes", position=point(17, 150))
    expect(page.locator("#place")).to_have_text("Scene 2 · Shot 5 · advert")
    expect(page.locator("#events [aria-current]")).to_contain_text("advert")


def test_an_analysis_that_was_not_run_is_not_counted(page, painted, show, made):
    block = made(analyses=["shots"])
    block.events[:] = [event for event in block.events if isinstance(event, Shot | Stream)]
    show(block)
    expect(page.locator("#counts")).to_have_text("5 shots")
    expect(page.locator("#scenes h2")).to_have_count(0)
    painted("not analysed")


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_phone_shows_all_words_and_keeps_the_skim_in_sight(page, show, made, film):
    block = made()
    block.words[:] = [Word(5, 5, 6, "many more words " * 30, 1)]
    show(block, film)
    card = page.get_by_role("button", name="Shot 2 0:04")
    card.tap()
    expect(card).to_have_attribute("aria-current", "true")
    is_whole = "(e) => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth"
    assert card.locator("span").last.evaluate(is_whole)
    assert page.locator("#words").evaluate(is_whole)
    page.tap("#skim")
    page.locator("#save").scroll_into_view_if_needed()
    expect(page.locator("#video")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_text_stays_text(page, show, made):
    show(made(name=HOSTILE))
    assert page.title() == f"{HOSTILE} · streamsal"
    for place in ("h1", "#events", "#scenes"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.locator("img[src=x]").count() == 0


def test_it_follows_the_system_theme_and_can_be_switched(page, show, made):
    page.emulate_media(color_scheme="dark")
    show(made())
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 17, 23)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(243, 244, 247)")


def test_three_hours_are_painted_with_work_bounded_by_the_width(page, show, made):
    show(made(3 * 3600))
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
    expect(page.locator("#facts")).to_have_text("0:02 · sound alone")
    expect(page.locator("#caption")).to_contain_text("no picture")
    expect(page.locator("#video")).to_be_visible()
    expect(page.locator("#counts")).not_to_contain_text(re.compile("scene|shot"))
    expect(page.locator("#meters p").first).to_have_text(re.compile(r"fused\d\.\d\d"))
    assert page.locator("#scenes img").count() == 0
    assert cli("report", "alone.mp4", "-o", "out.html", cwd=tmp_path).returncode == 2
