import pytest

from tests.support import analysed, of

# The demo's first scene has a shot from 0 to 3.6 s and another from 3.6 to 6.4 s.
DIMMED = "-vf lutyuv=y=16+(val-16)/16:enable=between(t\\,{}\\,{})"
BREAKS = {"opening": 1, "spacing": 0}


def found(video, fast):
    events = analysed(video, only="breaks,signals", breaks=BREAKS | {"fast": fast})
    assert any(signal["kind"] == "black" for signal in of(events, "signal"))
    return [round(event["time"]) for event in of(events, "break") if "black" in event["reasons"]]


@pytest.mark.parametrize("fast", [False, True])
def test_lights_that_go_down_and_up_on_one_view_are_no_break(recode, fast):
    assert found(recode("dimmed.ts", DIMMED.format(1.6, 2.2)), fast) == []


@pytest.mark.parametrize("fast", [False, True])
def test_the_same_darkness_between_two_views_is_one(recode, fast):
    assert found(recode("junction.ts", DIMMED.format(3.2, 3.8)), fast)[0] in (3, 4)
