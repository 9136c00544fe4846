"""Choose among pictures by region, with seams where they agree (Agarwala et al. 2004).

The energy is theirs. It is minimised by tree-reweighted message passing (Kolmogorov 2006), because OpenCV's
graph cut takes no cost per place.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.frames import VERY_SHORT
from labgen_ray.core.pictures import shrink, stretch
from labgen_ray.scene.difference import DIFFERENT, colour_distance
from labgen_ray.simd.compiling import kernel

MAX_PAIRS = 6_000_000
"""Cells times pairs of pictures, which sets the cells' size."""
USUAL_CELLS = 20_000
"""For which a seam's cost is given."""
SWEEPS, SWEEPS_FOR_FEW = 5, 40
"""Of passing messages. Photographs get more, since no average hides a seam in them."""
FINENESS = 16
"""Steps of a cost per step of a seam, since both are whole numbers."""
FORBIDDEN = 1 << 20
"""A cost that nothing outweighs."""
_HUGE = np.iinfo(np.int32).max // 2
_VISIBILITY = (255 * np.tanh((np.arange(256) - 4).clip(0) / 40)).astype(np.uint8)
"""Of a seam, by the levels across it: noise is none, and beyond 40 it hardly gets worse."""


def unlike_montage(pictures: Sequence[Image], costs: Array, seam_cost: Plane) -> Array:
    """From 0 to 1, how far each picture is from the montage that costs least.

    A state that several pictures share is cheaper. `seam_cost` is that of a glaring seam, per cell.
    """
    shape, count = shape_of(pictures[0]), len(pictures)
    cells = min(MAX_PAIRS // count**2, shape[0] * shape[1] // 4 + 1)
    small = [shrink(picture, cells) for picture in pictures]
    everyone = np.vstack(small)
    apart = np.stack([colour_distance(np.vstack([one] * count), everyone) for one in small])
    apart = np.ascontiguousarray(apart.reshape(count, count, *shape_of(small[0])).transpose(2, 3, 0, 1))
    own = np.stack([shrink(cost, cells) for cost in costs], axis=-1)
    own -= np.log((apart < DIFFERENT).sum(axis=-1, dtype=np.float32))
    unlike: Array = cv2.LUT(apart.reshape(len(apart), -1), _VISIBILITY).reshape(apart.shape)
    dearest = float(seam_cost.max())
    weights: Array = np.round(256 / dearest * shrink(seam_cost, cells)).astype(np.uint16)
    seams = (unlike * weights[..., None, None] >> 8).astype(np.uint8)
    # A seam grows with the cells' side, and a cost with their area.
    own *= FINENESS * 255 / (dearest * np.sqrt(weights.size / USUAL_CELLS))
    labels = cheapest_labels(own.astype(np.int32), seams, SWEEPS_FOR_FEW if count <= VERY_SHORT else SWEEPS)
    chosen = np.take_along_axis(unlike, labels[..., None, None], axis=2)[:, :, 0] / np.float32(255)
    return np.stack([stretch(np.ascontiguousarray(chosen[..., k]), shape) for k in range(count)])


def cheapest_labels(costs: Array, seams: Array, sweeps: int = 12) -> Array:
    """`costs` is (rows, columns, labels), in whole numbers.

    Neighbours with the labels a and b each pay FINENESS × `seams[row, column, a, b]`.
    """
    rows, columns, count = costs.shape
    heard = np.zeros((rows, columns, 4, count), np.int32)  # from the left, above, the right and below
    labels, offer = np.zeros((rows, columns), np.intp), np.empty(count, np.int32)
    for turn in range(2 * sweeps):
        _pass_messages(costs, seams, heard, offer, -1 if turn % 2 else 1)
    _choose(costs + heard[:, :, 2] + heard[:, :, 3], seams, labels)
    return labels


@kernel()
def _pass_messages(costs: Array, seams: Array, heard: Array, offer: Array, step: int) -> None:
    rows, columns, count = costs.shape
    for cell in range(rows * columns):
        y, x = divmod(cell if step > 0 else rows * columns - 1 - cell, columns)
        for axis in range(2):
            v, u = y + step * axis, x + step * (1 - axis)
            if 0 <= v < rows and 0 <= u < columns:
                least = np.int32(_HUGE)
                for a in range(count):
                    told = heard[y, x, 0, a] + heard[y, x, 1, a] + heard[y, x, 2, a] + heard[y, x, 3, a]
                    offer[a] = ((costs[y, x, a] + told) >> 1) - heard[y, x, 1 + step + axis, a]
                    least = min(least, offer[a])
                for b in range(count):
                    best = np.int32(_HUGE)
                    for a in range(count):
                        seam = (np.int32(seams[y, x, b, a]) + np.int32(seams[v, u, b, a])) * FINENESS
                        best = min(best, np.int32(offer[a] + seam))
                    heard[v, u, 1 - step + axis, b] = best - least


@kernel()
def _choose(costs: Array, seams: Array, labels: Array) -> None:
    """One cell after the other, so that two montages of equal cost are not mixed."""
    rows, columns, count = costs.shape
    for y in range(rows):
        for x in range(columns):
            least = _HUGE
            for a in range(count):
                total = costs[y, x, a]
                for axis in range(2):
                    v, u = y - axis, x - 1 + axis
                    if v >= 0 and u >= 0:
                        total += (seams[y, x, a, labels[v, u]] + seams[v, u, a, labels[v, u]]) * np.intp(
                            FINENESS
                        )
                if total < least:
                    least, labels[y, x] = total, a
