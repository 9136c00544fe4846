"""How a camera's picture differs from its previous one."""

from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import colour_distance, grey, local_mean, shrink
from labgen_ray.registration.tracking import texture

MIN_RESPONSE = 0.05
"""Of the phase correlation. Below it, the pictures have too little in common to measure a shift."""
CHANGED_LEVELS = 25
DETAIL_PIXELS = 160 * 120


@dataclass(frozen=True)
class Change:
    shift_x: float | None
    shift_y: float | None
    """In pixels, how far the scene moved right and down."""
    changed_area: float
    """The share of the picture, after undoing the shift and the overall brightness."""


def compare(previous: Image, current: Image) -> Change:
    size = shape_of(current)[::-1]
    shift: tuple[float | None, float | None] = None, None
    seen = np.ones(shape_of(current), bool)
    if min(size) > 1:
        textures = (texture(picture).astype(np.float32) - 128 for picture in (previous, current))
        (x, y), response = cv2.phaseCorrelate(
            next(textures), next(textures), cv2.createHanningWindow(size, cv2.CV_32F)
        )
        if response >= MIN_RESPONSE:
            shift, move = (x, y), np.array([[1, 0, x], [0, 1, y]])
            previous = cv2.warpAffine(previous, move, size, borderMode=cv2.BORDER_REPLICATE)
            seen = cv2.warpAffine(seen.astype(np.uint8), move, size) > 0
    gain = np.median((current[::4, ::4] + 1.0) / (previous[::4, ::4] + 1.0), axis=(0, 1))
    distance = colour_distance(current, (previous * gain).clip(0, 255).astype(np.uint8))
    return Change(*shift, float((local_mean(distance, 1 / 60)[seen] > CHANGED_LEVELS).mean()))


def detail(picture: Image) -> float:
    """Near 0 behind a covered lens, in the dark or in thick fog."""
    small: Plane = cv2.blur(grey(shrink(picture, DETAIL_PIXELS)), (3, 3))
    return float(np.abs(cv2.Laplacian(small, cv2.CV_32F)).mean())
