import pytest

from tests.outputs.marking.streams import PAUSE


@pytest.fixture(scope="session")
def paused(recode):
    """Ten seconds with one break, at 5 s, and a key frame every second."""
    keys = "-c:v libx264 -preset superfast -g 25 -sc_threshold 0"
    return recode("paused.ts", f"{keys} {PAUSE}", seconds=10)
