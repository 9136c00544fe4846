"""Step 4 of LaBGen-P: the channel-wise median of the selected samples (equation 8)."""

import numpy as np
from numba import njit

from labgen_ray.arrays import Array


@njit(nogil=True, cache=True)
def median_of_slots(samples: Array, count: int) -> Array:
    """The median of the first `count` slots of [row][block][slot][byte].

    An even count gives the floor of the mean of the two middle values.
    """
    rows, blocks, _, size = samples.shape
    medians = np.empty((rows, blocks, size), np.uint8)
    lower, upper, trial = np.empty(size, np.uint8), np.empty(size, np.uint8), np.empty(size, np.uint8)
    below = np.empty(size, np.uint16)
    for row in range(rows):
        for block in range(blocks):
            slots = samples[row, block, :count]
            _value_at_rank(slots, (count - 1) // 2, lower, trial, below)
            if count % 2:
                medians[row, block] = lower
            else:
                _value_at_rank(slots, count // 2, upper, trial, below)
                for i in range(size):
                    medians[row, block, i] = (lower[i] + upper[i]) >> 1
    return medians


@njit(nogil=True, cache=True)
def _value_at_rank(slots: Array, rank: int, value: Array, trial: Array, below: Array) -> None:
    """Bisect on the bits: the answer is the largest value with at most `rank` samples below it."""
    value[:] = 0
    for bit in range(7, -1, -1):
        for i in range(len(value)):
            trial[i] = value[i] | (1 << bit)
            below[i] = 0
        for slot in range(len(slots)):
            for i in range(len(value)):
                below[i] += slots[slot, i] < trial[i]
        for i in range(len(value)):
            value[i] = trial[i] if below[i] <= rank else value[i]
