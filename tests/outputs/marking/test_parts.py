"""The parts of marking, on made frames and a fake clock."""

import random
from itertools import pairwise
from types import SimpleNamespace

import m3u8
import pytest
from msgspec.structs import replace

from streamsal import scte35
from streamsal.events import Break
from streamsal.outputs.marking import delay, relay, udp
from streamsal.outputs.marking.cues import Splice
from streamsal.outputs.marking.frames import Frame, read_frames
from streamsal.outputs.marking.hls import open_hls
from streamsal.outputs.marking.packets import SectionReader, pack_section
from tests.outputs.marking.streams import (
    MAP_PID,
    counters_are_continuous,
    others,
    packets,
    pid,
)


def framed(data, size=1 << 16, program=None):
    return list(read_frames((data[at : at + size] for at in range(0, len(data), size)), program))


def joined(frames):
    return b"".join(frame.data for frame in frames)


def table(kind, body):
    section = bytes([kind]) + (0xB000 | len(body) + 9).to_bytes(2) + b"\0\x01\xc1\0\0" + body
    return section + scte35.crc32(section).to_bytes(4)


def test_frames_do_not_depend_on_chunks_or_junk(paused):
    data = paused.read_bytes()
    whole = framed(data)
    assert framed(b"junk" + data[:18_800] + bytes(333) + data[18_800:], 1000) == whole
    assert [frame.time for frame in whole if frame.is_key] == pytest.approx(list(range(10)))


def test_key_frames_are_found_without_their_flag(paused):
    plain = [
        p[:5] + bytes([p[5] & ~0x40]) + p[6:] if p[3] & 0x20 and p[4] else p
        for p in packets(paused.read_bytes())
    ]
    assert sum(frame.is_key for frame in framed(b"".join(plain))) == 10


def test_damage_never_raises_or_costs_another_packet(paused):
    data, noise = bytearray(paused.read_bytes()), random.Random(0)
    for at in range(1880, len(data), 188):
        data[at + noise.randrange(3, 24)] = noise.randrange(256)
    assert others(joined(framed(bytes(data)))) == others(bytes(data))


@pytest.mark.parametrize("padding", [155, 250])
def test_a_map_may_outgrow_its_packet_or_span_two(padding):
    descriptor = bytes([0x80, padding]) + bytes(padding)
    old = table(
        2, b"\xe1\0" + (0xF000 | len(descriptor)).to_bytes(2) + descriptor + b"\x1b\xe1\0\xf0\0"
    )
    data = pack_section(table(0, b"\0\x01\xf0\0"), 0, 0)
    data += b"".join(pack_section(old, MAP_PID, 2 * turn) for turn in range(3))
    out, reader = joined(framed(data)), SectionReader()
    maps = [section for p in packets(out) if pid(p) == MAP_PID for section in reader.push(p)]
    assert len(maps) == 3
    assert counters_are_continuous(out)
    assert descriptor + b"\x05\x04CUEI\x1b\xe1\0\xf0\0\x86" in maps[0]
    assert scte35.crc32(maps[0]) == 0


@pytest.mark.parametrize(
    ("registered", "kind", "marked"),
    [("CUEI GA94", 0x86, "GA94 CUEI"), ("HDMV", 0x81, "HDMV CUEI"), ("HDMV", 0x86, "CUEI HDMV")],
)
def test_the_cue_registration_comes_last_unless_a_track_needs_another(registered, kind, marked):
    def descriptors(names):
        found = b"".join(b"\x05\x04" + name.encode() for name in names.split())
        return (0xF000 | len(found)).to_bytes(2) + found

    tracks = b"\x1b\xe1\0\xf0\0" + bytes([kind]) + b"\xe1\x01\xf0\0"
    data = 2 * pack_section(table(0, b"\0\x01\xf0\0"), 0, 0)
    data += pack_section(table(2, b"\xe1\0" + descriptors(registered) + tracks), MAP_PID, 0)
    assert descriptors(marked) + tracks in joined(framed(data))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(udp, "time", clock)
    monkeypatch.setattr(delay, "time", clock)
    return clock


def test_a_constant_rate_goes_out_evenly_whatever_the_size_of_its_frames(recode, clock):
    frames, sent = framed(recode("cbr.ts", "-muxrate 4M", seconds=4).read_bytes()), []
    output = udp.UdpOutput(SimpleNamespace(sendto=lambda *_: sent.append(clock.now)), ())
    for frame in frames:
        output.write(frame, [], 0)
    gaps = [after - before for before, after in pairwise(sent[5:])]
    assert gaps == pytest.approx([1316 * 8 / 4e6] * len(gaps), rel=0.15)


