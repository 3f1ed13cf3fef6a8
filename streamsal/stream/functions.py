"""A plain function of a picture, as an operator."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from streamsal.events import Custom
from streamsal.stream.block import TICK, Block


class StillFunction:
    """Emits `NAME.value` for each still: a dict's items, or else the result as `value`."""

    lookahead = TICK

    def __init__(self, name: str, function: Callable[[np.ndarray], Any]) -> None:
        self._type, self._function = f"{name}.value", function

    def push(self, block: Block) -> Block:
        events = []
        for still in block.stills:
            if (value := self._function(still.rgb)) is not None:
                fields = dict(value) if isinstance(value, Mapping) else {"value": value}
                time = still.known
                events.append(Custom(name=self._type, time=time, decided=time, fields=fields))
        return Block(events=events)

    def flush(self) -> Block:
        return Block()
