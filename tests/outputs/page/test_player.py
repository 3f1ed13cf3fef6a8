import av
import pytest
from playwright.sync_api import expect


@pytest.fixture
def playing(page, show, made, film):
    show(made(), film)
    expect(page.locator("#video")).to_be_visible()


def check_the_cut(page, sees, shot="Shot 3 0:08", colours=("blue", "lime")):
    """Its first frame, and the last of the shot before."""
    expect(page.locator("#video")).to_be_visible()
    page.get_by_role("button", name=shot).click()
    expect(page.locator("#video")).to_be_visible()
    expect(page.locator("#still")).to_be_hidden()
    sees(colours[0])
    page.keyboard.press(",")
    sees(colours[1])


def test_a_click_seeks_the_video_to_the_frame(page, playing, point, sees):
    page.click("#lanes", position=point(15, 150))
    assert page.evaluate("video.currentTime") == pytest.approx(15, abs=0.05)
    check_the_cut(page, sees)


@pytest.mark.parametrize("by", ["lane", "heading"])
def test_a_scene_plays_from_its_first_frame(page, playing, point, by):
    if by == "lane":
        page.click("#lanes", position=point(18, 30))
    else:
        page.get_by_role("button", name="Scene 2", exact=True).click()
    page.wait_for_function("() => video.played.length")
    assert 12 <= page.evaluate("video.played.start(0)") < 12.04


def test_a_step_back_in_playback_leaves_the_shot(page, playing, point):
    page.evaluate("video.playbackRate = 0")  # It plays, and however busy the machine, stays put.
    page.click("#lanes", position=point(8.3, 150))
    page.keyboard.press(" ")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#place")).to_contain_text("Shot 2")


def test_the_skim_goes_on_after_a_pause_and_in_a_tab_that_paints_nothing(page, playing):
    page.evaluate("video.playbackRate = 0")
    page.click("#skim")
    page.keyboard.press(" ")
    assert page.evaluate("video.paused")
    page.evaluate("() => { requestAnimationFrame = () => {}; video.playbackRate = 1; }")
    page.press("#lanes", " ")
    page.wait_for_function("() => video.paused && video.currentTime > 15.9", polling=50)
    starts = "Array.from({ length: video.played.length }, (_, n) => video.played.start(n))"
    assert page.evaluate(starts) == pytest.approx([5, 15], abs=0.04)
    assert page.evaluate("video.currentTime") < 16
    expect(page.locator("#skim")).to_have_attribute("aria-pressed", "false")


def test_a_copy_is_placed_by_its_first_picture(page, show, made, film, ffmpeg, sees, tmp_path):
    inputs = ("-itsoffset", 2, "-i", film, "-f", "lavfi", "-i", "sine=r=8000:d=22")
    copies = {
        "sound first.mkv": ("-c:v", "copy", "-c:a", "aac"),
        "picture held.mp4": ("-fps_mode", "cfr"),
        "late.mkv": ("-c:v", "copy", "-c:a", "aac", "-output_ts_offset", 100),
    }
    for name, options in copies.items():
        ffmpeg(*inputs, "-map", "0:v", "-map", "1:a", *options, tmp_path / name)
        show(made(lead=2, duration=22))
        page.set_input_files("#file", tmp_path / name)
        check_the_cut(page, sees)


def test_an_mp4_that_starts_late_is_sought_rightly(page, show, made, film, ffmpeg, sees, tmp_path):
    ffmpeg("-i", film, "-c", "copy", "-output_ts_offset", 10, tmp_path / "late.mp4")
    show(made(), tmp_path / "late.mp4")
    check_the_cut(page, sees, "Shot 5 0:16", ("white", "yellow"))
    expect(page.locator("#notice")).to_be_hidden()


def test_another_film_is_not_taken_without_a_word(page, show, made, film, ffmpeg, tmp_path):
    ffmpeg("-i", film, "-t", 9, "-c", "copy", tmp_path / "short.mp4")
    ffmpeg("-i", film, "-vf", "negate", "-c:a", "copy", tmp_path / "other.mp4")
    show(made(), tmp_path / "short.mp4")
    expect(page.locator("#warning")).to_contain_text("not 0:20.0")
    page.set_input_files("#file", tmp_path / "other.mp4")
    expect(page.locator("#warning")).to_contain_text("its pictures are not those of the shots")
    expect(page.locator("#video")).to_be_hidden()
    page.click("#accept")
    expect(page.locator("#video")).to_be_visible()


def test_a_transport_stream_gets_a_reason_and_a_copy(page, cli, film, ffmpeg, sees, tmp_path):
    ffmpeg("-i", film, "-c", "copy", tmp_path / "film.ts")
    command = ("report", "film.ts", "-o", "a #1.html", "--set", "only=shots", "--force")
    assert "--playable" in cli(*command, cwd=tmp_path).stderr
    page.goto((tmp_path / "a #1.html").as_uri())
    expect(page.locator("#warning")).to_contain_text("film.ts is a transport stream")
    expect(page.locator("#still")).to_be_visible()
    assert cli(*command, "--playable", "--start", 2, cwd=tmp_path).returncode == 0
    with av.open(tmp_path / "a #1.playable.mp4") as copy:
        assert copy.streams.video[0].frames == 18 * 25
    page.reload()
    expect(page.locator("#video")).to_be_visible()
    page.focus("#lanes")
    for _ in range(6):
        page.keyboard.press("Shift+ArrowRight")
    sees("blue")
    page.keyboard.press(",")
    sees("lime")
