"""Step 4 of LaBGen-P: the channel-wise median of the selected samples (equation 8)."""

import numpy as np
from numba import njit

from labgen_ray.core.arrays import Array
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, count_where, every_lane, load, store, where


@kernel()
def median_of_slots(samples: Array, count: int) -> Array:
    """The median of the first `count` slots of [row][block][slot][byte].

    An even count gives the floor of the mean of the two middle values.
    """
    rows, blocks, slots, size = samples.shape
    lower, upper = np.empty(rows * blocks * size, np.uint8), np.empty(rows * blocks * size, np.uint8)
    for block in range(rows * blocks):
        for byte in range(0, size, LANES):
            first = block * slots * size + byte
            places = range(first, first + count * size, size)
            middle = _value_at_rank(samples, places, (count - 1) // 2)
            store(lower, block * size + byte, middle)
            store(upper, block * size + byte, _value_after(samples, places, middle, count // 2))
    for i in range(len(lower)):
        lower[i] = (lower[i] + upper[i]) >> 1
    return lower.reshape(rows, blocks, size)


@njit(inline="always")
def _value_at_rank(samples: Array, places: range, rank: int) -> Array:
    """Bisect on the bits: the answer is the largest value with at most `rank` samples below it."""
    value = every_lane(np.uint8(0))
    for bit in range(7, -1, -1):
        trial, below = value + every_lane(np.uint8(1 << bit)), every_lane(np.uint16(0))
        for place in places:
            below = count_where(load(samples, place) < trial, below)
        value = where(below <= every_lane(np.uint16(rank)), trial, value)
    return value


@njit(inline="always")
def _value_after(samples: Array, places: range, value: Array, rank: int) -> Array:
    """The value at `rank`, given that `value` is at that rank or the one before."""
    next_above, not_above = every_lane(np.uint8(255)), every_lane(np.uint16(0))
    for place in places:
        sample = load(samples, place)
        next_above = where(sample <= value, next_above, min(sample, next_above))
        not_above = count_where(sample <= value, not_above)
    return where(not_above <= every_lane(np.uint16(rank)), next_above, value)
