"""The clock's judgements, on made timestamps and a made wall clock."""

from fractions import Fraction

import av
import pytest

from streamsal.ingest import pace
from streamsal.ingest.clock import MediaClock
from streamsal.ingest.pace import SECOND, DriftFollower


def test_drift_is_followed_though_the_sound_stalls_again_and_again():
    follower = DriftFollower()
    for frame in range(25 * 1200):
        picture = frame * SECOND // 25
        if frame // 25 % 40 not in range(10, 20):
            sound = picture + picture // 100 + follower.shift
        follower.note(picture, sound)
    assert sound - picture < 3 * SECOND  # Of 12.


@pytest.mark.parametrize(
    ("stamp", "away", "probing", "time"),
    [(4, 2, None, 4), (4, 20, None, 23.5), (3, 2, None, 5.5), (0, 6, 1.8, 8.2)],
)
def test_a_new_connection_that_was_only_probing_has_lost_no_time(
    monkeypatch, stamp, away, probing, time
):
    def place(seconds, wall):
        monkeypatch.setattr(pace.time, "monotonic_ns", lambda: round(wall * SECOND))
        packet = av.Packet(1)
        packet.pts = packet.dts = round(seconds * 25)
        packet.time_base, packet.duration = Fraction(1, 25), 1
        return clock.place(packet, leads=True) / SECOND

    clock = MediaClock(timeout=5)
    clock.connect(True, Fraction(25), live=True, wall=True)
    for frame in range(100):
        place(frame / 25, frame / 25)
    clock.interrupt()
    clock.connect(True, Fraction(25), live=True, wall=True, probing=probing)
    assert place(stamp, 4 + away) == pytest.approx(time, abs=0.1)
