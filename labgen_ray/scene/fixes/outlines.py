"""The outline of a thing that never moves, from one picture of it and its surroundings."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.scene.fixes.regions import grown, opened
from labgen_ray.scene.fixes.seams import spread

LEAST_SPAN, OFF_CENTRE = 0.45, 0.1
"""How much of a region a whole thing spans, and how far from its centre it may lie."""
PLAIN, FAINT = 4, 3
"""Levels from a smooth surface: the most on a plain ground, and the least of a thing on it."""
COLOUR_STEP, FOREIGN_STEPS = 4, 3
"""Levels per bin of colours, and the bins beyond which a colour is another."""


def off_a_plain_ground(own: Image, inside: Plane) -> Plane | None:
    """What differs from the ground, if the surroundings show that it is plain."""
    levels, ground = cv2.blur(own.astype(np.float32), (3, 3)), ~inside
    for _ in range(3):
        smooth = spread(levels, ground.astype(np.float32), max(inside.shape) / 16)
        distances = np.abs(levels - smooth).max(axis=2)
        if (usual := np.quantile(distances[~inside], 0.8)) > PLAIN:
            return None
        standing_out = inside & (distances > max(FAINT, 2 * usual))
        ground = ~inside | ~grown(standing_out, 2)
    return standing_out


def foreign_colours(own: Image, inside: Plane) -> Plane:
    """Colours in the region that are nowhere around it."""
    known = np.zeros((256 // COLOUR_STEP,) * 3, bool)
    known[*(own[~inside] // COLOUR_STEP).T] = True
    for axis in range(3):
        padded = np.pad(known, [(FOREIGN_STEPS * (k == axis),) * 2 for k in range(3)])
        sliding_window_view(padded, 2 * FOREIGN_STEPS + 1, axis).any(axis=-1, out=known)
    return inside & ~known[*np.moveaxis(own // COLOUR_STEP, 2, 0)]


def outline_by_colour(own: Image, inside: Plane) -> Plane:
    """The hull of its own colours. Unless that sits in it as a whole thing would, it is the region."""
    if not (foreign := opened(foreign_colours(own, inside), 1)).any():
        return inside
    (corner, size), (around, extent) = (
        np.reshape(cv2.boundingRect(one.view(np.uint8)), (2, 2)) for one in (foreign, inside)
    )
    if (size < LEAST_SPAN * extent).any() or (
        abs(corner + size / 2 - around - extent / 2) > OFF_CENTRE * extent
    ).any():
        return inside
    hull = cv2.convexHull(cv2.findNonZero(foreign_colours(own, inside).view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(inside.shape, np.uint8), hull, 1).view(bool)
