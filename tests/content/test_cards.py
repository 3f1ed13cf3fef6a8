import pytest

from streamsal.content.detector import review
from tests.content.made import Channel, bars, both, names, outline, written

SLATE = written(["THE RIVER, PART 2", "DURATION 52:10", "STEREO 25 FPS"])


def test_rolling_credits():
    channel, lines = Channel().shots(40.2), names(60)
    for step in range(80):
        channel.show(written(lines, top=120 - 9 * step), 0.5, cut=not step)
    evidence = channel.shots(40).evidence()
    assert both(evidence) == [(0, "programme"), (40.2, "credits"), (80.2, "programme")]
    assert review(evidence)[1].reasons[0] == "rolling text"


def test_carded_credits():
    channel = Channel().shots(40.2)
    for seed in range(10):
        channel.show(written(names(4, seed)), 4)
    assert both(channel.evidence()) == [(0, "programme"), (40.2, "credits")]


def test_a_title_card_and_a_lectures_slides_are_programme():
    channel = Channel().show(SLATE, 6).shots(30)
    for seed in range(6):
        channel.show(written(names(5, seed), ground=255, ink=0), 8)
    assert both(channel.show(SLATE, 60).evidence()) == [(0, "programme")]


@pytest.mark.parametrize("sound", ["tone", "silence", "noise"])
def test_bars_and_a_slate_lead_a_tape(sound):
    evidence = Channel().show(bars(), 20.3, sound).show(SLATE, 10, sound).shots(40).evidence()
    assert both(evidence) == [(0, "bars"), (20.3, "slate"), (30.3, "programme")]
    assert ("a tone" in review(evidence)[0].reasons) == (sound == "tone")


def test_a_silent_card_is_a_slate_and_a_silent_picture_is_not():
    channel = Channel().shots(30).show(SLATE, 40, "silence").shots(30)
    channel.show(bars()[:, ::-1].copy(), 40, "silence")
    assert outline(review(channel.evidence()))[1:] == [(30, "slate"), (70, "programme")]
