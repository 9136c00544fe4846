"""Sort a few hundred patterns by score. A comparison sort would spend its time on mispredicted branches."""

from typing import Any

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.simd.compiling import inlined

FEW = 40
SCRATCH_ROWS, MIN_SCRATCH = 4, 256
LEAST_KEY = (127 - 16) << 11
"""The leading 20 bits of 2 ** -16 as a float32."""


@inlined
def sort_descending(scores: Array, patterns: Array, count: int, order: Array, scratch: Array) -> None:
    """Write the first `count` patterns to `order`. Scores are not negative; `scratch` is uint64."""
    if count <= FEW:
        for index in range(count):
            order[index] = patterns[index]
    else:
        _sort_roughly(scores, patterns, count, order, scratch)
    for index in range(1, count):
        pattern, place = order[np.uintp(index)], index
        while place and scores[order[np.uintp(place - 1)]] < scores[pattern]:
            order[np.uintp(place)] = order[np.uintp(place - 1)]
            place -= 1
        order[np.uintp(place)] = pattern


@inlined
def _sort_roughly(scores: Array, patterns: Array, count: int, order: Array, scratch: Array) -> None:
    """A radix sort on two bytes of each score: 2,048 steps in each of 32 octaves."""
    byte, eight, one = np.uint64(255), np.uint64(8), np.uint64(1)
    for value in range(256):
        scratch[2, value] = scratch[3, value] = 0
    for index in range(count):
        key: Any = (np.intp(np.float32(scores[patterns[index]]).view(np.uint32)) >> 12) - LEAST_KEY
        scratch[0, index] = 65535 - min(65535, max(0, key)) | np.intp(patterns[index]) << 16
    for index in range(count):
        scratch[2, scratch[0, index] & byte] += one
        scratch[3, scratch[0, index] >> eight & byte] += one
    low = high = np.uint64(0)
    for value in range(256):
        scratch[2, value], low = low, low + scratch[2, value]
        scratch[3, value], high = high, high + scratch[3, value]
    for index in range(count):
        item = scratch[0, index]
        place = scratch[2, item & byte]
        scratch[1, place], scratch[2, item & byte] = item, place + one
    for index in range(count):
        item = scratch[1, index] >> eight
        place = scratch[3, item & byte]
        order[place], scratch[3, item & byte] = item >> eight, place + one
