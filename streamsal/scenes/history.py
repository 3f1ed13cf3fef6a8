"""What is remembered of recent shots, and what a method of grouping them must offer."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct


class SeenShot(Struct):
    """A shot as far as it is known. `marks` names its transition, and signals or speech there."""

    index: int
    start: float
    marks: set[str] = set()
    vectors: dict[str, np.ndarray] = {}


class BoundaryClassifier(Protocol):
    """Says whether a shot opens a scene. It is asked about each shot once, in order."""

    @property
    def behind(self) -> int:
        """How many earlier shots it wants to see."""

    @property
    def ahead(self) -> int:
        """How many later shots are enough to answer before the deadline."""

    def prepare(self, vector: np.ndarray) -> np.ndarray | None:
        """A feature in the form in which to keep it, or None if it says nothing."""

    def judge(self, shots: Sequence[SeenShot], due: range) -> list[float | None]:
        """For each position in `due`, the confidence that a scene starts there, or None."""
