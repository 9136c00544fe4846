"""Step 2 of LaBGen-P: motion scores summed over a square window (equations 2 to 4).

The sums are made a row at a time and consumed at once by the selection, so they never leave the cache.
"""

import math

import cv2
import numpy as np
from numba import njit

from labgen_ray.core.arrays import Array, Plane, Shape
from labgen_ray.simd.addresses import prefetch, values_at
from labgen_ray.simd.lanes import LANES, last_lane, load, running_total, store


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


@njit(inline="always")
def slide_columns(columns: Array, scores: int, rows: int, entering: int, leaving: int, blank: Array) -> None:
    """Move the per-column sums down a row of the scores at an address. `blank` stands for a row outside."""
    width, outside = len(blank), np.intp(blank.ctypes.data)
    added = values_at(scores + entering * blank.nbytes if entering < rows else outside, width, blank.dtype)
    removed = values_at(scores + leaving * blank.nbytes if leaving >= 0 else outside, width, blank.dtype)
    prefetch(scores + (entering + 1) * blank.nbytes, blank.nbytes)
    prefetch(scores + (leaving + 1) * blank.nbytes, blank.nbytes)
    for x in range(width):
        columns[x] += added[x] - removed[x]


@njit(inline="always")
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
