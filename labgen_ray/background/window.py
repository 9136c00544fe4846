"""Step 2 of LaBGen-P: motion scores summed over a square window (equations 2 to 4).

The sums are made a row at a time and consumed at once by the selection, so they never leave the cache.
"""

import math

import cv2
import numpy as np
from numba import njit

from labgen_ray.arrays import Array, Plane, Shape
from labgen_ray.lanes import LANES, last_lane, load, running_total, store


def window_radius(shape: Shape, n: float) -> int:
    """⌊W/2⌋ for equation 3's window of side W; 0 for N = inf."""
    return 0 if math.isinf(n) else min(shape) // (2 * int(n))


def window_sums(scores: Plane, n: float) -> Plane:
    """Of float scores, to be looked at."""
    side = 1 + 2 * window_radius(scores.shape, n)
    return cv2.boxFilter(scores, -1, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT)


def sum_type(radius: int, max_score: int) -> type[np.uint32] | type[np.uint64]:
    """The narrowest type that holds every window sum."""
    return np.uint32 if max_score * (2 * radius + 1) ** 2 < 2**32 else np.uint64


@njit(nogil=True, cache=True)
def slide_columns(columns: Array, scores: Plane, entering: int, leaving: int) -> None:
    """Move the per-column sums down a row. Rows outside `scores` count as zero."""
    if entering < len(scores):
        row = scores[entering]
        for x in range(len(row)):
            columns[x] += row[x]
    if leaving >= 0:
        row = scores[leaving]
        for x in range(len(row)):
            columns[x] -= row[x]


@njit(nogil=True, cache=True)
def accumulate_row(columns: Array, totals: Array, radius: int) -> None:
    """Fill `totals` so that the window sum at x is `totals[x + 2 * radius + 1] - totals[x]`.

    The totals may wrap; their differences are still exact. `columns` is padded with zeros to whole
    vectors past width + radius, and `totals` is radius + 1 longer and starts with zeros.
    """
    carry = running_total(load(columns, 0))
    store(totals, radius + 1, carry)
    for x in range(LANES, len(columns), LANES):
        carry = running_total(load(columns, x)) + last_lane(carry)
        store(totals, radius + 1 + x, carry)
