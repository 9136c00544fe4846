"""Step 2 of LaBGen-P: motion scores summed over a square window (equations 2 to 4).

The sums are made a row at a time and consumed at once by the selection, so they never leave the cache.
"""

import math

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Plane, Shape
from labgen_ray.simd.compiling import inlined
from labgen_ray.simd.lanes import (
    LANES,
    difference,
    every_lane,
    lanes_from,
    last_lane,
    load,
    running_total,
    signed_like,
    store,
    where,
)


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


@inlined
def slide_totals(totals: Array, start: int, added: Array, removed: Array, radius: int) -> None:
    """Move the window down a row. From `start` on, `totals` holds its scores, summed from the left edge.

    The totals may wrap; their differences are still exact. There are zeros before `start`, and the last total
    is repeated for `radius` more.
    """
    carry = load(totals, 0)  # zeros
    width = len(added)
    whole = width // LANES * LANES
    for x in range(0, whole, LANES):
        carry = signed_like(running_total(difference(load(added, x), load(removed, x))), carry) + last_lane(
            carry
        )
        store(totals, start + x, load(totals, start + x) + carry)
    if whole < width:
        x, is_new = width - LANES, lanes_from(LANES - (width - whole))
        change = difference(where(is_new, load(added, x), load(removed, x)), load(removed, x))
        carry, before = signed_like(running_total(change), carry) + last_lane(carry), load(totals, start + x)
        store(totals, start + x, where(is_new, before + carry, before))
    for x in range(width, width + radius, LANES):
        store(totals, start + x, every_lane(totals[start + width - 1]))


@inlined
def window_sum(totals: Array, place: int, radius: int) -> Array:
    return load(totals, place + radius) - load(totals, place - radius - 1)
