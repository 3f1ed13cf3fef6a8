"""Small readings of events that many tests share."""

import json
import time

import streamsal
from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from streamsal.stream.block import Block

CUTS = [3.6, 6.4]  # In the demo's first 8 seconds.


def analysed(source, **settings):
    return [event.to_dict() for event in streamsal.analyze(source, **settings)]


def decoded(source, **settings):
    return Block.join(read_blocks(str(source), load_settings(**settings)))


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


def of(events, kind):
    """The events of a type, or the stream events in a state."""
    return [event for event in events if kind in (event["type"], event.get("state"))]


def times(events, kind="shot"):
    return [event["time"] for event in of(events, kind)]


def without(events, *fields):
    return [{key: value for key, value in e.items() if key not in fields} for e in events]


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result
