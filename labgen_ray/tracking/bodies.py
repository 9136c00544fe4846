"""What is measured of an object in one frame. Its body is taken for an ellipse."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.simd.compiling import inlined, kernel
from labgen_ray.tracking.blobs import BODY, Blob

BANDS, RINGS = 6, 3
"""A body's mean colour is taken in bands from its top down, and in rings from its centre out."""
CHANGED = 16
"""Levels by which a pixel must differ from the frame before, in some channel, to have changed."""
RIM = 4
"""The square of the Mahalanobis distance at which a filled ellipse ends."""
WHOLE = np.dtype(
    [("place", np.float32, 2), ("area", np.float32), ("changed", np.float32), ("box", np.int32, 4)]
)
"""Of the blob that an object may share with others."""
MEASURES = np.dtype(
    [
        ("place", np.float32, 2),
        ("spread", np.float32, 3),  # the variances of x and of y, and their covariance
        ("skew", np.float32, 2),  # points to its thinner end
        ("bulk", np.float32),  # the pixels of the body alone
        ("changed", np.float32),
        ("area", np.float32),
        ("contrast", np.float32),
        ("box", np.int32, 4),
        ("colours", np.uint8, (BANDS + RINGS, 3)),
        ("whole", WHOLE),
        ("is_touching", np.bool_),
        ("arena", np.int32),
        ("track", np.int32),
    ]
)


def measured(blobs: Sequence[Blob], picture: Image, previous: Image) -> Array:
    bodies = np.zeros(len(blobs), MEASURES)
    if blobs:
        numbers, sums = np.zeros((len(blobs), 9)), np.zeros((len(blobs), BANDS + RINGS, 4))
        for k, one in enumerate(blobs):
            _measure(one.values, one.left, one.top, picture, previous, numbers[k], sums[k])
        bodies["place"], bodies["spread"] = numbers[:, :2], numbers[:, 2:5]
        bodies["bulk"], bodies["changed"] = numbers[:, 5:7].T
        bodies["skew"] = numbers[:, 7:]
        sums += 1e-3 * sums.sum(axis=1, keepdims=True)  # for a band without pixels
        bodies["colours"] = sums[..., :3] / sums[..., 3:] + 0.5
        for name in ("area", "contrast", "box", "arena"):
            bodies[name] = [getattr(one, name) for one in blobs]
        for name in WHOLE.names or ():
            bodies["whole"][name] = bodies[name]
    return bodies


def axes_of(spreads: Array) -> tuple[Array, Array, Array]:
    """The variances along and across each ellipse, and the angle of its long axis."""
    xx, yy, xy = spreads.T
    mean, excess = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return mean + excess, mean - excess, np.arctan2(2 * xy, xx - yy) / 2


def size_of(bodies: Array) -> Array:
    """The length of each, in pixels."""
    return 4 * np.sqrt(axes_of(bodies["spread"])[0])


@inlined
def remoteness_at(x: float, y: float, xx: float, yy: float, xy: float) -> float:
    """The square of the Mahalanobis distance."""
    return (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)


@inlined
def band_at(y: float, yy: float) -> int:
    return min(BANDS - 1, max(0, int(BANDS * (0.5 + y / (3.6 * yy**0.5)))))


@kernel()
def pixels_inside(stencil: Array, x: float, y: float, xx: float, yy: float, xy: float) -> int:
    """Of a body, in an ellipse whose centre is given from the stencil's corner."""
    count, across, down = 0, 2 * xx**0.5, 2 * yy**0.5
    for row in range(max(0, int(y - down)), min(stencil.shape[0], int(y + down) + 1)):
        for column in range(max(0, int(x - across)), min(stencil.shape[1], int(x + across) + 1)):
            count += stencil[row, column] == BODY and remoteness_at(column - x, row - y, xx, yy, xy) <= RIM
    return count


@kernel()
def _measure(
    stencil: Array, left: int, top: int, picture: Image, previous: Image, numbers: Array, sums: Array
) -> None:
    bulk = changed = across = down = xx = yy = xy = rightwards = downwards = 0.0
    for y in range(stencil.shape[0]):
        for x in range(stencil.shape[1]):
            if stencil[y, x] == BODY:
                bulk, across, down = bulk + 1, across + x, down + y
                xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
    across, down = across / bulk, down / bulk
    xx, yy = xx / bulk - across**2 + 1 / 12, yy / bulk - down**2 + 1 / 12  # a pixel is a square
    xy = xy / bulk - across * down
    for y in range(stencil.shape[0]):
        band = band_at(y - down, yy)
        for x in range(stencil.shape[1]):
            if stencil[y, x]:
                far = remoteness_at(x - across, y - down, xx, yy, xy)
                step, weight, ring = 0, stencil[y, x] == BODY, BANDS + min(RINGS - 1, int(far * RINGS / RIM))
                rightwards, downwards = (
                    rightwards + weight * far * (x - across),
                    downwards + weight * far * (y - down),
                )
                for channel in range(3):
                    level = np.int64(picture[top + y, left + x, channel])
                    step = max(step, abs(level - previous[top + y, left + x, channel]))
                    sums[band, channel] += weight * level
                    sums[ring, channel] += weight * level
                sums[band, 3] += weight
                sums[ring, 3] += weight
                changed += step > CHANGED
    numbers[0], numbers[1], numbers[2], numbers[3], numbers[4] = left + across, top + down, xx, yy, xy
    numbers[5], numbers[6] = bulk, changed
    numbers[7], numbers[8] = rightwards / bulk, downwards / bulk
