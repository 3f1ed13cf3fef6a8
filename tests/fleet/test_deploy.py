import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from streamsal.bus.hub import Hub
from streamsal.bus.settings import BusSettings
from streamsal.fleet.config import read_config
from streamsal.fleet.metrics import _page

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.parametrize("kind", ["compose", "kubernetes"])
def test_the_channel_files_are_valid(kind):
    config = read_config(DEPLOY / kind / "channels.toml", {})
    assert config.server.bus.replay_port  # A container must know which port to open.


def test_alerts_use_metrics_that_exist():
    text = _page(SimpleNamespace(channels={}, hub=Hub(None, None, BusSettings())), "/metrics")[
        2
    ].decode()
    used = set(re.findall(r"streamsal_\w+", (DEPLOY / "prometheus" / "alerts.yml").read_text()))
    assert used
    assert used <= set(re.findall(r"# TYPE (\w+)", text))
