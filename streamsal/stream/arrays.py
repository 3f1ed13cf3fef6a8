"""Arrays from bytes that another process, or a file, has given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_DTYPES = {np.dtype(name).str for name in ("u1", "i2", "i4", "i8", "f2", "f4", "f8", "?")}


def array_from(data: Any, dtype: str, shape: Sequence[int]) -> np.ndarray:
    """Read-only, and of plain numbers alone."""
    if dtype not in _DTYPES:
        raise TypeError(f"arrays of type {dtype!r}")
    array = np.frombuffer(data, dtype).reshape(shape)
    array.flags.writeable = False
    return array
