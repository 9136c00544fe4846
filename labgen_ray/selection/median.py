"""Step 4 of LaBGen-P: the channel-wise median of the selected samples (equation 8)."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, count_where, every_lane, load, store, where

PIECE = 251 * LANES
"""Values. With a power of two, the samples of a place would compete for one set of the cache."""


def median_of_pictures(pictures: Sequence[Image]) -> Image:
    """As `temporal_median`, for a few hundred that are in memory."""
    rows = [picture.reshape(-1) for picture in pictures]
    medians, samples = np.empty_like(rows[0]), np.zeros((1, 1, len(rows), PIECE), rows[0].dtype)
    for start in range(0, len(medians), PIECE):
        size = len(medians[start : start + PIECE])
        np.stack([row[start : start + size] for row in rows], out=samples[0, 0, :, :size])
        medians[start : start + size] = median_of_slots(samples, len(rows))[0, 0, :size]
    return medians.reshape(pictures[0].shape)


def median_of_slots(samples: Array, count: int) -> Array:
    """The median of the first `count` slots of [row][block][slot][value].

    An even count gives the mean of the two middle values, and of whole numbers its floor.
    """
    rows, blocks, slots, size = samples.shape
    medians = np.empty((rows, blocks, size), samples.dtype)
    if samples.dtype.kind == "u":
        _find_medians(samples.ravel(), medians.ravel(), rows * blocks, slots, size, count)
    else:
        for row, median in zip(samples, medians, strict=True):
            median[:] = _by_sorting(row[:, :count])
    return medians


def _by_sorting(samples: Array) -> Array:
    """As `np.median` along the middle axis, but several times as fast."""
    ordered, count = samples.swapaxes(1, 2).copy(), samples.shape[1]
    ordered.sort()
    middles = ordered[..., (count - 1) // 2 : count // 2 + 1].mean(axis=2)
    return (
        np.where(np.isnan(ordered[..., -1]), np.nan, middles) if samples.dtype.kind == "f" else middles // 1
    )


@kernel()
def _find_medians(samples: Array, medians: Array, blocks: int, slots: int, size: int, count: int) -> None:
    zero, one = every_lane(samples.dtype.type(0)), every_lane(samples.dtype.type(1))
    highest = zero - one
    for block in range(blocks):
        for place in range(0, size, LANES):
            first = block * slots * size + place
            # Bisect on the bits: the lower middle is the largest value with few enough samples below it.
            lower, bit = zero, highest - (highest >> one)
            for _ in range(8 * samples.itemsize):
                trial, below, bit = lower + bit, every_lane(np.uint16(0)), bit >> one
                for slot in range(count):
                    below = count_where(load(samples, first + slot * size) < trial, below)
                lower = where(below <= every_lane(np.uint16((count - 1) // 2)), trial, lower)
            next_above, not_above = highest, every_lane(np.uint16(0))
            for slot in range(count):
                sample = load(samples, first + slot * size)
                next_above = where(sample <= lower, next_above, min(sample, next_above))
                not_above = count_where(sample <= lower, not_above)
            upper = where(not_above <= every_lane(np.uint16(count // 2)), next_above, lower)
            store(medians, block * size + place, lower + ((upper - lower) >> one))
