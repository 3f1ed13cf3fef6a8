"""What one stage hands to the next."""

import numpy as np
from msgspec import Struct

from streamsal.events import AnyEvent
from streamsal.status import Status
from streamsal.stream.block import Block


class FrameIndex(Struct):
    """Where each frame from number `frame` on (or each stretch of sound) stands in the source."""

    frame: int | None
    times: np.ndarray
    pts: np.ndarray  # -1 where there is none.
    wall: np.ndarray  # When it arrived.


class StageMessage(Struct, kw_only=True):
    block: Block
    # Whether the block completes the tick that ends at `block.now`. Pictures may run ahead of it.
    tick: bool = False
    last: bool = False
    marks: FrameIndex | None = None
    # Events that are final and go out at once; operators see them again in their tick's block.
    urgent_events: list[AnyEvent] = []
    status: Status | None = None
    # Why a stream ended early, and the exit status for it.
    error: str | None = None
    exit_status: int = 1