def test_the_delay_holds_frames_for_their_time_and_for_a_late_analysis(paused, clock):
    frame = framed(paused.read_bytes())[1]
    prompt, patient = (delay.DelayLine(2, 4, patient=patient) for patient in (False, True))
    for line in (prompt, patient):
        line.put(frame, clock.now)
    assert prompt._wait() == 7.5
    clock.sleep(7.5)
    assert prompt._wait() == 0 < patient._wait()
    patient.note_progress(6.5)
    assert patient._wait() == 0


def test_a_full_delay_lets_frames_go_early(clock, monkeypatch):
    monkeypatch.setattr(delay, "MOST_BYTES", 1000)
    line, frame = delay.DelayLine(30, 4, patient=True), Frame(0, 1, 0, data=bytes(1880))
    line.put(frame, clock.now)
    assert next(iter(line))[0] is frame


@pytest.mark.parametrize("live", [False, True])
def test_a_burst_is_spread_out_and_a_feed_keeps_its_rest_when_stopped(clock, monkeypatch, live):
    monkeypatch.setattr(relay, "time", clock)
    stop = SimpleNamespace(wait=lambda seconds: clock.now > 104 or clock.sleep(seconds))
    burst = [(Frame(at, at + 1, at), 100.0) for at in range(10)]
    paced = [at for _, at in relay.in_real_time(burst, stop, live=live)]
    assert paced == pytest.approx(list(range(100, 110 if live else 106)), abs=0.01)


def splice(time, event_id, **fields):
    message = scte35.time_signal(0, event_id, out=fields.get("out_of_network", True))
    event = Break(time=time, decided=time, score=1, reasons=[], scte35=message, event_id=event_id)
    return Splice(time, 0, replace(event, **fields))


def write(output, seconds, splices=(), gap_at=None):
    """One frame a second, with a key frame at every other."""
    for at in seconds:
        frame = Frame(at, at + 1, at, at * 90_000, at % 2 == 0, at == gap_at, data=b"\x47" * 188)
        output.write(frame, [one for one in splices if int(one.time) - 4 == at], 0)


def starts(playlist, tag):
    zero = playlist.segments[0].program_date_time
    return [
        (s.program_date_time - zero).total_seconds() for s in playlist.segments if getattr(s, tag)
    ]


def test_tags_go_to_the_nearest_key_frame_and_a_block_ends_at_its_own_end(tmp_path, caplog):
    splices = [
        splice(6, 9, out_of_network=False),  # Its start was never seen.
        splice(10.6, 1, duration=4),
        splice(21.4, 2, duration=4, auto_return=False),
        splice(40, 2, out_of_network=False),
        splice(50, 3, duration=0),
    ]
    with open_hls(path := tmp_path / "a.m3u8", [], live=False) as output:
        write(output, range(60), splices)
        assert not list(tmp_path.glob("a.*"))
    playlist = m3u8.load(str(path))
    assert starts(playlist, "cue_out_start") == [10, 22, 50]
    assert starts(playlist, "cue_in") == [14, 40, 50]
    ends = [r for s in playlist.segments for r in s.dateranges if r.scte35_in]
    assert [(end.id, end.duration) for end in ends] == [("2", 18)]
    assert "0.60 s early" in caplog.text
    assert "0.60 s late" in caplog.text


def test_a_playlist_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_hls(tmp_path / "a.m3u8", [], live=False) as output:
        write(output, range(60))
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_window_slides_over_a_feed(tmp_path):
    with open_hls(path := tmp_path / "a.m3u8", [], live=True) as output:
        write(output, range(40), [splice(10, 1, duration=500)], gap_at=21)
        early = m3u8.load(str(path))
        assert starts(early, "discontinuity") == [21]
        write(output, range(40, 400))
        late = m3u8.load(str(path))
        assert not late.is_endlist
    assert sum(segment.duration for segment in late.segments) == 60
    assert late.media_sequence > early.media_sequence + 50
    assert (late.discontinuity_sequence, late.target_duration) == (1, 6)
    assert all(s.cue_out and (tmp_path / s.uri).exists() for s in late.segments)
    assert len(list(tmp_path.iterdir())) < 25
