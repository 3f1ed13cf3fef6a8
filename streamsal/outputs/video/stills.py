"""Single pictures from a proper decode."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamsal.errors import StreamsalError
from streamsal.outputs.video.canvas import Canvas, progressive
from streamsal.outputs.video.footage import Footage
from streamsal.status import Progress

_QUALITIES = {".jpg": cv2.IMWRITE_JPEG_QUALITY, ".webp": cv2.IMWRITE_WEBP_QUALITY}
_LONGEST_WEBP_SIDE = 16_383


def thumbnails(
    footage: Footage,
    times: Sequence[float],
    width: int,
    progress: Progress | None = None,
) -> list[bytes]:
    """An upright JPEG, `width` across, of the picture on display at each media time."""
    if not len(times):
        return []
    made: dict[float, bytes] = {}
    canvas, ordered = Canvas(), sorted(set(times))
    if not footage.pictures:
        raise StreamsalError("the source has no picture")
    for time in ordered:
        [picture] = progressive([footage.pictures.at(time)])
        frame = canvas.fit(picture, canvas.still_shape(picture, width))
        made[time] = encode_image(frame.to_ndarray(), ".jpg", quality=80)
        if progress:
            progress(len(made), len(ordered))
    return [made[time] for time in times]


def encode_image(bgr: np.ndarray, suffix: str, quality: int) -> bytes:
    if suffix == ".webp" and max(bgr.shape) > _LONGEST_WEBP_SIDE:
        raise StreamsalError(f"WebP holds {_LONGEST_WEBP_SIDE} pixels a side; give a lower --width")
    options = [_QUALITIES[suffix], quality] if suffix in _QUALITIES else []
    return cv2.imencode(suffix, bgr, options)[1].tobytes()
