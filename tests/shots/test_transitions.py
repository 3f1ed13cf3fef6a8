import numpy as np
import pytest

from streamsal.shots.settings import ShotSettings
from streamsal.shots.steps import STEP
from streamsal.shots.transitions import BELIEFS, KINDS, PAST, TransitionDecider


def decide(steps, belief, *, cut=0.0, waned=None):
    """For a dissolve of so many steps from 2 s on, in which a cut may be seen at once."""
    decider = TransitionDecider(ShotSettings())
    decider.frames((np.arange(150) / 25).tolist())
    for step in range(70):
        held = waned if waned is not None and step > 29 else belief
        beliefs, ended = np.zeros(BELIEFS, np.float32), step - np.arange(PAST)
        beliefs[:PAST] = held * ((ended > 25) & (ended <= 25 + steps))
        beliefs[PAST + 1 + KINDS.index("dissolve")] = 1
        decider.step(step * STEP, beliefs, held, 0)
        if step == 28:
            decider.cut(2.04, 2.28, 0.04, cut)
    return [shot.transition for shot in decider.events]


@pytest.mark.parametrize("waned", [None, 0.3, 0])
def test_a_cut_that_gives_way_to_a_ramp_leaves_one_event(waned):
    assert decide(4, 0.9, cut=0.7, waned=waned) == ["dissolve"]


def test_a_ramp_whose_belief_wanes_is_no_event():
    assert decide(4, 0.9, waned=0) == []


def test_a_brief_ramp_needs_less_belief_than_a_long_one():
    assert decide(2, 0.6) == ["dissolve"]
    assert decide(10, 0.6) == []
