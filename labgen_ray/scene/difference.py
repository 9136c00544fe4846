"""How far two 8-bit pictures are apart at each place. Windows are given as shares of the short side."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import local_mean
from labgen_ray.simd.compiling import kernel

DIFFERENT = 16
"""Levels from which they differ by more than noise and compression."""
ALIKE = 20
"""Levels within which two pictures show the same."""
_SATURATING = np.tanh(np.arange(256, dtype=np.float32) / 21)


def colour_distance(a: Image, b: Image) -> Plane:
    """The largest of the three channels' differences."""
    _largest_of_three(cv2.absdiff(a, b).ravel(), (distance := np.empty(shape_of(a), a.dtype)).ravel())
    return distance


@kernel()
def _largest_of_three(values: Array, largest: Array) -> None:
    for k in range(len(largest)):
        largest[k] = max(values[3 * k], values[3 * k + 1], values[3 * k + 2])


def mismatch(a: Image, b: Image) -> Plane:
    return saturated(colour_distance(a, b))


def saturated(distance: Plane, window: float = 1 / 25) -> Plane:
    """From 0 to 1 around each pixel, so that a vivid object counts no more than a dull one."""
    return local_mean(cv2.LUT(distance, _SATURATING), window)
