from base64 import b64decode
from contextlib import suppress

import pytest
import threefive
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsal import scte35
from streamsal.events import Cue
from tests.support import analysed, of


@given(st.integers(1, 2**33 - 1), st.integers(0, 2**32 - 1))
def test_an_independent_parser_reads_our_time_signal(pts, event_id):
    message = scte35.time_signal(pts, event_id)
    cue = threefive.Cue(message)
    assert cue.command.name == "Time Signal"
    assert cue.command.pts_time == pytest.approx(pts / 90_000, abs=1e-5)
    assert cue.descriptors[0].segmentation_type_id == 0x34
    assert b64decode(cue.encode())[-4:] == b64decode(message)[-4:]
    ours = scte35.parse(b64decode(message))
    assert (ours["splice_pts"], ours["event_id"]) == (pts, event_id)


@pytest.mark.parametrize("write", [scte35.time_signal, scte35.splice_insert])
def test_a_start_has_a_duration_and_its_end_the_same_id(write):
    start, end = write(2**33 + 90_000, 77, 62.5), write(180_000, 77, out=False)
    first, second = (threefive.Cue(message).descriptors[0] for message in (start, end))
    assert (first.segmentation_type_id, second.segmentation_type_id) == (0x34, 0x35)
    assert (first.segmentation_duration, second.segmentation_duration) == (62.5, None)
    assert first.segmentation_event_id == second.segmentation_event_id
    ours = scte35.parse(b64decode(start))
    assert (ours["splice_pts"], ours["event_id"], ours["duration"]) == (90_000, 77, 62.5)


@pytest.mark.parametrize("auto_return", [True, False])
def test_an_independent_parser_reads_our_splice_insert(auto_return):
    out = threefive.Cue(scte35.splice_insert(90_000, 7, 30, auto_return=auto_return)).command
    back = threefive.Cue(scte35.splice_insert(180_000, 7, out=False)).command
    assert (out.name, out.splice_event_id, out.pts_time) == ("Splice Insert", 7, 1)
    assert (out.break_duration, out.break_auto_return) == (30, auto_return)
    assert (out.out_of_network_indicator, back.out_of_network_indicator) == (True, False)
    assert (back.splice_event_id, back.pts_time, back.duration_flag) == (7, 2, False)


def test_a_cancellation_and_a_start_that_follows_an_end(data):
    cues = of(analysed(data / "faults" / "scte35_cancel.ts", only="cues"), "cue")
    assert [(cue["event_id"], cue["cancel"], cue["duration"]) for cue in cues] == [
        (7, False, 30),
        (7, True, None),
        (2, False, 30),
    ]


def test_a_splice_insert_from_an_independent_encoder():
    cue = threefive.Cue()
    command = cue.command = threefive.SpliceInsert()
    vars(command).update(
        splice_event_id=7,
        splice_event_cancel_indicator=False,
        out_of_network_indicator=True,
        program_splice_flag=True,
        duration_flag=True,
        splice_immediate_flag=False,
        event_id_compliance_flag=True,
        time_specified_flag=True,
        pts_time=100.0,
        break_auto_return=True,
        break_duration=30.0,
        unique_program_id=1,
        avail_num=0,
        avails_expected=0,
    )
    cue.info_section.pts_adjustment = 2.0
    fields = scte35.parse(b64decode(cue.encode()))
    expected = {"event_id": 7, "splice_pts": 102 * 90_000, "duration": 30.0, "auto_return": True}
    assert fields == fields | expected


def test_a_wrong_checksum_is_refused():
    message = bytearray(b64decode(scte35.time_signal(1, 1)))
    message[16] ^= 1
    with pytest.raises(ValueError, match="whole"):
        scte35.parse(bytes(message))


@settings(max_examples=600)
@given(st.dictionaries(st.integers(3, 40), st.integers(0, 255), max_size=6), st.binary(max_size=30))
def test_any_message_with_a_good_checksum_is_parsed_or_refused(changes, tail):
    message = bytearray(b64decode(scte35.time_signal(1, 1))[:-4] + tail)
    for at, value in changes.items():
        message[at % len(message) or 3] = value
    message[1:3] = (0x3000 + len(message) + 1).to_bytes(2)
    with suppress(ValueError):
        fields = scte35.parse(bytes(message) + scte35.crc32(message).to_bytes(4))
        assert Cue(time=0, decided=0, **fields).to_dict()["command"]
