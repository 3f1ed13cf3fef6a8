import numpy as np
import pytest

from streamsal.shots.cuts import Candidate
from streamsal.shots.settings import ShotSettings
from streamsal.shots.steps import STEP
from streamsal.shots.transitions import BELIEFS, KINDS, PAST, TransitionDecider


def decide(steps, belief, *, cut=(2.04, 0.0), then=None, since=30, longer=0, length=70):
    """For a dissolve of so many steps from 2 s on, whose belief may change at step `since`."""
    decider = TransitionDecider(ShotSettings())
    decider.frames((np.arange(150) / 25).tolist())
    for step in range(length):
        changed = then is not None and step >= since
        held, last = (then, 25 + steps + longer) if changed else (belief, 25 + steps)
        beliefs, ended = np.zeros(BELIEFS, np.float32), step - np.arange(PAST)
        beliefs[:PAST] = held * ((ended > 25) & (ended <= last))
        beliefs[PAST + 1 + KINDS.index("dissolve")] = 1
        decider.step(step * STEP, beliefs, held, 0)
        if step == int(cut[0] / STEP) + 3:
            decider.cut(Candidate(cut[0], cut[0] + 0.24, 0.04, 30, False, np.empty(0)), cut[1])
    decider.finish(length * STEP)
    return [shot.transition for shot in decider.events]


@pytest.mark.parametrize("waned", [None, 0.3, 0])
def test_a_cut_that_gives_way_to_a_ramp_leaves_one_event(waned):
    assert decide(4, 0.9, cut=(2.04, 0.7), then=waned) == ["dissolve"]


def test_a_ramp_whose_belief_wanes_is_no_event():
    assert decide(4, 0.9, then=0) == []


def test_a_brief_ramp_needs_less_belief_than_a_long_one():
    assert decide(2, 0.6) == ["dissolve"]
    assert decide(10, 0.6) == []


@pytest.mark.parametrize("faint_cut", [0, 0.05])
def test_a_brief_ramp_is_one_event_whenever_belief_in_it_grows(faint_cut):
    for since in range(30, 45):
        assert decide(2, 0.7, cut=(2.36, faint_cut), then=1, since=since, longer=1) == ["dissolve"]


def test_a_faint_cut_does_not_hasten_the_verdict_on_a_ramp():
    assert decide(2, 0.6, cut=(2.36, 0.05), then=0, since=34) == []


def test_a_brief_ramp_just_before_the_end_counts():
    assert decide(2, 0.6, length=34) == ["dissolve"]
