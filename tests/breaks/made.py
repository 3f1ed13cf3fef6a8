"""Made events and curves, as the analyses before breaks would give them."""

import numpy as np

from streamsal.events import Content, Scene, Shot, Signal
from streamsal.stream.block import STEP_RATE, Track


def cut(time):
    return Shot(time=time, decided=time + 0.2, transition="cut", start=time, end=time, confidence=1)


def scene(time):
    return [cut(time), Scene(time=time, decided=time + 30, shot=1, confidence=0.8)]


def span(kind, start, end):
    return [
        Signal(time=time, decided=time + 1, kind=kind, state=state)
        for time, state in ((start, "start"), (end, "end"))
    ]


def pause(time):
    return [cut(time), *span("black", time, time + 1), *span("silence", time, time + 1)]


def content(time, kind, delay=30):
    return Content(time=time, decided=time + delay, kind=kind, confidence=0.9, reasons=[])


def advert(start, end, delay=30):
    return [content(start, "advert", delay), content(end, "programme", delay)]


def speech(*spans, seconds=400):
    rows = np.full(seconds * STEP_RATE, 0.1, np.float32)
    for start, end in spans:
        rows[round(start * STEP_RATE) : round(end * STEP_RATE)] = 0.9
    return Track(0, rows)
