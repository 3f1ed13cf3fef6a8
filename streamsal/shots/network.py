"""The shot detector's networks. `python -m training.shots` makes their weights."""

from pathlib import Path

from streamsal.stream import network

WEIGHTS = Path(__file__).with_name("weights.npz")
VERSION = 2


class Network(network.Network):
    """The network "cuts" or "steps"."""

    def __init__(self, name: str) -> None:
        super().__init__(WEIGHTS, VERSION, name)


def scale_odds(probability: float, factor: float) -> float:
    """The probability whose odds are this many times as high.

    >>> scale_odds(0.5, 3)
    0.75
    """
    return probability * factor / (probability * factor + 1 - probability)
