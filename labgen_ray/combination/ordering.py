"""Sort a few hundred patterns by score. A comparison sort would spend its time on mispredicted branches."""

import numpy as np
from numba import njit

from labgen_ray.core.arrays import Array
from labgen_ray.simd.compiling import kernel

FEW = 40
SCRATCH_ROWS, MIN_SCRATCH = 5, 256


@kernel(allocates=True)
def sort_descending(scores: Array, patterns: Array, count: int, order: Array, scratch: Array) -> None:
    """Write the first `count` patterns to `order`. Scores are not negative; `scratch` is uint64."""
    if count <= FEW:
        for index in range(count):
            order[index] = patterns[index]
    else:
        _sort_roughly(scores, patterns, count, order, scratch)
    for index in range(1, count):
        pattern, place = order[index], index
        while place and scores[order[place - 1]] < scores[pattern]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = pattern


@njit(inline="always")
def _sort_roughly(scores: Array, patterns: Array, count: int, order: Array, scratch: Array) -> None:
    """A radix sort on the leading 24 bits of each score as a float32."""
    byte, one = np.uint64(255), np.uint64(1)
    scratch[2:, :256] = 0
    for index in range(count):
        digits = np.uint64(np.float32(scores[patterns[index]]).view(np.uint32)) >> np.uint64(7)
        scratch[0, index] = digits << np.uint64(32) | np.uint64(patterns[index])
        for digit in range(3):
            scratch[2 + digit, digits >> np.uint64(8 * digit) & byte] += one
    for digit in range(3):
        before = np.uint64(0)
        for value in range(255, -1, -1):
            scratch[2 + digit, value], before = before, before + scratch[2 + digit, value]
        for index in range(count):
            item = scratch[digit & 1, index]
            bucket = item >> np.uint64(32 + 8 * digit) & byte
            scratch[1 - (digit & 1), scratch[2 + digit, bucket]] = item
            scratch[2 + digit, bucket] += one
    for index in range(count):
        order[index] = np.uint32(scratch[1, index])
