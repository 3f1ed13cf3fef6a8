from streamsal.events import Signal
from streamsal.stream.block import Block
from streamsal.stream.operator import Ticker


def test_what_comes_ahead_of_its_tick_closes_none():
    ticker, times = Ticker(), (0.2, 1.2, 3.2, 8.7)
    events = [Signal(time=t, decided=t, kind="black", state="start") for t in times]
    ticker.hold(Block(now=9, events=events))
    assert [tick.now for tick in ticker.close(1.5, last=False)] == [0.5, 1, 1.5]
    ticks = list(ticker.close(9, last=False))
    assert [tick.now for tick in ticks] == [n / 2 for n in range(4, 19)]
    assert [(tick.now, e.time) for tick in ticks for e in tick.events] == [(3.5, 3.2), (9, 8.7)]
