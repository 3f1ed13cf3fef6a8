"""Where a viewer looks in a picture: at people, at what moves, and at what stands out."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from streamsal.saliency.visual import saliency_map
from streamsal.stream.block import PICTURE_HEIGHT, PICTURE_WIDTH

# The cues' weights and the levels below were set by eye, on contact sheets of films and clips.
_SKIN, _MOTION, _SALIENCY, _DETAIL = 2.5, 0.4, 0.6, 0.5
_CENTRE_SPREAD = 0.45  # Camera operators keep their subject near the middle.
_BLUR = 0.025  # Of the longer side: joins the parts of one thing.
_FAINT_DETAIL, _FAINT_CORNERS = 4.0, 2.0  # Grey levels.
_FAINT_CHANGE = 6.0
_FAINT_MOTION = 0.5  # Pixels between two samples.
# Skin of any tone has nearly one hue: the angle in degrees from Cr towards -Cb, and its spread.
_SKIN_HUE, _SKIN_SPREAD = 36.0, 16.0
_SKIN_CHROMA = (6.0, 14.0, 42.0, 58.0)  # Greyer is a wall, and more vivid is paint or fire.
_SKIN_LUMA = (25.0, 60.0)
_SURROUND = 0.5  # Of the longer side. Skin colour over more than this is sand, wood or lamplight.
_FLOW_SIDE = 32  # The least that optical flow works on.
_GRID = 6  # Pixels between the points from which the camera's motion is fitted.


def attention_maps(pictures: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """A map of its size for each of a shot's small BGR pictures, which are evenly timed."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    greys = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in pictures]
    height, width = greys[0].shape
    # Heads are a third of the way down, and hands and clothes below.
    down, across = np.linspace(-0.45, 0.85, height)[:, None], np.linspace(-0.9, 0.9, width)
    centre = np.exp(-(down**2 + across**2) / (2 * _CENTRE_SPREAD**2)).astype(np.float32)
    for index, (picture, grey) in enumerate(zip(pictures, greys, strict=True)):
        colours = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb)
        detail = _relative(_blurred(abs(cv2.Laplacian(grey, cv2.CV_32F))), _FAINT_DETAIL)
        cues = _DETAIL * detail + _SALIENCY * _saliency(colours)
        cues += _SKIN * _skin(colours) * np.sqrt(_corners(grey))
        if len(greys) > 1 and min(height, width) >= _FLOW_SIDE:
            cues += _MOTION * _own_motion(flow, grey, greys[index - 1 if index else 1])
        # Only what rises above the rest counts, so that one subject outweighs a busy background.
        yield centre * (cues - cues.mean()).clip(0) ** 2


def _corners(grey: np.ndarray) -> np.ndarray:
    """A face has them. A wooden door has its colour, but only straight edges."""
    strength = cv2.cornerMinEigenVal(grey.astype(np.float32), 3).clip(0)
    return _relative(_blurred(np.sqrt(strength)), _FAINT_CORNERS)


def _saliency(colours: np.ndarray) -> np.ndarray:
    size = PICTURE_WIDTH, PICTURE_HEIGHT
    planes = cv2.resize(colours, size, interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
    return cv2.resize(saliency_map(planes[None, [0, 2, 1]]), colours.shape[1::-1])


def _skin(colours: np.ndarray) -> np.ndarray:
    """Patches of skin colour that stand out from their surroundings."""
    luma, red, blue = cv2.split(colours.astype(np.float32))
    chroma, hue = cv2.cartToPolar(red - 128, 128 - blue, angleInDegrees=True)
    skin = np.exp(-0.5 * ((hue - _SKIN_HUE) / _SKIN_SPREAD) ** 2)
    skin *= np.interp(chroma, _SKIN_CHROMA, (0, 1, 1, 0)) * np.interp(luma, _SKIN_LUMA, (0, 1))
    side = round(_SURROUND * max(skin.shape))
    return (_blurred(skin) - cv2.blur(skin, (side, side))).clip(0)


def _own_motion(flow: cv2.DISOpticalFlow, grey: np.ndarray, other: np.ndarray) -> np.ndarray:
    """What moves otherwise than the camera, such as a runner whom it follows."""
    moves = flow.calc(grey, other, np.empty(0, np.float32))
    places = np.dstack([*np.indices(grey.shape, np.float32)[::-1]])
    points, reached = (at[::_GRID, ::_GRID].reshape(-1, 2) for at in (places, places + moves))
    camera, _ = cv2.estimateAffinePartial2D(points, reached, method=cv2.LMEDS)
    if camera is None:
        return np.zeros(grey.shape, np.float32)
    own = cv2.magnitude(*cv2.split(places + moves - cv2.transform(places, camera)))
    # Flow is a guess in flat areas, so it counts only where the picture really changes.
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, grey.shape[::-1]
    steadied = cv2.warpAffine(other, camera, size, grey.copy(), flags, cv2.BORDER_TRANSPARENT)
    change = _blurred(cv2.absdiff(grey, steadied).astype(np.float32))
    return np.sqrt(_relative(own, _FAINT_MOTION) * _relative(change, _FAINT_CHANGE))


def _blurred(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), _BLUR * max(plane.shape))


def _relative(plane: np.ndarray, faint: float) -> np.ndarray:
    """From 0 to 1, without raising noise to the level of a subject."""
    return plane / max(float(plane.max()), faint)
