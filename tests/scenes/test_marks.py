from streamsal.scenes.history import SeenShot
from streamsal.scenes.marks import log_odds


def test_a_fade_counts_by_how_far_it_stands_out():
    def odds(marked):
        shots = [SeenShot(i, 2.0 * i, {"fade"} if i in marked else set()) for i in range(60)]
        return log_odds(shots, range(30, 31))[0]

    assert odds([30]) > 2 and 0 < odds(range(60)) < odds([30]) / 10
