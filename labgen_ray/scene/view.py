"""The one test of whether two pictures show the same view, whatever their light."""

from functools import cached_property

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.pictures import between_captions, grey, halved_to
from labgen_ray.scene.light import AGREEMENT, CLIPPED, GRID_CELLS, colour_grid, overall_gain

SAME_EDGES = 0.1
"""A correlation. Unrelated views stay below 0.04, and one that is mostly hidden by leaves is above 0.06."""
BACKDROP = 0.4
"""The share of the picture that must keep its colour, where a plain floor has no edges to go by."""
SAME_TEXTURE = 0.85
"""The correlation from which a cell shows the same thing in both."""


class Appearance:
    """A picture's coarse colours, and its fine texture, which light leaves alone and a thing hides."""

    def __init__(self, picture: Image) -> None:
        small = halved_to(picture, 16 * GRID_CELLS)
        self.colours, self._levels = colour_grid(small), grey(small).astype(np.float32)
        self._detail = self._levels - cv2.blur(self._levels, (5, 5))
        self._energy = _per_cell(self._detail**2)
        self._unclipped = halved_to((self._levels > CLIPPED).astype(np.float32), GRID_CELLS) < 0.1

    def is_same_view(self, other: Appearance) -> bool:
        return self.shares_edges(other) or self.shares_a_backdrop(other)

    def shares_edges(self, other: Appearance, least: float = SAME_EDGES) -> bool:
        """In both directions, since a pan leaves a horizon in place."""
        return bool((self._edges * other._edges).sum(axis=1).min() > least)

    def shares_a_backdrop(self, other: Appearance) -> bool:
        ratios = np.subtract(
            *(np.log(np.exp(one.colours) + 16) for one in (self, other))
        )  # noise in the dark
        return bool((np.abs(ratios - overall_gain(ratios)).max(axis=2) < AGREEMENT).mean() >= BACKDROP)

    def shared_cells(self, other: Appearance) -> Plane:
        correlation = _per_cell(self._detail * other._detail) / np.sqrt(self._energy * other._energy + 0.25)
        return (correlation > SAME_TEXTURE) & self._unclipped & other._unclipped

    @cached_property
    def _edges(self) -> Array:
        levels = np.log(halved_to(self._levels, 10 * GRID_CELLS) + 4)
        strengths = (np.sqrt(np.abs(cv2.Sobel(levels, -1, x, 1 - x))) for x in (0, 1))
        fine = np.stack(
            [(one - cv2.blur(one, (7, 7)))[between_captions(levels.shape) > 0] for one in strengths]
        )
        return fine / (np.linalg.norm(fine, axis=1, keepdims=True) + 1e-6)


def _per_cell(plane: Plane) -> Plane:
    return cv2.blur(halved_to(plane, GRID_CELLS), (3, 3))
