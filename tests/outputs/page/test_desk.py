import json

import av
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import streamsal
from streamsal.events import Scene, Shot, Skim, Stream
from streamsal.outputs.page.report import page_values, render_report


def press(page, *keys):
    for key in keys:
        page.press("#lanes", key)


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return [json.loads(line) for line in path.read_text().splitlines()]


def times(events, kind, *keys):
    return [[e[key] for key in keys] if keys else e["time"] for e in events if e["type"] == kind]


def test_one_key_goes_through_the_doubtful_boundaries(page, show, made):
    show(made())
    expect(page.locator("#scenes .doubtful")).to_have_text(["▼ cut, 70% sure"] * 2)
    for key, time in [("n", "0:08"), ("n", "0:16"), ("n", "0:08"), ("Shift+N", "0:16")]:
        page.keyboard.press(key)
        expect(page.locator("#clock")).to_have_text(f"{time}.00")
    page.keyboard.press("c")
    expect(page.locator("#doubt")).to_have_text("Next of 1 doubtful")
    page.click("#doubt")
    page.click("#confirm")
    expect(page.locator("#doubt")).to_have_text("None doubtful")
    page.keyboard.press("Delete")
    expect(page.locator("#counts")).to_contain_text("4 shots")


def test_edits_are_undone_and_redone_and_outlast_a_reload(page, show, made, tmp_path):
    show(made())
    press(page, "ArrowRight", "Delete", "Shift+ArrowRight", "x", "ArrowRight", ".", "m", "s")
    expect(page.locator("#counts")).to_have_text("3 scenes4 shots1 break0:01 of skim")
    page.reload()
    expect(page.locator("#tell")).to_have_text("4 edits, kept in this browser")
    assert times(save(page, tmp_path / "list"), "scene", "time", "shot") == [[8.04, 1], [12, 2]]
    press(page, *["Control+z"] * 5)
    expect(page.locator("#counts")).to_have_text("2 scenes5 shots1 break0:02 of skim")
    press(page, "Control+Shift+z", "Control+y", "k")
    expect(page.locator("#counts")).to_have_text("2 scenes4 shots1 break0:02 of skim")
    show(made(name="another"))
    expect(page.locator("#undo")).to_be_disabled()


def test_edges_are_dragged_but_not_past_a_neighbour(page, show, made, point, tmp_path):
    show(made())
    for start, end, y in [(4, 6.02, 70), (8, 13, 70), (5, 3.02, 205), (16, 17.02, 205)]:
        page.hover("#lanes", position=point(start, y))
        page.mouse.down()
        page.hover("#lanes", position=point(end, y))
        page.mouse.up()
    events = save(page, tmp_path / "list")
    assert times(events, "shot") == [6, 8, 12, 16]
    assert times(events, "skim", "time", "end") == [[3, 6], [15, 17.04]]


@pytest.mark.parametrize("keep", ["1", "lt(mod(n,7),4)"], ids=["even", "uneven"])
def test_the_saved_list_goes_through_every_command(page, cli, ffmpeg, tmp_path, keep):
    def run(command, *options):
        done = cli(command, "a.mkv", "--analysis", "a.analysis", *options, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def frames(name):
        with av.open(tmp_path / name) as file:
            return [frame.time for frame in file.decode(video=0)]

    source = ("-f", "lavfi", "-i", "testsrc=s=64x36:r=30000/1001:d=3")
    ffmpeg(*source, "-vf", f"select='{keep}'", "-fps_mode", "vfr", tmp_path / "a.mkv")
    run("report", "-o", "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#counts")).to_contain_text("1 shot")
    press(page, *"." * 5, "b", *"." * 6, "b", "s", ",", "m")  # Boundaries at frames 5 and 10.
    press(page, "Home", "k", *"." * 2, "i", ".", "o")  # A segment of frames 2 and 3.
    saved = save(page, tmp_path / "list.jsonl")
    shown = frames("a.mkv")
    assert times(saved, "shot") == pytest.approx([shown[5], shown[10]], abs=0.001)
    assert times(saved, "skim", "time", "end")[0] == pytest.approx(shown[2:5:2], abs=0.001)

    for by, lengths in [("shots", [5, 5, len(shown) - 10]), ("scenes", [10, len(shown) - 10])]:
        run("split", "--edit", "list.jsonl", "--by", by, "-o", by)
        assert [len(frames(clip)) for clip in sorted((tmp_path / by).glob("*.mp4"))] == lengths

    skim = [*map(json.loads, run("skim", "--edit", "list.jsonl").splitlines())]
    segment, *others = times(skim, "skim", "frame", "end")
    assert len(others) == len(times(saved, "skim")) - 1
    assert segment == pytest.approx([round(shown[2] * 30), shown[4]], abs=0.001)

    run("report", "--edit", "list.jsonl", "-o", "b.html")
    page.goto((tmp_path / "b.html").as_uri())
    again = save(page, tmp_path / "again.jsonl")
    assert [times(again, kind) for kind in ("shot", "scene", "skim")] == [
        times(saved, kind) for kind in ("shot", "scene", "skim")
    ]


def test_edits_stay_off_another_film_of_the_same_name_and_length(page, made, jpeg, tmp_path):
    for name, colour in [("red.html", (0, 0, 255)), ("blue.html", (255, 0, 0))]:
        (tmp_path / name).write_bytes(render_report(made(3), [jpeg(*colour)], None))
        page.goto((tmp_path / name).as_uri())
        expect(page.locator("#counts")).to_contain_text("1 shot")
        press(page, ".", "b")
        expect(page.locator("#tell")).to_have_text("1 edit, kept in this browser")


def test_a_list_replaces_only_what_its_page_showed(page, show, made, film, tmp_path):
    block = made(10, analyses=["shots"])
    block.events[:] = [event for event in block.events if isinstance(event, Shot | Stream)]
    block.events[2] = replace(block.events[2], transition="dissolve", time=8.02, end=8.2)
    show(block)
    press(page, "ArrowRight", ".", "m")
    save(page, tmp_path / "list")
    programme = streamsal.load(film).with_scenes(5)
    found, fixed = page_values(programme), page_values(programme, tmp_path / "list")
    assert [shot.time for shot in fixed.select(Shot)] == [4.04, 8.04, 12, 16]
    assert [(s.time, s.shot) for s in fixed.select(Scene)] == [(8.04, 2), (12, 3), (16, 4)]
    assert fixed.select(Skim) == found.select(Skim) != []
