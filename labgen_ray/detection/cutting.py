"""A frame without its objects, and its objects without the frame."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.detection.frame import Detection
from labgen_ray.detection.scores import EVEN, OBJECT, STEPS_PER_LOGIT

DOUBT = EVEN - 2 * STEPS_PER_LOGIT
"""A chance of one in eight is enough to be erased."""
MARGIN = 0.012
"""Of the short side. It is erased in full, and as much again fades out."""
SOFTNESS = 2 * STEPS_PER_LOGIT
"""Scores on either side of even, over which a matte fades."""
_OPACITIES = np.round(255 * (0.5 + (np.arange(256) - EVEN - 0.5) / SOFTNESS / 2).clip(0, 1)).astype(np.uint8)


def footprint(detections: Sequence[Detection]) -> Plane:
    """255 where any of them may show an object or a shadow, and around that."""
    covered = cv2.threshold(
        reduce(cv2.max, (one.trace for one in detections)), DOUBT, 255, cv2.THRESH_BINARY
    )[1]
    side = 1 + 4 * _margin(covered)
    part = covered[_around(covered, side)]
    if part.size:
        part[:] = cv2.dilate(part, np.ones((side, side), np.uint8))
    return covered


def erased(detection: Detection, covered: Plane, scene: Image | None = None) -> Image:
    """With its own scene where it is `covered`, or with this picture of it."""
    frame, side = detection.shot.pixels.copy(), 1 + 2 * _margin(covered)
    if (part := covered[box := _around(covered, side)]).size:
        share = cv2.blur(part, (side, side), borderType=cv2.BORDER_REPLICATE) / np.float32(255)
        frame[box] = cv2.blendLinear(detection.empty(scene)[box], frame[box], share, 1 - share)
    return frame


def cut_out(detection: Detection) -> Array:
    """RGBA, and black where it is transparent, so that it hides nothing there."""
    opacity = cv2.LUT(detection.scores(OBJECT), _OPACITIES)
    matte = cv2.cvtColor(cv2.copyTo(detection.shot.pixels, opacity), cv2.COLOR_RGB2RGBA)
    matte[..., 3] = opacity
    return matte


def _margin(plane: Plane) -> int:
    return max(2, round(MARGIN * min(shape_of(plane))))


def _around(plane: Plane, margin: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(plane)
    margin *= bool(width)
    return np.s_[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin]
