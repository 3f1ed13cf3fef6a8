"""Real files of each container, cut short and corrupted in seeded ways."""

import random

import pytest

import streamsal

WAYS = 36


@pytest.mark.parametrize(
    "name",
    [
        "broadcast/cea608_sintel.ts",
        "broadcast/scte35_mpeg2.ts",
        "broadcast/ass_subs.mkv",
        "clips/news_stanley_cup_riot.mp4",
        "clips/derf_tractor.webm",
    ],
)
def test_damage_ends_in_events_or_one_clear_error(data, tmp_path, name):
    whole, path = (data / name).read_bytes(), tmp_path / name.split("/")[1]
    analysed = 0
    for seed in range(WAYS):
        noise, damaged = random.Random(seed), bytearray(whole)
        if seed % 3 == 0:
            del damaged[noise.randrange(len(whole)) :]
        for _ in range(seed % 3 * noise.choice([1, 10, 100])):
            at = int(len(whole) * noise.random() ** 2)  # Headers come first.
            damaged[at : at + 8] = noise.randbytes(
                noise.choice([8, 8, 8, 0, 200]) if seed % 2 else 8
            )
        path.write_bytes(damaged)
        events = []
        try:
            events.extend(streamsal.analyze(path))
        except streamsal.StreamsalError as error:
            assert "\n" not in str(error), seed
        if events:
            analysed += 1
            assert (events[0].state, events[-1].state) == ("started", "ended"), seed
            assert events[-1].time < 600, seed
    assert analysed > WAYS // 4
