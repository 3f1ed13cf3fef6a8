"""The larger pictures that some analyses want now and then."""

from typing import Any

from streamsal.ingest.decoding.video import Frame, Wants
from streamsal.ingest.pace import SECOND
from streamsal.ingest.pictures import Shrinker

STILL_INTERVAL, GREY_INTERVAL = SECOND // 2, SECOND


class Sampler:
    """Gives the first decoded frame of each interval its still or its grey."""

    def __init__(self, stream: Any, context: Any, wants: Wants) -> None:
        self._pixel_aspect, self._context, self._wants = stream.sample_aspect_ratio, context, wants
        self._shrinker = Shrinker()
        self._preview_slot: int | None = None
        self.reset()

    def reset(self) -> None:
        self._still_slot: int | None = None
        self._grey_slot: int | None = None

    def sample(self, frames: list[Frame]) -> list[Frame]:
        """Frames come in the order of showing, and leave without their full pictures."""
        for frame in frames:
            if frame.full is not None:
                self._sample(frame, frame.full)
                frame.full = None
        return frames

    def _sample(self, frame: Frame, full: Any) -> None:
        wants, slot = self._wants, frame.time // STILL_INTERVAL
        if wants.previews and frame.is_key and slot != self._preview_slot:
            frame.preview, self._preview_slot = True, slot
        if frame.preview or (wants.stills and slot != self._still_slot):
            self._still_slot = slot
            aspect = self._pixel_aspect or self._context.sample_aspect_ratio or 1
            frame.still = self._shrinker.still(full, float(aspect))
        if wants.greys and frame.time // GREY_INTERVAL != self._grey_slot:
            self._grey_slot = frame.time // GREY_INTERVAL
            frame.grey = self._shrinker.grey(full)
