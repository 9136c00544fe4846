"""The outline of a thing that never moves, from one picture of it and its surroundings."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import resized_plane, shrink
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.fixes.regions import grown, opened
from labgen_ray.scene.fixes.seams import spread

PLAIN, FAINT = 4, 3
"""Levels from a smooth surface: the most on a plain ground, and the least of a thing on it."""
LEAST_SAMPLES = 20
"""Pixels from which colours can be learnt."""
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


def beyond_smooth_ground(own: Image, inside: Plane, *, step: int = 5) -> Plane:
    """A region without what smooth surfaces reach into it from outside, nor the edges between those.

    step: the roughness up to which a surface is smooth.
    """
    is_smooth = opened(roughness(own) <= step, 1.5)
    surfaces = cv2.connectedComponents(is_smooth.view(np.uint8), connectivity=4)[1]
    ground = np.isin(surfaces, surfaces[is_smooth & ~inside])
    return inside & opened(~ground, 6)


def roughness(picture: Image) -> Plane:
    """Levels across three pixels."""
    blurred, near = cv2.blur(picture, (3, 3)), np.ones((3, 3), np.uint8)
    return colour_distance(cv2.dilate(blurred, near), cv2.erode(blurred, near))


def is_still_there(
    own: Image, new: Image, inside: Plane, gone: Plane, *, kept: float = 0.3, least: float = 0.01
) -> bool:
    """Whether a region still has the colours of what is `gone` from it, though they are nowhere around it.

    kept: the share of them that must be left.
    least: the same as a share of the region.
    """
    is_foreign = ~_colours_near(own[~inside])
    telltale = gone & inside & is_foreign[*np.moveaxis(own // COLOUR_STEP, 2, 0)]
    is_its = is_foreign & _colours_near(own[telltale])
    # Ground that was there before may happen to have them too, so only what has come counts.
    left = is_its[*(new[inside & (new != own).any(axis=2)] // COLOUR_STEP).T].sum()
    return bool(left > max(kept * telltale.sum(), least * inside.sum()))


def _colours_near(colours: Array) -> Array:
    known = np.zeros((256 // COLOUR_STEP,) * 3, bool)
    known[*(colours // COLOUR_STEP).T] = True
    for axis in range(3):
        padded = np.pad(known, [(FOREIGN_STEPS * (k == axis),) * 2 for k in range(3)])
        sliding_window_view(padded, 2 * FOREIGN_STEPS + 1, axis).any(axis=-1, out=known)
    return known


def by_colour(own: Image, inside: Plane, sure: Plane, others: Plane, *, pixels: int = 200 * 200) -> Plane:
    """What in a region is unlike its surroundings, by GrabCut. The `others` are no surroundings.

    pixels: at which that is done.
    """
    small = shrink(own, pixels)
    labels = np.select([~(inside | others), sure], [cv2.GC_BGD, cv2.GC_FGD], cv2.GC_PR_FGD).astype(np.uint8)
    labels = resized_plane(labels, shape_of(small))
    if min(np.sum(labels == cv2.GC_BGD), np.sum(labels != cv2.GC_BGD)) < LEAST_SAMPLES:
        return inside
    cv2.setRNGSeed(0)
    cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    return inside & resized_plane(labels & 1, shape_of(own)).view(bool)
