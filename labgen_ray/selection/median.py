"""Step 4 of LaBGen-P: the channel-wise median of the selected samples (equation 8)."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, count_where, every_lane, load, store, where

PIECE = 251 * LANES
"""Bytes. With a power of two, the samples of a place would compete for one set of the cache."""


def median_of_pictures(pictures: Sequence[Image]) -> Image:
    """As `temporal_median`, for a few hundred that are in memory."""
    rows = [picture.reshape(-1) for picture in pictures]
    medians, samples = np.empty(len(rows[0]), np.uint8), np.empty((1, 1, len(rows), PIECE), np.uint8)
    for start in range(0, len(medians), PIECE):
        size = len(medians[start : start + PIECE])
        np.stack([row[start : start + size] for row in rows], out=samples[0, 0, :, :size])
        medians[start : start + size] = median_of_slots(samples, len(rows))[0, 0, :size]
    return medians.reshape(pictures[0].shape)


def median_of_slots(samples: Array, count: int) -> Array:
    """The median of the first `count` slots of [row][block][slot][byte].

    An even count gives the floor of the mean of the two middle values.
    """
    rows, blocks, slots, size = samples.shape
    medians = np.empty((rows, blocks, size), np.uint8)
    _find_medians(samples.ravel(), medians.ravel(), rows * blocks, slots, size, count)
    return medians


@kernel()
def _find_medians(samples: Array, medians: Array, blocks: int, slots: int, size: int, count: int) -> None:
    for block in range(blocks):
        for byte in range(0, size, LANES):
            first = block * slots * size + byte
            # Bisect on the bits: the lower middle is the largest value with few enough samples below it.
            lower = every_lane(np.uint8(0))
            for bit in range(8):
                trial, below = lower + every_lane(np.uint8(128 >> bit)), every_lane(np.uint16(0))
                for slot in range(count):
                    below = count_where(load(samples, first + slot * size) < trial, below)
                lower = where(below <= every_lane(np.uint16((count - 1) // 2)), trial, lower)
            next_above, not_above = every_lane(np.uint8(255)), every_lane(np.uint16(0))
            for slot in range(count):
                sample = load(samples, first + slot * size)
                next_above = where(sample <= lower, next_above, min(sample, next_above))
                not_above = count_where(sample <= lower, not_above)
            upper = where(not_above <= every_lane(np.uint16(count // 2)), next_above, lower)
            store(medians, block * size + byte, lower + ((upper - lower) >> every_lane(np.uint8(1))))
