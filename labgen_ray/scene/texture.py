"""Comparing two pictures by their fine texture, which light leaves alone, and a thing in front does not."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.pictures import between_captions, colour_distance, grey, shrink, stretch
from labgen_ray.scene.gain import CLIPPED, colour_grid, log_gain, relit

PIXELS, GRID_PIXELS = 160 * 120, 40 * 30
"""At which texture is taken, and of the cells in which it is compared."""
MIN_CORRELATION = 0.85
"""From which two cells have the same texture."""
MIN_SHARED = 0.1
"""A smaller share of the cells says too little about the whole picture."""
BY_CHANCE = 0.015
"""The share of the cells in which two views can agree, by a few straight edges."""
TEXTURED = 3
"""Levels of detail, as a root mean square. Noise stays below that."""
DIFFERENT, MUCH = 16, 0.25
"""Levels by which a place differs, and the share of the places from which the whole picture does."""


class Texture:
    def __init__(self, frame: Image) -> None:
        self.small = shrink(frame, PIXELS)
        levels = grey(self.small).astype(np.float32)
        self.colours = np.log(shrink(self.small.astype(np.float32), GRID_PIXELS) + 0.5)
        self._detail = levels - cv2.blur(levels, (5, 5))
        self._energy = _around(self._detail**2)
        self._unclipped = shrink((levels > CLIPPED).astype(np.float32), GRID_PIXELS) < 0.1

    def shares_with(self, other: Texture) -> Plane:
        """Where both show the same texture."""
        correlation = _around(self._detail * other._detail) / np.sqrt(self._energy * other._energy + 0.25)
        return (correlation > MIN_CORRELATION) & self._unclipped & other._unclipped

    def is_unlike(self, other: Texture, share: float = MUCH) -> bool:
        """Whether over this share of it differs from the other, which has next to none of its texture."""
        textured = (self._energy > TEXTURED**2) & self._unclipped
        shared = self.shares_with(other) * between_captions(shape_of(textured))
        if textured.mean() < MIN_SHARED or shared.mean() > BY_CHANCE:
            return False
        return bool(self._differences(other).mean() > share)

    def is_lit_otherwise(self, other: Texture) -> bool:
        """Whether the same things have colours that no smooth gain explains, as in infrared or by a lamp."""
        shared = stretch(self.shares_with(other).view(np.uint8), shape_of(self.small)) > 0
        return bool(shared.mean() >= MIN_SHARED and self._differences(other)[shared].mean() > MUCH)

    def _differences(self, other: Texture) -> Plane:
        gain = log_gain(colour_grid(self.small), colour_grid(other.small))
        return colour_distance(self.small, relit(other.small, gain)) > DIFFERENT


def _around(plane: Plane) -> Plane:
    return cv2.blur(shrink(plane, GRID_PIXELS), (3, 3))
