"""The temporal median's kernels. Counts are [chunk][digit][byte], and values per byte are [chunk][byte]."""

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.simd.addresses import prefetch, values_at
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, count_where, every_lane, load, store, where, widened

DIGITS = 16
CHUNK = 512
"""Bytes handled together, so that a batch's worth of them stays in cache."""


@kernel()
def count_digits(
    frames: Array,
    size: int,
    group_start: Array,
    is_high: bool,
    counts: Array,
    next_above: Array,
    digits: Array,
) -> None:
    """Count the high four bits, or `value - group_start` where that is a digit, at these addresses.

    `digits` has room for a chunk of each frame.
    """
    for chunk in range(len(counts)):
        origin, above, start = group_start[chunk], next_above[chunk], chunk * CHUNK
        for t in range(len(frames)):
            row = values_at(frames[t] + start, origin)
            for i in range(min(CHUNK, size - start)):
                # A shift by a variable would be widened to 64 bits.
                digits[t, i] = np.uint8(row[i] >> 4) if is_high else np.uint8(row[i] - origin[i])
                above[i] = min(above[i], row[i] if row[i] > np.uint8(origin[i] | 15) else np.uint8(255))
        for i in range(0, CHUNK, LANES):
            for t in range(i // LANES, len(frames), CHUNK // LANES):  # a few frames of the next chunk
                prefetch(frames[t] + start + CHUNK, CHUNK)
            # Four counts at once share each load, and do not wait for one another.
            for digit in range(0, DIGITS, 4):
                place = (chunk * DIGITS + digit) * CHUNK + i
                a, b = load(counts, place), load(counts, place + CHUNK)
                c, d = load(counts, place + 2 * CHUNK), load(counts, place + 3 * CHUNK)
                for t in range(len(frames)):
                    rest = load(digits, t * CHUNK + i) - every_lane(np.uint8(digit))
                    a = count_where(rest == every_lane(np.uint8(0)), a)
                    b = count_where(rest == every_lane(np.uint8(1)), b)
                    c = count_where(rest == every_lane(np.uint8(2)), c)
                    d = count_where(rest == every_lane(np.uint8(3)), d)
                store(counts, place, a)
                store(counts, place + CHUNK, b)
                store(counts, place + 2 * CHUNK, c)
                store(counts, place + 3 * CHUNK, d)


def digit_at_rank(before: Array, earlier: Array, recent: Array, rank: int) -> tuple[Array, Array]:
    """The digit that holds this rank (16 if none does), and how many samples come before the digit."""
    digits, below = np.empty(before.shape, np.uint8), np.empty(before.shape, np.uint32)
    _find_digits(before, earlier, recent, rank, digits, below)
    return digits, below


@kernel()
def _find_digits(
    before: Array, earlier: Array, recent: Array, rank: int, digits: Array, below: Array
) -> None:
    for chunk in range(len(before)):
        for i in range(0, CHUNK, LANES):
            total = passed_total = load(before, chunk * CHUNK + i)
            passed_digits = every_lane(np.uint8(0))
            for place in range(chunk * DIGITS * CHUNK + i, (chunk + 1) * DIGITS * CHUNK, CHUNK):
                total = total + load(earlier, place) + widened(load(recent, place))
                passed = total <= every_lane(np.uint32(rank))
                passed_digits, passed_total = (
                    count_where(passed, passed_digits),
                    where(passed, total, passed_total),
                )
            store(digits, chunk * CHUNK + i, passed_digits)
            store(below, chunk * CHUNK + i, passed_total)
