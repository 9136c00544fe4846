"""Putting a cutting into a picture so that its edge does not show."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, as_type, shape_of
from labgen_ray.core.pictures import halved, per_channel, resized_plane, shrink, stretch
from labgen_ray.core.tone import Tone
from labgen_ray.scene.difference import ALIKE
from labgen_ray.scene.fixes.cuttings import distance
from labgen_ray.scene.montage import FORBIDDEN, cheapest_labels

FEATHER, LEAST_FEATHER = 1 / 150, 1.0
"""In shares of the window's long side, and in pixels."""


def seam_around(
    wanted: Plane,
    allowed: Plane,
    own: Image,
    other: Image,
    tone: Tone,
    *,
    cells: int = 40_000,
    area_cost: int = 60,
) -> Plane:
    """What to take from `other`: all that is `wanted`, and more, up to where both agree.

    cells: among which the seam is sought.
    area_cost: per cell that is taken. A glaring seam costs about 8,000 per cell.
    """
    visible = shrink(cv2.dilate(distance(own, other, tone), np.ones((3, 3), np.uint8)), cells)
    must, may = (shrink(mask.astype(np.float32), cells) for mask in (wanted, allowed))
    costs = np.stack([FORBIDDEN * (must > 0), area_cost + FORBIDDEN * ((may < 1) & (must == 0))], axis=-1)
    seams = np.zeros((*visible.shape, 2, 2), np.uint8)
    seams[..., 0, 1] = seams[..., 1, 0] = 2 + 253 * np.tanh((visible / (2 * ALIKE)) ** 2)
    labels = cheapest_labels(costs.astype(np.int32), seams).astype(np.uint8)
    return wanted | (allowed & resized_plane(labels, shape_of(own)).view(bool))


def splice(own: Image, other: Image, taken: Plane, seen: Plane, tone: Tone) -> Image:
    """`other` where it is `taken`, shifted smoothly to meet `own` at the edge, and fading out beyond it."""
    feather = max(LEAST_FEATHER, FEATHER * max(shape_of(own)))
    outside = cv2.distanceTransform((~taken).view(np.uint8), cv2.DIST_L2, 5)
    edge = ~taken & seen & (outside <= 4 * feather) & (distance(own, other, tone) < ALIKE)
    gap = np.subtract(own, other, dtype=np.float64)
    gap = np.where(np.abs(gap) * tone.gain < 255, gap, 0).astype(np.float32)  # the view hides a dead pixel
    shifted = other + spread(gap, edge.astype(np.float32), feather)
    share = per_channel((1 - outside / (2 * feather + 1)).clip(0) * seen, own)
    mixed = np.where(share == 1, shifted, share * shifted + (1 - share) * own)
    return np.where(share > 0, as_type(mixed, own.dtype), own)


def spread(values: Array, weights: Plane, reach: float) -> Array:
    """A smooth field through values with weights from 0 to 1, averaged over about `reach` pixels."""

    def filled(sums: Array, weights: Plane, reach: float) -> Array:
        if max(weights.shape) == 1:
            return sums / per_channel(np.maximum(weights, 1e-12), sums)
        coarse = stretch(filled(halved(sums), halved(weights), reach / 2), shape_of(sums))
        if reach >= 1:
            return coarse
        sums, weights = (cv2.blur(one, (3, 3)) for one in (sums, weights))
        trust = per_channel((4 * weights).clip(max=1), sums)
        return trust * sums / per_channel(np.maximum(weights, 1e-12), sums) + (1 - trust) * coarse

    return filled(values * per_channel(weights, values), weights, reach)
