"""From a decoded frame of any format to the small picture, the still and the grey."""

from typing import Any

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from streamsal.stream.block import GREY_HEIGHT, GREY_WIDTH, PICTURE_HEIGHT, PICTURE_WIDTH

STILL_SIZE = 320
_BT2020 = 9
_SCALABLE_MATRICES = (0, 1, 2, 4, 5, 6, 7, _BT2020)  # By their numbers in H.273.


class Shrinker:
    """Keeps its scalers between frames, so use one per thread."""

    def __init__(self) -> None:
        self._small, self._large, self._grey = (VideoReformatter() for _ in range(3))

    def picture(self, frame: VideoFrame) -> np.ndarray:
        """Y, U and V planes in limited range. Sampling sparsely keeps the cost flat at any size."""
        sampled = self._small.reformat(
            frame,
            2 * PICTURE_WIDTH,
            2 * PICTURE_HEIGHT,
            "yuv444p",
            dst_colorspace=None if frame.colorspace else Colorspace.ITU601,
            interpolation=Interpolation.FAST_BILINEAR,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        planes: Any = sampled.planes
        rows = np.frombuffer(b"".join(planes), np.uint8).reshape(6 * PICTURE_HEIGHT, -1)
        size = PICTURE_WIDTH, 3 * PICTURE_HEIGHT
        picture = cv2.resize(rows[:, : 2 * PICTURE_WIDTH], size, interpolation=cv2.INTER_AREA)
        return picture.reshape(3, PICTURE_HEIGHT, PICTURE_WIDTH)

    def still(self, frame: VideoFrame, pixel_aspect: float) -> np.ndarray:
        """Undistorted RGB whose longer side is `STILL_SIZE`."""
        width, height = frame.width * pixel_aspect, frame.height
        scale = STILL_SIZE / max(width, height)
        return self._large.reformat(
            frame,
            max(2 * round(width * scale / 2), 16),
            max(2 * round(height * scale / 2), 16),
            "rgb24",
            interpolation=Interpolation.AREA,
            src_color_range=frame.color_range,
            threads=1,
        ).to_ndarray()

    def grey(self, frame: VideoFrame) -> np.ndarray:
        """Luma alone, which costs a third to a half of a still."""
        return self._grey.reformat(
            frame,
            GREY_WIDTH,
            GREY_HEIGHT,
            "gray",
            dst_colorspace=None if frame.colorspace else Colorspace.ITU601,
            interpolation=Interpolation.AREA,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        ).to_ndarray()


def make_scalable(frame: VideoFrame) -> None:
    """FFmpeg's scaler refuses rare colour matrices. As BT.2020's, they keep their brightness."""
    if frame.colorspace not in _SCALABLE_MATRICES:
        frame.colorspace = _BT2020


def upright(image: np.ndarray, rotation: int) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(image, round(rotation / 90)))


def upright_grey(luma: np.ndarray, rotation: int) -> np.ndarray:
    """A turned picture is stretched, so that every grey has one size."""
    return cv2.resize(upright(luma, rotation), (GREY_WIDTH, GREY_HEIGHT))


def jpeg(rgb: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
