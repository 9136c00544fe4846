"""A blob that several objects make up is shared out among them, by expectation maximisation.

Unlike the parts of a mixture, they may overlap: a pixel that is nearer to one still counts for another whose
ellipse covers it. So two that cross pass through each other, and do not bounce off.
"""

import math

import numpy as np

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.simd.compiling import inlined, kernel
from labgen_ray.tracking.blobs import BODY, Blob, Patch
from labgen_ray.tracking.bodies import RIM, remoteness_at

POINTS, STEPS = 250, 5
"""About so many pixels of each object take part in the fit, which has so many steps."""
SHARPNESS, COVERED = 8, 1.0
"""How an ellipse ends, and the share of its area that counts. A soft edge would draw neighbours together."""
STIFFNESS, LOOSEST = 0.45, 1.5
"""How much an ellipse keeps the variances that its object had alone, and the most that its pixels add."""
INERTIA, TURNING = 0.03, 0.05
"""The weights of its expected place and of its last direction, against all its pixels."""


def share_out(blob: Blob, expected: Array) -> tuple[list[Blob], Array]:
    """Each one's part, and its place and spread. They are `expected` as the follower keeps them."""
    count = len(expected)
    start = np.hstack([expected["place"] - (blob.left, blob.top), expected["spread"]])
    stride = max(1, int(math.sqrt(min(expected["bulk"].min(), blob.area / count) / POINTS)))
    ellipses, chances, usual = start.copy(), np.empty((count, 2)), expected["usual_axes"].copy()
    for sums in np.zeros((STEPS, count, 6)):
        _gather(blob.values, stride, ellipses, start, chances, sums)
        _refit(sums, start, usual, ellipses)
    stencils = np.zeros((count, *blob.values.shape), np.uint8)
    _paint(blob.values, ellipses, chances, stencils)
    ellipses[:, :2] += blob.left, blob.top
    parts = (Patch(one, blob.top, blob.left) for one in stencils)
    return [blob.with_stencil(one) if one.values.max() == BODY else blob for one in parts], ellipses


@inlined
def _weigh(x: int, y: int, ellipses: Array, chances: Array) -> None:
    """For each object, the chance that it covers this pixel, and that it is the one which is seen there."""
    total = 0.0
    for k in range(len(ellipses)):
        across, down = x - ellipses[k, 0], y - ellipses[k, 1]
        far = remoteness_at(across, down, ellipses[k, 2], ellipses[k, 3], ellipses[k, 4]) / RIM
        chances[k, 0] = min(1, max(0, 0.5 + SHARPNESS * (COVERED - far)))
        chances[k, 1] = 1 / (1 + far**8)
        total += chances[k, 1]
    for k in range(len(ellipses)):
        chances[k, 1] /= total


@kernel()
def _gather(stencil: Plane, stride: int, ellipses: Array, start: Array, chances: Array, sums: Array) -> None:
    """The moments of each one's pixels, about its expected place."""
    for y in range(stride // 2, stencil.shape[0], stride):
        for x in range(stride // 2, stencil.shape[1], stride):
            if stencil[y, x] == BODY:
                _weigh(x, y, ellipses, chances)
                for k in range(len(ellipses)):
                    weight = chances[k, 1] + (1 - chances[k, 1]) * chances[k, 0]
                    across, down = x - start[k, 0], y - start[k, 1]
                    sums[k, 0] += weight
                    sums[k, 1] += weight * across
                    sums[k, 2] += weight * down
                    sums[k, 3] += weight * across * across
                    sums[k, 4] += weight * down * down
                    sums[k, 5] += weight * across * down


@kernel()
def _refit(sums: Array, start: Array, usual: Array, ellipses: Array) -> None:
    for k in range(len(ellipses)):
        total = sums[k, 0] * (1 + INERTIA) + 1e-9
        across, down = sums[k, 1] / total, sums[k, 2] / total
        xx, yy = sums[k, 3] / total - across**2 + 1 / 12, sums[k, 4] / total - down**2 + 1 / 12
        xy = sums[k, 5] / total - across * down
        mean, excess = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        long = STIFFNESS * usual[k, 0] + (1 - STIFFNESS) * min(mean + excess, LOOSEST * usual[k, 0])
        short = STIFFNESS * usual[k, 1] + (1 - STIFFNESS) * min(mean - excess, LOOSEST * usual[k, 1])
        angle = math.atan2(2 * (xy + TURNING * start[k, 4]), xx - yy + TURNING * (start[k, 2] - start[k, 3]))
        mean, excess = (long + short) / 2, (long - short) / 2
        ellipses[k, 0], ellipses[k, 1] = start[k, 0] + across, start[k, 1] + down
        ellipses[k, 2], ellipses[k, 3] = mean + excess * math.cos(angle), mean - excess * math.cos(angle)
        ellipses[k, 4] = excess * math.sin(angle)


@kernel()
def _paint(stencil: Plane, ellipses: Array, chances: Array, stencils: Array) -> None:
    for y in range(stencil.shape[0]):
        for x in range(stencil.shape[1]):
            if stencil[y, x]:
                _weigh(x, y, ellipses, chances)
                for k in range(len(ellipses)):
                    if chances[k, 0] == 1 or chances[k, 1] * len(ellipses) >= 1:
                        stencils[k, y, x] = stencil[y, x]
